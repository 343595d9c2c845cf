//! Timing one answer of the model.

use session_model::{Event, Identity, Millis, Origin, OutputKind, RequestId, Response, Timestamp};

use crate::cause::Cause;
use crate::step::{Answer, Cue};
use crate::timeline::Claims;

/// A longer silence inside an answer is not taken as generation.
const STALL: Millis = Millis::from_secs(120);

/// What else is in the stretch that leads up to an answer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lead {
    /// A request failed.
    pub(super) retried: bool,
    /// A tool ran whose result has no time.
    pub(super) may_hold_tool: bool,
}

#[derive(Debug)]
pub(super) struct OpenAnswer {
    pub(super) origin: Origin,
    /// Known once it is complete.
    pub(super) identity: Option<Identity>,
    after: Cue,
    sent: Option<Timestamp>,
    /// The first known output and whether that is its first token, and the latest output.
    first: Option<(Timestamp, bool)>,
    end: Timestamp,
    first_block: Option<OutputKind>,
    request: Option<RequestId>,
    is_regular: bool,
    may_hold_tool: bool,
}

impl OpenAnswer {
    pub(super) fn new(
        request: &Event<'_>,
        after: Cue,
        sent: Option<Timestamp>,
        lead: Lead,
    ) -> Self {
        Self {
            origin: request.origin,
            identity: None,
            after,
            sent,
            first: None,
            end: after.at,
            first_block: None,
            request: request.request,
            is_regular: !lead.retried && !lead.may_hold_tool,
            may_hold_tool: lead.may_hold_tool,
        }
    }

    pub(super) fn has_output(&self) -> bool {
        self.first.is_some()
    }

    pub(super) fn is_streaming(&self) -> bool {
        self.has_output() && self.identity.is_none()
    }

    pub(super) fn note_block(&mut self, kind: OutputKind) {
        self.first_block.get_or_insert(kind);
    }

    /// Takes in output that ended `at`, and returns the cause of whatever leads up to it unclaimed.
    #[inline]
    pub(super) fn output(
        &mut self,
        at: Timestamp,
        started: Option<Timestamp>,
        conversation_start: Option<Timestamp>,
        claims: &mut Claims,
    ) -> Cause {
        self.after.at = self.after.at.max(conversation_start.unwrap_or(at));
        let started = started.map(|started| started.max(self.after.at));
        if let Some(started) = started {
            claims.add(started..at, Cause::Streaming);
        }
        let previous = self.end;
        self.end = previous.max(at);
        if self.first.is_none() {
            self.first = Some((started.unwrap_or(at).max(self.after.at), started.is_some()));
            return match started {
                Some(_) => Cause::Waiting,
                None if self.may_hold_tool => Cause::Unknown,
                None => Cause::Answering,
            };
        }
        if started.unwrap_or(at) - previous > STALL {
            self.is_regular = false;
            return Cause::Stall;
        }
        claims.add(previous..at, Cause::Streaming);
        Cause::Streaming
    }

    pub(super) fn complete(
        &mut self,
        response: &Response,
        away_after: Millis,
        claims: &mut Claims,
    ) {
        self.identity = Some(response.identity);
        // Only a silence could otherwise take this time.
        let is_unsplit = self.first.is_some_and(|(_, is_first_token)| !is_first_token);
        if let Some(took) = response.duration.filter(|&took| is_unsplit && took > away_after) {
            claims.add(self.after.at.max(self.end - took)..self.end, Cause::RecordedRequest);
        }
    }

    pub(super) fn finished(&self) -> Option<Answer> {
        let (first_output, first_token_known) = self.first?;
        Some(Answer {
            request: self.request?,
            after: self.after,
            sent: self.sent,
            first_output,
            first_token_known,
            first_block: self.first_block,
            end: self.end.max(first_output),
            is_regular: self.is_regular,
        })
    }
}
