//! The model's answers, and what tells one from another.

use super::prompts::Prompts;
use super::results::Results;
use super::{tools, usage};
use crate::readers::Sink;
use crate::readers::sink::{NewCall, UNIQUE_ID_LENGTH};
use crate::{Aliases, EventKind, Identity, Json, Metered, OutputKind, Response, Timestamp, Usage};

/// The "models" under which OpenClaw writes receipts and notices as if they were answers.
const NO_MODELS: &[&str] =
    &["delivery-mirror", "gateway-injected", "gateway-publication", "session-catalog"];

#[derive(Default)]
pub(super) struct Answers {
    session: Option<Identity>,
    /// When the last request was sent, and how many were sent in that millisecond.
    last_sent: Option<(Timestamp, u64)>,
    /// In a stream, the answer that has begun, with its usage so far.
    streaming: Option<Response>,
}

impl Answers {
    pub(super) fn of_session(id: &str) -> Self {
        Self { session: (!id.is_empty()).then(|| Identity::of(id)), ..Self::default() }
    }

    pub(super) fn announce(
        &mut self,
        message: Json<'_>,
        prompts: &mut Prompts,
        sink: &mut Sink<'_>,
    ) {
        self.finish(sink);
        prompts.note_request(sink);
        sink.set_model(message.get("model").str());
        sink.emit(EventKind::Request { sent: message.get("timestamp").timestamp() });
        self.streaming = Some(self.response(message, ""));
    }

    pub(super) fn update(&mut self, usage: Json<'_>) {
        if let Some(response) = &mut self.streaming {
            usage::update(response, usage);
        }
    }

    /// A run that was stopped mid-answer has still used what its updates say.
    pub(super) fn finish(&mut self, sink: &mut Sink<'_>) {
        if let Some(response) = self.streaming.take() {
            sink.emit(EventKind::Response(response));
        }
    }

    pub(super) fn read(
        &mut self,
        message: Json<'_>,
        entry: &str,
        prompts: &mut Prompts,
        results: &mut Results,
        sink: &mut Sink<'_>,
    ) {
        let [content, model, stop, sent, duration, mirror] = message.pick([
            "content",
            "model",
            "stopReason",
            "timestamp",
            "durationMs",
            "openclawDeliveryMirror",
        ]);
        if NO_MODELS.contains(&model.text()) || mirror.exists() {
            return;
        }
        let (sent, announced) = (sent.timestamp(), self.streaming.take().is_some());
        let mut response = self.response(message, entry);
        self.last_sent = sent.map(|sent| (sent, self.sent_before(sent) + 1));
        let failed = matches!(stop.text(), "error" | "aborted");
        prompts.note_request(sink);
        prompts.is_mid_turn = stop.text() == "toolUse";
        results.are_timed = duration.exists();
        sink.set_model(model.str());

        if failed && content.items().next().is_none() {
            sink.emit(EventKind::Failure { retry_in: None });
            response.aside = !announced;
            if announced || response.usage.at_least() != Usage::default() {
                sink.emit(EventKind::Response(response));
            }
            return;
        }
        if !announced {
            sink.emit(EventKind::Request { sent });
        }
        blocks(content, &response, results, sink);
        sink.emit(EventKind::Response(response));
        if failed {
            sink.emit(EventKind::Failure { retry_in: None });
        }
    }

    fn sent_before(&self, sent: Timestamp) -> u64 {
        self.last_sent.filter(|&(last, _)| last == sent).map_or(0, |(_, count)| count)
    }

    /// Every copy has the provider's id, if there is one; a gateway may give all answers the same.
    /// Without it, a fork shares only the entry's id, and a stream only the session's.
    fn response(&self, message: Json<'_>, entry: &str) -> Response {
        let [usage, sent, id, duration, fork_duration] =
            message.pick(["usage", "timestamp", "responseId", "durationMs", "duration"]);
        let mut response = Response::new(Identity::default(), Metered::UNKNOWN);
        response.duration = duration.or(fork_duration).millis();
        usage::update(&mut response, usage);

        let (sent, tokens) = (sent.timestamp(), response.usage.at_least());
        let of = |id| Identity::of(id).and_time(sent).and_number(tokens.total_input().0);
        // A stream that was cut short has the answer's id and input, but not yet its output.
        let announced = Some(id.text()).filter(|id| !id.is_empty()).map(of);
        if let Some(unique) =
            announced.filter(|_| id.text().len() >= UNIQUE_ID_LENGTH && sent.is_some())
        {
            response.identity = unique;
            return response;
        }
        response.identity = announced.unwrap_or_else(|| of(entry)).and_number(tokens.output.0);
        let by_session = self.session.zip(sent).map(|(session, sent)| {
            let place = session.and_time(Some(sent)).and_number(self.sent_before(sent));
            announced.map_or(place, |announced| place.join(announced))
        });
        response.aliases = Aliases([by_session, None]);
        response
    }
}

fn blocks(content: Json<'_>, response: &Response, results: &mut Results, sink: &mut Sink<'_>) {
    for (position, block) in (0..).zip(content.items()) {
        match block.get("type").text() {
            "thinking" => sink.output(OutputKind::Thinking, None, block.get("thinking").text()),
            "text" => sink.output(OutputKind::Text, None, block.get("text").text()),
            "toolCall" => {
                let [id, name, arguments] = block.pick(["id", "name", "arguments"]);
                let (id, name) = (id.text(), name.text());
                let of_call = |answer: Identity| answer.and(id).and_number(position);
                let call = NewCall {
                    id,
                    identity: of_call(response.identity),
                    aliases: response.aliases.map(of_call),
                    continues: results.polled(name, arguments),
                    name,
                    arguments,
                    ..NewCall::default()
                };
                sink.output(OutputKind::Call, None, "");
                results.called(name, arguments);
                tools::call(call, sink);
            }
            _ => {}
        }
    }
}
