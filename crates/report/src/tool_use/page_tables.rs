//! The tables that a page has of errors, calls and files. A terminal has lists.

use std::cmp::Reverse;
use std::collections::HashMap;

use bill::{Bill, GroupBill, Usd};

use super::bill::{COST, share};
use super::clusters::ListedCluster;
use super::list::{Listed, Listing};
use crate::Priority::Normal;
use crate::{Cell, Column, Document, Table};

/// Errors that share a row.
struct Errors<'a> {
    first: &'a ListedCluster,
    clusters: usize,
    count: usize,
    round_trip_usd: Option<Usd>,
    recovery_calls: usize,
    recovery_usd: Option<Usd>,
}

/// A row for each cluster. Unless the page `quotes`, lone errors of one tool and kind share a row,
/// since nothing would tell them apart.
pub(super) fn errors(clusters: &[ListedCluster], quotes: bool) -> Document {
    let has_parameters = clusters.iter().any(|cluster| cluster.parameter.is_some());
    let mut table = Table::new([
        Column::new("tool"),
        Column::new("errors"),
        Column::new("cost").define("The requests that made the failed calls, less any cache miss."),
        Column::new("kind"),
        Column::new("group").define(
            "A fault is the tool's, or in how it was used. A red test or an empty search is \
             expected. A person, a rule or a hook may have refused the call.",
        ),
        Column::new("host"),
        Column::new("parameter")
            .define("The one that was wrong.")
            .priority(Normal.only_if(has_parameters)),
        Column::new("calls to recover").define(
            "After a fault, the calls up to the next success on the same file or command, within \
             ten. Some may have been other work.",
        ),
        Column::new("their cost").define("The requests that made those calls."),
        Column::new("messages")
            .define("How many different messages these errors had, apart from paths and numbers.")
            .priority(Normal.only_if(!quotes)),
        Column::new("message")
            .define("Paths and numbers are masked.")
            .priority(Normal.only_if(quotes)),
    ]);
    for errors in in_rows(clusters, quotes) {
        let ListedCluster { host, tool, kind, parameter, message, example, .. } = errors.first;
        table.row([
            tool.as_str().into(),
            errors.count.into(),
            errors.round_trip_usd.into(),
            kind.id().into(),
            kind.group().id().into(),
            host.id().into(),
            parameter.as_deref().into(),
            kind.is_fault().then_some(errors.recovery_calls).into(),
            errors.recovery_usd.into(),
            errors.clusters.into(),
            message.as_deref().into(),
        ]);
        if quotes {
            let mut part = Document::default();
            part.note(format!("For example, at {}:", example.location));
            [&example.call, &example.error]
                .into_iter()
                .flatten()
                .for_each(|text| _ = part.verbatim(text));
            table.opening_to(part);
        }
    }
    let mut part = Document::default();
    if !table.is_empty() {
        let order = "Errors that are alike share a row. Faults come first, the dearest at the top.";
        match quotes {
            true => part.note(format!("{order} Open a row for an example.")),
            false => part.note(format!("{order} A page made with --quote has their messages.")),
        };
    }
    part.table(table);
    part
}

fn in_rows(clusters: &[ListedCluster], quotes: bool) -> Vec<Errors<'_>> {
    let sum = |a: Option<Usd>, b: Option<Usd>| a.into_iter().chain(b).reduce(|a, b| a + b);
    let (mut rows, mut places) = (Vec::new(), HashMap::new());
    for (at, it) in clusters.iter().enumerate() {
        let apart = (quotes || it.count > 1).then_some(at);
        let place =
            *places.entry((it.host, &it.tool, it.kind, &it.parameter, apart)).or_insert(rows.len());
        if place == rows.len() {
            rows.push(Errors {
                first: it,
                clusters: 0,
                count: 0,
                round_trip_usd: None,
                recovery_calls: 0,
                recovery_usd: None,
            });
        }
        let row = &mut rows[place];
        row.clusters += 1;
        row.count += it.count;
        row.round_trip_usd = sum(row.round_trip_usd, it.round_trip_usd);
        row.recovery_calls += it.recovery_calls;
        row.recovery_usd = sum(row.recovery_usd, it.recovery_usd);
    }
    rows.sort_by_key(|row| {
        Reverse((row.first.kind.is_fault(), sum(row.round_trip_usd, row.recovery_usd)))
    });
    rows
}

/// The clusters of a list, if it has any, and its calls.
pub(super) fn list(listing: &Listing) -> Document {
    let mut part = Document::default();
    if let Some(clusters) = &listing.clusters {
        part.heading("Errors that are alike").append(errors(clusters, true)).heading("Each call");
    }
    part.table(calls(&listing.list));
    part
}

fn calls(calls: &[Listed]) -> Table {
    let if_any = |has: fn(&Listed) -> bool| Normal.only_if(calls.iter().any(has));
    let mut table = Table::new([
        Column::new("tool"),
        Column::new("cost").define(COST),
        Column::new("round trip")
            .define("Its share of the request that made it, less any cache miss."),
        Column::new("result"),
        Column::new("kind").priority(if_any(|it| it.call.kind.is_some())),
        Column::new("instead of").priority(if_any(|it| it.call.instead_of.is_some())),
        Column::new("call"),
        Column::new("error").priority(if_any(|it| it.call.error.is_some())),
    ]);
    for Listed { call, charge } in calls {
        let inferred = if call.inferred { " (inferred)" } else { "" };
        let mut place = Document::default();
        place.paragraph(format!("{}, in {}", call.host, call.location));
        table
            .row([
                call.tool.as_str().into(),
                charge.usd.into(),
                charge.round_trip_usd.into(),
                call.bytes.into(),
                call.kind.map(|kind| kind.id()).into(),
                call.instead_of
                    .as_ref()
                    .map(|tool| Cell::text(format_args!("{tool}{inferred}")))
                    .into(),
                call.call.as_deref().into(),
                call.error.as_deref().into(),
            ])
            .opening_to(place);
    }
    table
}

/// What the calls that read, printed or changed each file cost, the dearest first.
pub(super) fn files(whole: &Bill, mut files: Vec<GroupBill>) -> Table {
    let mut table = Table::new([
        Column::new("file"),
        Column::new("cost")
            .define("The arguments and results of the calls that read, printed or changed it."),
        Column::new("share"),
        Column::new("calls"),
    ]);
    files.sort_by_key(|file| Reverse(file.bill.usd));
    for GroupBill { name, bill, .. } in files {
        let calls: u64 = bill.tools.iter().map(|tool| tool.figures.calls).sum();
        table.row([name.into(), bill.usd.into(), share(whole, bill.usd), calls.into()]);
    }
    table
}
