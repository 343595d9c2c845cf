use super::canvas::{Canvas, Key, LINE, class_of, fitted, widest};
use super::scale::Scale;
use crate::chart::Trend;

const HEIGHT: f64 = 220.0;
/// Closer steps get smaller markers.
const MARKER_ROOM: f64 = 18.0;

pub(super) fn draw(canvas: &mut Canvas, trend: &Trend) {
    canvas.legend(trend.lines.iter().map(|line| &line.0), Key::Marker);
    let up = Scale::linear(
        trend.unit,
        trend.lines.iter().flat_map(|line| &line.1).flatten().copied(),
        5,
    );
    let top = canvas.top() + LINE / 2.0;
    let (xs, ys) = ([up.gutter(), canvas.width], [top + HEIGHT, top]);
    up.draw_vertical(canvas, xs, ys);
    let pitch = (xs[1] - xs[0]) / trend.steps.len() as f64;
    let x = |step: usize| xs[0] + pitch * (step as f64 + 0.5);

    let room = widest(&trend.steps).min(120.0);
    let stride = (((room + 16.0) / pitch).ceil() as usize).max(1);
    for (step, label) in trend.steps.iter().enumerate().step_by(stride) {
        if x(step) + room / 2.0 <= canvas.width {
            canvas.line("axis", [[x(step), ys[0]], [x(step), ys[0] + 4.0]]);
            canvas.text([x(step), ys[0] + LINE], "muted middle", &fitted(label, room));
        }
    }

    let size = (pitch / MARKER_ROOM).clamp(0.6, 1.0);
    // The first line matters most, so it is drawn last.
    for (series, values) in trend.lines.iter().rev() {
        let steps = values.iter().zip(&trend.steps).enumerate();
        let known: Vec<_> =
            steps.filter_map(|(step, (value, label))| Some((step, (*value)?, label))).collect();
        for run in known.chunk_by(|a, b| a.0 + 1 == b.0) {
            let points = run.iter().map(|&(step, value, _)| [x(step), up.place(value, ys)]);
            canvas.line(&format!("stroke {}", class_of(series.ink)), points.clone());
            for (point, (_, value, label)) in points.zip(run) {
                let tip = format!("{}, {label}: {}", series.name, trend.unit.cell(*value));
                canvas.with_tip(&tip, |canvas| canvas.scaled_marker(point, series.ink, true, size));
            }
        }
    }
    canvas.advance(HEIGHT + 2.2 * LINE);
}
