//! Gathering the entries of one answer.

use super::conversations::ConversationState;
use super::entry::Entry;
use super::identities::{self, Identities};
use super::results::Results;
use super::shapes::Shapes;
use super::usage::Details;
use super::{tools, usage};
use crate::readers::Sink;
use crate::readers::sink::NewCall;
use crate::{
    Aliases, EventKind, Identity, Json, Metered, MissReason, Origin, OutputKind, Response,
    Timestamp, Tokens,
};

/// An answer of which more entries may follow.
pub(super) struct Answer {
    message: Identity,
    /// The id of its request, if Anthropic's API gave one.
    request: Option<Identity>,
    identities: Identities,
    /// An answer that a stream only announced has no entries.
    has_entries: bool,
    calls: u64,
    pub(super) has_results: bool,
    /// Whether an entry said why it stopped, and so has its final count.
    has_stopped: bool,
    usage: Metered,
    details: Details,
    miss_reason: Option<MissReason>,
    /// Where its last block stands.
    pub(super) end: Origin,
}

impl ConversationState {
    /// Begins the answer that a stream announces.
    pub(super) fn announce(&mut self, entry: &Entry<'_>, message: Json<'_>, sink: &mut Sink<'_>) {
        let (id, usage) = (Identity::of(message.get("id").text()), message.get("usage"));
        let by_input = identities::by_input(entry, id, input_of(usage));
        let first = by_input.or(entry.identity()).unwrap_or(id);
        self.close_answer(sink);
        self.begin(message, Identities { first, by_entry: None, by_input }, sink)
            .note_usage(usage, false);
    }

    #[inline]
    fn begin(
        &mut self,
        message: Json<'_>,
        identities: Identities,
        sink: &mut Sink<'_>,
    ) -> &mut Answer {
        sink.set_model(message.get("model").str());
        sink.emit(EventKind::Request { sent: self.sent.take() });
        self.last_request_line = sink.origin.line;
        self.answer.insert(Answer {
            message: Identity::of(message.get("id").text()),
            request: None,
            identities,
            has_entries: false,
            calls: 0,
            has_results: false,
            has_stopped: false,
            usage: Metered::UNKNOWN,
            details: Details::default(),
            miss_reason: None,
            end: sink.origin,
        })
    }

    pub(super) fn close_answer(&mut self, sink: &mut Sink<'_>) {
        let Some(answer) = self.answer.take() else { return };
        let Identities { first, by_entry, by_input } = answer.identities;
        let response = Response {
            aliases: Aliases([by_entry, by_input]),
            thinking: answer.details.thinking,
            context: answer.details.context,
            miss_reason: answer.miss_reason,
            terms: answer.details.terms,
            may_be_opening_count: !answer.has_stopped,
            ..Response::new(first, answer.usage)
        };
        sink.emit_from(answer.end, EventKind::Response(response));
        for (step, (model, usage)) in (0..).zip(answer.details.side_steps) {
            let model = model.map(|name| sink.model_id(&name)).or(answer.end.model);
            let response = Response {
                aliases: Aliases([by_entry.map(|entry| entry.and_number(step)), None]),
                aside: true,
                ..Response::new(first.and_number(step), usage)
            };
            sink.emit_from(Origin { model, ..answer.end }, EventKind::Response(response));
        }
    }

    /// Closes the answer unless it has calls: other entries land among such an answer's own.
    pub(super) fn close_if_final(&mut self, sink: &mut Sink<'_>) {
        if self.answer.as_ref().is_some_and(|answer| answer.calls == 0) {
            self.close_answer(sink);
        }
    }
}

