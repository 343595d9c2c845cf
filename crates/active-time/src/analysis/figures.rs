use std::collections::BTreeMap;

use serde::Serialize;
use session_model::{Metered, Millis, Timestamp};

use crate::bucket::Cause;
use crate::timeline::Span;
use crate::{Guesses, Times};

/// The time and the work of some part of the logs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// Its time, by bucket.
    #[serde(flatten)]
    pub times: Times,
    /// When that time begins.
    pub start: Option<Timestamp>,
    /// When it ends.
    pub end: Option<Timestamp>,
    /// Requests that the model answered.
    pub requests: u64,
    /// Those whose first token has a known time.
    pub requests_split: u64,
    /// The calls that the model issued, by tool.
    pub calls_by_tool: BTreeMap<String, u64>,
    /// The tokens of those requests.
    pub tokens: Metered,
    /// The longest stretch inside a turn with nothing logged.
    #[serde(rename = "longest_silence_ms")]
    pub longest_silence: Millis,
    /// How much of its time rests on rules of thumb.
    pub guesses: Guesses,
}

impl Figures {
    /// The calls of all tools.
    pub fn calls(&self) -> u64 {
        self.calls_by_tool.values().sum()
    }

    #[inline]
    pub(super) fn add_time(&mut self, span: &Span, cause: Cause) {
        let length = span.end - span.start;
        *self.times.of_mut(cause.bucket()) += length;
        if let Some(guessed) = self.guesses.of_mut(cause) {
            *guessed += length;
        }
        self.cover(Some(span.start), Some(span.end));
    }

    #[inline]
    fn cover(&mut self, start: Option<Timestamp>, end: Option<Timestamp>) {
        self.start = self.start.zip(start).map(|(a, b)| a.min(b)).or(self.start).or(start);
        self.end = self.end.max(end);
    }

    #[inline]
    pub(super) fn add_calls(&mut self, tool: &str, calls: u64) {
        match self.calls_by_tool.get_mut(tool) {
            Some(count) => *count += calls,
            None => drop(self.calls_by_tool.insert(tool.to_owned(), calls)),
        }
    }

    /// Adds the requests, calls and tokens of `other`, but not its time.
    pub(super) fn add_work(&mut self, other: &Self) {
        self.requests += other.requests;
        self.requests_split += other.requests_split;
        self.tokens += other.tokens;
        self.longest_silence = self.longest_silence.max(other.longest_silence);
        for (tool, calls) in &other.calls_by_tool {
            self.add_calls(tool, *calls);
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.add_work(other);
        self.cover(other.start, other.end);
        for bucket in crate::Bucket::ALL {
            *self.times.of_mut(bucket) += other.times.of(bucket);
        }
        let mut theirs = other.guesses;
        for cause in Cause::ALL {
            if let Some((ours, theirs)) = self.guesses.of_mut(cause).zip(theirs.of_mut(cause)) {
                *ours += *theirs;
            }
        }
    }
}
