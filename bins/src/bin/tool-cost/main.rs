//! `tool-cost`: what each tool costs in context, and how well the model uses it.

mod sessions;

use std::process::ExitCode;

use clap::Parser;
use toolgauge::logs::LogFlags;
use toolgauge::{CommonFlags, Exit};

use self::sessions::SessionFlags;

const EXAMPLES: &str = "\
Examples:
  tool-cost                               score the logs of every host on this machine
  tool-cost --since 30d --by model        compare models over the last month
  tool-cost --list errors --tool Edit     the failed edits, with file and line
  tool-cost logs/ -o report.html          one offline page with charts";

/// What each of a coding agent's tools costs in context, and how well the model uses it
#[derive(Parser)]
#[command(name = "tool-cost", version, after_help = EXAMPLES)]
struct Cli {
    #[command(flatten)]
    sessions: SessionFlags,

    #[command(flatten)]
    logs: LogFlags,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> ExitCode {
    toolgauge::run(|cli: Cli| {
        let output = cli.common.start()?;
        let scored = cli.sessions.score(&cli.logs, &output, || None::<session_model::Responses>)?;
        output.emit(&scored.results, || scored.results.document())?;
        Ok(Exit::Success)
    })
}
