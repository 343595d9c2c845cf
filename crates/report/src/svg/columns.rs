//! Stacked bars that stand side by side, as periods do.

use super::canvas::{Canvas, Key, LINE};
use super::scale::Scale;
use super::trend::label_steps;
use crate::chart::Bars;

const HEIGHT: f64 = 200.0;
const WIDEST: f64 = 64.0;

pub(super) fn draw(canvas: &mut Canvas, bars: &Bars) {
    canvas.legend(bars.series_in_use(), Key::Swatch);
    let up = Scale::linear(bars.unit, bars.totals(), 5);
    let top = canvas.top() + LINE / 2.0;
    let (xs, ys) = ([up.gutter(), canvas.width], [top + HEIGHT, top]);
    up.draw_vertical(canvas, xs, ys);
    let pitch = (xs[1] - xs[0]) / bars.rows.len() as f64;
    let width = (pitch * 0.8).min(WIDEST);
    let labels: Vec<_> = bars.rows.iter().map(|row| row.0.clone()).collect();
    label_steps(canvas, &labels, [xs[0], ys[0]], pitch);

    let columns = bars.stacks().zip(bars.totals()).zip(&labels).enumerate();
    for (index, ((stack, total), label)) in columns.filter(|(_, ((stack, _), _))| !stack.is_empty())
    {
        let parts =
            stack.iter().map(|it| format!(" {} {}.", it.series.name, bars.unit.cell(it.value)));
        let tip =
            format!("{label}: {} in all.{}", bars.unit.cell(total), parts.collect::<String>());
        let left = xs[0] + pitch * (index as f64 + 0.5) - width / 2.0;
        canvas.with_tip(&tip, |canvas| {
            let mut below = 0.0;
            for part in &stack {
                let [bottom, top] = [below, below + part.value].map(|value| up.place(value, ys));
                let height = (bottom - top).max(1.0);
                canvas.bar([left, bottom - height], [width, height], part.series.ink);
                below += part.value;
            }
        });
    }
    canvas.advance(HEIGHT + 2.2 * LINE);
}
