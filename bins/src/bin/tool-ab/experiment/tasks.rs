//! `tool-ab tasks`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ::report::text::{counted, shorten};
use ::report::{Cell, Column, Document, Table};
use ab_harness::runner::{
    Dropped, FILE_NAME, FromGit, HISTORY_FOLDER, MadeTasks, Reason, tasks_from_git,
};
use clap::value_parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use toolgauge::{Exit, Output};

use super::interrupt;

const EXAMPLES: &str = "\
Examples:
  tool-ab tasks --from-git
  tool-ab tasks --from-git v2.0..main --count 50
  tool-ab tasks --from-git 1a2b3c4 --test 'sh test/run.sh {files}'";

/// Make proven tasks from this repository's history. Costs nothing
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Take them from a range of commits, or from one [default: the last 500]
    #[arg(long, value_name = "RANGE", required = true)]
    from_git: Option<Option<String>>,

    /// The test command; {files} stands for a commit's test files [default: by the project]
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,

    /// The command that installs dependencies, once [default: by the project]
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,

    /// Stop at this many tasks, counting those already there
    #[arg(long, value_name = "N", default_value_t = FromGit::default().count as u32, value_parser = value_parser!(u32).range(1..))]
    count: u32,

    /// How long the tests may take [default: 60; for Cargo and Go, 600]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..=1_000_000))]
    timeout: Option<u64>,

    /// The folder for the tasks, whose name is their set
    #[arg(long, value_name = "DIR", default_value = HISTORY_FOLDER)]
    out: PathBuf,

    /// Let the tests write wherever you can
    #[arg(long)]
    unconfined: bool,
}

pub(super) fn run(args: &Args, output: &Output) -> anyhow::Result<Exit> {
    let mut asked = FromGit::default();
    asked.range = args.from_git.clone().flatten();
    (asked.test, asked.setup) = (args.test.clone(), args.setup.clone());
    (asked.count, asked.timeout) = (args.count as usize, args.timeout.map(Duration::from_secs));
    (asked.out, asked.confined) = (args.out.clone(), !args.unconfined);
    output.spare([FILE_NAME])?;
    output.spare_folders([args.out.clone()])?;

    let style = ProgressStyle::with_template("{bar:20} {pos}/{len} tasks, {msg} ({elapsed})")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    bar.set_message("reading the history");
    bar.enable_steady_tick(Duration::from_millis(200));
    let made = tasks_from_git(Path::new("."), &asked, &interrupt()?, |proving| {
        bar.set_length(proving.goal as u64);
        bar.set_position(proving.proven as u64);
        bar.set_message(format!("{} tried", counted(proving.tried, "commit")));
    });
    drop(bar);
    let made = made?;
    output.emit(&made, || document(&made, &args.out, output.is_verbose()))?;
    Ok(if has_any(&made) { Exit::Success } else { Exit::GateTripped })
}

fn has_any(made: &MadeTasks) -> bool {
    !made.tasks.is_empty() || made.dropped.iter().any(|it| it.reason == Reason::Exists)
}

fn document(made: &MadeTasks, out: &Path, verbose: bool) -> Document {
    let mut document = Document::new("Tasks from git");
    let commits = counted(made.tasks.len() + made.dropped.len(), "commit");
    document.finding(match made.tasks.len() {
        0 => format!("Made no new task from {commits}."),
        n => format!("Made {} from {commits}, in {}.", counted(n, "proven task"), out.display()),
    });
    if made.shallow {
        document.warning("This clone is shallow. For older commits, run `git fetch --unshallow`.");
    }
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    made.dropped.iter().for_each(|it| by_reason.entry(it.reason).or_default().push(it));
    let commonest = by_reason.iter().filter_map(|(&why, all)| Some((advice(why)?, all)));
    let commonest = commonest.max_by_key(|(_, all)| all.len()).filter(|_| !has_any(made));
    if let Some((advice, all)) = commonest {
        document.finding(advice);
        all.iter().take(usize::from(!verbose)).for_each(|it| explain(it, &mut document));
    }

    if !made.tasks.is_empty() {
        document.heading("Tasks").main_table(tasks(made));
    }
    let mut table = Table::new([Column::new("why").essential(), Column::new("commits")]);
    for (reason, all) in &by_reason {
        table.row([Cell::from(reason.to_string()), all.len().into()]);
    }
    document.heading("Commits left out").table(table);
    let was_tried = |it: &&Dropped| advice(it.reason).is_some();
    made.dropped
        .iter()
        .filter(|_| verbose)
        .filter(was_tried)
        .for_each(|it| explain(it, &mut document));
    if has_any(made) {
        let init = if Path::new(FILE_NAME).exists() { "" } else { "tool-ab init\n" };
        let set = out.file_name().unwrap_or_default().display();
        document
            .paragraph(format!(
                "Read the prompts, and edit any. With {} among the `tasks` of {FILE_NAME}, next:",
                out.display()
            ))
            .verbatim(format!("{init}tool-ab run --tasks {set} --rehearse"));
    }
    document
}

fn tasks(made: &MadeTasks) -> Table {
    let mut table = Table::new([
        Column::new("task").essential(),
        Column::new("prompt").define("Where it comes from. With `tests`, the run sees the tests."),
        Column::new("names the file").define("The prompt names a file that the fix changes."),
    ]);
    for task in &made.tasks {
        let names_file = if task.names_file { "yes" } else { "no" };
        table.row([Cell::from(&*task.id), task.prompt.to_string().into(), names_file.into()]);
    }
    table
}

fn explain(Dropped { commit, subject, reason, output, .. }: &Dropped, document: &mut Document) {
    document.paragraph(format!("{commit:.8} ({}): {reason}.", shorten(subject, 60)));
    if !output.trim().is_empty() {
        document.verbatim(output.trim_end());
    }
}

/// What to do if this is what kept the commits from being tasks.
fn advice(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::NoRunner => "No known test runner fits. Name the test command with --test.",
        Reason::SetupFails => "The dependencies cannot be installed. Say how with --setup.",
        Reason::DoesNotRun => {
            "The test command cannot be run. Put it on PATH, or name another with --test."
        }
        Reason::FailsAfter => {
            "The tests fail even with the fix. If they lack dependencies, install those with --setup."
        }
        Reason::PassesBefore => {
            "The test command never failed. It must run the commit's tests on the code in the working folder, and exit with an error if one fails."
        }
        Reason::Flaky => "The tests are flaky, so they cannot judge a run.",
        Reason::Hangs => "The tests did not end in time. If they are only slow, raise --timeout.",
        _ => return None,
    })
}
