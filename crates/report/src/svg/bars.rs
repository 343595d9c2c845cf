//! Stacked bars, and the timeline, which stacks in the order things happened.

use super::canvas::{Canvas, Key, LINE, widest};
use super::rows::Rows;
use super::scale::Scale;
use crate::chart::{Bars, Timeline};
use crate::{Cell, Unit};

const BAR: f64 = 18.0;

pub(super) fn draw(canvas: &mut Canvas, bars: &Bars) {
    if bars.series.len() > 1 {
        canvas.legend(bars.series_in_use(), Key::Swatch);
    }
    let rows = Rows::new(canvas, bars.rows.iter().map(|row| &row.0), BAR + 8.0);
    let totals: Vec<_> =
        bars.totals().map(|total| (total, bars.unit.cell(total).to_string())).collect();
    let room = canvas.width - rows.left - widest(totals.iter().map(|total| &total.1)) - 10.0;
    let x = |share: f64| rows.left + share * room;
    for (index, (stack, (total, total_text))) in bars.stacks().zip(&totals).enumerate() {
        let label = &bars.rows[index].0;
        let y = rows.label(canvas, index, "", label);
        for part in &stack {
            let (value, share) = (bars.unit.cell(part.value), Cell::Share(part.value / total));
            canvas.with_tip(
                &format!("{label}, {}: {value} ({share})", part.series.name),
                |canvas| {
                    // A hairline parts the neighbours, but a sliver stays visible.
                    let width = (x(part.end) - x(part.start) - 0.8).max(0.8);
                    canvas.bar([x(part.start), y - BAR / 2.0], [width, BAR], part.series.ink);
                },
            );
        }
        let end = stack.last().map_or(0.0, |part| part.end);
        canvas.text([x(end) + 7.0, y], "muted", total_text);
    }
}

pub(super) fn draw_timeline(canvas: &mut Canvas, timeline: &Timeline) {
    canvas.legend(timeline.series_in_use(), Key::Swatch);
    let rows = Rows::new(canvas, timeline.lanes.iter().map(|lane| &lane.0), BAR + 10.0);
    let slots = (canvas.width - rows.left) as usize;
    let steps = if canvas.is_narrow() { 4 } else { 10 };
    let clock = Scale::up_to(Unit::Duration, timeline.length().0 as f64, steps);
    clock.draw_horizontal(canvas, [rows.left, rows.left + slots as f64], rows.upward());
    for (index, (label, spans)) in timeline.lanes.iter().enumerate() {
        let y = rows.label(canvas, index, "", label);
        let mut x = rows.left.round();
        for (series, length) in timeline.runs(spans, slots) {
            if let Some(series) = series {
                canvas.bar([x, y - BAR / 2.0 - 1.0], [length as f64, BAR + 2.0], series.ink);
            }
            x += length as f64;
        }
    }
    canvas.advance(LINE + 4.0);
}
