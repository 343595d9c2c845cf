//! The tables of a measurement.

use std::cmp::Reverse;
use std::collections::HashSet;

use declaration_cost::{Charge, Cost, CrossReference, Family, Measurement, State};
use session_model::Bytes;

use super::state_name;
use crate::chart::{Bars, Chart, Ink, Plot, Series};
use crate::text::{counted, shorten};
use crate::{Cell, Column, Document, Priority, Table, Unit};

const CHART_ROWS: usize = 20;
const TOOLS_WITH_PARTS: usize = 10;
const PARTS_OF_A_TOOL: usize = 3;
const CROSS_REFERENCES: usize = 10;

pub(super) fn add_charges(document: &mut Document, measurement: &Measurement) {
    let tools = by_cost(measurement);
    let any = |test: fn(&Charge) -> bool| tools.iter().any(|tool| test(tool));
    let mut table = Table::new([
        Column::new("tool").essential(),
        Column::new("server").priority(shown_if(needs_servers(measurement), Priority::High)),
        Column::new("state")
            .priority(shown_if(any(|tool| tool.state != State::Declared), Priority::High))
            .define("A deferred tool is declared only once the model looks it up, and one that is off by default only if the user turns it on."),
        Column::new("declaration").define("Bytes of its name, description and parameters as compact JSON."),
        Column::new("snippet")
            .priority(shown_if(any(|tool| tool.snippet > Bytes::ZERO), Priority::Normal))
            .define("Bytes of its line in the system prompt's list of tools."),
        Column::new("guidelines")
            .priority(shown_if(any(|tool| tool.guidelines > Some(Bytes::ZERO)), Priority::Normal))
            .define("Bytes of its rules in the system prompt. One that two tools share is charged to the first."),
        Column::new("bytes").priority(Priority::High).define("Declaration, snippet and guidelines together."),
        Column::new("tokens").essential().define("An estimate for a Claude model, and otherwise the o200k count."),
        Column::new("tokens_estimate").priority(Priority::DataOnly),
        Column::new("o200k")
            .key("tokens_o200k")
            .priority(shown_if(measurement.family != Family::O200k, Priority::Normal))
            .define("Tokens in OpenAI's o200k encoding."),
        Column::new("loaded")
            .key("loaded_tokens")
            .priority(shown_if(any(|tool| tool.loaded.is_some()), Priority::High))
            .define("A deferred tool's tokens once it is loaded."),
        Column::new("loaded_tokens_estimate").priority(Priority::DataOnly),
        Column::new("share").priority(Priority::Low).define("Its tokens as a share of the total."),
        Column::new("wire").key("wire_bytes").priority(Priority::Low).define("Bytes of its declaration as sent, envelope included."),
    ]);
    let share = |cost: Cost| Cell::share(cost.tokens.0, measurement.total.tokens.0);
    for tool in &tools {
        table.row([
            tool.name.as_str().into(),
            tool.server.as_deref().unwrap_or_default().into(),
            state_name(tool.state).into(),
            exact(tool.declaration),
            exact(tool.snippet),
            tool.guidelines.map(exact).into(),
            exact(tool.cost.bytes),
            tool.cost.tokens.into(),
            tool.cost.tokens_estimate.into(),
            tool.cost.tokens_o200k.into(),
            tool.loaded.map(|loaded| loaded.tokens).into(),
            tool.loaded.map(|loaded| loaded.tokens_estimate).into(),
            share(tool.cost),
            tool.wire_bytes.map(exact).into(),
        ]);
    }
    let summary = |name: &str, cost: Cost| {
        let labels = [name.into(), "".into(), "".into()];
        let figures = [
            exact(cost.bytes),
            cost.tokens.into(),
            cost.tokens_estimate.into(),
            cost.tokens_o200k.into(),
            Cell::Unknown,
            Cell::Unknown,
            share(cost),
        ];
        labels.into_iter().chain([Cell::Unknown, Cell::Unknown, Cell::Unknown]).chain(figures)
    };
    if measurement.shared.bytes > Bytes::ZERO {
        table.row(summary("(shared prompt)", measurement.shared));
    }
    table.total(summary("total", measurement.total));
    document.heading("Cost per tool").chart(chart(&tools)).main_table(table);
    if measurement.total != measurement.default_total {
        document.paragraph(format!(
            "Without the tools that are off by default, the total is {} bytes, or {}.",
            exact(measurement.default_total.bytes),
            counted(measurement.default_total.tokens.0, "token"),
        ));
    }
}

fn chart(tools: &[&Charge]) -> Chart {
    let declared = tools.iter().filter(|tool| tool.state == State::Declared).take(CHART_ROWS);
    let rows = declared.map(|tool| {
        let parts = [tool.declaration, tool.snippet, tool.guidelines.unwrap_or_default()];
        (tool.name.clone(), parts.map(|bytes| bytes.0 as f64).into())
    });
    let series = ["declaration", "snippet", "guidelines"].into_iter().zip(Ink::ALL);
    let series = series.map(|(name, ink)| Series::new(name, ink)).collect();
    let bars = Bars { unit: Unit::Bytes, series, rows: rows.collect(), normalized: false };
    let caption = "The bytes that each of the costliest declared tools adds to every request.";
    Chart::new("declarations", "The costliest tools", caption, Plot::Bars(bars)).page_only()
}

