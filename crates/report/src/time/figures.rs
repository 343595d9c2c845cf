//! The columns of a row's figures.

use active_time::Figures;
use session_model::Millis;

use crate::Priority::{DataOnly, Essential, High, Low, Normal};
use crate::{Cell, Column, Priority};

/// One column, and how a row fills it.
pub(super) struct Figure {
    heading: &'static str,
    key: &'static str,
    priority: Priority,
    definition: &'static str,
    pub(super) cell: fn(&Figures) -> Cell,
}

const fn figure(
    heading: &'static str,
    key: &'static str,
    priority: Priority,
    cell: fn(&Figures) -> Cell,
    definition: &'static str,
) -> Figure {
    Figure { heading, key, priority, definition, cell }
}

const TOTAL: Figure = figure(
    "total",
    "total_ms",
    Essential,
    |it| it.times.total().into(),
    "The agent's own time. Waits for a person are left out.",
);
const MODEL: Figure = figure(
    "model",
    "model_ms",
    Essential,
    |it| it.times.model().into(),
    "From each prompt or result to the end of the model's answer.",
);
const TOOL: Figure = figure(
    "tool",
    "tool_ms",
    Essential,
    |it| it.times.tool.into(),
    "A tool or a hook was running. Calls that ran at once count once.",
);
const SUBAGENTS: Figure = figure(
    "subagents",
    "subagents_ms",
    Normal,
    |it| it.times.subagents().into(),
    "Waiting for subagent work that has no log. A subagent that has a log counts as model or tool time.",
);
const OTHER: Figure = figure(
    "other",
    "other_ms",
    Normal,
    |it| it.times.other().into(),
    "The rest of the total, such as compactions, background work or calls with no logged time.",
);
const HUMAN: Figure = figure(
    "human",
    "human_ms",
    High,
    |it| it.times.human.into(),
    "Waiting for a person's next prompt, answer or permission.",
);
const REQUESTS: Figure = figure(
    "requests",
    "requests",
    Low,
    |it| it.requests.into(),
    "Requests that the model answered.",
);
const CALLS: Figure =
    figure("calls", "calls", Low, |it| it.calls().into(), "Tool calls that the model made.");
const GENERATION: Figure = figure(
    "generation",
    "generation_ms",
    Low,
    |it| it.times.generation.into(),
    "The part of the model's time in which output is known to have been arriving.",
);
const IDLE: Figure = figure(
    "idle",
    "idle_ms",
    Low,
    |it| it.times.idle.into(),
    "The part of the model's time known to be a wait for an answer to begin. Retries are in it.",
);
const UNSPLIT: Figure = figure(
    "unsplit",
    "unsplit_ms",
    Low,
    |it| it.times.unsplit.into(),
    "The part of the total in which the log cannot tell waiting from working.",
);
const OUTPUT: Figure = figure(
    "output tokens",
    "output_tokens",
    Low,
    output,
    "The tokens that the model generated, thinking included. A ≥ marks a sum that lacks some requests' counts.",
);

fn output(figures: &Figures) -> Cell {
    match (figures.whole_output(), figures.tokens.output()) {
        (None, Some(least)) => {
            Cell::Worded { text: format!("≥ {}", Cell::from(least)), value: least.0 as f64 }
        }
        (whole, _) => whole.into(),
    }
}

const fn for_programs(key: &'static str, cell: fn(&Figures) -> Cell) -> Figure {
    figure(key, key, DataOnly, cell, "")
}

/// The columns of CSV and TSV.
pub(super) const DATA: [Figure; 14] = [
    TOTAL,
    for_programs("active_ms", |it| it.times.active().into()),
    GENERATION,
    TOOL,
    IDLE,
    UNSPLIT,
    HUMAN,
    REQUESTS,
    CALLS,
    OUTPUT,
    for_programs("cache_read_tokens", |it| it.tokens.cache_read().into()),
    for_programs("longest_silence_ms", |it| it.longest_silence.into()),
    for_programs("input_tokens", |it| it.tokens.input().into()),
    for_programs("cache_write_tokens", |it| it.tokens.cache_write().into()),
];

/// And their last columns.
pub(super) const LAST_DATA: [Figure; 4] = [
    MODEL,
    SUBAGENTS,
    OTHER,
    for_programs("requests_without_output", |it| it.requests_without_output.into()),
];

/// The columns that say who was waited for.
pub(super) fn parts(total: &Figures) -> Vec<Figure> {
    in_use([TOTAL, MODEL, TOOL, SUBAGENTS, OTHER, HUMAN], total)
}

/// The other columns for people.
pub(super) fn details(total: &Figures) -> Vec<Figure> {
    in_use([REQUESTS, CALLS, GENERATION, IDLE, UNSPLIT, OUTPUT], total)
}

/// Both.
pub(super) fn shown(total: &Figures) -> Vec<Figure> {
    parts(total).into_iter().chain(details(total)).collect()
}

/// Leaves out the columns in which all of `total` has no time.
fn in_use(figures: [Figure; 6], total: &Figures) -> Vec<Figure> {
    let has_any = |figure: &Figure| (figure.cell)(total) != Cell::Duration(Millis::ZERO);
    figures.into_iter().filter(|figure| figure.priority == Essential || has_any(figure)).collect()
}

pub(super) fn columns(figures: &[Figure]) -> impl Iterator<Item = Column> {
    figures
        .iter()
        .map(|it| Column::new(it.heading).key(it.key).priority(it.priority).define(it.definition))
}

pub(super) fn cells(figures: &[Figure], row: &Figures) -> impl Iterator<Item = Cell> {
    figures.iter().map(|figure| (figure.cell)(row))
}
