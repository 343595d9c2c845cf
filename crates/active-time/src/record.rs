//! What is kept of a file.

use std::ops::Range;

use compact_str::CompactString;
use session_model::{
    CallId, Identity, Millis, Origin, OutputKind, Provenance, Record, RequestId, Timestamp, ToolId,
};

use crate::timeline::{Span, Timeline};

/// What a [`Clock`](crate::Clock) keeps of one file.
#[derive(Clone, Debug, Default)]
pub struct FileTimes {
    /// One for each conversation.
    pub(crate) tracks: Vec<Track>,
    pub(crate) steps: Vec<Step>,
}

/// One conversation's time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Track {
    pub(crate) timeline: Timeline,
    pub(crate) prompts: Vec<PromptMark>,
    pub(crate) calls: Vec<CallTime>,
    pub(crate) unanswered: Vec<Unanswered>,
    /// Whether the model answered, but no answer has a time.
    pub(crate) untimed: bool,
}

/// Where a prompt or slash command stands.
#[derive(Clone, Debug)]
pub(crate) struct PromptMark {
    pub(crate) at: Timestamp,
    pub(crate) line: u32,
    /// The place, in the settings, of the phase in force from here.
    pub(crate) phase: Option<usize>,
    pub(crate) quote: Option<CompactString>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CallTime {
    pub(crate) id: CallId,
    pub(crate) at: Timestamp,
    /// Whether its duration in the history is the tool's own, with no wait for a person in it.
    pub(crate) is_timed: bool,
}

/// One answer with its calls, and all the time since the step before. A conversation's steps
/// cover it without overlap, so dropping the copied ones counts each moment once.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// Its request's, if it has an answer.
    pub(crate) identity: Identity,
    /// Of the answer's first output.
    pub(crate) origin: Origin,
    pub(crate) span: Span,
    /// Its part of [`Track::calls`].
    pub(crate) calls: Range<u32>,
    /// The longest stretch inside the turn with nothing logged.
    pub(crate) silence: Millis,
    pub(crate) answer: Option<Answer>,
    /// Whether it is a main conversation's, timed by when each line arrived.
    pub(crate) is_exact: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Answer {
    pub(crate) request: RequestId,
    /// The prompt or result that the wait began with.
    pub(crate) after: Cue,
    pub(crate) sent: Option<Timestamp>,
    /// The first token if `first_token_known`; otherwise the end of the first block.
    pub(crate) first_output: Timestamp,
    pub(crate) first_token_known: bool,
    pub(crate) first_block: Option<OutputKind>,
    pub(crate) end: Timestamp,
    /// Whether it had no retry or stall.
    pub(crate) is_regular: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cue {
    pub(crate) at: Timestamp,
    pub(crate) line: u32,
    /// The tool, if this is a result.
    pub(crate) tool: Option<ToolId>,
}

/// A wait for the model that ended in a failure or an interrupt, on `line`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unanswered {
    pub(crate) after: Cue,
    pub(crate) end: Timestamp,
    pub(crate) line: u32,
}

impl Record for Step {
    fn identity(&self) -> Identity {
        self.identity
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    /// A recording's arrival times say more than the session file's own stamps.
    fn standing(&self) -> u64 {
        match self.origin.provenance {
            Provenance::Recording if self.is_exact => Provenance::Original.standing(2),
            other => other.standing(self.answer.is_some_and(|answer| answer.sent.is_some()).into()),
        }
    }

    /// Its time is its own, even if its answer is logged twice.
    fn stays_as_repeat(&mut self) -> bool {
        (self.identity, self.answer) = (self.identity.and_time(Some(self.span.start)), None);
        !self.span.is_empty()
    }
}
