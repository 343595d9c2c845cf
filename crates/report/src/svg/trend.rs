use super::canvas::{At, Canvas, Key, LINE, class_of, fitted, widest};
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

    label_steps(canvas, &trend.steps, [xs[0], ys[0]], pitch);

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

/// Labels as many steps as fit along an axis that starts at `left` and `floor`.
pub(super) fn label_steps(canvas: &mut Canvas, labels: &[String], [left, floor]: At, pitch: f64) {
    let room = widest(labels).min(120.0);
    let stride = (((room + 16.0) / pitch).ceil() as usize).max(1);
    for (step, label) in labels.iter().enumerate().step_by(stride) {
        let x = left + pitch * (step as f64 + 0.5);
        if x + room / 2.0 <= canvas.width {
            canvas.line("axis", [[x, floor], [x, floor + 4.0]]);
            canvas.text([x, floor + LINE], "muted middle", &fitted(label, room));
        }
    }
}
