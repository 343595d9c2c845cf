//! One answer with its calls, and all the time since the step before.
//!
//! A conversation's steps cover it without overlap, so dropping the copied ones counts each moment
//! once. A gigabyte of logs holds a quarter of a million, so each is [stored](StoredStep) without
//! what the one before it tells.

use std::ops::Range;

use bitcode::{Decode, Encode};
use session_model::{
    ConversationId, Identity, Millis, ModelId, Origin, OutputKind, Provenance, RequestId,
    Timestamp, ToolId,
};

use crate::timeline::Span;

/// The steps of one conversation.
#[derive(Clone, Debug, Default, Encode, Decode)]
pub(crate) struct Steps {
    pub(crate) conversation: ConversationId,
    pub(crate) start: Option<Timestamp>,
    pub(crate) stored: Box<[StoredStep]>,
    /// What each step with no answer shares with its copies, in order. Any other step has its
    /// request's identity.
    pub(crate) identities: Box<[Identity]>,
}

#[derive(Clone, Copy, Debug, Encode, Decode)]
pub(crate) struct StoredStep {
    end: Timestamp,
    line: u32,
    model: Option<ModelId>,
    provenance: Provenance,
    calls_end: u32,
    silence: ShortMillis,
    pub(crate) state: State,
    /// The rest is of its answer, if it has a request.
    request: Option<RequestId>,
    cue_line: u32,
    cue_tool: Option<ToolId>,
    /// How long before the step's end the wait began, the request was sent, the first output came,
    /// and the answer ended. One that was sent at its very end has no such time.
    before_end: [ShortMillis; 4],
    first_token_known: bool,
    first_block: Option<OutputKind>,
}

const _: () = assert!(size_of::<StoredStep>() == 56);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum State {
    Regular,
    /// A retry, a stall or a tool is in its answer's time.
    Irregular,
    /// Its time is its own, but another step of the conversation has its answer too.
    Repeat,
    /// Another conversation's step has its time.
    Copy,
}

/// A step as it is read.
#[derive(Clone, Copy)]
pub(crate) struct Step<'s> {
    stored: &'s StoredStep,
    pub(crate) index: usize,
    conversation: ConversationId,
    start: Timestamp,
    first_call: u32,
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
    /// Whether its time is that of one request alone: no retry, stall or tool is in it.
    pub(crate) is_regular: bool,
}

#[derive(Clone, Copy, Debug, Encode, Decode)]
pub(crate) struct Cue {
    pub(crate) at: Timestamp,
    pub(crate) line: u32,
    /// The tool, if this is a result.
    pub(crate) tool: Option<ToolId>,
}

/// A duration of up to 49 days, which any longer one is cut to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub(crate) struct ShortMillis(u32);

impl ShortMillis {
    #[inline]
    pub(crate) fn of(duration: Millis) -> Self {
        Self(duration.0.try_into().unwrap_or(u32::MAX))
    }

    #[inline]
    pub(crate) fn get(self) -> Millis {
        Millis(self.0.into())
    }
}

impl StoredStep {
    /// A step up to `end` and to the call `calls_end`. `origin` is that of its answer's first output.
    pub(crate) fn new(
        origin: &Origin,
        end: Timestamp,
        calls_end: u32,
        silence: Millis,
        answer: Option<Answer>,
    ) -> Self {
        let times =
            answer.map(|it| [it.after.at, it.sent.unwrap_or(it.end), it.first_output, it.end]);
        Self {
            end,
            line: origin.line,
            model: origin.model,
            provenance: origin.provenance,
            calls_end,
            silence: ShortMillis::of(silence),
            state: if answer.is_some_and(|it| it.is_regular) {
                State::Regular
            } else {
                State::Irregular
            },
            request: answer.map(|it| it.request),
            cue_line: answer.map_or(0, |it| it.after.line),
            cue_tool: answer.and_then(|it| it.after.tool),
            before_end: times.unwrap_or([end; 4]).map(|at| ShortMillis::of(end - at)),
            first_token_known: answer.is_some_and(|it| it.first_token_known),
            first_block: answer.and_then(|it| it.first_block),
        }
    }
}

impl Steps {
    /// Those that are no copies.
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = Step<'_>> {
        (0..self.stored.len())
            .map(|index| self.get(index))
            .filter(|step| step.stored.state != State::Copy)
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Step<'_> {
        let (stored, before) = (&self.stored[index], self.stored[..index].last());
        // Steps can end before the conversation has any stamp.
        let start = before.map(|before| before.end).max(self.start).unwrap_or(stored.end);
        Step {
            stored,
            index,
            conversation: self.conversation,
            start: start.min(stored.end),
            first_call: before.map_or(0, |before| before.calls_end),
        }
    }
}

impl Step<'_> {
    #[inline]
    pub(crate) fn span(&self) -> Span {
        self.start..self.stored.end
    }

    /// Where its answer's first output stands, with the time at which the answer ended.
    #[inline]
    pub(crate) fn origin(&self) -> Origin {
        let StoredStep { end, line, model, provenance, before_end: [.., ended], .. } = *self.stored;
        Origin {
            line,
            at: Some(end - ended.get()),
            conversation: self.conversation,
            model,
            provenance,
        }
    }

    /// Its part of its conversation's calls.
    #[inline]
    pub(crate) fn calls(&self) -> Range<usize> {
        self.first_call as usize..self.stored.calls_end as usize
    }

    /// The longest stretch inside the turn with nothing logged.
    #[inline]
    pub(crate) fn silence(&self) -> Millis {
        self.stored.silence.get()
    }

    /// From the start of the wait for its answer to its own end.
    #[inline]
    pub(crate) fn since_cue(&self) -> Millis {
        self.stored.before_end[0].get()
    }

    /// Its answer, unless another step has that too.
    #[inline]
    pub(crate) fn answer(&self) -> Option<Answer> {
        self.answer_or_repeat().filter(|_| self.stored.state != State::Repeat)
    }

    #[inline]
    pub(crate) fn answer_or_repeat(&self) -> Option<Answer> {
        let stored = self.stored;
        let before = |index: usize| stored.end - stored.before_end[index].get();
        let (at, sent, first_output, end) = (before(0), before(1), before(2), before(3));
        Some(Answer {
            request: stored.request?,
            after: Cue { at, line: stored.cue_line, tool: stored.cue_tool },
            sent: (sent < end).then_some(sent),
            first_output,
            first_token_known: stored.first_token_known,
            first_block: stored.first_block,
            end,
            is_regular: stored.state == State::Regular,
        })
    }

    /// Its [standing](session_model::Record::standing) among copies. The arrival times in a
    /// recording of a main conversation say more than the session file's own stamps.
    pub(crate) fn standing(&self, is_main: bool) -> u64 {
        let answer = self.answer();
        match self.stored.provenance {
            Provenance::Recording if is_main && answer.is_some_and(|it| it.first_token_known) => {
                Provenance::Original.standing(2)
            }
            other => other.standing(answer.is_some_and(|it| it.sent.is_some()).into()),
        }
    }
}
