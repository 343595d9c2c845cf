use super::canvas::{Canvas, Key, LINE};
use super::rows::Rows;
use super::scale::Scale;
use crate::chart::{Ink, Paired, Series};

pub(super) fn draw(canvas: &mut Canvas, paired: &Paired) {
    let [first, second] = &paired.names;
    let series = [Series::new(first, Ink::Blue), Series::new(second, Ink::Orange)];
    canvas.legend(&series, Key::Marker);
    let rows = Rows::new(canvas, paired.pairs.iter().map(|pair| &pair.0), 25.0);
    let steps = if canvas.is_narrow() { 4 } else { 8 };
    let across = Scale::linear(paired.unit, paired.pairs.iter().flat_map(|pair| pair.1), steps);
    let xs = [rows.left + 7.0, canvas.width - 16.0];
    across.draw_horizontal(canvas, xs, rows.upward());
    for (index, (label, values)) in paired.pairs.iter().enumerate() {
        let y = rows.label(canvas, index, "", label);
        canvas.line("gridline", xs.map(|x| [x, y]));
        let points = values.map(|value| [across.place(value, xs), y]);
        let [a, b] = values.map(|value| paired.unit.cell(value));
        canvas.with_tip(&format!("{label}: {first} {a}, {second} {b}"), |canvas| {
            canvas.line("stroke slate", points);
            for (point, series) in points.into_iter().zip(&series).rev() {
                canvas.marker(point, series.ink, true);
            }
        });
    }
    canvas.advance(LINE + 4.0);
}
