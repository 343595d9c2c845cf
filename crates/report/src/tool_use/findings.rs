//! The few things most worth knowing, in plain words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use confusion::{Summary, ToolRow};
use session_model::Bytes;

use super::{Detail, failures, label};
use crate::Cell;
use crate::text::{counted, listed, shorten};

/// A failure rate on fewer calls than this says little.
const ENOUGH_CALLS: u64 = 20;
pub(super) const NAME_WIDTH: usize = 60;

pub(super) fn of(summary: &Summary, detail: Detail) -> Vec<String> {
    if summary.calls == 0 {
        return vec!["No tool call is in these logs, or passes the filters.".to_owned()];
    }
    let finders: &[fn(&Summary) -> Option<String>] = match detail {
        Detail::Brief => &[failing],
        Detail::Full => &[flooding, failing, rejected, bypassed, repeated],
    };
    finders.iter().filter_map(|find| find(summary)).collect()
}

fn name(summary: &Summary, tool: &ToolRow) -> String {
    shorten(&label(summary, tool), NAME_WIDTH)
}

/// The tool with most of something, the more called on a tie, unless none has any.
fn most(summary: &Summary, figure: impl Fn(&ToolRow) -> u64) -> Option<&ToolRow> {
    summary.tools.iter().filter(|tool| figure(tool) > 0).min_by_key(|tool| Reverse(figure(tool)))
}

fn flooding(summary: &Summary) -> Option<String> {
    let tool = most(summary, |tool| tool.bytes.total.0)?;
    let all: Bytes = summary.tools.iter().map(|tool| tool.bytes.total).sum();
    Some(format!(
        "{} puts the most into the context: {}, {} of all results. Its median is {}, its p99 {}.",
        name(summary, tool),
        Cell::Bytes(tool.bytes.total),
        Cell::share(tool.bytes.total.0, all.0),
        Cell::from(tool.bytes.percentiles.p50),
        Cell::from(tool.bytes.percentiles.p99),
    ))
}

fn failing(summary: &Summary) -> Option<String> {
    let rate = |tool: &ToolRow| {
        let share = Cell::share(failures(tool), tool.calls);
        format!("{} of {} ({share})", Cell::Count(failures(tool)), counted(tool.calls, "call"))
    };
    let oftenest = most(summary, failures)?;
    let mut text =
        format!("{} fails most, refusals aside: {}.", name(summary, oftenest), rate(oftenest));

    let per_million = |tool: &ToolRow| failures(tool) * 1_000_000 / tool.calls.max(1);
    let likeliest =
        most(summary, |tool| if tool.calls >= ENOUGH_CALLS { per_million(tool) } else { 0 });
    if let Some(tool) = likeliest.filter(|tool| per_million(tool) > per_million(oftenest)) {
        text += &format!(" {} fails at a higher rate: {}.", name(summary, tool), rate(tool));
    }
    Some(text + " See --list errors.")
}

/// A count over all tools, and a sentence that names the tool with the most.
fn led_by(summary: &Summary, figure: impl Fn(&ToolRow) -> u64 + Copy) -> Option<(u64, String)> {
    let tool = most(summary, figure)?;
    let all: u64 = summary.tools.iter().map(figure).sum();
    let part = match figure(tool) {
        1 if all == 1 => "It was".to_owned(),
        own if own == all => "All were".to_owned(),
        1 => "One was".to_owned(),
        own => format!("{} were", Cell::Count(own)),
    };
    Some((all, format!("{part} to {}.", name(summary, tool))))
}

fn rejected(summary: &Summary) -> Option<String> {
    let (count, leader) = led_by(summary, |tool| tool.rejected.unwrap_or(0))?;
    Some(format!(
        "{} never ran, for bad arguments or an unknown name. {leader} See --list rejected.",
        counted(count, "call"),
    ))
}

fn repeated(summary: &Summary) -> Option<String> {
    let (count, leader) = led_by(summary, |tool| tool.redundant)?;
    Some(format!(
        "{} repeated a search with nothing edited between. {leader} See --list redundant.",
        counted(count, "call"),
    ))
}

fn bypassed(summary: &Summary) -> Option<String> {
    let mut by_target = BTreeMap::new();
    for tool in &summary.tools {
        for (target, count) in
            tool.wrong_tool_by_target.iter().chain(&tool.wrong_tool_inferred_by_target)
        {
            *by_target.entry(target).or_insert(0) += count;
        }
    }
    let all: u64 = by_target.values().sum();
    let inferred = match summary.tools.iter().map(|tool| tool.wrong_tool_inferred).sum() {
        0 => String::new(),
        inferred if inferred == all => " (inferred)".to_owned(),
        inferred => format!(" ({} inferred)", Cell::Count(inferred)),
    };
    let mut targets: Vec<_> = by_target.into_iter().collect();
    targets.sort_by_key(|&(_, count)| Reverse(count));
    let targets = targets.iter().map(|(target, count)| format!("{target} {}", Cell::Count(*count)));
    (all > 0).then(|| {
        format!(
            "{} bypassed a dedicated tool{inferred}: {}. See --list wrong-tool.",
            counted(all, "shell call"),
            listed(targets),
        )
    })
}
