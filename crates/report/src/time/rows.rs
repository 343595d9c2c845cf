//! The table and chart of rows.

use std::cmp::Reverse;

use active_time::{Grouping, Row, RowKey, SessionTimeline};
use jiff::tz::TimeZone;

use super::figures::{self, DATA, Figure, LAST_DATA, cells, columns};
use super::{Breakdown, Layout, charts, minute};
use crate::Priority::High;
use crate::text::{short_id, shorten, shorten_name};
use crate::{Cell, Column, Document, Table};

const ROWS_SHOWN: usize = 30;
const BARS_DRAWN: usize = 15;
const QUOTE_WIDTH: usize = 40;
const PROJECT_WIDTH: usize = 20;

/// The ids of the sessions among `rows`, the longest first.
pub(super) fn longest_sessions(rows: &[Row]) -> impl Iterator<Item = &str> {
    let ranked = longest_first(rows.iter().filter(|row| !row.nested && is_session(row)));
    ranked.into_iter().map(|row| row.key.session())
}

fn is_session(row: &Row) -> bool {
    matches!(row.key, RowKey::Session { .. })
}

fn longest_first<'r>(rows: impl Iterator<Item = &'r Row>) -> Vec<&'r Row> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|row| (row.nested, Reverse(row.figures.times.total())));
    rows
}

pub(super) fn add(breakdown: &Breakdown, zone: &TimeZone, document: &mut Document) {
    let Breakdown { rows, total, by, layout, .. } = breakdown;
    let is_ranked = *layout == Layout::Ranked && rows.len() > ROWS_SHOWN;
    let shown = match is_ranked {
        // Apart from their parents, the rows of subagents would only mislead.
        true => {
            longest_first(rows.iter().filter(|row| !row.nested || row.key.session().is_empty()))
        }
        false => Vec::from_iter(rows),
    };
    let one_session = rows.windows(2).all(|pair| pair[0].key.session() == pair[1].key.session());
    let label = |row: &Row| label(row, one_session);
    let figures = figures::shown(total);

    let about = [Column::new("host").priority(High), Column::new("project"), Column::new("began")];
    let about = Vec::from_iter(about.into_iter().filter(|_| rows.iter().any(is_session)));
    let names = [Column::new(*by).essential()].into_iter().chain(about.iter().cloned());
    let mut table = Table::new(names.chain(columns(&figures)));
    for row in &shown {
        let names = [label(row).into()].into_iter().chain(about_session(row, zone));
        table.row(names.chain(cells(&figures, &row.figures)));
        let mut opened = breakdown.opened.iter().filter(|_| !row.nested);
        if let Some((_, timeline)) = opened.find(|(id, _)| id == row.key.session()) {
            table.opening_to(session(row, timeline, rows, &figures, zone));
        }
    }
    if shown.len() > 1 {
        let names = ["all".into()].into_iter().chain(about.iter().map(|_| "".into()));
        table.total(names.chain(cells(&figures, total)));
    }
    if is_ranked {
        table.cap(ROWS_SHOWN);
    }
    document.heading(format!("By {by}")).table(table).data_table(data(rows));
    if is_ranked {
        document.note("The longest come first.");
    }
    if !breakdown.opened.is_empty() {
        document.note(
            match shown.iter().filter(|row| !row.nested).count() > breakdown.opened.len() {
                true => format!(
                    "Each of the {} longest sessions opens to its timeline.",
                    breakdown.opened.len()
                ),
                false => "Each session opens to its timeline.".to_owned(),
            },
        );
    }
    if shown.iter().any(|row| row.nested) {
        document
            .note("↳ marks a subagent. The time spent waiting for it is in its parent's row too.");
    }

    let bar = |row: &&Row| (label(row), row.figures.times);
    document.chart(match layout {
        Layout::InTime => charts::in_time(by, shown.iter().map(bar)),
        _ => charts::ranked(by, longest_first(shown.into_iter()).iter().take(BARS_DRAWN).map(bar)),
    });
}

