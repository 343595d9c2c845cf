//! The table and chart of rows.

use std::cmp::Reverse;

use active_time::{Figures, Row, RowKey};
use jiff::tz::TimeZone;

use super::{Breakdown, charts, minute};
use crate::Priority::{DataOnly, High, Low};
use crate::text::{counted, short_id, shorten};
use crate::{Cell, Column, Document, Table};

const ROWS_SHOWN: usize = 30;
const QUOTE_WIDTH: usize = 40;

pub(super) fn add(breakdown: &Breakdown, zone: &TimeZone, document: &mut Document) {
    let mut shown: Vec<_> = breakdown.rows.iter().collect();
    let left_out = shown.len().saturating_sub(ROWS_SHOWN);
    if left_out > 0 {
        shown.sort_by_key(|row| (row.nested, Reverse(row.figures.times.total())));
        shown.truncate(ROWS_SHOWN);
    }
    let mut sessions = shown.iter().map(|row| row.key.session());
    let first = sessions.next();
    let one_session = sessions.all(|session| Some(session) == first);
    let labels: Vec<_> = shown.iter().map(|row| label(row, one_session, zone)).collect();

    let mut table =
        Table::new([Column::new(breakdown.by).essential()].into_iter().chain(columns()));
    for (row, label) in shown.iter().zip(&labels) {
        table.row([label.as_str().into()].into_iter().chain(cells(&row.figures)));
    }
    if breakdown.rows.len() > 1 {
        table.total(["all".into()].into_iter().chain(cells(&breakdown.total)));
    }
    document.table(table).data_table(data(&breakdown.rows));
    if left_out > 0 {
        document.note(format!(
            "These are the longest; CSV and JSON have the {}.",
            counted(left_out, "other row")
        ));
    }
    if shown.iter().any(|row| row.nested) {
        document
            .note("↳ marks subagents. Their parents' rows hold the time spent waiting for them.");
    }
    document
        .chart(charts::stacked(labels.into_iter().zip(shown.iter().map(|row| row.figures.times))));
}

pub(super) fn add_arms(Breakdown { arms, total, .. }: &Breakdown, document: &mut Document) {
    let mut table = Table::new([Column::new("arm").essential()].into_iter().chain(columns()));
    for row in arms {
        table.row([Cell::text(&row.arm)].into_iter().chain(cells(&row.figures)));
    }
    document.data_table(table.clone());
    table.total(["all".into()].into_iter().chain(cells(total)));
    let bars = arms.iter().map(|row| (row.arm.clone(), row.figures.times));
    document.table(table).chart(charts::stacked(bars));
}

fn label(row: &Row, one_session: bool, zone: &TimeZone) -> String {
    let name = match &row.key {
        RowKey::Session { subagent: Some(agent), .. } => format!("agent {}", short_id(agent)),
        RowKey::Session { session, .. } => {
            let start = row.figures.start.map(|start| minute(start, zone)).unwrap_or_default();
            format!("{} {start}", short_id(session))
        }
        RowKey::Prompt { session, subagent, prompt, text, .. } => {
            let owner = subagent.as_deref().or((!one_session).then_some(session)).map(short_id);
            let (number, text) =
                (format!("#{prompt}"), text.as_deref().map(|text| shorten(text, QUOTE_WIDTH)));
            [owner, Some(&number), text.as_deref()]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" ")
        }
        RowKey::Model { model } => model.as_deref().unwrap_or("not logged").to_owned(),
        RowKey::Hour { hour } => format!("{hour:02}:00"),
        RowKey::Phase { phase } => phase.as_deref().unwrap_or("before any phase").to_owned(),
    };
    if row.nested { format!("↳ {name}") } else { name }
}

fn columns() -> [Column; 14] {
    let time = |heading: &str, definition| {
        Column::new(heading).key(format!("{heading}_ms")).define(definition)
    };
    [
        time("total", "All but the person's time: generation, tool, idle and unsplit.").essential(),
        time("active", "Generation and tool. True active time may be higher by up to unsplit.")
            .essential(),
        time("generation", "The model was provably streaming."),
        time(
            "tool",
            "A tool was running and the model was not streaming. Parallel calls count once.",
        ),
        time("idle", "Provably waiting for a first token, retries included.").priority(High),
        time("unsplit", "Waiting or generating: the log cannot tell.").priority(High),
        time(
            "human",
            "Waiting for a person: between turns, for answers and permission, and long silences.",
        )
        .priority(High),
        Column::new("requests").define("Requests that the model answered.").priority(Low),
        Column::new("calls").define("Tool calls that the model issued.").priority(Low),
        Column::new("output tokens").define("Thinking included.").priority(Low),
        Column::new("cache read")
            .define("Input tokens read from the prompt cache.")
            .key("cache_read_tokens")
            .priority(Low),
        time("silence", "The longest stretch inside a turn with nothing logged.")
            .key("longest_silence_ms")
            .priority(Low),
        Column::new("input tokens").priority(DataOnly),
        Column::new("cache write tokens").priority(DataOnly),
    ]
}

fn cells(figures: &Figures) -> [Cell; 14] {
    let (times, tokens) = (figures.times, figures.tokens);
    [
        times.total().into(),
        times.active().into(),
        times.generation.into(),
        times.tool.into(),
        times.idle.into(),
        times.unsplit.into(),
        times.human.into(),
        figures.requests.into(),
        figures.calls().into(),
        tokens.output().into(),
        tokens.cache_read().into(),
        figures.longest_silence.into(),
        tokens.input().into(),
        tokens.cache_write().into(),
    ]
}

/// Every row, with all that names it.
fn data(rows: &[Row]) -> Table {
    let names = rows.first().map(|row| key_cells(&row.key)).unwrap_or_default();
    let names = names.iter().map(|(name, _)| *name).chain(["nested", "start", "end"]);
    let mut table =
        Table::new(names.map(Column::new).chain(columns()).chain([Column::new("calls by tool")]));
    for Row { key, nested, figures } in rows {
        let calls: Vec<_> =
            figures.calls_by_tool.iter().map(|(tool, calls)| format!("{tool}={calls}")).collect();
        let span = [figures.start, figures.end].map(|at| at.map(Cell::text).into());
        let names = key_cells(key)
            .into_iter()
            .map(|(_, cell)| cell)
            .chain([Cell::text(nested)])
            .chain(span);
        table.row(names.chain(cells(figures)).chain([calls.join(" ").into()]));
    }
    table
}

fn key_cells(key: &RowKey) -> Vec<(&'static str, Cell)> {
    match key.clone() {
        RowKey::Session { host, session, subagent, project, path } => vec![
            ("host", host.id().into()),
            ("session", session.into()),
            ("subagent", subagent.into()),
            ("project", project.into()),
            ("path", path.into()),
        ],
        RowKey::Prompt { session, subagent, prompt, path, line, text } => vec![
            ("session", session.into()),
            ("subagent", subagent.into()),
            ("prompt", prompt.into()),
            ("path", path.into()),
            ("line", line.map(u64::from).into()),
            ("text", text.into()),
        ],
        RowKey::Model { model } => vec![("model", model.into())],
        RowKey::Hour { hour } => vec![("hour", u64::from(hour).into())],
        RowKey::Phase { phase } => vec![("phase", phase.into())],
    }
}
