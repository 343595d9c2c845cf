//! An agent's step: its answer, its calls and their results.

use super::usage::Counts;
use crate::readers::Sink;
use crate::readers::content::{join, text_of};
use crate::readers::sink::NewCall;
use crate::{EventKind, Identity, Json, Origin, Outcome, OutputKind, Response, Role};

/// The "models" under which hosts write notices as if they were answers.
const NO_MODELS: &[&str] = &["<synthetic>", "delivery-mirror", "gateway-injected"];

/// `unflagged` is the outcome of a result that has no error flag.
pub(super) fn read(
    step: Json<'_>,
    identity: Identity,
    counts: Counts,
    unflagged: Outcome,
    sink: &mut Sink<'_>,
) {
    let [model, requests, metrics, extra] =
        step.pick(["model_name", "llm_call_count", "metrics", "extra"]);
    let response = Response {
        cost_usd: metrics.get("cost_usd").f64(),
        ..Response::new(identity, counts.metered())
    };
    // Pi's converter makes steps of a summary's or a tool's own usage.
    if extra.get("pi_event_type").exists() && metrics.exists() {
        let model = model.str().map(|name| sink.model_id(name)).or(sink.origin.model);
        let response = Response { aside: true, ..response };
        return sink.emit_from(Origin { model, ..sink.origin }, EventKind::Response(response));
    }
    let was_requested = requests.u64() != Some(0) && !NO_MODELS.contains(&model.text());
    if was_requested {
        sink.set_model(model.str());
        sink.emit(EventKind::Request { sent: None });
        sink.output(OutputKind::Text, None, &text_of(step.get("message")));
    }
    let ids = calls(step, identity, sink);
    if was_requested {
        sink.emit(EventKind::Response(response));
    }
    results(step, &ids, unflagged, sink);
}

fn calls<'a>(step: Json<'a>, identity: Identity, sink: &mut Sink<'_>) -> Vec<&'a str> {
    let mut ids = Vec::new();
    for (position, call) in (0..).zip(step.get("tool_calls").items()) {
        let [id, name, arguments] = call.pick(["tool_call_id", "function_name", "arguments"]);
        let role = match (name.text().ends_with("_editor"), arguments.get("command").text()) {
            (true, "view") => Some(Role::Read),
            (true, "create") => Some(Role::Write),
            _ => None,
        };
        let (id, name, identity) = (id.text(), name.text(), identity.and_number(position));
        sink.call(&NewCall { id, identity, name, arguments, role, ..NewCall::default() });
        ids.push(id);
    }
    ids
}

pub(super) fn results_of(step: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    step.get("observation").get("results").items()
}

/// Whether a result failed, where its converter says. Older ones say it on a step of one call.
pub(super) fn error_flag(result: Json<'_>, step: Json<'_>) -> Option<bool> {
    let flag = |extra: Json<'_>| {
        let [own, of_claude, status] = extra.pick(["is_error", "tool_result_is_error", "status"]);
        own.or(of_claude).bool().or(match status.text() {
            "error" => Some(true),
            "success" => Some(false),
            _ => None,
        })
    };
    let is_alone = || results_of(step).nth(1).is_none();
    flag(result.get("extra"))
        .or_else(|| step.get("extra").get("tool_result_is_error").bool().filter(|_| is_alone()))
}

/// Results that name no call are matched in order if there is one for each call. Otherwise they
/// are the output of all the calls together, and go to the last.
fn results(step: Json<'_>, calls: &[&str], unflagged: Outcome, sink: &mut Sink<'_>) {
    sink.set_time(None);
    let mut deliver = |id: &str, text: &str, failed: Option<bool>| {
        let outcome = failed
            .map_or(unflagged, |failed| if failed { Outcome::Failed } else { Outcome::Success });
        if let Some(call) = sink.close_call(id) {
            sink.result(&call, outcome.into(), text);
        }
    };
    let mut unnamed = Vec::new();
    for result in results_of(step) {
        let (text, failed) = (text_of(result.get("content")), error_flag(result, step));
        match result.get("source_call_id").str() {
            Some(id) => deliver(id, &text, failed),
            None => unnamed.push((text, failed)),
        }
    }
    if unnamed.len() == calls.len() {
        calls.iter().zip(&unnamed).for_each(|(id, (text, failed))| deliver(id, text, *failed));
    } else if let (Some(last), false) = (calls.last(), unnamed.is_empty()) {
        let failed = unnamed.iter().filter_map(|(_, failed)| *failed).max();
        deliver(last, &join(unnamed.iter().map(|(text, _)| &**text)), failed);
    }
}
