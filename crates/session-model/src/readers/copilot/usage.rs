//! Counts of tokens: a request's, a compaction's, and the total at a shutdown.

use std::collections::BTreeMap;

use compact_str::CompactString;

use crate::readers::Sink;
use crate::{
    Covers, EventKind, Identity, Json, Metered, Millis, Origin, Response, Timestamp, Tokens, Total,
    Usage,
};

/// `inputTokens` includes both cache figures, and `outputTokens` includes reasoning.
fn metered(usage: Json<'_>) -> Metered {
    let [input, output, read, write] = usage
        .pick(["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"])
        .map(Json::u64);
    let cached = read.unwrap_or(0).saturating_add(write.unwrap_or(0));
    Metered::new([input.map(|input| input.saturating_sub(cached)), output, read, write])
}

pub(super) fn response(usage: Json<'_>, identity: Identity) -> Response {
    const HOUR_SECONDS: u64 = 3600;
    let mut response = Response::new(identity, metered(usage));
    response.thinking = usage.get("reasoningTokens").u64().filter(|&count| count > 0).map(Tokens);
    if usage.get("cacheTtlSeconds").u64() == Some(HOUR_SECONDS) {
        response.terms.hour_writes = usage.get("cacheWriteTokens").count();
    }
    response
}

/// Emits usage that is no answer's. The conversation keeps its own model.
pub(super) fn aside(response: Response, model: Json<'_>, sink: &mut Sink<'_>) {
    let model = model.str().map(|name| sink.model_id(name)).or(sink.origin.model);
    sink.emit_from(
        Origin { model, ..sink.origin },
        EventKind::Response(Response { aside: true, ..response }),
    );
}

/// The host's process, from its start or a resume to its shutdown.
#[derive(Default)]
pub(super) struct Run {
    /// Whether each request has a record of its usage, so that a total can add nothing.
    pub(super) meters_requests: bool,
    /// The answers since the last total.
    pub(super) answers: u64,
    since: Option<Timestamp>,
    /// What compactions have used since the last total, which leaves them out.
    compactions: Usage,
    /// The last total: its requests, and each model's tokens.
    last: (u64, BTreeMap<CompactString, Usage>),
}

impl Run {
    pub(super) fn begin(&mut self, at: Option<Timestamp>) {
        *self = Self { since: at, last: std::mem::take(&mut self.last), ..Self::default() };
    }

    pub(super) fn compaction(&mut self, data: Json<'_>, identity: Identity, sink: &mut Sink<'_>) {
        let used = data.get("compactionTokensUsed");
        if used.get("inputTokens").exists() {
            let response = response(used, identity);
            self.compactions += response.usage.at_least();
            aside(response, used.get("model").or(data.get("model")), sink);
        }
    }

    pub(super) fn end(&mut self, models: Json<'_>, sink: &mut Sink<'_>) {
        let counts = models.members().map(|(_, model)| model.get("requests").get("count").count());
        let requests = counts.fold(0, u64::saturating_add);
        let usages = models
            .members()
            .map(|(name, model)| (name.into(), metered(model.get("usage")).at_least()));
        let (requests_before, before) =
            std::mem::replace(&mut self.last, (requests, usages.collect()));

        // Some versions count on after a resume, and some begin again. The count of requests tells.
        let off_by = |start: u64| requests.abs_diff(start.saturating_add(self.answers));
        let counts_on = requests >= requests_before && off_by(requests_before) < off_by(0);
        let base = |model| before.get(model).filter(|_| counts_on).copied().unwrap_or_default();
        let by_model: Vec<_> = self
            .last
            .1
            .iter()
            .map(|(model, &usage)| (model.as_str(), usage - base(model)))
            .collect();
        let used: Usage = by_model.iter().map(|&(_, usage)| usage).sum();
        if used != Usage::default() && !self.meters_requests {
            let covers = self.since.map_or(Covers::Session, Covers::SessionSince);
            let usage = (used + self.compactions).into();
            sink.emit(EventKind::Total(Total { usage, by_model: &by_model, searches: 0, covers }));
        }
        self.begin(sink.origin.at.map(|at| at + Millis(1)));
    }
}
