//! The same tools on several hosts, side by side.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use declaration_cost::{Charge, Cost, Measurement, State, common_name};
use session_model::Tokens;

use super::{Declarations, Findings, changes, findings, notes, subject, tables, tokens, warnings};
use crate::{Cell, Column, Document, Priority, Table};

/// Lays out one measurement for each host. With `whole`, the hosts' own tools are listed too.
pub fn across_hosts(hosts: &[Declarations], whole: bool) -> Document {
    let measurements: Vec<_> = hosts.iter().map(|host| &host.measurement).collect();
    let mut document = Document::new("What each tool costs on each host");
    let subjects: Vec<_> = measurements.iter().map(|it| subject(&it.source)).collect();
    document.subtitle(format!("From a request of each real host: {}", subjects.join("; ")));
    for host in hosts {
        let prefix = format!("{}: ", name(&host.measurement));
        warnings::add(&mut Findings { document: &mut document, prefix }, host, whole);
    }
    for host in hosts {
        document.finding(headline(host));
    }
    for host in hosts {
        if let Some(comparison) = &host.baseline {
            document.heading(format!("Since the baseline, on {}", name(&host.measurement)));
            document.table(changes::table(host, comparison));
        }
    }
    document.heading("Tokens in every request").table(side_by_side(&measurements, whole));
    document.note("Models count the same text differently. Compare hosts by price, or give them the same model.");
    let mut said = HashSet::new();
    for note in measurements.iter().flat_map(|measurement| notes::about(measurement)) {
        if said.insert(note.clone()) {
            document.note(note);
        }
    }
    if let Some(table) = one_below_another(&measurements) {
        document.data_table(table);
    }
    document
}

fn name(measurement: &Measurement) -> String {
    measurement.source.host.map(|host| host.to_string()).unwrap_or_default()
}

fn headline(Declarations { measurement, group, .. }: &Declarations) -> String {
    let sent = measurement.tools.iter().filter(|tool| tool.state != State::OffByDefault);
    let added = sent.filter(|tool| tool.added).map(|tool| tool.cost).reduce(|a, b| a + b);
    let (opening, cost): (_, Cost) = match (group, added) {
        (Some(group), _) => ("the selected tools add", group.cost),
        (None, Some(added)) => ("your tools add", added),
        (None, None) => ("the tools and the system prompt add", measurement.default_total),
    };
    let (host, amount) = (name(measurement), tokens(cost.tokens));
    format!("On {host}, {opening} {amount} to every request.{}", findings::price(cost))
}

/// What one row of the table holds of each host.
type Members<'a> = Vec<Vec<&'a Charge>>;

/// The rows that `key` puts each host's tools in, costliest first.
fn rows<'a>(
    measurements: &[&'a Measurement],
    key: impl Fn(&Charge) -> Option<String>,
) -> Vec<(String, Members<'a>)> {
    let mut rows = BTreeMap::new();
    for (host, measurement) in measurements.iter().enumerate() {
        for tool in &measurement.tools {
            if let Some(key) = key(tool) {
                rows.entry(key).or_insert_with(|| vec![Vec::new(); measurements.len()])[host]
                    .push(tool);
            }
        }
    }
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_cached_key(|(_, members)| {
        Reverse(members.iter().flatten().map(|tool| tool.full_cost().tokens).sum::<Tokens>())
    });
    rows
}

fn side_by_side(measurements: &[&Measurement], whole: bool) -> Table {
    let columns = measurements.iter().flat_map(|measurement| {
        let host = name(measurement);
        let defers = measurement.tools.iter().any(|tool| tool.loaded.is_some());
        [
            Column::new(&host)
                .essential()
                .define(format!("The tokens that it adds to every request of {host}.")),
            Column::new(format!("{host} loaded"))
                .priority(Priority::High.only_if(defers))
                .define("Its tokens after the model has asked for it, where the host defers it."),
        ]
    });
    let mut table = Table::new([Column::new("tool").essential()].into_iter().chain(columns));
    let server_of = |tool: &Charge| tool.server.as_deref().map(common_name);
    for (server, members) in rows(measurements, server_of) {
        table.stressed_row(cells(format!("server {server}"), &members));
        let of_server = |tool: &Charge| {
            let name = if tool.is_namespace { "(its name and instructions)" } else { &tool.name };
            (server_of(tool).as_ref() == Some(&server)).then(|| common_name(name))
        };
        for (name, members) in rows(measurements, of_server) {
            table.row(cells(name, &members));
        }
    }
    let lists_all = whole || measurements.iter().flat_map(|it| &it.tools).all(|tool| !tool.added);
    let extensions =
        |tool: &Charge| (tool.added && tool.server.is_none()).then(|| tool.name.clone());
    let own = |tool: &Charge| {
        (!tool.added)
            .then(|| if lists_all { tool.name.clone() } else { "(the host's own tools)".into() })
    };
    for (name, members) in [rows(measurements, extensions), rows(measurements, own)].concat() {
        table.row(cells(name, &members));
    }
    let summary = |name: &str, figure: fn(&Measurement) -> Cell| {
        let figures = measurements.iter().flat_map(move |it| [figure(it), Cell::Unknown]);
        [Cell::from(name)].into_iter().chain(figures)
    };
    table.row(summary("(shared prompt)", |it| it.shared.tokens.into()));
    table.total(summary("total", |it| it.default_total.tokens.into()));
    table
}

fn cells(name: String, members: &Members<'_>) -> impl Iterator<Item = Cell> {
    let figures = members.iter().flat_map(|tools| {
        let now = (!tools.is_empty())
            .then(|| tools.iter().map(|tool| tables::sent(tool)).sum::<Tokens>());
        let is_known = tools.iter().any(|tool| tool.loaded.is_some());
        let loaded =
            is_known.then(|| tools.iter().map(|tool| tool.full_cost().tokens).sum::<Tokens>());
        [now.into(), loaded.into()]
    });
    [name.into()].into_iter().chain(figures)
}

/// Each host's rows as its own report has them, for programs.
fn one_below_another(measurements: &[&Measurement]) -> Option<Table> {
    let columns = tables::charge_columns(measurements.first()?);
    let mut table = Table::new([Column::new("host")].into_iter().chain(columns));
    for measurement in measurements {
        let host = Cell::from(measurement.source.host.map(|host| host.id()));
        for row in tables::charge_rows(measurement) {
            table.row([host.clone()].into_iter().chain(row));
        }
    }
    Some(table)
}
