use super::canvas::{Canvas, LINE, fitted, text_width, widest};
use super::scale::Scale;
use crate::chart::{Control, ControlPoint, Ink};

/// One of the two stacked plots.
struct Panel {
    title: &'static str,
    height: f64,
    value: fn(&ControlPoint) -> Option<f64>,
    mean: Option<f64>,
    limit: Option<f64>,
}

impl Panel {
    fn scale(&self, control: &Control) -> Scale {
        let values = control.points.iter().filter_map(self.value).chain(self.limit);
        Scale::linear(control.unit, values, (self.height / 40.0) as usize)
    }
}

pub(super) fn draw(canvas: &mut Canvas, control: &Control) {
    let panels = [
        Panel {
            title: "Range",
            height: 220.0,
            value: |point| Some(point.value),
            mean: control.mean,
            limit: control.limit,
        },
        Panel {
            title: "Moving range",
            height: 120.0,
            value: |point| point.moving_range,
            mean: control.mean_moving_range,
            limit: control.moving_range_limit,
        },
    ];
    let left = panels.iter().map(|panel| panel.scale(control).gutter()).fold(0.0, f64::max);
    let pitch = (canvas.width - left) / control.points.len() as f64;
    let x = |index: usize| left + pitch * (index as f64 + 0.5);
    for panel in &panels {
        draw_panel(canvas, control, panel, left, x);
    }

    let room = widest(control.points.iter().map(|point| &point.label)).min(150.0);
    let is_level = room + 8.0 <= pitch;
    let stride = ((LINE / pitch).ceil() as usize).max(1);
    for (index, point) in control.points.iter().enumerate().step_by(stride) {
        let at = [x(index), canvas.top()];
        if is_level {
            canvas.text(at, "muted middle", &fitted(&point.label, room));
        } else {
            // The slant must not carry a label off the left edge.
            canvas.slanted_text(at, "muted", &fitted(&point.label, room.min(x(index) * 1.7)));
        }
    }
    canvas.advance(if is_level { LINE } else { room * 0.82 + 8.0 });
}

fn draw_panel(
    canvas: &mut Canvas,
    control: &Control,
    panel: &Panel,
    left: f64,
    x: impl Fn(usize) -> f64,
) {
    let rules = [
        ("mean", panel.mean, "stroke thin slate"),
        ("limit", panel.limit, "stroke thin dashed red"),
    ];
    let up = panel.scale(control);
    let top = canvas.top() + 2.0 * LINE;
    let (xs, ys) = ([left, canvas.width], [top + panel.height, top]);
    canvas.text([0.0, top - 1.5 * LINE], "strong", panel.title);
    up.draw_vertical(canvas, xs, ys);

    let known = control
        .points
        .iter()
        .enumerate()
        .filter_map(|(at, point)| Some((at, point, (panel.value)(point)?)));
    canvas
        .line("stroke thin blue", known.clone().map(|(at, _, value)| [x(at), up.place(value, ys)]));
    // The rules are named above the plot, where their labels can hide no point.
    let (mut right, y) = (canvas.width, top - 1.5 * LINE);
    for (name, value, class) in rules.into_iter().rev() {
        let Some(value) = value else { continue };
        canvas.line(class, xs.map(|x| [x, up.place(value, ys)]));
        let label = format!("{name} {}", control.unit.cell(value));
        right -= text_width(&label);
        canvas.text([right, y], "muted", &label);
        canvas.line(class, [[right - 22.0, y], [right - 5.0, y]]);
        right -= 30.0;
    }
    for (at, point, value) in known {
        let ink = if panel.limit.is_some_and(|limit| value > limit) { Ink::Red } else { Ink::Blue };
        canvas.with_tip(&format!("{}: {}", point.label, control.unit.cell(value)), |canvas| {
            canvas.marker([x(at), up.place(value, ys)], ink, !point.left_out);
        });
    }
    canvas.advance(panel.height + 3.1 * LINE);
}
