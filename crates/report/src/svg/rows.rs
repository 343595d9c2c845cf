//! The layout of charts with one labelled row per item.

use super::canvas::{Canvas, LINE, fitted, widest};

/// Labels stand left of their rows, or above them where the canvas is narrow.
pub(super) struct Rows {
    /// Where the plot begins.
    pub(super) left: f64,
    /// The top and the bottom of all the rows.
    pub(super) extent: [f64; 2],
    pitch: f64,
    label_above: bool,
}

impl Rows {
    /// Takes the room for one row of `height` per label from the canvas.
    pub(super) fn new<'a>(
        canvas: &mut Canvas,
        labels: impl ExactSizeIterator<Item = &'a String>,
        height: f64,
    ) -> Self {
        let (count, label_above) = (labels.len(), canvas.is_narrow());
        let left = if label_above { 0.0 } else { widest(labels).min(canvas.width * 0.3) + 14.0 };
        let pitch = if label_above { height + LINE } else { height };
        let top = canvas.top();
        canvas.advance(pitch * count as f64);
        Self { left, extent: [top, canvas.top()], pitch, label_above }
    }

    /// Writes the label of row `index` and returns the middle of its plot.
    pub(super) fn label(&self, canvas: &mut Canvas, index: usize, class: &str, label: &str) -> f64 {
        let middle = self.extent[0] + self.pitch * (index as f64 + 0.5);
        let (at, room, place) = if self.label_above {
            ([0.0, middle - self.pitch / 2.0 + LINE * 0.7], canvas.width, "halo")
        } else {
            ([self.left - 12.0, middle], self.left - 14.0, "end")
        };
        canvas.text(at, &format!("{place} {class}"), &fitted(label, room));
        if self.label_above { middle + LINE / 2.0 } else { middle }
    }

    /// The bottom and the top, for grid lines.
    pub(super) fn upward(&self) -> [f64; 2] {
        [self.extent[1], self.extent[0]]
    }
}
