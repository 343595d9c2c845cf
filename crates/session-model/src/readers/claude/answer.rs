//! Gathering the entries of one answer.

use super::entry::Entry;
use super::shapes::Shapes;
use super::threads::Thread;
use super::tools;
use super::user::Results;
use crate::readers::Sink;
use crate::readers::sink::NewCall;
use crate::{EventKind, Identity, Json, Metered, Origin, OutputKind, Response, Timestamp};

/// An answer of which more entries may follow.
pub(super) struct Answer {
    message: Identity,
    /// Set by the first entry; an answer that a stream only announced has none.
    identity: Option<Identity>,
    pub(super) usage: Metered,
    /// Where its last block stands.
    pub(super) end: Origin,
    has_calls: bool,
}

impl Thread {
    /// The answer with this message id, begun now if it is not the open one.
    #[inline]
    pub(super) fn answer(&mut self, message: Json<'_>, sink: &mut Sink<'_>) -> &mut Answer {
        let id = Identity::of(message.get("id").text());
        if self.answer.as_ref().is_none_or(|answer| answer.message != id) {
            self.close_answer(sink);
            sink.set_model(message.get("model").str());
            sink.emit(EventKind::Request { sent: self.sent.take() });
        }
        let (usage, end) = (Metered::UNKNOWN, sink.origin);
        self.answer.get_or_insert(Answer {
            message: id,
            identity: None,
            usage,
            end,
            has_calls: false,
        })
    }

    pub(super) fn close_answer(&mut self, sink: &mut Sink<'_>) {
        if let Some(answer) = self.answer.take() {
            let response = Response::new(answer.identity.unwrap_or(answer.message), answer.usage);
            self.output += answer.usage.at_least().output;
            self.last_response = Some(response);
            sink.emit_from(answer.end, EventKind::Response(response));
        }
    }

    /// Closes the answer unless it has calls: other entries land among such an answer's own.
    pub(super) fn close_if_final(&mut self, sink: &mut Sink<'_>) {
        if self.answer.as_ref().is_some_and(|answer| !answer.has_calls) {
            self.close_answer(sink);
        }
    }
}

pub(super) fn read(
    entry: &Entry<'_>,
    thread: &mut Thread,
    shapes: &mut Shapes,
    results: &mut Results,
    sink: &mut Sink<'_>,
) {
    let [id, model, content, stop, usage] =
        entry.message.pick(["id", "model", "content", "stop_reason", "usage"]);
    // The host writes these itself.
    if model.text() == "<synthetic>" {
        thread.close_answer(sink);
        if entry.record.get("isApiErrorMessage").is_true() || entry.record.get("error").exists() {
            sink.emit(EventKind::Failure { retry_in: None });
        }
        return;
    }
    let message = Identity::of(id.text());
    if !id.exists() || thread.answer.as_ref().is_none_or(|answer| answer.message != message) {
        thread.close_answer(sink);
        shapes.apply(entry.request_ref, thread, sink);
    }
    let answer = thread.answer(entry.message, sink);
    answer.end = sink.origin;
    // A stream's entries have only the opening count of output.
    answer.note_usage(usage, stop.exists() || !entry.is_stream);

    // Without a request id the answer came through a gateway, whose message ids may repeat.
    let at = entry.request_id.is_none().then(|| entry.own_time()).flatten();
    let identity = if at.is_some() { message.and_time(at) } else { message };
    answer.identity.get_or_insert(identity);

    let started = sink.origin.at.zip(entry.block_duration.millis()).map(|(end, took)| end - took);
    for block in content.items() {
        if block.get("type").text() == "tool_use" {
            answer.has_calls = true;
            call(block, identity, started, results, sink);
        } else if let Some(text) = block.get("text").str() {
            sink.output(OutputKind::Text, started, text);
        } else {
            sink.output(OutputKind::Thinking, started, block.get("thinking").text());
        }
    }
    if let Some(text) = content.str() {
        sink.output(OutputKind::Text, started, text);
    }
}

fn call(
    block: Json<'_>,
    answer: Identity,
    started: Option<Timestamp>,
    results: &mut Results,
    sink: &mut Sink<'_>,
) {
    let [id, name, arguments] = block.pick(["id", "name", "input"]);
    let (id, name) = (id.text(), name.text());
    sink.output(OutputKind::Call, started, "");
    let call = sink.call(&NewCall {
        id,
        identity: answer.and(id).and(name),
        name,
        arguments,
        role: tools::role(name, arguments),
        timeout: tools::timeout(name, arguments),
        ..NewCall::default()
    });
    results.called(id, call.role, sink);
}

impl Answer {
    /// Takes in the usage so far. Output only grows, so a smaller count is an older one.
    #[inline]
    pub(super) fn note_usage(&mut self, usage: Json<'_>, output_is_final: bool) {
        let [input, output, cache_read, cache_write] = usage
            .pick([
                "input_tokens",
                "output_tokens",
                "cache_read_input_tokens",
                "cache_creation_input_tokens",
            ])
            .map(Json::u64);
        let output = output.filter(|_| output_is_final).map(crate::Tokens);
        if output < self.usage.output() {
            return;
        }
        if input.is_some() {
            self.usage =
                Metered::new([input, None, cache_read.or(Some(0)), cache_write.or(Some(0))]);
        }
        self.usage = self.usage.with_output(output);
    }
}
