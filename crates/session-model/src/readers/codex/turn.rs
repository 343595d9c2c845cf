//! Where prompts, answers and turns begin and end, and what each answer used.

use crate::readers::Sink;
use crate::{EventKind, Identity, Json, Metered, Origin, PromptKind, Provenance, Response};

/// Input with its cached parts, output, cache reads and cache writes, as Codex counts them.
type Counts = [u64; 4];

#[derive(Default)]
pub(super) struct Turn {
    pub(super) headless: bool,
    /// The turn's id or, in versions without one, its prompt.
    key: Identity,
    has_id: bool,
    /// Where the open answer's last item stands, and whether a result has come since.
    answer: Option<Origin>,
    answered: bool,
    /// A prompt is logged as an item, as an event, or as both.
    prompted_by_item: bool,
    has_prompt_events: bool,
    running_total: Option<Counts>,
    has_usage_records: bool,
}

impl Turn {
    pub(super) fn name(&mut self, id: Option<&str>) {
        if let Some(id) = id {
            (self.key, self.has_id) = (Identity::of(id), true);
        }
    }

    pub(super) fn start(&mut self, id: Option<&str>, sink: &mut Sink<'_>) {
        self.close_answer(sink);
        self.name(id);
        sink.emit(EventKind::TurnStart);
    }

    pub(super) fn end(&mut self, event: Json<'_>, sink: &mut Sink<'_>) {
        self.close_answer(sink);
        if event.get("error").exists() {
            sink.emit(EventKind::Failure { retry_in: None });
        }
        sink.end_turn();
    }

    /// The host also writes items in the user's name, so where there are events only they count.
    pub(super) fn prompt_item(&mut self, text: &str, sink: &mut Sink<'_>) {
        if !self.has_prompt_events {
            self.prompt(text, sink);
            self.prompted_by_item = true;
        }
    }

    pub(super) fn prompt_event(&mut self, text: &str, sink: &mut Sink<'_>) {
        self.has_prompt_events = true;
        if !std::mem::take(&mut self.prompted_by_item) {
            self.prompt(text, sink);
        }
    }

    fn prompt(&mut self, text: &str, sink: &mut Sink<'_>) {
        self.close_answer(sink);
        if !self.has_id {
            self.key = Identity::of(text);
        }
        sink.prompt(PromptKind::Typed, text);
    }

    #[inline]
    pub(super) fn note_output(&mut self, sink: &mut Sink<'_>) {
        if self.answered {
            self.close_answer(sink);
        }
        if self.answer.replace(sink.origin).is_none() {
            sink.emit(EventKind::Request { sent: None });
        }
        (self.answered, self.prompted_by_item) = (false, false);
    }

    #[inline]
    pub(super) fn note_result(&mut self) {
        self.answered = true;
    }

    /// Ends an answer for which no usage came.
    pub(super) fn close_answer(&mut self, sink: &mut Sink<'_>) {
        if let Some(end) = self.answer.take() {
            let identity = self.key.and_time(end.at).and_number(end.line.into());
            sink.emit_from(end, EventKind::Response(Response::new(identity, Metered::UNKNOWN)));
        }
    }

    /// Newer versions write this as each response ends, compactions included.
    pub(super) fn usage_record(&mut self, record: Json<'_>, sink: &mut Sink<'_>) {
        self.has_usage_records = true;
        let identity = match record.get("response_id").str() {
            Some(id) => Identity::of(id),
            None => self.key.join(record.get("thread_token_usage").fingerprint()),
        };
        let aside = self.answer.take().is_none();
        let usage = counts(record.get("usage")).map_or(Metered::UNKNOWN, metered);
        sink.emit(EventKind::Response(Response { aside, ..Response::new(identity, usage) }));
    }

    /// This comes once the tools are done, and again whenever rate limits change.
    pub(super) fn token_count(&mut self, info: Json<'_>, sink: &mut Sink<'_>) {
        let [total, last] = info.pick(["total_token_usage", "last_token_usage"]).map(counts);
        let Some(total) = total.filter(|_| !self.has_usage_records) else { return };
        let before = self.running_total.replace(total);
        // A fork opens with its parent's running total.
        let inherited = before.is_none()
            && self.answer.is_none()
            && sink.origin.provenance == Provenance::Fork
            && last != Some(total);
        if before == Some(total) || inherited {
            return;
        }
        let before = before.unwrap_or_default();
        let used = last.unwrap_or(std::array::from_fn(|i| total[i].saturating_sub(before[i])));
        let identity = total.into_iter().fold(self.key, Identity::and_number);
        let end = self.answer.take();
        let response = Response { aside: end.is_none(), ..Response::new(identity, metered(used)) };
        sink.emit_from(end.unwrap_or(sink.origin), EventKind::Response(response));
    }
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
