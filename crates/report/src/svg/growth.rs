//! Stacked areas, under a row of marks for each kind of event.

use super::canvas::{Canvas, Key, LINE};
use super::scale::Scale;
use crate::Unit;
use crate::chart::{Growth, Mark, Series, drawable, kinds_of};

/// Steps that would be narrower than this are drawn as one, the tallest of them.
const STEP: f64 = 5.0;
/// Marks of one kind that are closer than this are drawn as one.
const MARK_ROOM: f64 = 20.0;

pub(super) fn draw(canvas: &mut Canvas, growth: &Growth) {
    let kinds = kinds_of(growth.marks.iter().map(|(_, mark)| mark));
    let used: Vec<_> = growth.series_in_use().collect();
    let keys = used.iter().map(|&series| (series, Key::Swatch));
    canvas.mixed_legend(keys.chain(kinds.iter().map(|&kind| (kind, Key::Marker))));

    let total = |step: &Vec<f64>| step.iter().copied().map(drawable).sum::<f64>();
    let up = Scale::linear(growth.unit, growth.steps.iter().map(total), 4);
    let height = if canvas.is_narrow() { 150.0 } else { 200.0 };
    let rails = canvas.top();
    let top = rails + LINE * (kinds.len() as f64 + 0.3);
    let (xs, ys) = ([up.gutter(), canvas.width - 6.0], [top + height, top]);
    let count = growth.steps.len();
    let x = |step: f64| xs[0] + (xs[1] - xs[0]) * step / count as f64;
    up.draw_vertical(canvas, xs, ys);

    let stride = count.div_ceil(((xs[1] - xs[0]) / STEP) as usize + 1).max(1);
    let tallest = growth.steps.chunks(stride);
    let tallest: Vec<_> = tallest
        .filter_map(|steps| steps.iter().max_by(|a, b| total(a).total_cmp(&total(b))))
        .collect();
    // Each area reaches down to the axis, and those before it are drawn over it.
    for (at, series) in growth.series.iter().enumerate().rev().filter(|it| used.contains(&it.1)) {
        let stairs = (1..).zip(&tallest).map(|(end, step)| {
            let height = step.iter().take(at + 1).copied().map(drawable).sum();
            [x((end * stride).min(count) as f64), up.place(height, ys)]
        });
        canvas.stairs([xs[0], ys[0]], stairs, series.ink);
    }

    for (rail, kind) in kinds.iter().enumerate() {
        let marks = growth.marks.iter().map(|(step, mark)| (x(*step as f64 + 0.5), mark));
        draw_rail(canvas, kind, marks, rails + LINE * (rail as f64 + 0.3));
    }
    let across = Scale::up_to(Unit::Count, count as f64, if canvas.is_narrow() { 4 } else { 10 });
    for (step, label) in across.ticks().skip(1) {
        let x = x(step - 0.5);
        canvas.line("axis", [[x, ys[0]], [x, ys[0] + 4.0]]);
        canvas.text([x, ys[0] + LINE * 0.8], "muted middle", label);
    }
    canvas.text([xs[1], ys[0] + LINE * 1.8], "muted end", &format!("{} →", growth.step));
    canvas.advance(ys[0] + 2.4 * LINE - rails);
}

fn draw_rail<'a>(
    canvas: &mut Canvas,
    kind: &Series,
    marks: impl Iterator<Item = (f64, &'a Mark)>,
    y: f64,
) {
    let mut crowds: Vec<(f64, Vec<&str>)> = Vec::new();
    for (x, mark) in marks.filter(|(_, mark)| mark.kind == *kind) {
        match crowds.iter_mut().find(|crowd| (crowd.0 - x).abs() < MARK_ROOM) {
            Some((_, tips)) => tips.push(&mark.tip),
            None => crowds.push((x, vec![&mark.tip])),
        }
    }
    crowds.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (x, tips) in crowds {
        let tip = match tips.len() {
            ..=2 => tips.join(" "),
            count => format!("{} {} more are near it.", tips[0], count - 1),
        };
        canvas.with_tip(&tip, |canvas| canvas.marker([x.round(), y.round()], kind.ink, true));
    }
}
