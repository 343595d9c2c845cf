//! Stacked bars, and the timeline, which stacks in the order things happened.

use super::canvas::{Canvas, Key, LINE, widest};
use super::rows::Rows;
use super::scale::Scale;
use crate::chart::{Bars, Timeline, kinds_of};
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
    let kinds = kinds_of(timeline.marks.iter().map(|(.., mark)| mark));
    let keys = timeline.series_in_use().map(|series| (series, Key::Swatch));
    canvas.mixed_legend(keys.chain(kinds.into_iter().map(|kind| (kind, Key::Marker))));
    let rows = Rows::new(canvas, timeline.lanes.iter().map(|lane| &lane.0), BAR + 10.0);
    let slots = (canvas.width - rows.left) as usize;
    let steps = if canvas.is_narrow() { 4 } else { canvas.width as usize / 100 };
    let clock = Scale::up_to(Unit::Duration, timeline.length().0 as f64, steps);
    let xs = [rows.left, rows.left + slots as f64];
    clock.draw_horizontal(canvas, xs, rows.upward());
    for (index, (label, spans)) in timeline.lanes.iter().enumerate() {
        let y = rows.label(canvas, index, "", label);
        let mut left = rows.left.round() as usize;
        let runs: Vec<_> = (timeline.runs(spans, slots).into_iter())
            .map(|(series, length)| {
                left += length;
                (series, [left - length, length])
            })
            .collect();
        for series in &timeline.series {
            let own: Vec<_> =
                runs.iter().filter(|run| run.0 == Some(series)).map(|run| run.1).collect();
            if !own.is_empty() {
                canvas.strip([y - BAR / 2.0 - 1.0, BAR + 2.0], &own, series.ink);
            }
        }
        for (_, at, mark) in timeline.marks.iter().filter(|(lane, ..)| *lane == index) {
            let at = [clock.place(at.0 as f64, xs), y - BAR / 2.0];
            canvas.with_tip(&mark.tip, |canvas| canvas.marker(at, mark.kind.ink, true));
        }
    }
    canvas.advance(LINE + 4.0);
}
