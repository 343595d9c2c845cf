use super::canvas::{Canvas, Key, LINE, fitted};
use super::labels::{Labels, MARKER};
use super::scale::Scale;
use crate::chart::{Axis, Ink, Point, Scatter};

pub(super) fn draw(canvas: &mut Canvas, scatter: &Scatter) {
    if scatter.series.len() > 1 {
        canvas.legend(&scatter.series, Key::Marker);
    }
    canvas.paragraph("muted", &format!("↑ {}", scatter.y.title));
    let (height, steps) = if canvas.is_narrow() { (300.0, 4) } else { (380.0, 8) };
    let across = scale(&scatter.x, scatter.points.iter().map(|point| point.x), steps);
    let up = scale(&scatter.y, scatter.points.iter().map(|point| point.y), 6);
    let top = canvas.top() + LINE;
    let (xs, ys) = ([up.gutter() + MARKER, canvas.width - 14.0], [top + height, top]);
    across.draw_horizontal(canvas, xs, ys);
    up.draw_vertical(canvas, [xs[0] - MARKER, xs[1]], ys);

    let place = |point: &Point| [across.place(point.x, xs), up.place(point.y, ys)];
    // The most important points are drawn last, on top.
    for point in scatter.points.iter().rev() {
        let ink = scatter.series.get(point.series).map_or(Ink::Blue, |series| series.ink);
        let (x, y) = (scatter.x.unit.cell(point.x), scatter.y.unit.cell(point.y));
        let tip = format!("{}. {}: {x}; {}: {y}", point.label, scatter.x.title, scatter.y.title);
        canvas.with_tip(&tip, |canvas| canvas.marker(place(point), ink, true));
    }
    let mut labels = Labels {
        frame: [xs[0], top - LINE, canvas.width, ys[0]],
        markers: scatter.points.iter().map(place).collect(),
        taken: Vec::new(),
    };
    for point in &scatter.points {
        labels.draw(canvas, place(point), &fitted(&point.label, canvas.width / 2.5));
    }
    canvas.advance(height + 3.4 * LINE);
    let title = format!("{} →", fitted(&scatter.x.title, canvas.width - 20.0));
    canvas.text([canvas.width, canvas.top() - LINE / 2.0], "muted end", &title);
}

fn scale(axis: &Axis, values: impl Iterator<Item = f64>, steps: usize) -> Scale {
    if axis.log {
        Scale::decades(axis.unit, &values.collect::<Vec<_>>(), steps)
    } else {
        Scale::linear(axis.unit, values, steps)
    }
}
