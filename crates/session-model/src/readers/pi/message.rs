//! Pi's messages, which sessions and streams share.

use super::tools;
use crate::readers::Sink;
use crate::readers::content::text_of;
use crate::readers::pairing::OpenCall;
use crate::readers::sink::{CallEnd, NewCall};
use crate::{
    EventKind, Identity, Json, Metered, Origin, Outcome, OutputKind, PromptKind, Response, Usage,
};

pub(super) fn user(message: Json<'_>, sink: &mut Sink<'_>) {
    let text = text_of(message.get("content"));
    let injected = text.starts_with("Tool budget soft limit");
    sink.prompt(if injected { PromptKind::Injected } else { PromptKind::Typed }, &text);
}

/// `requested` says that a stream has already announced this answer.
pub(super) fn assistant(message: Json<'_>, entry: &str, requested: bool, sink: &mut Sink<'_>) {
    let [content, model, stop, sent] =
        message.pick(["content", "model", "stopReason", "timestamp"]);
    let mut response = response(message, entry);
    let failed = matches!(stop.text(), "error" | "aborted");
    sink.set_model(model.str());

    if failed && content.items().next().is_none() {
        sink.emit(EventKind::Failure { retry_in: None });
        response.aside = !requested;
        if requested || response.usage.at_least() != Usage::default() {
            sink.emit(EventKind::Response(response));
        }
        return;
    }
    if !requested {
        sink.emit(EventKind::Request { sent: sent.timestamp() });
    }
    for (position, block) in (0..).zip(content.items()) {
        match block.get("type").text() {
            "thinking" => sink.output(OutputKind::Thinking, None, block.get("thinking").text()),
            "text" => sink.output(OutputKind::Text, None, block.get("text").text()),
            "toolCall" => {
                let [id, name, arguments] = block.pick(["id", "name", "arguments"]);
                sink.output(OutputKind::Call, None, "");
                sink.call(&NewCall {
                    id: id.text(),
                    identity: response.identity.and(id.text()).and_number(position),
                    name: name.text(),
                    arguments,
                    timeout: tools::timeout(name.text(), arguments),
                    ..NewCall::default()
                });
            }
            _ => {}
        }
    }
    sink.emit(EventKind::Response(response));
    if failed {
        sink.emit(EventKind::Failure { retry_in: None });
    }
}

/// A fork keeps both ids, but a stream has only the provider's, so that one comes first.
pub(super) fn response(message: Json<'_>, entry: &str) -> Response {
    let [usage, sent, id, duration] =
        message.pick(["usage", "timestamp", "responseId", "durationMs"]);
    let identity = Identity::of(id.str().unwrap_or(entry)).and_time(sent.timestamp());
    let mut response = Response::new(identity, Metered::UNKNOWN);
    response.duration = duration.millis();
    update_usage(&mut response, usage);
    if !id.exists() && entry.is_empty() {
        let usage = response.usage.at_least();
        response.identity = identity.and_number(usage.total_input().0).and_number(usage.output.0);
    }
    response
}

pub(super) fn update_usage(response: &mut Response, usage: Json<'_>) {
    if usage.exists() {
        let [figures @ .., cost] =
            usage.pick(["input", "output", "cacheRead", "cacheWrite", "cost"]);
        response.usage = Metered::new(figures.map(|figure| figure.u64().or(Some(0))));
        response.cost_usd = cost.get("total").f64();
    }
}

/// Emits the usage on a summary, a tool result or a `usage` entry; `name` tells it from others.
pub(super) fn usage_aside(holder: Json<'_>, name: &str, sink: &mut Sink<'_>) {
    let usage = holder.get("usage");
    if usage.exists() {
        let identity = Identity::of(name).join(usage.fingerprint());
        let mut response = Response { aside: true, ..Response::new(identity, Metered::UNKNOWN) };
        update_usage(&mut response, usage);
        // It may name a model of its own, which is not the conversation's from here on.
        let model = holder.get("model").str().map(|name| sink.model_id(name)).or(sink.origin.model);
        sink.emit_from(Origin { model, ..sink.origin }, EventKind::Response(response));
    }
}

pub(super) fn tool_result(message: Json<'_>, entry: &str, sink: &mut Sink<'_>) {
    let [id, content, is_error, duration, nested, usage] =
        message.pick(["toolCallId", "content", "isError", "durationMs", "nestedCalls", "usage"]);
    let call = sink.close_call(id.text());
    if usage.exists() {
        let name = call.map_or_else(|| entry.to_owned(), |call| call.identity.to_string());
        usage_aside(message, &name, sink);
    }
    let Some(call) = call else { return };
    nested_calls(nested, &call, sink);
    let text = text_of(content);
    let ending = if is_error.is_true() { tools::failure(&text) } else { Outcome::Success.into() };
    sink.result_with_body(&call, CallEnd { duration: duration.millis(), ..ending }, &text);
}

fn nested_calls(nested: Json<'_>, script: &OpenCall, sink: &mut Sink<'_>) {
    for (position, inner) in (0..).zip(nested.get("calls").items()) {
        let call = sink.call(&NewCall {
            identity: script.identity.and_number(position),
            parent: Some(script.id),
            name: inner.get("name").text(),
            arguments: inner.get("arguments"),
            ..NewCall::default()
        });
        let ending = match inner.get("status").text() {
            "ok" => Outcome::Success.into(),
            "error" => tools::failure(inner.get("error").text()),
            _ => Outcome::Unknown.into(),
        };
        sink.result(&call, CallEnd { duration: inner.get("durationMs").millis(), ..ending }, "");
    }
}
