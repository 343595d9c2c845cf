//! What makes contexts large: long results, and history that is no longer needed.

use phrase::{counted, grouped};

use crate::Waste;
use crate::finding::{Draft, Remedy};
use crate::hosts::Controls;
use crate::spending::{LARGE_RESULT, LONG_CONTEXT, Source, Spending};
use crate::words::{dearest, is_name, sentences, short};

/// One finding for the shell, and one for each other tool.
pub(super) fn large_results<'a>(
    spending: &'a Spending<'a>,
    controls: &'a Controls,
) -> impl Iterator<Item = Draft<'a>> {
    spending.large_results.iter().filter_map(|(&source, (sums, cut_short))| {
        let draft = Draft::of(Waste::LargeResults, sums, "--list largest")?;
        let (what, which) = match source {
            Source::Shell => ("shell output".into(), dearest(&draft.contributors)),
            Source::Reader(tool) | Source::Tool(tool) => {
                (format!("the output of {}", short(tool)), String::new())
            }
        };
        let measured = format!(
            "Spent on {what} beyond its first {} kB, in {}.",
            LARGE_RESULT.0 / 1000,
            counted(draft.total.count, "result"),
        );
        let cut = match cut_short {
            0 => String::new(),
            &count => format!("The host cut {} of them short.", grouped(count)),
        };
        let summary = sentences([&*measured, &cut, &which]);
        Some(Draft { summary, remedy: limit(source, controls), ..draft }.narrowed_to(sums))
    })
}

fn limit(source: Source<'_>, controls: &Controls) -> Remedy {
    let (setting, arm, rule) = match source {
        Source::Shell => (
            controls.shell_limit,
            "short-shell-output",
            Some(
                "Keep a command's output under 200 lines. Narrow it, or pipe it through tail."
                    .into(),
            ),
        ),
        Source::Reader(_) => (
            controls.read_limit,
            "short-reads",
            Some("Search a file first, and then read at most 200 lines of it at a time.".into()),
        ),
        Source::Tool(tool) => (
            if tool.starts_with("mcp__") { controls.server_limit } else { controls.other_limit },
            "short-results",
            is_name(tool).then(|| format!("Ask {tool} for as little as the next step needs.")),
        ),
    };
    match (setting, rule) {
        (Some(setting), _) => controls.set(arm, "To limit it", setting),
        (None, Some::<String>(rule)) => controls.instruct(arm, &rule),
        (None, None) => Remedy::words("Make the tool return less."),
    }
}

pub(super) fn long_context<'a>(spending: &Spending<'a>, controls: &Controls) -> Option<Draft<'a>> {
    let draft = Draft::of(Waste::LongContext, &spending.long_context, "--by session")?;
    let summary = format!(
        "Spent on history from earlier prompts, in {} of over {} tokens.",
        counted(draft.total.count, "request"),
        grouped(LONG_CONTEXT.0),
    );
    let remedy = match controls.early_compaction {
        Some(setting) => controls.set("compact-sooner", "To compact sooner", setting),
        None => Remedy::words("Compact sooner."),
    };
    Some(Draft { summary, remedy: remedy.after("Start a new session for each new task."), ..draft })
}
