//! The table and chart of rows.

use std::cmp::Reverse;

use active_time::{Grouping, Row, RowKey, SessionTimeline};
use jiff::tz::TimeZone;

use super::figures::{self, DATA, Figure, LAST_DATA, cells, columns};
use super::{Breakdown, Layout, charts};
use crate::Priority::High;
use crate::session::{minute, project_name, short_id};
use crate::text::shorten;
use crate::{Cell, Column, Document, Statement, Table};

const ROWS_SHOWN: usize = 30;
const BARS_DRAWN: usize = 15;
const LANES_IN_ROW: usize = 12;
const QUOTE_WIDTH: usize = 40;

/// The ids of the sessions among `rows`, the longest first.
pub(super) fn longest_sessions(rows: &[Row]) -> impl Iterator<Item = &str> {
    let ranked = longest_first(rows.iter().filter(|row| !row.nested && is_session(row)));
    ranked.into_iter().map(|row| row.key.session())
}

/// Names the group with the most time, if there are several.
pub(super) fn finding(breakdown: &Breakdown) -> Option<Statement> {
    let Breakdown { rows, by, total, .. } = breakdown;
    let groups = longest_first(rows.iter().filter(|row| !row.nested && !is_session(row)));
    let [longest, _, ..] = groups[..] else { return None };
    let (name, time) = (label(longest, is_one_session(rows)), longest.figures.times.total());
    let share = Cell::share(time.0, total.times.total().0);
    let text = format!("The {by} with the most time is {name}: {} ({share}).", Cell::from(time));
    Some(breakdown.linked(text, &heading(by), [name]))
}

fn heading(by: &str) -> String {
    format!("By {by}")
}

fn is_one_session(rows: &[Row]) -> bool {
    rows.windows(2).all(|pair| pair[0].key.session() == pair[1].key.session())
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
    let Breakdown { rows, by, layout, opened, .. } = breakdown;
    let is_ranked = *layout == Layout::Ranked && rows.len() > ROWS_SHOWN;
    // Apart from their parents, the rows of subagents would only mislead.
    let stands_alone = |row: &&Row| !row.nested || row.key.session().is_empty();
    let shown = if is_ranked {
        longest_first(rows.iter().filter(stands_alone))
    } else {
        Vec::from_iter(rows)
    };
    let one_session = is_one_session(rows);

    // A page shows only the first rows of a long table, and the latest period matters most.
    let mut listed = shown.clone();
    if breakdown.is_for_page && *layout == Layout::Periods {
        listed.reverse();
    }
    let mut table = table(breakdown, &listed, one_session, zone);
    if is_ranked {
        table.cap(ROWS_SHOWN);
    }
    document.heading(heading(by)).table(table);
    if breakdown.has_data_table {
        document.data_table(data(rows));
    }
    let opening = match shown.iter().filter(|row| !row.nested).count() > opened.len() {
        true => format!("Each of the {} longest sessions opens to its timeline.", opened.len()),
        false => "Each session opens to its timeline.".to_owned(),
    };
    let notes = [
        (is_ranked, "The longest come first."),
        (!opened.is_empty(), &opening),
        (
            shown.iter().any(|row| row.nested),
            "↳ marks a subagent. The time spent waiting for it is in its parent's row too.",
        ),
    ];
    for (_, note) in notes.into_iter().filter(|(applies, _)| *applies) {
        document.note(note);
    }

    let bar = |row: &&Row| {
        let name =
            [label(row, one_session)].into_iter().chain(folder(row).filter(|_| !one_session));
        (Vec::from_iter(name).join(" "), row.figures.times)
    };
    document.chart(match layout {
        Layout::Hours | Layout::Periods => charts::in_time(by, shown.iter().map(bar)),
        _ => charts::ranked(by, longest_first(shown.into_iter()).iter().take(BARS_DRAWN).map(bar)),
    });
}

/// The figures come first, so that a phone shows some beside each name.
fn table(breakdown: &Breakdown, shown: &[&Row], one_session: bool, zone: &TimeZone) -> Table {
    let Breakdown { rows, total, by, opened, .. } = breakdown;
    let about = [
        Column::new("host").priority(High),
        Column::new("project").priority(High),
        Column::new("began"),
    ];
    let about = Vec::from_iter(about.into_iter().filter(|_| rows.first().is_some_and(is_session)));
    // A row that opens has its details inside, which keeps a page of thousands small.
    let details = if opened.is_empty() { figures::details(total) } else { Vec::new() };
    let parts = figures::parts(total);

    let leading = [Column::new(*by).essential()].into_iter().chain(columns(&parts));
    let mut table = Table::new(leading.chain(about.iter().cloned()).chain(columns(&details)));
    let line = |name: String, about: Vec<Cell>, figures| {
        [name.into()]
            .into_iter()
            .chain(cells(&parts, figures))
            .chain(about)
            .chain(cells(&details, figures))
    };
    for row in shown {
        table.row(line(label(row, one_session), about_session(row, zone), &row.figures));
        if let Some((_, timeline)) =
            opened.iter().find(|(id, _)| !row.nested && id == row.key.session())
        {
            table.opening_to(session(row, timeline, rows, zone));
        }
    }
    if shown.len() > 1 {
        table.total(line("all".into(), vec!["".into(); about.len()], total));
    }
    table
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
        .heading(heading("arm"))
        .table(table(&figures::shown(total)))
        .chart(charts::ranked("arm", bars));
    document.data_table(table(&Vec::from_iter(DATA.into_iter().chain(LAST_DATA))));
}

/// What a session's row opens to: its timeline, all its figures and its subagents', and its file.
fn session(row: &Row, timeline: &SessionTimeline, rows: &[Row], zone: &TimeZone) -> Document {
    let figures = figures::shown(&row.figures);
    let mut table = Table::new([Column::new("session")].into_iter().chain(columns(&figures)));
    let subagents = rows.iter().filter(|own| own.nested && own.key.session() == row.key.session());
    for own in [row].into_iter().chain(longest_first(subagents)) {
        table.row([label(own, true).into()].into_iter().chain(cells(&figures, &own.figures)));
    }
    let mut part = Document::default();
    part.chart(charts::timeline(timeline, LANES_IN_ROW, zone)).table(table);
    if let RowKey::Session { path, .. } = &row.key {
        part.verbatim(path);
    }
    part
}

/// A session's host, project and start. Other rows have none.
fn about_session(row: &Row, zone: &TimeZone) -> Vec<Cell> {
    let RowKey::Session { host, .. } = &row.key else { return Vec::new() };
    vec![host.id().into(), folder(row).into(), row.figures.start.map(|at| minute(at, zone)).into()]
}

/// The name of the folder that a session started in.
fn folder(row: &Row) -> Option<String> {
    let RowKey::Session { project: Some(path), .. } = &row.key else { return None };
    Some(project_name(path))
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
