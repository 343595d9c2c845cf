//! Arguments in, exit code out.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Arg, Command, Parser, value_parser};
use clap_complete::Shell;

use crate::diagnostics;

const COMPLETIONS: &str = "completions";
const BAD_USAGE_OR_INPUT: u8 = 2;

/// How a command that did its work ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Exit code 0.
    Success,
    /// Exit code 1: a limit was passed, a check failed or an experiment stopped early.
    GateTripped,
}

/// Parses the command line and does `work`. An error is printed with its causes and exits with 2.
///
/// Every command also gains `--completions SHELL`.
pub fn run<Cli: Parser>(work: impl FnOnce(Cli) -> anyhow::Result<Exit>) -> ExitCode {
    let mut command = Cli::command().arg(completions_flag());
    let outcome = match wanted_completions(&command) {
        Some(shell) => print_completions(shell, command),
        None => match Cli::from_arg_matches(&command.get_matches_mut()) {
            Ok(cli) => work(cli),
            Err(error) => error.format(&mut command).exit(),
        },
    };
    match outcome {
        Ok(Exit::Success) => ExitCode::SUCCESS,
        Ok(Exit::GateTripped) => ExitCode::FAILURE,
        Err(error) => {
            diagnostics::print_error(&error);
            ExitCode::from(BAD_USAGE_OR_INPUT)
        }
    }
}

/// Writes to standard output. A reader that has gone, as `head` does, is no error, and must not
/// hide a tripped gate either, so the command carries on to its own exit code.
pub(crate) fn print(mut stdout: impl Write, bytes: &[u8]) -> anyhow::Result<()> {
    printed(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// What comes of such a write.
pub(crate) fn printed(outcome: io::Result<()>) -> anyhow::Result<()> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write to standard output"))
        }
        _ => Ok(()),
    }
}

fn completions_flag() -> Arg {
    Arg::new(COMPLETIONS)
        .long(COMPLETIONS)
        .value_name("SHELL")
        .value_parser(value_parser!(Shell))
        .exclusive(true)
        .help_heading("Output")
        .help("Print a completion script for this shell")
}

/// Parsed apart from the rest, which may demand a subcommand.
fn wanted_completions(command: &Command) -> Option<Shell> {
    let first = std::env::args_os().nth(1)?;
    first.to_str()?.strip_prefix("--")?.strip_prefix(COMPLETIONS)?;
    let alone = Command::new("").bin_name(command.get_name()).arg(completions_flag());
    alone.get_matches().remove_one(COMPLETIONS)
}

fn print_completions(shell: Shell, mut command: Command) -> anyhow::Result<Exit> {
    let name = command.get_name().to_owned();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    print(io::stdout().lock(), &script)?;
    Ok(Exit::Success)
}
