//! The tables of a measurement.

use std::cmp::Reverse;

use declaration_cost::{Charge, Cost, Family, Measurement, State};
use session_model::{Bytes, Tokens};

use super::{findings, state_name, tokens};
use crate::chart::{Bars, Chart, Ink, Plot, Series};
use crate::{Cell, Column, Document, Priority, Table, Unit};

const CHART_ROWS: usize = 20;
const TOOLS_WITH_PARTS: usize = 10;
const PARTS_OF_A_TOOL: usize = 3;

pub(super) fn add_charges(document: &mut Document, measurement: &Measurement) {
    let mut table = Table::new(charge_columns(measurement));
    for row in charge_rows(measurement) {
        table.row(row);
    }
    table.total(summary("total", measurement.total, measurement));
    document.heading("Cost per tool").chart(chart(measurement)).main_table(table);
    if let Some(own) = measurement.tools.iter().find(|row| row.is_namespace && row.added) {
        let name = &own.name;
        document.note(format!("{name} is no tool. It is the server's own name and instructions."));
    }
    if measurement.total != measurement.default_total {
        document.paragraph(format!(
            "The total includes the tools that are off by default. Without them it is {}.",
            tokens(measurement.default_total.tokens),
        ));
    }
}

pub(super) fn charge_columns(measurement: &Measurement) -> [Column; 16] {
    let any = |test: fn(&Charge) -> bool| measurement.tools.iter().any(test);
    // Without a host, a tool's name does not say which server it is from.
    let needs_servers = measurement.source.host.is_none() && measurement.servers.len() > 1;
    let has_parts = any(|tool| tool.declaration != tool.cost.bytes);
    [
        Column::new("tool").essential(),
        Column::new("server").priority(Priority::High.only_if(needs_servers)),
        Column::new("state")
            .priority(Priority::High.only_if(any(|tool| tool.state != State::Declared)))
            .define("A declared tool is sent in full with every request. A deferred one is sent after the model asks for it. One that is off by default is sent after the user turns it on."),
        Column::new("declaration")
            .priority(Priority::Low.only_if(has_parts))
            .define("The bytes of its name, description and parameters, as compact JSON."),
        Column::new("listing")
            .key("snippet")
            .priority(Priority::Low.only_if(any(|tool| tool.snippet > Bytes::ZERO)))
            .define("The bytes of its line in the system prompt's list of tools."),
        Column::new("guidelines")
            .priority(Priority::Low.only_if(any(|tool| tool.guidelines > Some(Bytes::ZERO))))
            .define("The bytes of its rules in the system prompt. A rule that two tools share is charged to the first."),
        Column::new("bytes").define("The bytes of all the text that it adds to a request."),
        Column::new("tokens").essential().define("The tokens of all the text that it adds to a request."),
        Column::new("tokens_estimate").priority(Priority::DataOnly),
        o200k_column(measurement),
        loaded_column(any(|tool| tool.loaded.is_some())),
        Column::new("loaded_tokens_estimate").priority(Priority::DataOnly),
        share_column(),
        Column::new("wire_bytes").priority(Priority::DataOnly),
        Column::new("instructions").priority(Priority::DataOnly),
        price_column(measurement),
    ]
}

/// What is declared first, and within each state the costliest. The shared prompt is last.
pub(super) fn charge_rows(measurement: &Measurement) -> impl Iterator<Item = [Cell; 16]> {
    let mut tools: Vec<_> = measurement.tools.iter().collect();
    tools.sort_by_key(|tool| (tool.state, Reverse(tool.full_cost().tokens)));
    let rows = tools.into_iter().map(|tool| row(&tool.name, tool.cost, Some(tool), measurement));
    let shared = Some(measurement.shared).filter(|shared| shared.bytes > Bytes::ZERO);
    rows.chain(shared.map(|shared| summary("(shared prompt)", shared, measurement)))
}

fn summary(name: &str, cost: Cost, measurement: &Measurement) -> [Cell; 16] {
    row(name, cost, None, measurement)
}

fn row(name: &str, cost: Cost, tool: Option<&Charge>, measurement: &Measurement) -> [Cell; 16] {
    let bytes = |size: fn(&Charge) -> Option<Bytes>| tool.and_then(size).map(exact).into();
    let loaded = tool.and_then(|tool| tool.loaded);
    [
        name.into(),
        tool.and_then(|tool| tool.server.as_deref()).unwrap_or_default().into(),
        tool.map_or("", |tool| state_name(tool.state)).into(),
        bytes(|tool| Some(tool.declaration)),
        bytes(|tool| Some(tool.snippet)),
        bytes(|tool| tool.guidelines),
        exact(cost.bytes),
        cost.tokens.into(),
        cost.tokens_estimate.into(),
        cost.tokens_o200k.into(),
        loaded.map(|loaded| loaded.tokens).into(),
        loaded.map(|loaded| loaded.tokens_estimate).into(),
        Cell::share(cost.tokens.0, measurement.total.tokens.0),
        bytes(|tool| tool.wire_bytes),
        bytes(|tool| Some(tool.instructions)),
        cost.usd_per_1000_requests.into(),
    ]
}

fn o200k_column(measurement: &Measurement) -> Column {
    Column::new("o200k")
        .key("tokens_o200k")
        .priority(Priority::Low.only_if(measurement.family != Family::O200k))
        .define("The tokens that it adds to a request, as OpenAI's o200k tokenizer counts them.")
}

