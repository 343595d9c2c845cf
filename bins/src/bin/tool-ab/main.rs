//! `tool-ab`: does this tool earn its place?

mod report;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use toolgauge::CommonFlags;

/// Run the same tasks under several sets of tools, and rule on the difference
#[derive(Debug, Parser)]
#[command(name = "tool-ab", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Debug, Subcommand)]
enum Command {
    Report(report::Args),
}

fn main() -> ExitCode {
    toolgauge::run(|cli: Cli| {
        let output = cli.common.start()?;
        match &cli.command {
            Command::Report(args) => report::run(args, &output),
        }
    })
}
