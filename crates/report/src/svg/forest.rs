use super::canvas::{Canvas, LINE, text_width, widest, wrapped};
use super::rows::Rows;
use crate::chart::{Effect, Forest, Ink};

/// One wild interval must not squeeze the others to nothing; it ends in an arrow instead.
const FARTHEST: f64 = 9.0;
const ROW: f64 = 28.0;

pub(super) fn draw(canvas: &mut Canvas, forest: &Forest) {
    let is_narrow = canvas.is_narrow();
    let rows = Rows::new(
        canvas,
        forest.rows.iter().map(|row| &row.label),
        if is_narrow { 22.0 } else { ROW },
    );
    let readings = widest(forest.rows.iter().map(|row| &row.reading)).max(230.0);
    let right = if is_narrow { canvas.width } else { canvas.width - readings - 20.0 };
    let figures =
        forest.rows.iter().flat_map(|row| row.interval.into_iter().flatten().chain([row.estimate]));
    let reach = figures.map(f64::abs).fold(2.0, f64::max).min(FARTHEST);
    let (centre, half) = ((rows.left + right) / 2.0, (right - rows.left) / 2.0 - 8.0);
    let x = |margins: f64| centre + half * (margins / reach).clamp(-1.0, 1.0);

    // On a phone the labels run across the plot, so the band and the line come a row at a time.
    let backdrop = |canvas: &mut Canvas, [top, bottom]: [f64; 2]| {
        canvas.tile([x(-1.0), top], [x(1.0) - x(-1.0), bottom - top], "band", 1.0);
        canvas.line("axis", [[centre, top], [centre, bottom]]);
    };
    if !is_narrow {
        backdrop(canvas, rows.extent);
    }
    for (index, row) in forest.rows.iter().enumerate() {
        let y = rows.label(canvas, index, if row.settled { "strong" } else { "" }, &row.label);
        let emphasis = if row.settled { "strong" } else { "muted" };
        if !is_narrow {
            canvas.text([right + 20.0, y], emphasis, &row.reading);
        } else {
            backdrop(canvas, [y - 8.0, y + 8.0]);
            if text_width(&row.label) + text_width(&row.reading) < canvas.width + 24.0 {
                canvas.text([right, y - LINE + 0.6], &format!("end {emphasis}"), &row.reading);
            }
        }
        canvas.with_tip(&format!("{}: {}", row.label, row.reading), |canvas| {
            draw_effect(canvas, row, reach, x, y)
        });
    }

    let [left_side, right_side] = &forest.sides;
    let sides = [
        (format!("← {left_side}"), -10.0, "muted end"),
        (format!("{right_side} →"), 10.0, "muted"),
    ];
    let mut lines = 0;
    for (text, offset, class) in sides {
        for (line, text) in wrapped(&text, half).iter().enumerate() {
            canvas.text([centre + offset, canvas.top() + LINE * (line as f64 + 0.9)], class, text);
            lines = lines.max(line + 1);
        }
    }
    canvas.advance(LINE * (lines as f64 + 0.5));
}

fn draw_effect(canvas: &mut Canvas, effect: &Effect, reach: f64, x: impl Fn(f64) -> f64, y: f64) {
    let class = if effect.settled { "stroke blue" } else { "stroke thin slate" };
    if let Some(ends) = effect.interval {
        canvas.line(class, ends.map(|end| [x(end), y]));
        for end in ends {
            let barb = if end.abs() > reach { x(end) - 6.0 * end.signum() } else { x(end) };
            canvas.line(class, [[barb, y - 4.0], [x(end), y], [barb, y + 4.0]]);
        }
    }
    canvas.marker([x(effect.estimate), y], Ink::Blue, effect.settled);
}
