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
    /// Whether its duration in the history is the tool's own, with no wait for a person in it.
    pub(crate) is_timed: bool,
}

/// One answer with its calls, and all the time since the step before. A conversation's steps
/// cover it without overlap, so dropping the copied ones counts each moment once.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// Its request's, if it has an answer.
    pub(crate) identity: Identity,
    /// Where its answer's first output stands, with the time at which the answer ended.
    pub(crate) origin: Origin,
    pub(crate) span: Span,
    /// Its part of [`Track::calls`].
    pub(crate) calls: Range<u32>,
    /// The longest stretch inside the turn with nothing logged.
    pub(crate) silence: ShortMillis,
    pub(crate) answer: Option<StoredAnswer>,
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
    /// Whether it is a main conversation's, with a known first token.
    pub(crate) is_exact: bool,
}

/// An [`Answer`] in half the room, since a gigabyte of logs holds a quarter of a million.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StoredAnswer {
    pub(crate) request: RequestId,
    cue_line: u32,
    cue_tool: Option<ToolId>,
    /// How long before its end the wait began, it was sent, and its first output came. One that
    /// was sent at its very end has no such time.
    before_end: [ShortMillis; 3],
    is_exact: bool,
    first_token_known: bool,
    first_block: Option<OutputKind>,
    is_regular: bool,
}

/// A duration of up to 49 days, which any longer one is cut to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ShortMillis(u32);

impl From<Millis> for ShortMillis {
    fn from(duration: Millis) -> Self {
        Self(duration.0.try_into().unwrap_or(u32::MAX))
    }
}

impl ShortMillis {
    pub(crate) fn get(self) -> Millis {
        Millis(self.0.into())
    }
}

impl From<Answer> for StoredAnswer {
    fn from(answer: Answer) -> Self {
        let Answer { after, sent, first_output, end, .. } = answer;
        Self {
            request: answer.request,
            cue_line: after.line,
            cue_tool: after.tool,
            before_end: [after.at, sent.unwrap_or(end), first_output].map(|at| (end - at).into()),
            first_token_known: answer.first_token_known,
            first_block: answer.first_block,
            is_regular: answer.is_regular,
            is_exact: answer.is_exact,
        }
    }
}

impl Step {
    #[inline]
    pub(crate) fn answer(&self) -> Option<Answer> {
        let (stored, end) = self.answer.zip(self.origin.at)?;
        let [at, sent, first_output] = stored.before_end.map(|before| end - before.get());
        Some(Answer {
            request: stored.request,
            after: Cue { at, line: stored.cue_line, tool: stored.cue_tool },
            sent: (sent < end).then_some(sent),
            first_output,
            first_token_known: stored.first_token_known,
            first_block: stored.first_block,
            end,
            is_regular: stored.is_regular,
            is_exact: stored.is_exact,
        })
    }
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
            Provenance::Recording if self.answer.is_some_and(|answer| answer.is_exact) => {
                Provenance::Original.standing(2)
            }
            other => {
                other.standing(self.answer().is_some_and(|answer| answer.sent.is_some()).into())
            }
        }
    }

    /// Its time is its own, even if its answer is logged twice.
    fn stays_as_repeat(&mut self) -> bool {
        (self.identity, self.answer) = (self.identity.and_time(Some(self.span.start)), None);
        !self.span.is_empty()
    }
}
