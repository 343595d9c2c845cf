use compact_str::CompactString;
use serde::{Serialize, Serializer};
use session_model::{Metered, Millis, Timestamp, Tokens};

use crate::cause::Cause;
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
    /// Those whose output tokens the log lacks, or gives only a placeholder for.
    pub requests_without_output: u64,
    /// The calls that the model issued, by tool.
    pub calls_by_tool: CallsByTool,
    /// The tokens of those requests.
    pub tokens: Metered,
    /// The longest stretch inside a turn with nothing logged.
    #[serde(rename = "longest_silence_ms")]
    pub longest_silence: Millis,
    /// How much of its time rests on rules of thumb.
    pub guesses: Guesses,
}

impl Figures {
    /// The output tokens, if every request's are known.
    pub fn whole_output(&self) -> Option<Tokens> {
        self.tokens.output().filter(|_| self.requests_without_output == 0)
    }

    /// The calls of all tools.
    pub fn calls(&self) -> u64 {
        self.calls_by_tool.iter().map(|(_, calls)| calls).sum()
    }

    #[inline]
    pub(super) fn add_time(&mut self, span: &Span, cause: Cause) {
        let length = span.end - span.start;
        self.times.add(length, cause);
        if let Some(guessed) = self.guesses.of_mut(cause) {
            *guessed += length;
        }
        self.cover(Some(span.start), Some(span.end));
    }

    #[inline]
    fn cover(&mut self, start: Option<Timestamp>, end: Option<Timestamp>) {
        self.start = self.start.into_iter().chain(start).min();
        self.end = self.end.max(end);
    }

    /// Adds the requests, calls and tokens of `other`, but not its time.
    pub(super) fn add_work(&mut self, other: &Self) {
        self.requests += other.requests;
        self.requests_split += other.requests_split;
        self.requests_without_output += other.requests_without_output;
        self.tokens += other.tokens;
        self.longest_silence = self.longest_silence.max(other.longest_silence);
        for (tool, calls) in other.calls_by_tool.iter() {
            self.calls_by_tool.add(tool, calls);
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.add_work(other);
        self.cover(other.start, other.end);
        self.times.add_all(&other.times);
        let mut theirs = other.guesses;
        for cause in Cause::ALL {
            if let Some((ours, theirs)) = self.guesses.of_mut(cause).zip(theirs.of_mut(cause)) {
                *ours += *theirs;
            }
        }
    }
}

/// A count for each tool, in order of name. It is a list, as a map would be most of a row's size.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallsByTool(Vec<(CompactString, u64)>);

impl CallsByTool {
    /// Each tool with its calls.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|(tool, calls)| (tool.as_str(), *calls))
    }

    #[inline]
    pub(super) fn add(&mut self, tool: &str, calls: u64) {
        match self.0.binary_search_by(|(known, _)| known.as_str().cmp(tool)) {
            Ok(index) => self.0[index].1 += calls,
            Err(index) => self.0.insert(index, (tool.into(), calls)),
        }
    }
}

impl Serialize for CallsByTool {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
