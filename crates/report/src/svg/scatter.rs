use super::canvas::{At, Canvas, Key, LINE, fitted, text_width};
use super::scale::Scale;
use crate::chart::{Axis, Ink, Point, Scatter};

/// Left, top, right and bottom.
type Bounds = [f64; 4];

const MARKER: f64 = 6.0;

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
    let markers = scatter.points.iter().map(place);
    let mut taken: Vec<_> =
        markers.map(|[x, y]| [x - MARKER, y - MARKER, x + MARKER, y + MARKER]).collect();
    let frame = [xs[0], top - LINE, canvas.width, ys[0]];
    for point in &scatter.points {
        let label = fitted(&point.label, canvas.width / 2.5);
        if let Some(spot @ [left, top, right, bottom]) =
            free_spot(place(point), &label, frame, &taken)
        {
            // Its width is a guess, so the label hangs from the end that is by its point.
            let (x, class) = match place(point)[0] {
                x if x < left => (left, "halo"),
                x if x > right => (right, "halo end"),
                x => (x, "halo middle"),
            };
            canvas.text([x, (top + bottom) / 2.0], class, &label);
            taken.push(spot);
        }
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

/// A place for `label` right of, left of, above or below its point, that covers nothing.
fn free_spot([x, y]: At, label: &str, frame: Bounds, taken: &[Bounds]) -> Option<Bounds> {
    let (half_width, half_height) = (text_width(label) / 2.0, 6.5);
    let (aside, apart) = (MARKER + 2.0 + half_width, MARKER + 1.0 + half_height);
    let centres = [[x + aside, y], [x - aside, y], [x, y - apart], [x, y + apart]];
    let spots =
        centres.map(|[x, y]| [x - half_width, y - half_height, x + half_width, y + half_height]);
    spots.into_iter().find(|&[left, top, right, bottom]| {
        let is_inside =
            left >= frame[0] && top >= frame[1] && right <= frame[2] && bottom <= frame[3];
        is_inside
            && !taken
                .iter()
                .any(|it| left < it[2] && right > it[0] && top < it[3] && bottom > it[1])
    })
}
