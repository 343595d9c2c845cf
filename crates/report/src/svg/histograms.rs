use super::canvas::{At, Canvas, LINE, fitted, widest};
use super::scale::tick_label;
use crate::Cell;
use crate::chart::{Histogram, Histograms, Ink};

const GAP: f64 = 28.0;
const NARROWEST: f64 = 320.0;
const BARS: f64 = 56.0;
const PANEL: f64 = BARS + 4.4 * LINE;

pub(super) fn draw(canvas: &mut Canvas, histograms: &Histograms) {
    let across = (canvas.width / NARROWEST) as usize;
    let width = (canvas.width + GAP) / across as f64 - GAP;
    for row in histograms.panels.chunks(across) {
        for (column, panel) in row.iter().enumerate() {
            draw_panel(
                canvas,
                histograms,
                panel,
                [column as f64 * (width + GAP), canvas.top()],
                width,
            );
        }
        canvas.advance(PANEL);
    }
    canvas.advance(-LINE / 2.0);
}

fn draw_panel(
    canvas: &mut Canvas,
    all: &Histograms,
    panel: &Histogram,
    [left, top]: At,
    width: f64,
) {
    canvas.text([left, top + LINE * 0.5], "strong", &fitted(&panel.label, width));
    canvas.text([left, top + LINE * 1.4], "muted", &fitted(&panel.detail, width));
    let floor = top + 2.2 * LINE + BARS;
    let pitch = width / all.bounds.len() as f64;
    let tallest = panel.counts.iter().copied().max().unwrap_or(0) as f64;
    for (bin, (&count, &bound)) in
        panel.counts.iter().zip(&all.bounds).enumerate().filter(|(_, bin)| *bin.0 > 0)
    {
        let height = (count as f64 / tallest * BARS).max(1.5);
        let range = if bound.is_finite() {
            format!("up to {}", all.unit.cell(bound))
        } else {
            "larger".into()
        };
        canvas.with_tip(&format!("{}, {range}: {}", panel.label, Cell::Count(count)), |canvas| {
            let corner = [left + bin as f64 * pitch + 1.0, floor - height];
            canvas.bar(corner, [pitch - 2.0, height], Ink::Blue);
        });
    }
    canvas.line("axis", [[left, floor], [left + width, floor]]);

    let inner = all.bounds.split_last().map_or(&[][..], |(_, inner)| inner);
    let labels: Vec<_> = inner.iter().map(|bound| tick_label(all.unit, *bound)).collect();
    let stride = (((widest(&labels) + 8.0) / pitch).ceil() as usize).max(1);
    for (bin, label) in labels.iter().enumerate().skip((stride - 1) / 2).step_by(stride) {
        let x = left + (bin + 1) as f64 * pitch;
        canvas.line("axis", [[x, floor], [x, floor + 4.0]]);
        canvas.text([x, floor + LINE * 0.8], "muted middle", label);
    }
}
