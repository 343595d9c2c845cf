//! A session's time, turn by turn.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;
use session_model::{Millis, Timestamp};

use super::gaps::in_order;
use super::{Analysis, Gap};
use crate::Bucket;
use crate::cause::Cause;
use crate::clock::OVERHEAD;
use crate::timeline::Cursor;

/// Work that follows a longer pause between turns gets a lane of its own.
const PAUSE: Millis = Millis::from_secs(10);

/// One session's turns, with its subagents'.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SessionTimeline {
    /// A lane for each turn in scope that took any time, in order of time.
    pub lanes: Vec<Lane>,
    /// Its longest waits for the model, the longest first.
    pub gaps: Vec<Gap>,
}

/// The time from one prompt to the end of its turn, stretch by stretch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lane {
    /// The prompt's number in its conversation, from 1.
    pub prompt: usize,
    /// The prompt's start, if that was asked for.
    pub text: Option<String>,
    /// The subagent that it briefs, if it is not the main conversation's.
    pub subagent: Option<String>,
    /// The stretches, in order.
    pub stretches: Vec<(Range<Timestamp>, Bucket)>,
}

impl Lane {
    /// From its first stretch to its last.
    pub fn span(&self) -> Range<Timestamp> {
        let ends = self.stretches.first().zip(self.stretches.last());
        ends.map_or(Timestamp::MIN..Timestamp::MIN, |(first, last)| first.0.start..last.0.end)
    }
}

impl Analysis<'_> {
    /// The timeline of each of `sessions`, with that many of its `gaps`.
    pub fn timelines(&self, sessions: &[&str], gaps: usize) -> Vec<SessionTimeline> {
        let mut files: HashMap<_, _> = sessions.iter().map(|&id| (id, Vec::new())).collect();
        for (index, file) in self.corpus.files.iter().enumerate() {
            for conversation in &file.conversations {
                let own = files.get_mut(conversation.session.as_str());
                if let Some(own) = own.filter(|own| own.last() != Some(&index)) {
                    own.push(index);
                }
            }
        }
        sessions.par_iter().map(|&id| self.timeline(id, &files[id], gaps)).collect()
    }

    fn timeline(&self, session: &str, files: &[usize], gaps: usize) -> SessionTimeline {
        let (mut lanes, mut waits, mut cursor) = (BTreeMap::new(), Vec::new(), Cursor::default());
        let places = files.iter().flat_map(|&file| self.places_in(file));
        for place in places.filter(|place| place.conversation.session == session) {
            waits.extend(self.waits_at(place));
            self.each_stretch(&place, &mut cursor, |span, cause| {
                if matches!(cause, Cause::BetweenTurns | Cause::BeforeCommand) {
                    return;
                }
                let (prompt, mark) = place.prompt_at(span.start);
                let new = || Lane {
                    prompt,
                    text: mark.and_then(|mark| mark.quote.as_deref()).map(str::to_owned),
                    subagent: place.conversation.subagent.as_deref().map(str::to_owned),
                    stretches: Vec::new(),
                };
                let parts: &mut Vec<Lane> = lanes.entry((place.address(), prompt)).or_default();
                if parts.last().is_none_or(|lane| span.start - lane.span().end > PAUSE) {
                    parts.push(new());
                }
                let Some(lane) = parts.last_mut() else { return };
                match lane.stretches.last_mut() {
                    Some((last, bucket)) if (last.end, *bucket) == (span.start, cause.bucket()) => {
                        last.end = span.end;
                    }
                    _ => lane.stretches.push((span, cause.bucket())),
                }
            });
        }
        // The host stirs a moment before the next prompt is logged, and that is no turn.
        let is_turn = |(part, lane): &(usize, Lane)| {
            *part == 0 || lane.span().end - lane.span().start > OVERHEAD
        };
        let parts = lanes.into_values().flat_map(|parts| parts.into_iter().enumerate());
        let mut lanes = Vec::from_iter(parts.filter(is_turn).map(|(_, lane)| lane));
        lanes.retain(|lane| lane.prompt > 0 || lane.stretches.len() > 1);
        lanes.sort_by_key(|lane| lane.span().start);
        SessionTimeline { lanes, gaps: in_order(gaps, waits) }
    }
}
