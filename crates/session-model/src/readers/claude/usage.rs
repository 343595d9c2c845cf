//! Token counts: an answer's, those of requests that leave no answer, and the host's totals.

use compact_str::CompactString;
use foldhash::HashMap;

use crate::readers::Sink;
use crate::{
    Covers, EventKind, Identity, Json, Metered, MissReason, Response, Service, Terms, Tokens,
    Total, Usage,
};

/// The subagent under whose name the host records its own requests, in `calls.jsonl.record`.
pub(super) const RECORDER: &str = "model-calls";

/// The API's `usage`. A count of input with no cache figures means that none was cached.
#[inline]
pub(super) fn metered(usage: Json<'_>) -> Metered {
    let keys =
        ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let [input, output, read, written] = usage.pick(keys).map(Json::u64);
    let none = input.and(Some(0));
    Metered::new([input, output, read.or(none), written.or(none)])
}

/// What the API's `usage` holds beside its four counts.
#[derive(Default)]
pub(super) struct Details {
    pub(super) terms: Terms,
    pub(super) thinking: Option<Tokens>,
    /// The input of the first step, where the answer took several.
    pub(super) context: Option<Tokens>,
    /// The steps that the counts leave out: an advisor's, and a compaction on the provider's side.
    pub(super) side_steps: Vec<(Option<CompactString>, Metered)>,
}

impl Details {
    /// Takes in a later `usage`, which may repeat only some of them.
    #[inline]
    pub(super) fn update(&mut self, usage: Json<'_>) {
        let [writes, tools, speed, tier, output, steps] = usage.pick([
            "cache_creation",
            "server_tool_use",
            "speed",
            "service_tier",
            "output_tokens_details",
            "iterations",
        ]);
        let terms = &mut self.terms;
        terms.hour_writes = terms.hour_writes.max(writes.get("ephemeral_1h_input_tokens").count());
        terms.searches = terms.searches.max(tools.get("web_search_requests").count());
        // Anthropic's priority tier is bought apart, and changes no list price.
        terms.service = match (speed.text(), tier.text()) {
            ("fast", _) => Service::Fast,
            (_, "batch") => Service::Batch,
            _ => terms.service,
        };
        // The host writes a zero where the provider gave no count.
        let thinking = output.get("thinking_tokens").u64().filter(|&count| count > 0);
        self.thinking = thinking.map(Tokens).or(self.thinking);

        if steps.items().nth(1).is_some() {
            let is_side = |step: &Json<'_>| {
                matches!(step.get("type").text(), "advisor_message" | "compaction")
            };
            let first = steps.items().find(|step| !is_side(step));
            self.context = first.map(|step| metered(step).at_least().total_input());
            let side = steps.items().filter(is_side);
            self.side_steps =
                side.map(|step| (step.get("model").str().map(Into::into), metered(step))).collect();
        }
    }
}

#[inline]
pub(super) fn miss_reason(message: Json<'_>) -> Option<MissReason> {
    match message.get("diagnostics").get("cache_miss_reason").get("type").text() {
        "tools_changed" => Some(MissReason::Tools),
        "system_changed" => Some(MissReason::System),
        "messages_changed" => Some(MissReason::History),
        _ => None,
    }
}

/// The host's requests for its own ends. Each is recorded as sent, and again as answered.
#[derive(Default)]
pub(super) struct OwnRequests {
    /// The model last asked for each purpose.
    models: HashMap<Identity, CompactString>,
}

impl OwnRequests {
    pub(super) fn read(&mut self, record: Json<'_>, sink: &mut Sink<'_>) {
        let [purpose, sent, came] = record.get("attachment").pick(["source", "sent", "came"]);
        let purpose = Identity::of(purpose.text());
        if let Some(model) = sent.get("model").str() {
            self.models.insert(purpose, model.into());
        }
        if came.get("usage").exists() {
            let identity = Identity::of(record.get("uuid").text()).and_time(sink.origin.at);
            let response = Response::new(identity, metered(came.get("usage")));
            sink.set_model(self.models.get(&purpose).map(|model| &**model));
            let mut details = Details::default();
            details.update(came.get("usage"));
            let terms = details.terms;
            sink.emit(EventKind::Response(Response { aside: true, terms, ..response }));
        }
    }
}

/// A transcript's `cost-state`, which is written as the host leaves.
pub(super) fn cost_state(record: Json<'_>, sink: &mut Sink<'_>) {
    let since = record.get("startTime").timestamp();
    let models = record.get("modelUsage");
    total(models, searches(models), |_| since.map_or(Covers::Session, Covers::SessionSince), sink);
}

/// A stream's `result`. Early versions count only the main conversation, and only this turn.
pub(super) fn result(line: Json<'_>, sink: &mut Sink<'_>) {
    let [models, this_turn, usage] =
        line.pick(["modelUsage", "model_usage_since_last_result", "usage"]);
    if models.members().next().is_none() {
        let usage = metered(usage);
        if usage.at_least() != Usage::default() {
            sink.emit(EventKind::Total(Total::of_conversation(usage)));
        }
    } else if this_turn.exists() {
        let new: Usage = this_turn.members().map(|(_, usage)| of_model(usage)).sum();
        total(models, searches(this_turn), |all| Covers::SessionAbove(all - new), sink);
    } else {
        total(models, searches(models), |_| Covers::Session, sink);
    }
}

fn total(
    models: Json<'_>,
    searches: u16,
    covers: impl FnOnce(Usage) -> Covers,
    sink: &mut Sink<'_>,
) {
    let by_model: Vec<_> =
        models.members().map(|(model, usage)| (model, of_model(usage))).collect();
    let all: Usage = by_model.iter().map(|(_, usage)| *usage).sum();
    // A run that crashed may give zeros.
    if all != Usage::default() {
        let total = Total { usage: all.into(), by_model: &by_model, searches, covers: covers(all) };
        sink.emit(EventKind::Total(total));
    }
}

fn searches(models: Json<'_>) -> u16 {
    models
        .members()
        .map(|(_, usage)| usage.get("webSearchRequests").count())
        .fold(0, u16::saturating_add)
}

fn of_model(usage: Json<'_>) -> Usage {
    let keys = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
    let [input, output, cache_read, cache_write] =
        usage.pick(keys).map(|count| Tokens(count.u64().unwrap_or(0)));
    Usage { input, output, cache_read, cache_write }
}
