//! From overlapping claims on time to one cause for each moment.
//!
//! ```text
//! Unknown    ─────────────────────────
//! CallOpen            ─────────
//! Streaming     ────────
//! timeline   UUUSSSSSSSSCCCCCCCUUUUUUU
//! ```

use std::ops::Range;

use bitcode::{Decode, Encode};
use session_model::Timestamp;

use crate::cause::Cause;

pub(crate) type Span = Range<Timestamp>;

/// The part of `a` inside `b`, if it has any length.
#[inline]
pub(crate) fn overlap(a: &Span, b: &Span) -> Option<Span> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|span| !span.is_empty())
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Claims(Vec<(Span, Cause)>);

impl Claims {
    #[inline]
    pub(crate) fn add(&mut self, span: Span, cause: Cause) {
        match self.0.last_mut() {
            _ if span.is_empty() => {}
            Some((last, same)) if *same == cause && last.end == span.start => last.end = span.end,
            _ => self.0.push((span, cause)),
        }
    }

    /// Gives each moment of `span` its strongest claim, or `BetweenTurns` if it has none.
    pub(crate) fn settle(&mut self, span: &Span) -> Timeline {
        self.0.sort_by_key(|(claim, _)| claim.start);
        let mut claims = self.0.iter().peekable();
        // For each cause, the end of its claims begun so far, and a bit for those that may last.
        let mut until = [span.start; Cause::ALL.len()];
        let mut live = 0u32;
        let (mut ends, mut causes) = (Vec::new(), Vec::new());
        let mut now = span.start;
        while now < span.end {
            while let Some((claim, cause)) = claims.next_if(|(claim, _)| claim.start <= now) {
                until[*cause as usize] = until[*cause as usize].max(claim.end);
                live |= 1 << *cause as u32;
            }
            let mut next = claims.peek().map_or(span.end, |(claim, _)| claim.start.min(span.end));
            let mut cause = Cause::BetweenTurns;
            while let Some(strongest) = live.checked_ilog2() {
                if until[strongest as usize] > now {
                    (cause, next) =
                        (Cause::ALL[strongest as usize], next.min(until[strongest as usize]));
                    break;
                }
                live ^= 1 << strongest;
            }
            match ends.last_mut() {
                Some(end) if causes.last() == Some(&cause) => *end = next,
                _ => {
                    ends.push(next);
                    causes.push(cause);
                }
            }
            now = next;
        }
        Timeline { start: span.start, ends: ends.into(), causes: causes.into() }
    }
}

/// Adjoining stretches of time, each with its cause.
#[derive(Clone, Debug, Encode, Decode)]
pub(crate) struct Timeline {
    start: Timestamp,
    /// Each stretch's end and cause. Apart, they take half the room.
    ends: Box<[Timestamp]>,
    causes: Box<[Cause]>,
}

/// Where the last search of a [`Timeline`] ended. Any value gives the same stretches.
#[derive(Debug, Default)]
pub(crate) struct Cursor(usize);

impl Default for Timeline {
    fn default() -> Self {
        Self { start: Timestamp::MIN, ends: Box::default(), causes: Box::default() }
    }
}

impl Timeline {
    /// The whole stretch that holds `at`.
    pub(crate) fn around(&self, at: Timestamp) -> Span {
        let (before, after) = self.ends.split_at(self.ends.partition_point(|&end| end <= at));
        *before.last().unwrap_or(&self.start)..*after.first().unwrap_or(&at)
    }

    /// The stretches inside `window`, clipped to it.
    #[inline]
    pub(crate) fn within(&self, window: &Span) -> impl Iterator<Item = (Span, Cause)> + use<'_> {
        self.starting_at(self.ends.partition_point(|&end| end <= window.start), window)
    }

    /// The same, found by walking on from `cursor`. That is quicker for one window after another.
    #[inline]
    pub(crate) fn next_within(
        &self,
        window: &Span,
        cursor: &mut Cursor,
    ) -> impl Iterator<Item = (Span, Cause)> + use<'_> {
        let is_passed = |end: &Timestamp| *end <= window.start;
        if !self.ends.get(..cursor.0).is_some_and(|before| before.last().is_none_or(is_passed)) {
            cursor.0 = 0;
        }
        cursor.0 += self.ends[cursor.0..].iter().take_while(|end| is_passed(end)).count();
        self.starting_at(cursor.0, window)
    }

    #[inline]
    fn starting_at(
        &self,
        first: usize,
        window: &Span,
    ) -> impl Iterator<Item = (Span, Cause)> + use<'_> {
        let (mut start, window_end) = (window.start.max(self.start), window.end);
        self.ends[first..].iter().zip(&self.causes[first..]).map_while(move |(&end, &cause)| {
            let span = std::mem::replace(&mut start, end)..end.min(window_end);
            (!span.is_empty()).then_some((span, cause))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_moment_gets_its_strongest_claim(
            raw in prop::collection::vec((0..60i64, 0..60i64, prop::sample::select(&Cause::ALL[..])), 0..12),
            cursor in 0..30usize,
        ) {
            let at = Timestamp::from_unix_millis;
            let mut claims = Claims::default();
            raw.iter().for_each(|&(start, end, cause)| claims.add(at(start)..at(end), cause));
            let timeline = claims.settle(&(at(5)..at(55)));

            let window = at(20)..at(40);
            prop_assert!(timeline.next_within(&window, &mut Cursor(cursor)).eq(timeline.within(&window)));

            let stretches = timeline.within(&(at(0)..at(50)));
            let found: Vec<_> = stretches.flat_map(|(span, cause)| vec![cause; (span.end - span.start).0 as usize]).collect();
            let strongest = |moment| {
                let claiming = raw.iter().filter(|(start, end, _)| (*start..*end).contains(&moment));
                claiming.map(|claim| claim.2).max().unwrap_or(Cause::BetweenTurns)
            };
            prop_assert_eq!(found, (5..50).map(strongest).collect::<Vec<_>>());
        }
    }
}
