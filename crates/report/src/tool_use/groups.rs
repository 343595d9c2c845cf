//! Each group's bill beside its counts.

use std::cmp::Reverse;
use std::collections::HashMap;

use bill::{Bill, Billing, Part, Usd};
use confusion::{Summary, ToolRow, ToolUse};
use serde::Serialize;
use session_model::{Bytes, Grouping, Tokens};

use super::bill::{CARRIED, COST, ROUND_TRIPS, share};
use super::tables::{CALLS, ERRORS, INFERRED, REDUNDANT, RESULTS, WRONG_TOOL};
use super::{Detail, failures};
use crate::Priority::{DataOnly, High, Low, Normal};
use crate::session::short_id;
use crate::text::shorten_name;
use crate::{Cell, Column, Document, Table};

const NAME_WIDTH: usize = 48;

#[derive(Debug, Serialize)]
pub(super) struct Group {
    pub(super) name: Option<String>,
    #[serde(flatten)]
    pub(super) summary: Summary,
    pub(super) bill: Bill,
}

impl Group {
    /// Its name, short enough for a sentence or a chart.
    pub(super) fn label(&self, kind: &str, by: &Grouping) -> String {
        let name = self.name.as_deref().map(|name| shown_name(name, by, Detail::Brief));
        name.unwrap_or_else(|| format!("{kind} not logged"))
    }
}

/// Periods in order of time, and other groups the dearest first.
pub(super) fn in_order<'a>(groups: &'a [Group], by: &Grouping) -> Vec<&'a Group> {
    let mut groups: Vec<_> = groups.iter().collect();
    if !by.is_in_time() {
        groups.sort_by_key(|group| Reverse((group.bill.usd, group.summary.calls)));
    }
    groups
}

/// What a report by group has to say that the plain one has not.
pub(super) fn finding(bill: &Bill, kind: &str, by: &Grouping, groups: &[Group]) -> Option<String> {
    let total = bill.usd.filter(|&total| total > Usd::ZERO)?;
    let at_least = if bill.unpriced_requests > 0 { "at least " } else { "" };
    let mut text = format!("The bill is {at_least}{}.", Cell::from(total));
    let named = groups.iter().rev().filter(|it| it.name.is_some() && it.bill.usd > Some(Usd::ZERO));
    if let Some(dearest) = named.max_by_key(|it| it.bill.usd).filter(|_| groups.len() > 1) {
        let is = if matches!(by, Grouping::Week(_)) { "began on" } else { "is" };
        let (name, usd) = (dearest.label(kind, by), dearest.bill.usd);
        let cost = format!("{} ({})", Cell::from(usd), share(bill, usd));
        text += &format!(" The dearest {kind} {is} {name}, at {cost}.");
    }
    Some(text)
}

/// Every group that has a call or a request, or that was paid for.
pub(super) fn of(calls: &ToolUse<'_>, billing: &Billing<'_>, by: &Grouping) -> Vec<Group> {
    let (counted, bills) = rayon::join(|| calls.grouped(by), || billing.grouped(by));
    let mut counted: HashMap<_, _> =
        counted.into_iter().map(|group| (group.name, group.summary)).collect();
    let groups = bills.into_iter().map(|group| Group {
        summary: counted.remove(&group.name).unwrap_or_default(),
        name: group.name,
        bill: group.bill,
    });
    groups.collect()
}

/// A row for each group, which opens to what `inside` gives for its place.
pub(super) fn table(
    kind: &str,
    by: &Grouping,
    groups: &[&Group],
    detail: Detail,
    inside: impl Fn(usize) -> Document,
) -> Table {
    let of_calls = |priority| if by.is_of_calls() { priority } else { DataOnly };
    let of_requests = |priority| if by.is_of_calls() { DataOnly } else { priority };
    let signal = if detail == Detail::Brief && by.is_of_calls() { DataOnly } else { Low };
    let cost = if by.is_of_calls() { COST } else { "The bill of its requests." };
    let mut table = Table::new([
        Column::new(kind).essential(),
        Column::new("cost").define(cost).essential(),
        Column::new("requests").priority(of_requests(High)),
        Column::new("per request")
            .define("The mean cost of a request.")
            .priority(of_requests(High)),
        Column::new("mean context")
            .define("A request's input tokens, cached or not.")
            .priority(of_requests(High)),
        Column::new("misses").define("The cost of its cache misses.").priority(of_requests(Normal)),
        Column::new("round trips").define(ROUND_TRIPS).priority(of_calls(Normal)),
        Column::new("carried tokens").define(CARRIED).priority(of_calls(Normal)),
        Column::new("calls").define(CALLS).essential(),
        Column::new("errors").define(ERRORS).priority(High),
        Column::new("fault rate")
            .define("Errors where the tool or its use was at fault, as a share of calls.")
            .priority(signal),
        Column::new("results").define(RESULTS),
        Column::new("redundant").define(REDUNDANT).priority(signal),
        Column::new("wrong tool").define(WRONG_TOOL).priority(signal),
        Column::new("inferred").define(INFERRED).priority(signal),
        Column::new("input tokens").define("All input, cached or not.").priority(of_requests(Low)),
        Column::new("output tokens").priority(of_requests(Low)),
    ]);
    for (at, Group { name, summary, bill }) in groups.iter().enumerate() {
        let sum = |figure: fn(&ToolRow) -> Option<u64>| {
            summary.tools.iter().filter_map(figure).reduce(|a, b| a + b)
        };
        let errors = sum(|tool| tool.errors);
        let is_command = matches!(by, Grouping::Command);
        let of_commands =
            bill.commands.iter().map(|command| command.figures).filter(|_| is_command);
        let of_tools = bill.tools.iter().map(|tool| tool.figures).filter(|_| !is_command);
        let figures = of_commands.chain(of_tools);
        table
            .row([
                name.as_deref().map(|name| shown_name(name, by, detail)).into(),
                bill.usd.into(),
                bill.requests.into(),
                bill.usd_per_request.into(),
                bill.mean_context.into(),
                bill.part(Part::CacheMisses).into(),
                figures.filter_map(|figures| figures.round_trip_usd).reduce(|a, b| a + b).into(),
                bill.parts.iter().map(|part| part.input_tokens).sum::<Tokens>().into(),
                (summary.calls
                    + sum(|tool| tool.nested_calls).filter(|_| by.is_of_calls()).unwrap_or(0))
                .into(),
                errors.into(),
                errors
                    .and(sum(|tool| Some(failures(tool))))
                    .map(|failed| Cell::share(failed, summary.calls))
                    .into(),
                summary.tools.iter().map(|tool| tool.bytes.total).sum::<Bytes>().into(),
                sum(|tool| Some(tool.redundant)).into(),
                sum(|tool| tool.wrong_tool)
                    .filter(|_| summary.unscored_calls < summary.calls)
                    .into(),
                sum(|tool| Some(tool.wrong_tool_inferred)).into(),
                summary.tokens.input().map(|_| summary.tokens.at_least().total_input()).into(),
                summary.tokens.output().into(),
            ])
            .opening_to(inside(at));
    }
    table
}

fn shown_name(name: &str, by: &Grouping, detail: Detail) -> String {
    match (detail, by) {
        (Detail::Full, _) => name.to_owned(),
        (_, Grouping::Session) => short_id(name).to_owned(),
        _ => shorten_name(name, NAME_WIDTH),
    }
}