pub(super) fn read(
    entry: &Entry<'_>,
    state: &mut ConversationState,
    shapes: &mut Shapes,
    results: &mut Results,
    sink: &mut Sink<'_>,
) {
    let [id, model, content, stop, usage] =
        entry.message.pick(["id", "model", "content", "stop_reason", "usage"]);
    // The host writes these itself.
    if model.text() == "<synthetic>" {
        state.close_answer(sink);
        if entry.record.get("isApiErrorMessage").is_true() || entry.record.get("error").exists() {
            sink.emit(EventKind::Failure { retry_in: None });
        }
        return;
    }
    let message = Identity::of(id.text());
    if !state.answer.as_ref().is_some_and(|answer| answer.goes_on_in(entry, message)) {
        state.close_answer(sink);
        shapes.apply(entry.request_ref, state, sink);
        let effort = entry.effort.map(Identity::of);
        if std::mem::replace(&mut state.effort, effort).zip(effort).is_some_and(|(a, b)| a != b) {
            sink.emit(EventKind::SettingsChanged);
        }
        state.begin(
            entry.message,
            Identities { first: message, by_entry: None, by_input: None },
            sink,
        );
    }
    let Some(answer) = &mut state.answer else { return };
    if !std::mem::replace(&mut answer.has_entries, true) {
        answer.identities = state.answered.identify(entry, message, input_of(usage));
        answer.request = identities::anthropic_request(entry);
    }
    answer.end = sink.origin;
    answer.miss_reason = answer.miss_reason.or(usage::miss_reason(entry.message));
    answer.has_stopped |= stop.exists();
    // A stream's entries have only the opening count of output.
    answer.note_usage(usage, stop.exists() || !entry.is_stream);

    let started = sink.origin.at.zip(entry.block_duration.millis()).map(|(end, took)| end - took);
    for block in content.items() {
        if block.get("type").text() == "tool_use" {
            answer.calls += 1;
            call(block, entry, answer, started, results, sink);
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
    entry: &Entry<'_>,
    answer: &Answer,
    started: Option<Timestamp>,
    results: &mut Results,
    sink: &mut Sink<'_>,
) {
    let [id, name, arguments] = block.pick(["id", "name", "input"]);
    let (id, name) = (id.text(), name.text());
    let Identities { first, by_entry, by_input } =
        answer.identities.of_call(entry, id, name, answer.calls);
    sink.output(OutputKind::Call, started, "");
    let call = sink.call(&NewCall {
        id,
        identity: first,
        aliases: Aliases([by_entry, by_input]),
        continues: tools::task_polled(name, arguments).and_then(|task| results.launcher(task)),
        name,
        arguments,
        role: tools::role(name, arguments),
        timeout: tools::timeout(name, arguments),
        ..NewCall::default()
    });
    results.called(id, call.role, sink);
}

#[inline]
fn input_of(usage: Json<'_>) -> Tokens {
    usage::metered(usage).at_least().total_input()
}

impl Answer {
    /// Whether `entry`, with the id `message`, is more of this answer. Results can land between an
    /// answer's calls, so where a gateway gives every answer one id, the input tells them apart.
    #[inline]
    fn goes_on_in(&self, entry: &Entry<'_>, message: Identity) -> bool {
        if self.message != message || !self.has_entries {
            return self.message == message;
        }
        if let Some((ours, theirs)) = self.request.zip(identities::anthropic_request(entry)) {
            return ours == theirs;
        }
        if let Some(index) = entry.block_index.u64() {
            return index > 0;
        }
        let [id, content, usage] = entry.message.pick(["id", "content", "usage"]);
        let (ours, theirs) = (self.usage.at_least().total_input(), input_of(usage));
        if !self.has_results {
            // Some gateways count only at the end.
            return id.exists() && !self.has_stopped || ours == theirs || ours == Tokens::ZERO;
        }
        let is_call = content.items().all(|block| block.get("type").text() == "tool_use");
        id.exists() && is_call && ours == theirs && (ours > Tokens::ZERO || !self.has_stopped)
    }

    /// Takes in the usage so far. Output only grows, so a smaller count is an older one.
    #[inline]
    pub(super) fn note_usage(&mut self, usage: Json<'_>, output_is_final: bool) {
        let counts = usage::metered(usage);
        let output = counts.output().filter(|_| output_is_final);
        if output < self.usage.output() {
            return;
        }
        let inputs = if counts.input().is_some() { counts } else { self.usage };
        self.usage = inputs.with_output(output);
        self.details.update(usage);
    }

    /// Takes in the usage that a stream gives at the answer's end.
    pub(super) fn stop(&mut self, usage: Json<'_>) {
        self.has_stopped = true;
        self.note_usage(usage, true);
    }
}
