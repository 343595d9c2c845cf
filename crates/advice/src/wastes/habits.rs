//! Calls that the model could have done without.

use phrase::{counted, listed};

use crate::Waste;
use crate::finding::Draft;
use crate::hosts::Controls;
use crate::spending::Spending;
use crate::words::dearest;

pub(super) fn polling<'a>(spending: &Spending<'a>, controls: &Controls) -> Option<Draft<'a>> {
    let draft = Draft::of(Waste::Polling, &spending.polling, "--list polls")?;
    let calls = counted(draft.total.count, "call");
    let measured = format!("Spent on the requests for {calls} that only waited for a command.");
    Some(told(draft, &measured, controls, "fewer-polls", controls.waiting))
}

pub(super) fn rereads<'a>(spending: &Spending<'a>, controls: &Controls) -> Option<Draft<'a>> {
    let draft = Draft::of(Waste::ReReads, &spending.rereads, "--list re-reads")?;
    let results = counted(draft.total.count, "result");
    let measured = format!("Spent on {results} whose text the model already had.");
    let rule = "Do not read a file or run a command again unless something has changed it.";
    Some(told(draft, &measured, controls, "no-re-reads", rule))
}

pub(super) fn bypass<'a>(spending: &Spending<'a>, controls: &Controls) -> Option<Draft<'a>> {
    let draft = Draft::of(Waste::Bypass, &spending.bypass, "--list wrong-tool")?;
    let calls = counted(draft.total.count, "shell call");
    let measured =
        format!("Spent on {calls} that did the job of a dedicated tool, which has a cost too.");
    let rule =
        format!("For {}, use the dedicated tool and not the shell.", listed(&spending.bypassed));
    Some(told(draft, &measured, controls, "dedicated-tools", &rule))
}

pub(super) fn repeats<'a>(spending: &Spending<'a>, controls: &Controls) -> Option<Draft<'a>> {
    let draft = Draft::of(Waste::Repeats, &spending.repeats, "--list redundant")?;
    let calls = counted(draft.total.count, "call");
    let measured = format!("Spent on {calls} that repeated a search and found the same.");
    let rule = "Before you search, check whether an earlier search has the answer.";
    Some(told(draft, &measured, controls, "no-repeats", rule))
}

/// A habit's remedy is a `rule` for the model.
fn told<'a>(
    draft: Draft<'a>,
    measured: &str,
    controls: &Controls,
    arm: &str,
    rule: &str,
) -> Draft<'a> {
    let summary = format!("{measured} {}", dearest(&draft.contributors));
    Draft { summary, remedy: controls.instruct(arm, rule), ..draft }
}
