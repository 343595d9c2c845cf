//! What each response used, and what the running totals say beyond that.
//!
//! A response is known by its turn and the running total after it. Its own id would not do: older
//! versions log none, and a gateway may give every response the same.

use std::array;

use super::thread::Thread;
use super::turn::Turn;
use crate::readers::Sink;
use crate::{
    EventKind, Identity, Json, Metered, Origin, Provenance, Response, Service, Terms, Tokens, Total,
};

/// Input with its cached parts, output, cache reads and cache writes, as Codex counts them.
type Counts = [u64; 4];

const NOTHING: Counts = [0; 4];

#[derive(Default)]
pub(super) struct Meter {
    /// The running totals of `token_count`s, and of usage records, which add remote compactions.
    counted: Option<Counts>,
    recorded: Option<Counts>,
    has_records: bool,
    /// What the responses used, and how far the totals rose meanwhile.
    used: Counts,
    risen: Counts,
    /// A total that falls was reset, or shares the file with another process's.
    has_fallen: bool,
    /// The level of service in force, and the searches of the open answer.
    terms: Terms,
}

impl Meter {
    /// Takes in a thread's settings or a turn's context, if that names a level of service.
    pub(super) fn note_service(&mut self, settings: Json<'_>) {
        if let Some((_, tier)) = settings.members().find(|(key, _)| *key == "service_tier") {
            self.terms.service = match tier.text() {
                "priority" | "fast" => Service::Priority,
                "flex" => Service::Flex,
                _ => Service::Standard,
            };
        }
    }

    /// Takes in a tool that the provider ran. Opening a page has no fee.
    pub(super) fn note_tool(&mut self, item: Json<'_>) {
        let is_search = item.get("action").get("type").text() == "search";
        self.terms.searches = self.terms.searches.saturating_add(is_search.into());
    }

    #[inline]
    fn response(
        &mut self,
        identity: Identity,
        used: Counts,
        usage: Json<'_>,
        aside: bool,
    ) -> Response {
        let (terms, thinking) =
            (self.terms, usage.get("reasoning_output_tokens").u64().map(Tokens));
        self.terms.searches = 0;
        Response { aside, terms, thinking, ..Response::new(identity, metered(used)) }
    }

    /// Newer versions write a `token_usage_record` as each response ends, compactions included.
    pub(super) fn record(
        &mut self,
        record: Json<'_>,
        thread: &Thread,
        turn: &mut Turn,
        sink: &mut Sink<'_>,
    ) {
        let [id, turn_id, model, usage, total] =
            record.pick(["response_id", "turn_id", "model", "usage", "thread_token_usage"]);
        self.has_records = true;
        let Some(used) = counts(usage).filter(|&used| used != NOTHING) else {
            return turn.close_answer(sink);
        };
        let total = counts(total);
        let before = std::mem::replace(&mut self.recorded, total);
        if total.is_some() && before == total {
            return;
        }
        self.add(used, before.zip(total));
        let key = turn.key_of(turn_id.str());
        let identity = match total {
            _ if thread.is_guardian => guardian_identity(id, used),
            Some(total) => narrowed(key, total),
            None => narrowed(key.and(id.text()), self.used),
        };
        let aside = turn.take_answer().is_none();
        let origin = if aside { by_model(model, sink) } else { sink.origin };
        let response = self.response(identity, used, usage, aside);
        turn.held.respond(origin, response, sink);
    }

    /// A `token_count` comes once the tools are done, and again whenever rate limits change.
    /// After a compaction or an overflow it is an estimate, with no input or output.
    pub(super) fn count(
        &mut self,
        info: Json<'_>,
        thread: &Thread,
        turn: &mut Turn,
        sink: &mut Sink<'_>,
    ) {
        let [total, usage] = info.pick(["total_token_usage", "last_token_usage"]);
        let [total, last] = [total, usage].map(counts);
        let Some(total) = total else { return };
        let before = self.counted.replace(total);
        if before == Some(total) || thread.is_borrowed() {
            return;
        }
        // A fork opens with its parent's running total.
        let is_parents = before.is_none()
            && thread.continues_totals
            && (last != Some(total) || turn.has_prompt());
        let used = last.unwrap_or_else(|| less(total, before.unwrap_or_default()));
        if used == NOTHING || (!turn.is_answering() && (self.has_records || is_parents)) {
            return;
        }
        self.recorded = None;
        self.add(used, before.filter(|_| !self.has_records).zip(Some(total)));
        let (identity, end) = (narrowed(turn.key_of(None), total), turn.take_answer());
        let response = self.response(identity, used, usage, end.is_none());
        turn.held.respond(end.unwrap_or(sink.origin), response, sink);
    }

    /// A thread notes what its guardian used. The guardian's own rollout, if kept, has it too.
    pub(super) fn guardian_response(&mut self, event: Json<'_>, sink: &mut Sink<'_>) {
        let [id, guardian, used] = event.pick(["response_id", "guardian", "token_usage"]);
        let Some(used) = counts(used).filter(|&used| guardian.exists() && used != NOTHING) else {
            return;
        };
        self.add(used, None);
        let response = Response::new(guardian_identity(id, used), metered(used));
        let origin =
            Origin { provenance: Provenance::Echo, ..by_model(guardian.get("model"), sink) };
        sink.emit_from(origin, EventKind::Response(Response { aside: true, ..response }));
    }

    #[inline]
    fn add(&mut self, used: Counts, totals: Option<(Counts, Counts)>) {
        let rise = totals.map_or(used, |(before, after)| {
            self.has_fallen |= less(before, after) != NOTHING;
            less(after, before)
        });
        (self.used, self.risen) = (plus(self.used, used), plus(self.risen, rise));
    }

    /// Gives Codex's own total, where it is sound and tells something that the responses do not.
    pub(super) fn finish(&mut self, thread: &Thread, sink: &mut Sink<'_>) {
        if self.risen != self.used && !self.has_fallen && !thread.may_have_copies() {
            sink.emit(EventKind::Total(Total::of_conversation(metered(self.risen))));
        }
    }
}

/// Made only of what both the guardian's rollout and its parent's know.
fn guardian_identity(response_id: Json<'_>, used: Counts) -> Identity {
    narrowed(Identity::of("guardian").and(response_id.text()), used)
}

/// The current line, with the model that a request on the side names.
fn by_model(model: Json<'_>, sink: &mut Sink<'_>) -> Origin {
    let model = model.str().map(|name| sink.model_id(name));
    Origin { model: model.or(sink.origin.model), ..sink.origin }
}

#[inline]
fn narrowed(identity: Identity, counts: Counts) -> Identity {
    counts.into_iter().fold(identity, Identity::and_number)
}

#[inline]
fn plus(a: Counts, b: Counts) -> Counts {
    array::from_fn(|i| a[i].saturating_add(b[i]))
}

#[inline]
fn less(a: Counts, b: Counts) -> Counts {
    array::from_fn(|i| a[i].saturating_sub(b[i]))
}

#[inline]
fn counts(usage: Json<'_>) -> Option<Counts> {
    let keys = ["input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens"];
    usage.exists().then(|| usage.pick(keys).map(|count| count.u64().unwrap_or(0)))
}

fn metered([input, output, cache_read, cache_write]: Counts) -> Metered {
    let uncached = input.saturating_sub(cache_read).saturating_sub(cache_write);
    Metered::new([uncached, output, cache_read, cache_write].map(Some))
}