fn loaded_column(is_needed: bool) -> Column {
    Column::new("once loaded")
        .key("loaded_tokens")
        .priority(Priority::High.only_if(is_needed))
        .define("The tokens that it takes after the model has asked for it.")
}

fn share_column() -> Column {
    Column::new("share").define("Its part of the tokens of all tools and the system prompt.")
}

fn price_column(measurement: &Measurement) -> Column {
    Column::new("per 1,000 requests")
        .key("usd_per_1000_requests")
        .priority(Priority::High.only_if(measurement.price.is_some()))
        .define("What it costs in 1,000 requests that read it from the prompt cache.")
}

fn chart(measurement: &Measurement) -> Chart {
    let mut tools: Vec<_> =
        measurement.tools.iter().filter(|tool| sent(tool) > Tokens::ZERO).collect();
    tools.sort_by_key(|tool| Reverse(tool.cost.tokens));
    let rows = tools.iter().take(CHART_ROWS).map(|tool| {
        let tokens = tool.cost.tokens.0 as f64;
        (tool.name.clone(), if tool.added { vec![tokens, 0.0] } else { vec![0.0, tokens] })
    });
    let others = if measurement.source.host.is_some() { "the host's own" } else { "tools" };
    let series = vec![Series::new("added by you", Ink::ALL[1]), Series::new(others, Ink::ALL[0])];
    let bars = Bars { unit: Unit::Tokens, series, rows: rows.collect(), normalized: false };
    let caption = "Each bar is the tokens that one tool adds to every request.";
    Chart::new("declarations", "The costliest tools", caption, Plot::Bars(bars)).page_only()
}

pub(super) fn add_servers(document: &mut Document, measurement: &Measurement) {
    let mut servers: Vec<_> = measurement.servers.iter().collect();
    servers.retain(|server| server.cost != measurement.total);
    servers.sort_by_key(|server| Reverse(server.cost.tokens));
    let mut table = Table::new([
        Column::new("server").essential(),
        Column::new("tools"),
        Column::new("bytes").priority(Priority::Low),
        Column::new("tokens")
            .essential()
            .define("All that it adds to every request: its tools, its name and its instructions."),
        Column::new("own text").define("The tokens of its name and its instructions alone."),
        o200k_column(measurement),
        loaded_column(servers.iter().any(|server| server.loaded.is_some())),
        share_column(),
        price_column(measurement),
    ]);
    for server in servers {
        table.row([
            server.name.as_str().into(),
            // A deferred namespace may be all that a request shows of a server.
            Some(server.tools.len()).filter(|&count| count > 0).into(),
            exact(server.cost.bytes),
            server.cost.tokens.into(),
            findings::own_text(measurement, server).into(),
            server.cost.tokens_o200k.into(),
            server.loaded.map(|loaded| loaded.tokens).into(),
            server.share.map(Cell::Share).into(),
            server.cost.usd_per_1000_requests.into(),
        ]);
    }
    document.heading("Cost per MCP server").table(table);
}

/// The user's own tools first, since those can be changed. Then by what each costs now.
fn worth_cutting(measurement: &Measurement) -> Vec<&Charge> {
    let mut tools: Vec<_> = measurement.tools.iter().collect();
    tools.sort_by_key(|tool| Reverse((tool.added, sent(tool), tool.full_cost().tokens)));
    tools
}

pub(super) fn add_parts(document: &mut Document, measurement: &Measurement, whole: bool) {
    let mut tools = worth_cutting(measurement);
    tools.retain(|tool| !tool.parts.is_empty());
    let is_held_back = |tool: &Charge| sent(tool) != tool.full_cost().tokens;
    let mut table = Table::new([
        Column::new("tool").essential(),
        Column::new("tokens now").priority(Priority::High).define("What it adds to every request."),
        Column::new("in full")
            .priority(Priority::High.only_if(tools.iter().any(|tool| is_held_back(tool))))
            .define("Its tokens once it is loaded or turned on."),
        Column::new("its largest parts, in tokens").essential(),
    ]);
    for tool in &tools {
        let parts = tool.parts.iter().take(if whole { usize::MAX } else { PARTS_OF_A_TOOL });
        let parts: Vec<_> = parts
            .map(|part| format!("{} ({})", part_name(&part.place), Cell::from(part.tokens)))
            .collect();
        let is_known = tool.state != State::Deferred || tool.loaded.is_some();
        table.row([
            tool.name.as_str().into(),
            sent(tool).into(),
            is_known.then_some(tool.full_cost().tokens).into(),
            parts.join(", ").into(),
        ]);
    }
    if !whole {
        table.cap(TOOLS_WITH_PARTS);
    }
    document.heading("What to cut").table(table);
}

/// A part's place in plain words.
pub(super) fn part_name(place: &str) -> String {
    match place.strip_prefix("$.properties.") {
        Some(name) => format!("parameter {name}"),
        None if place == "snippet" => "listing".into(),
        None => place.into(),
    }
}

/// What a tool adds to every request as things stand.
pub(super) fn sent(tool: &Charge) -> Tokens {
    if tool.state == State::OffByDefault { Tokens::ZERO } else { tool.cost.tokens }
}

/// Authors trim a few bytes at a time, so sizes are not rounded.
fn exact(size: Bytes) -> Cell {
    Cell::Count(size.0)
}