pub(super) fn add_arms(Breakdown { arms, total, .. }: &Breakdown, document: &mut Document) {
    let table = |figures: &[Figure]| {
        let mut table =
            Table::new([Column::new("arm").essential()].into_iter().chain(columns(figures)));
        for row in arms {
            table.row([Cell::text(&row.arm)].into_iter().chain(cells(figures, &row.figures)));
        }
        table.total(["all".into()].into_iter().chain(cells(figures, total)));
        table
    };
    let bars = arms.iter().map(|row| (row.arm.clone(), row.figures.times));
    document
        .heading("By arm")
        .table(table(&figures::shown(total)))
        .chart(charts::ranked("arm", bars));
    document.data_table(table(&Vec::from_iter(DATA.into_iter().chain(LAST_DATA))));
}

/// What a session's row opens to.
fn session(
    row: &Row,
    timeline: &SessionTimeline,
    rows: &[Row],
    figures: &[Figure],
    zone: &TimeZone,
) -> Document {
    let mut subagents = Table::new([Column::new("subagent")].into_iter().chain(columns(figures)));
    for own in rows.iter().filter(|own| own.nested && own.key.session() == row.key.session()) {
        subagents.row([label(own, true).into()].into_iter().chain(cells(figures, &own.figures)));
    }
    let mut part = Document::default();
    part.chart(charts::timeline(timeline, zone)).table(subagents);
    if let RowKey::Session { path, .. } = &row.key {
        part.verbatim(path);
    }
    part
}

/// A session's host, the name of its project's folder, and its start. Other rows have none.
fn about_session(row: &Row, zone: &TimeZone) -> Vec<Cell> {
    let RowKey::Session { host, project, .. } = &row.key else { return Vec::new() };
    let folder = project.as_deref().map(|path| {
        let name = path.rsplit(['/', '\\']).find(|name| !name.is_empty());
        shorten_name(name.unwrap_or(path), PROJECT_WIDTH)
    });
    vec![host.id().into(), folder.into(), row.figures.start.map(|at| minute(at, zone)).into()]
}

fn label(row: &Row, one_session: bool) -> String {
    let name = match &row.key {
        RowKey::Session { subagent: Some(agent), .. } if !row.nested => {
            format!("agent {}", short_id(agent))
        }
        RowKey::Session { session, subagent, .. } => {
            let id = Some(subagent.as_ref().unwrap_or(session)).filter(|id| !id.is_empty());
            id.map_or("no id", |id| short_id(id)).to_owned()
        }
        RowKey::Prompt { session, subagent, prompt, text, .. } => {
            let owner = subagent.as_deref().or((!one_session).then_some(session)).map(short_id);
            let (number, text) =
                (format!("#{prompt}"), text.as_deref().map(|text| shorten(text, QUOTE_WIDTH)));
            Vec::from_iter([owner, Some(&number), text.as_deref()].into_iter().flatten()).join(" ")
        }
        RowKey::Hour { hour } => format!("{hour:02}:00"),
        RowKey::Named { name: Some(name), .. } => name.clone(),
        RowKey::Named { by, .. } if *by == Grouping::Phase.id() => "before any phase".to_owned(),
        RowKey::Named { .. } => "not logged".to_owned(),
    };
    if row.nested { format!("↳ {name}") } else { name }
}

/// Every row, with all that names it.
fn data(rows: &[Row]) -> Table {
    let names = rows.first().map(|row| key_cells(&row.key)).unwrap_or_default();
    let names = names.iter().map(|(name, _)| *name).chain(["nested", "start", "end"]);
    let headings = names.map(Column::new).chain(columns(&DATA));
    let mut table =
        Table::new(headings.chain([Column::new("calls by tool")]).chain(columns(&LAST_DATA)));
    for Row { key, nested, figures } in rows {
        let calls: Vec<_> =
            figures.calls_by_tool.iter().map(|(tool, calls)| format!("{tool}={calls}")).collect();
        let span = [figures.start, figures.end].map(|at| at.map(Cell::text).into());
        let names = key_cells(key).into_iter().map(|(_, cell)| cell);
        let row = names.chain([Cell::text(nested)]).chain(span).chain(cells(&DATA, figures));
        table.row(row.chain([calls.join(" ").into()]).chain(cells(&LAST_DATA, figures)));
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
        RowKey::Hour { hour } => vec![("hour", u64::from(hour).into())],
        RowKey::Named { by, name } => vec![(by, name.into())],
    }
}
