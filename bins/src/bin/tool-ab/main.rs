//! `tool-ab`: does this tool earn its place?

#[cfg(unix)]
mod experiment;
mod report;
mod review;
mod spare;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use toolgauge::CommonFlags;

const EXAMPLES: &str = "\
Examples, from nothing to a verdict:
  tool-ab init -e ./index.ts
  tool-ab tasks --from-git
  tool-ab run --rehearse
  tool-ab run --models anthropic/claude-sonnet-5-5 --max-cost 5";

/// Run the same tasks under several sets of tools, and rule on the difference
#[derive(Debug, Parser)]
#[command(name = "tool-ab", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Debug, Subcommand)]
enum Command {
    #[cfg(unix)]
    #[command(flatten)]
    Experiment(experiment::Command),
    Report(report::Args),
    Review(review::Args),
}

fn main() -> ExitCode {
    toolgauge::run(|cli: Cli| {
        let output = cli.common.start()?;
        match &cli.command {
            #[cfg(unix)]
            Command::Experiment(command) => command.run(&output),
            Command::Report(args) => report::run(args, &output),
            Command::Review(args) => review::run(args, &output),
        }
    })
}
