//! Dividing an answer's output among its thinking, its text and its calls' arguments.

use super::{Contexts, Node, Segment};
use crate::Part;

/// Visible text may be this many times its estimate. Beyond that, the log has only a summary of the
/// thinking.
const MOST_DENSE: f64 = 1.3;

impl Contexts<'_> {
    /// The pieces of an answer. They sum to `output` or, without that, are estimates.
    pub(crate) fn answer(
        &self,
        node: &Node<'_>,
        output: Option<f64>,
    ) -> impl Iterator<Item = Segment> {
        let (sizes, density) = (&node.sizes, node.density);
        let arguments = self.calls_of(node).iter().map(move |&call| Segment {
            call,
            ..Segment::new(
                Part::Arguments,
                density.arguments(self.calls[call as usize].argument_bytes),
            )
        });
        let (mut thinking, mut text) =
            (density.prose(sizes.thinking, 0), density.prose(sizes.text, 0));
        let visible = text + arguments.clone().map(|piece| piece.tokens).sum::<f64>();

        let mut scale = 1.0;
        if let Some(output) = output {
            thinking = if sizes.thinking_tokens > 0 {
                f64::from(sizes.thinking_tokens).min(output)
            } else if !sizes.has_thinking {
                0.0
            } else {
                let most = if sizes.thinking == 0 { 1.0 } else { MOST_DENSE };
                (output - visible * (output / (thinking + visible)).min(most)).max(0.0)
            };
            if visible > 0.0 {
                scale = (output - thinking) / visible;
            } else {
                text = output - thinking;
            }
        }
        let visible = [Segment::new(Part::Text, text)].into_iter().chain(arguments);
        let visible = visible.map(move |piece| Segment { tokens: piece.tokens * scale, ..piece });
        [Segment::new(Part::Thinking, thinking)]
            .into_iter()
            .chain(visible)
            .filter(|piece| piece.tokens > 0.0)
    }
}

impl Node<'_> {
    /// Its output, if the provider's count of it is known.
    pub(crate) fn counted_output(&self) -> Option<f64> {
        self.request.output().map(|output| output.0 as f64)
    }
}