pub(super) fn add_servers(document: &mut Document, measurement: &Measurement) {
    let any_deferred = measurement.servers.iter().any(|server| server.loaded.is_some());
    let mut table = Table::new([
        Column::new("server").essential(),
        Column::new("tools"),
        Column::new("bytes"),
        Column::new("tokens").essential(),
        Column::new("o200k")
            .priority(shown_if(measurement.family != Family::O200k, Priority::Normal)),
        Column::new("loaded").priority(shown_if(any_deferred, Priority::High)),
        Column::new("share"),
    ]);
    for server in measurement.servers.iter().filter(|server| server.cost != measurement.total) {
        table.row([
            server.name.as_str().into(),
            // A deferred namespace may be all that a request shows of a server.
            Some(server.tools.len()).filter(|&count| count > 0).into(),
            exact(server.cost.bytes),
            server.cost.tokens.into(),
            server.cost.tokens_o200k.into(),
            server.loaded.map(|loaded| loaded.tokens).into(),
            server.share.map(Cell::Share).into(),
        ]);
    }
    document.heading("Cost per MCP server").table(table);
}

/// Added tools come first, here and below: those are the ones that the reader can change.
pub(super) fn add_parts(document: &mut Document, measurement: &Measurement, whole: bool) {
    let mut tools: Vec<_> =
        measurement.tools.iter().filter(|tool| !tool.parts.is_empty()).collect();
    tools.sort_by_key(|tool| (!tool.added, Reverse(tool.full_cost().tokens)));
    let mut table = Table::new([
        Column::new("tool").essential(),
        Column::new("tokens").priority(Priority::High),
        Column::new("its costliest parts, in tokens").essential(),
    ]);
    for tool in &tools {
        let parts = tool.parts.iter().take(if whole { usize::MAX } else { PARTS_OF_A_TOOL });
        let parts: Vec<_> =
            parts.map(|part| format!("{} ({})", part.place, Cell::from(part.tokens))).collect();
        table.row([
            tool.name.as_str().into(),
            tool.full_cost().tokens.into(),
            parts.join(", ").into(),
        ]);
    }
    if !whole {
        table.cap(TOOLS_WITH_PARTS);
    }
    document.heading("What to cut").table(table);
}

pub(super) fn add_dangling(document: &mut Document, measurement: &Measurement) {
    let dangling = measurement.cross_references.iter().filter(|reference| reference.dangling);
    let table = references(dangling.map(|reference| (reference, &reference.excluded_names)));
    document.heading("Dangling: texts that name an excluded tool").table(table);
}

pub(super) fn add_cross_references(
    document: &mut Document,
    measurement: &Measurement,
    whole: bool,
) {
    let sound = measurement.cross_references.iter().filter(|reference| !reference.dangling);
    let added: HashSet<_> =
        measurement.tools.iter().filter(|tool| tool.added).map(|tool| &tool.name).collect();
    let (ours, others): (Vec<_>, Vec<_>) =
        sound.partition(|reference| added.contains(&reference.tool));
    let mut table =
        references(ours.into_iter().chain(others).map(|reference| (reference, &reference.names)));
    if !whole {
        table.cap(CROSS_REFERENCES);
    }
    document.heading("Texts that name another tool").table(table);
}

fn references<'a>(rows: impl Iterator<Item = (&'a CrossReference, &'a Vec<String>)>) -> Table {
    let mut table = Table::new([
        Column::new("tool").essential(),
        Column::new("where").essential(),
        Column::new("names").essential().define(
            "The tools named as whole, case-sensitive words. Some are meant as plain words.",
        ),
        Column::new("text").priority(Priority::High),
    ]);
    for (reference, names) in rows {
        let texts =
            [reference.tool.clone(), reference.place.clone(), names.join(", "), excerpt(reference)];
        table.row(texts.map(Cell::Text));
    }
    table
}

/// The words around the name.
fn excerpt(reference: &CrossReference) -> String {
    const LEAD: usize = 40;
    const WIDTH: usize = 90;
    let text = &reference.text;
    let wanted = text.floor_char_boundary(reference.offset.saturating_sub(LEAD));
    let skips = wanted > 0 && text.len() > WIDTH;
    let words = text[if skips { wanted } else { 0 }..].split_whitespace();
    // The first word may be only the end of one.
    let words: Vec<_> = skips.then_some("…").into_iter().chain(words.skip(skips.into())).collect();
    shorten(&words.join(" "), WIDTH)
}

/// What is declared first, and within each state the costliest.
fn by_cost(measurement: &Measurement) -> Vec<&Charge> {
    let mut tools: Vec<_> = measurement.tools.iter().collect();
    tools.sort_by_key(|tool| (tool.state, Reverse(tool.full_cost().tokens)));
    tools
}

/// Whether the tools' names alone do not say which server each is from.
fn needs_servers(measurement: &Measurement) -> bool {
    measurement.source.host.is_none() && measurement.servers.len() > 1
}

fn shown_if(is_needed: bool, priority: Priority) -> Priority {
    if is_needed { priority } else { Priority::DataOnly }
}

/// Authors trim a few bytes at a time, so sizes are not rounded.
fn exact(size: Bytes) -> Cell {
    Cell::Count(size.0)
}
