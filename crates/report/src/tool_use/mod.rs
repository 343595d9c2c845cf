//! How each tool was used: the report of `tool-cost --sessions`.

mod charts;
mod findings;
mod list;
mod tables;

use confusion::{Group, Summary};
use session_model::{Intake, Tokens};

pub use self::list::list;
use crate::text::{counted, listed};
use crate::{Cell, Document};

/// The findings, then each tool's figures. `weeks`, from grouping by week, adds the trend chart.
pub fn document(intake: &Intake, summary: &Summary, weeks: &[Group]) -> Document {
    let mut document = opening(intake, summary);
    document.heading("Tools").main_table(tables::tools(summary));
    notes(summary, &mut document);
    document.chart(charts::outcomes(summary));
    document.heading("Result sizes").chart(charts::sizes(summary));
    document.heading("Week by week").chart(charts::trend(weeks));
    document.heading("Calls before the first touch").table(tables::touches(&summary.first_touch));
    document.heading("Tokens").table(tables::tokens(summary));
    if summary.unmetered_responses > 0 {
        let responses = counted(summary.unmetered_responses, "response");
        document.note(format!(
            "The logs lack a full count for {responses}, so these are lower bounds."
        ));
    }
    if summary.tokens_from_totals > Tokens::ZERO {
        document.note(format!(
            "{} of these are known only from the hosts' own totals, which count requests that the \
             logs do not show.",
            Cell::from(summary.tokens_from_totals),
        ));
    }
    document
}

/// The findings, then the groups side by side, then each group's tools. `kind` names the grouping.
pub fn grouped(intake: &Intake, summary: &Summary, kind: &str, groups: &[Group]) -> Document {
    const GROUPS_DETAILED: usize = 8;
    let mut document = opening(intake, summary);
    document.heading(format!("By {kind}")).table(tables::groups(kind, groups));
    document.data_table(tables::tools_by_group(kind, groups));
    if groups.len() <= GROUPS_DETAILED {
        for group in groups {
            let name = group.name.clone().unwrap_or_else(|| format!("{kind} not logged"));
            document.heading(name).table(tables::tools(&group.summary));
        }
    } else {
        document.note(format!("CSV and JSON have each {kind}'s tools."));
    }
    notes(summary, &mut document);
    document
}

fn opening(intake: &Intake, summary: &Summary) -> Document {
    let mut hosts: Vec<_> = summary.tools.iter().map(|tool| tool.host).collect();
    hosts.sort();
    hosts.dedup();
    let from = if hosts.is_empty() { String::new() } else { format!(" from {}", listed(hosts)) };

    let mut document = Document::new("Tool use");
    document.subtitle(format!(
        "{} in {} ({}){from}",
        counted(summary.calls, "call"),
        counted(intake.files, "log"),
        Cell::Bytes(intake.size),
    ));
    for finding in findings::of(summary) {
        document.finding(finding);
    }
    crate::intake::warn(intake, &mut document);
    document
}

fn notes(summary: &Summary, document: &mut Document) {
    if summary.unscored_calls > 0 {
        document.note(format!(
            "The logs do not record which tools were active for {} of calls. There, wrong-tool picks \
             are inferred, from tools seen to run earlier in the conversation.",
            Cell::share(summary.unscored_calls, summary.calls),
        ));
    }
    if summary.tools.iter().any(|tool| !tool.nested_calls_complete) {
        document.note(
            "The logs do not show every call that scripts made, so there may be more nested calls.",
        );
    }
    if summary.copied_calls > 0 {
        let copies = counted(summary.copied_calls, "copied call");
        document.note(format!("Left out: {copies} in forks, resumed sessions and echoes."));
    }
}

/// A tool's name, with its host where the report has several.
fn label(summary: &Summary, tool: &confusion::ToolRow) -> String {
    if has_several_hosts(summary) {
        format!("{} ({})", tool.name, tool.host)
    } else {
        tool.name.clone()
    }
}

fn has_several_hosts(summary: &Summary) -> bool {
    summary.tools.windows(2).any(|pair| pair[0].host != pair[1].host)
}

/// Errors that are the tool's or the model's: a refusal is neither.
fn failures(tool: &confusion::ToolRow) -> u64 {
    tool.errors.unwrap_or(0) - tool.denied.unwrap_or(0)
}
