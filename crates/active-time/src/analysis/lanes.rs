use std::collections::BTreeMap;
use std::ops::Range;

use session_model::Timestamp;

use super::Analysis;
use crate::Bucket;
use crate::bucket::Cause;

/// The time from one prompt to the end of its turn, stretch by stretch.
#[derive(Clone, Debug, PartialEq)]
pub struct Lane {
    /// The prompt's number in its conversation, from 1.
    pub prompt: usize,
    /// The subagent that it briefs, if it is not the main conversation's.
    pub subagent: Option<String>,
    /// The stretches, in order.
    pub stretches: Vec<(Range<Timestamp>, Bucket)>,
}

impl Analysis<'_> {
    /// A lane for each prompt in scope that took any time, in order of time.
    pub fn lanes(&self) -> Vec<Lane> {
        let mut lanes = BTreeMap::new();
        for place in self.places() {
            self.each_stretch(&place, |span, cause| {
                if matches!(cause, Cause::BetweenTurns | Cause::BeforeCommand) {
                    return;
                }
                let (prompt, subagent) =
                    (place.prompt_at(span.start).0, place.conversation.subagent.as_deref());
                let key = (place.file_index, place.step.origin.conversation, prompt);
                let new = || Lane {
                    prompt,
                    subagent: subagent.map(str::to_owned),
                    stretches: Vec::new(),
                };
                lanes.entry(key).or_insert_with(new).stretches.push((span, cause.bucket()));
            });
        }
        let mut lanes: Vec<_> = lanes
            .into_values()
            .filter(|lane| lane.prompt > 0 || lane.stretches.len() > 1)
            .collect();
        lanes.sort_by_key(|lane| lane.stretches.first().map(|(span, _)| span.start));
        lanes
    }
}
