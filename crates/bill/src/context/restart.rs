//! Contexts that do not grow from the one before.

use session_model::Kept;

use super::growth::{Growth, scale_to, sum};
use super::{ByClass, Class, Contexts, Segment};
use crate::Part;
use crate::fold::Note;

/// How many requests back a compaction's kept history is followed. That bounds the work for each.
const LONGEST_KEPT: usize = 256;

/// The most of the room that kept prompts take: the host keeps the latest that fit its own limit.
const PROMPTS_SHARE: f64 = 0.5;

impl Contexts<'_> {
    /// A conversation's first request is its prompt and the prefix, unless it begins with history.
    /// A subagent that was forked at a request has that one's prefix.
    pub(super) fn begin(
        &self,
        place: usize,
        forked_at: Option<u32>,
        growth: &mut Growth,
    ) -> ByClass<f64> {
        let node = &self.nodes[place];
        growth.guessed.append(&mut growth.counted);
        growth.guessed.retain(|piece| piece.part != Part::Injected);
        let room = fit(&mut growth.guessed, node.context);
        let prefix = match (forked_at, &node.request.conversation().inherits) {
            (Some(at), _) => self.nodes[at as usize].prefix().min(room),
            (None, Some(_)) => 0.0,
            (None, None) => room,
        };
        growth.guessed.extend([
            Segment::new(Part::Prefix, prefix),
            Segment::new(Part::Inherited, room - prefix),
        ]);
        [0.0; 4]
    }

    /// A compaction keeps the prefix and what the host says it kept. The rest is its summary.
    pub(super) fn compact(&self, place: usize, parent: usize, growth: &mut Growth) -> ByClass<f64> {
        let node = &self.nodes[place];
        let kept = node.records.notes_on(node.request.id).find_map(|note| match note {
            Note::Kept(kept) => Some(*kept),
            _ => None,
        });
        let keeps = |line: u32, piece: &Segment| match (kept, piece.part) {
            (_, Part::Prefix | Part::Summaries) => false,
            (Some(Kept::FromLine(first)), _) => line >= first,
            (Some(Kept::Prompts), part) => part == Part::Prompts,
            _ => false,
        };
        let last_line = self.nodes[parent].request.origin.line;
        growth.guessed.append(&mut growth.counted);
        growth.guessed.retain(|piece| {
            piece.part == Part::Prompts || (piece.part != Part::Injected && keeps(last_line, piece))
        });

        // What entered at a request came after its parent's answer had begun.
        let ancestors = std::iter::successors(Some(&self.nodes[parent]), |node| {
            Some(&self.nodes[node.parent.filter(|_| !node.request.follows_compaction)? as usize])
        });
        for ancestor in ancestors.take(LONGEST_KEPT).filter(|_| kept.is_some()) {
            let answered =
                ancestor.parent.map_or(0, |parent| self.nodes[parent as usize].request.origin.line);
            let pieces = self.segments_of(ancestor).iter().filter(|piece| {
                let line = if piece.part == Part::Prompts {
                    ancestor.request.origin.line.saturating_sub(1)
                } else {
                    answered
                };
                keeps(line, piece)
            });
            growth.counted.extend(pieces.map(|&piece| Segment { is_carried: true, ..piece }));
        }

        let prefix = self.nodes[parent].prefix();
        let room = fit(&mut growth.guessed, node.context - prefix.min(node.context));
        let most = if kept == Some(Kept::Prompts) { room * PROMPTS_SHARE } else { room };
        let summary = room - most + fit(&mut growth.counted, most);
        growth.guessed.push(Segment::new(Part::Summaries, summary));

        let mut retained = [0.0; 4];
        retained[Class::Prefix as usize] = (node.context / prefix).min(1.0);
        retained
    }

    /// Counts that are the same from one request to the next were never made by a tokenizer.
    pub(super) fn give_up(&self, place: usize, growth: &mut Growth) -> ByClass<f64> {
        growth.counted.clear();
        growth.guessed.clear();
        growth.guessed.push(Segment::new(Part::Unexplained, self.nodes[place].context));
        [0.0; 4]
    }
}

/// Shrinks `pieces` to fit in `room`, and returns what they leave of it.
fn fit(pieces: &mut [Segment], room: f64) -> f64 {
    let total = sum(pieces).min(room);
    scale_to(pieces, total);
    room - total
}
