//! How one session's context grew.

use std::cmp::Reverse;
use std::collections::HashMap;

use bill::{CurvePoint, Miss, MissCause, Part};
use session_model::{LocatedCall, Tokens};

use super::bill::words;
use super::misses;
use super::palette::LAYERS;
use crate::chart::{Chart, Growth, Ink, Mark, Plot, Series};
use crate::{Cell, Unit};

/// The requests of one conversation, in order.
pub(super) struct Curve<'p, 'a>(Vec<&'p CurvePoint<'a>>);

impl<'p, 'a> Curve<'p, 'a> {
    /// The curve of a session's `points`. A subagent has a context of its own, so it is drawn only
    /// if the main conversation has none.
    pub(super) fn new(points: impl Iterator<Item = &'p CurvePoint<'a>>) -> Self {
        let subagent = |point: &CurvePoint<'a>| point.request.conversation().subagent.as_ref();
        let mut points: Vec<_> = points.collect();
        let drawn = points.iter().map(|point| subagent(point)).min();
        points.retain(|point| drawn == Some(subagent(point)));
        // The logs of a resumed session need not be named in order.
        let mut starts = HashMap::new();
        for point in &points {
            starts.entry(point.request.file_index).or_insert(point.request.origin.at);
        }
        points.sort_by_cached_key(|point| starts[&point.request.file_index]);
        Self(points)
    }

    /// The place of the request that made `call`, if it is on this curve.
    pub(super) fn step_of(&self, call: LocatedCall<'_>) -> Option<usize> {
        self.0.iter().rposition(|CurvePoint { request, .. }| {
            (request.file_index, request.origin.conversation)
                == (call.file_index, call.origin.conversation)
                && Some(request.id) <= call.request
        })
    }

    /// Its chart, with `more` marks after its own.
    pub(super) fn chart(&self, more: Vec<(usize, Mark)>) -> Chart {
        let sizes = |point: &&CurvePoint<'_>| {
            let size = |parts: &[Part]| parts.iter().map(|&part| point.tokens(part).0 as f64).sum();
            LAYERS.iter().map(|(.., parts)| size(parts)).collect()
        };
        let growth = Growth {
            unit: Unit::Tokens,
            step: "request".into(),
            series: LAYERS.map(|(name, ink, _)| Series::new(name, ink)).to_vec(),
            steps: self.0.iter().map(sizes).collect(),
            marks: self
                .prompts()
                .chain(self.compactions())
                .chain(self.misses())
                .chain(more)
                .collect(),
        };
        let caption = "The tokens that each request held, by part. Subagents have contexts of their \
                       own, which are not drawn.";
        Chart::new("context", "The context, request by request", caption, Plot::Growth(growth))
    }

    fn context(&self, step: usize) -> Cell {
        Part::ALL.iter().map(|&part| self.0[step].tokens(part)).sum::<Tokens>().into()
    }

    fn prompts(&self) -> impl Iterator<Item = (usize, Mark)> {
        let steps = (0..self.0.len()).filter(|&step| self.0[step].follows_prompt);
        steps.map(|step| {
            let tip = format!(
                "A prompt at request {}, which held {} tokens.",
                step + 1,
                self.context(step)
            );
            (step, Mark::new(Series::new("prompt", Ink::Orange), tip))
        })
    }

    fn compactions(&self) -> impl Iterator<Item = (usize, Mark)> {
        let steps = (0..self.0.len()).filter(|&step| self.0[step].request.follows_compaction);
        steps.map(|step| {
            let from = step.checked_sub(1).map(|last| format!(" from {}", self.context(last)));
            let (from, to) = (from.unwrap_or_default(), self.context(step));
            let tip = format!("A compaction before request {}:{from} to {to} tokens.", step + 1);
            let mark = Mark::new(Series::new("compaction", Ink::Purple), tip);
            (step, Mark { label: Some("compaction".into()), ..mark })
        })
    }

    /// The dearest first.
    fn misses(&self) -> impl Iterator<Item = (usize, Mark)> {
        let all = self.0.iter().enumerate().filter_map(|(step, point)| Some((step, point.miss?)));
        let mut found: Vec<(_, Miss<'_>)> =
            all.filter(|it| it.1.cause != MissCause::Small).collect();
        found.sort_by_key(|(_, miss)| Reverse((miss.usd, miss.tokens)));
        found.into_iter().map(|(step, miss)| {
            let tip = format!("A cache miss at request {}: {}.", step + 1, misses::in_words(&miss));
            let mark = Mark::new(Series::new("cache miss", Ink::Red), tip);
            (step, Mark { label: Some(format!("miss: {}", words(miss.cause.id()))), ..mark })
        })
    }
}
