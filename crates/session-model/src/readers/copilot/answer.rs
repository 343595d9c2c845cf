//! One conversation's answers, each joined to the record of its usage.

use super::tools::Shells;
use super::usage;
use crate::readers::Sink;
use crate::{
    EventKind, Identity, Json, Metered, MissReason, Origin, OutputKind, Response, Timestamp, Tokens,
};

#[derive(Default)]
pub(super) struct Answers {
    /// When the host last turned to the model.
    turn_start: Option<Timestamp>,
    /// Usage whose answer has not come yet.
    metered: Option<Metering>,
    /// An answer of which more pieces may follow.
    open: Option<(Origin, Response)>,
    system_prompt: Option<Identity>,
    miss_reason: Option<MissReason>,
    is_working: bool,
    has_calls: bool,
    follows_notification: bool,
}

struct Metering {
    /// Its time is the answer's end.
    origin: Origin,
    response: Response,
    sent: Option<Timestamp>,
    first_token: Option<Timestamp>,
}

impl Answers {
    /// Whether the host is between a request and the end of its last answer.
    pub(super) fn is_working(&self) -> bool {
        self.is_working
    }

    pub(super) fn note_system_prompt(&mut self, text: &str) {
        let new = Identity::of(text);
        if self.system_prompt.replace(new).is_some_and(|old| old != new) {
            self.miss_reason = Some(MissReason::System);
        }
    }

    pub(super) fn note_notification(&mut self) {
        self.follows_notification = true;
    }

    pub(super) fn begin_turn(&mut self, sink: &mut Sink<'_>) {
        self.settle(sink);
        (self.turn_start, self.is_working, self.has_calls) = (sink.origin.at, true, false);
    }

    pub(super) fn end_turn(&mut self, sink: &mut Sink<'_>) {
        self.settle(sink);
        if !self.has_calls {
            self.break_off(sink);
        }
    }

    pub(super) fn break_off(&mut self, sink: &mut Sink<'_>) {
        self.settle(sink);
        if std::mem::take(&mut self.is_working) {
            sink.end_turn();
        }
    }

    pub(super) fn fail(&mut self, sink: &mut Sink<'_>) {
        if self.is_working {
            self.settle(sink);
            sink.emit(EventKind::Failure { retry_in: None });
        }
    }

    pub(super) fn meter(&mut self, record: Json<'_>, identity: Identity, sink: &mut Sink<'_>) {
        let [model, purpose, duration, first_output, first_token] = record.pick([
            "model",
            "interactionType",
            "duration",
            "outputTtftMs",
            "timeToFirstTokenMs",
        ]);
        let response =
            Response { duration: duration.millis(), ..usage::response(record, identity) };
        match purpose.text() {
            "" | "conversation-agent" | "conversation-subagent" | "conversation-user" => {
                self.settle(sink);
                sink.set_model(model.str());
                let sent = sink.origin.at.zip(response.duration).map(|(end, took)| end - took);
                let wait = first_output.or(first_token).millis();
                let first_token =
                    sent.zip(wait).map(|(sent, wait)| sent + wait).min(sink.origin.at);
                self.metered = Some(Metering { origin: sink.origin, response, sent, first_token });
            }
            // The compaction's own event has it.
            "conversation-compaction" => {}
            _ => usage::aside(response, model, sink),
        }
    }

    /// Reads a message, and returns whether it begins an answer.
    pub(super) fn read(
        &mut self,
        message: Json<'_>,
        identity: Identity,
        shells: &Shells,
        sink: &mut Sink<'_>,
    ) -> bool {
        let [model, content, reasoning, requests, piece, output] = message.pick([
            "model",
            "content",
            "reasoningText",
            "toolRequests",
            "chunkIndex",
            "outputTokens",
        ]);
        // The host fetches what a notification is about by a call in the model's name.
        let is_models =
            model.or(output).or(message.get("apiCallId")).exists() || !content.text().is_empty();
        if std::mem::take(&mut self.follows_notification) && !is_models {
            return false;
        }
        let is_new = self.open.is_none() || piece.u64().unwrap_or(0) == 0;
        let mut started = None;
        if is_new {
            sink.set_model(model.str());
            started = self.begin(identity, sink);
        }
        if let Some((end, response)) = &mut self.open {
            if response.usage.input().is_none() && output.exists() {
                response.usage = response.usage.with_output(output.u64().map(Tokens));
            }
            *end = sink.origin;
        }
        let has_thought = reasoning.or(message.get("reasoningOpaque")).exists();
        if has_thought {
            sink.output(OutputKind::Thinking, started.take(), reasoning.text());
        }
        let has_calls = requests.items().next().is_some();
        if !content.text().is_empty() || !has_calls {
            sink.output(OutputKind::Text, started.take(), content.text());
        }
        for (position, request) in (0..).zip(requests.items()) {
            sink.output(OutputKind::Call, started.take(), "");
            shells.call(request, identity.and_number(position), sink);
        }
        (self.is_working, self.has_calls) = (true, has_calls || self.has_calls && !is_new);
        if piece.u64().unwrap_or(0).saturating_add(1) >= message.get("chunkCount").count() {
            self.complete(sink);
        }
        is_new
    }

    /// Emits a request, and returns the time of its first token.
    fn begin(&mut self, identity: Identity, sink: &mut Sink<'_>) -> Option<Timestamp> {
        self.complete(sink);
        let (metered, turn_start) = (self.metered.take(), self.turn_start.take());
        sink.emit(EventKind::Request {
            sent: metered.as_ref().and_then(|it| it.sent).or(turn_start),
        });
        let response =
            metered.as_ref().map_or(Response::new(identity, Metered::UNKNOWN), |it| it.response);
        let miss_reason = self.miss_reason.take();
        self.open = Some((sink.origin, Response { identity, miss_reason, ..response }));
        metered?.first_token
    }

    pub(super) fn complete(&mut self, sink: &mut Sink<'_>) {
        if let Some((end, response)) = self.open.take() {
            sink.emit_from(end, EventKind::Response(response));
        }
    }

    /// Emits all that is held back. A request that left no answer was paid for all the same.
    pub(super) fn settle(&mut self, sink: &mut Sink<'_>) {
        self.complete(sink);
        if let Some(Metering { origin, response, .. }) = self.metered.take() {
            sink.emit_from(origin, EventKind::Response(Response { aside: true, ..response }));
        }
    }
}
