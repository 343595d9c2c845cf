//! Fits a table to a width: headings wrap first, then long text, and then the least needed columns go.

use std::cmp::Reverse;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::terminal::{FAINT, STRONG, Terminal, paint};
use crate::table::ShownColumn;
use crate::text::plain;
use crate::{Cell, Priority, Table};

const GAP: usize = 2;
/// Text wraps down to this width before any column is dropped for it.
const COMFORTABLE_TEXT: usize = 26;
/// With only essential columns left, text wraps down to this.
const NARROWEST_TEXT: usize = 8;

/// A column and the widths it can take.
struct Fit<'a> {
    shown: ShownColumn<'a>,
    /// The width at which no cell wraps.
    cells: usize,
    width: usize,
}

impl<'a> Fit<'a> {
    fn new(table: &Table, shown: ShownColumn<'a>) -> Self {
        let rows = table.shown_rows().iter().map(|row| &row.cells).chain(&table.total);
        let cells = rows.map(|row| plain(&row[shown.index].to_string()).width()).max().unwrap_or(0);
        let heading = plain(&shown.column.heading);
        let heading_word = heading.split(' ').map(str::width).max().unwrap_or(0);
        let tight = if shown.textual { cells.min(COMFORTABLE_TEXT) } else { cells };
        let width = tight.max(heading_word.min(COMFORTABLE_TEXT)).max(1);
        Self { shown, cells, width }
    }
}

fn total_width(fits: &[Fit<'_>]) -> usize {
    fits.iter().map(|fit| fit.width + GAP).sum::<usize>().saturating_sub(GAP)
}

/// Chooses the columns and their widths, and returns the headings of those that did not fit.
fn fit_to<'a>(table: &'a Table, width: usize) -> (Vec<Fit<'a>>, Vec<&'a str>) {
    let mut fits: Vec<_> =
        table.shown_columns().into_iter().map(|shown| Fit::new(table, shown)).collect();
    let mut dropped = Vec::new();
    while total_width(&fits) > width && fits.len() > 1 {
        let spare = fits
            .iter()
            .enumerate()
            .filter(|(_, fit)| fit.shown.column.priority < Priority::Essential);
        let Some((at, _)) = spare.min_by_key(|&(at, fit)| (fit.shown.column.priority, Reverse(at)))
        else {
            break;
        };
        let first = if fits[at].shown.column.is_tied { at.saturating_sub(1) } else { at };
        dropped.extend(fits.drain(first..=at).map(|fit| fit.shown));
    }
    for _ in width..total_width(&fits) {
        let texts = fits.iter_mut().filter(|fit| fit.shown.textual && fit.width > NARROWEST_TEXT);
        let Some(widest) = texts.max_by_key(|fit| fit.width) else { break };
        widest.width -= 1;
    }
    for _ in total_width(&fits)..width {
        let wrapped = fits.iter_mut().filter(|fit| fit.width < fit.cells);
        let Some(narrowest) = wrapped.min_by_key(|fit| fit.width) else { break };
        narrowest.width += 1;
    }
    let mut room = width.saturating_sub(total_width(&fits));
    for fit in &mut fits {
        let wanted = plain(&fit.shown.column.heading).width().saturating_sub(fit.width);
        if wanted <= room {
            fit.width += wanted;
            room -= wanted;
        }
    }
    dropped.sort_by_key(|shown| shown.index);
    (fits, dropped.iter().map(|shown| shown.column.heading.as_str()).collect())
}

pub(super) fn lines(table: &Table, layout: Terminal) -> Vec<String> {
    let (fits, dropped) = fit_to(table, layout.width);
    let rule = paint(FAINT, &"─".repeat(total_width(&fits)));
    let row = |cells: &[Cell], style: Style| {
        let styled = fits
            .iter()
            .map(|fit| &cells[fit.shown.index])
            .map(|cell| (cell.to_string(), if cell.is_faint() { FAINT } else { style }));
        row_lines(&fits, styled, false)
    };

    let headings = fits.iter().map(|fit| (fit.shown.column.heading.clone(), STRONG));
    let mut lines = row_lines(&fits, headings, true);
    lines.push(rule.clone());
    lines.extend(
        table
            .shown_rows()
            .iter()
            .flat_map(|it| row(&it.cells, if it.is_stressed { STRONG } else { Style::new() })),
    );
    if let Some(total) = &table.total {
        lines.push(rule);
        lines.extend(row(total, STRONG));
    }

    let too_narrow =
        (!dropped.is_empty()).then(|| format!("A wider terminal adds: {}.", dropped.join(", ")));
    let notes: Vec<_> = table.cap_note().into_iter().chain(too_narrow).collect();
    if !notes.is_empty() {
        lines.push(layout.prose("", &notes.join(" "), FAINT));
    }
    lines
}

/// One row, over as many lines as its tallest cell. Headings sit on the bottom line.
fn row_lines(
    fits: &[Fit<'_>],
    cells: impl Iterator<Item = (String, Style)>,
    sink: bool,
) -> Vec<String> {
    let wrapped: Vec<(Vec<String>, Style)> = (cells.zip(fits))
        .map(|((text, style), fit)| {
            (textwrap::wrap(&plain(&text), fit.width).into_iter().map(Into::into).collect(), style)
        })
        .collect();
    let height = wrapped.iter().map(|(parts, _)| parts.len()).max().unwrap_or(0);
    let line = |at: usize| {
        let mut line = String::new();
        for ((parts, style), fit) in wrapped.iter().zip(fits) {
            let skip = if sink { height - parts.len() } else { 0 };
            let part = at.checked_sub(skip).and_then(|at| parts.get(at)).map_or("", String::as_str);
            let padding = " ".repeat(fit.width.saturating_sub(part.width()));
            let part = paint(*style, part);
            line.extend(if fit.shown.textual { [part, padding] } else { [padding, part] });
            line += &" ".repeat(GAP);
        }
        line.trim_end().to_owned()
    };
    (0..height).map(line).collect()
}
