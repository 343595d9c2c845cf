//! Stacked bars and timelines, in block characters.

use anstyle::{AnsiColor, Style};
use session_model::Millis;
use unicode_width::UnicodeWidthStr;

use super::terminal::{FAINT, STRONG, Terminal, paint};
use crate::Cell;
use crate::chart::{Bars, Chart, Ink, Plot, Series, Timeline};
use crate::text::shorten_name;

/// A growth is told in this many bars.
const STRETCHES: usize = 12;

pub(super) fn lines(chart: &Chart, layout: Terminal) -> Vec<String> {
    let mut lines = vec![layout.prose("", &chart.title, STRONG)];
    let stacked = |plot: &Bars| -> Vec<_> {
        bars(plot, layout.width).chain(legend(plot.series_in_use(), layout.width)).collect()
    };
    match &chart.plot {
        Plot::Bars(plot) => lines.extend(stacked(plot)),
        Plot::Growth(plot) => lines.extend(stacked(&plot.in_stretches(STRETCHES))),
        Plot::Timeline(plot) => {
            lines.extend(
                timeline(plot, layout.width)
                    .into_iter()
                    .chain(legend(plot.series_in_use(), layout.width)),
            );
        }
        _ => {}
    }
    if layout.definitions {
        lines.push(layout.prose("", &chart.caption, FAINT));
    }
    lines
}

fn stroke(ink: Ink, length: usize) -> String {
    let (glyph, style) = match ink {
        Ink::Blue => ("█", AnsiColor::Blue.on_default()),
        Ink::Green => ("▓", AnsiColor::Green.on_default()),
        Ink::Orange => ("▒", AnsiColor::Yellow.on_default()),
        Ink::Purple => ("░", AnsiColor::Magenta.on_default()),
        Ink::Red => ("x", AnsiColor::Red.on_default()),
        Ink::Grey => ("·", Style::new().dimmed()),
    };
    paint(style, &glyph.repeat(length))
}

fn legend<'a>(series: impl Iterator<Item = &'a Series>, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for Series { name, ink } in series {
        let entry = format!("{} {}", stroke(*ink, 2), shorten_name(name, width - 3));
        match lines.last_mut() {
            Some(line) if shown_width(line) + 3 + shown_width(&entry) <= width => {
                *line += &format!("   {entry}")
            }
            _ => lines.push(entry),
        }
    }
    lines
}

fn shown_width(styled: &str) -> usize {
    textwrap::core::display_width(styled)
}

/// Labels cut to a third of the line and padded to one width, which is returned too.
fn gutter<T>(rows: &[(String, T)], width: usize) -> (Vec<String>, usize) {
    let labels: Vec<_> = rows.iter().map(|(label, _)| shorten_name(label, width / 3)).collect();
    let gutter = labels.iter().map(|label| label.width() + 2).max().unwrap_or(0);
    (
        labels.iter().map(|label| label.clone() + &" ".repeat(gutter - label.width())).collect(),
        gutter,
    )
}

fn bars(bars: &Bars, width: usize) -> impl Iterator<Item = String> {
    let (labels, gutter) = gutter(&bars.rows, width);
    let totals: Vec<_> = bars.totals().map(|total| bars.unit.cell(total).to_string()).collect();
    let longest_total = totals.iter().map(|total| total.width()).max().unwrap_or(0);
    let room = width.saturating_sub(gutter + 1 + longest_total) as f64;
    bars.stacks().zip(labels).zip(totals).map(move |((stack, label), total)| {
        let column = |share: f64| (share * room).round() as usize;
        let strokes =
            stack.iter().map(|part| stroke(part.series.ink, column(part.end) - column(part.start)));
        format!("{label}{} {total}", strokes.collect::<String>())
    })
}

fn timeline(timeline: &Timeline, width: usize) -> Vec<String> {
    let (labels, gutter) = gutter(&timeline.lanes, width);
    let room = width - gutter;
    let lanes = timeline.lanes.iter().zip(labels).map(|((_, spans), label)| {
        let runs = timeline.runs(spans, room).into_iter().map(|(series, length)| match series {
            Some(series) => stroke(series.ink, length),
            None => " ".repeat(length),
        });
        (label + &runs.collect::<String>()).trim_end().to_owned()
    });
    let end = Cell::Duration(timeline.length()).to_string();
    let middle = Cell::Duration(Millis(timeline.length().0 / 2)).to_string();
    let axis = format!("0{middle:^0$}{end}", room.saturating_sub(1 + end.width()));
    lanes.chain([" ".repeat(gutter) + &paint(FAINT, &axis)]).collect()
}
