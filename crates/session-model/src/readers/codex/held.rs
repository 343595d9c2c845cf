//! An answer that may turn out to be a compaction's summary.
//!
//! A summary is logged like any answer, except that no event announces its blocks. Only the
//! `compacted` line after it shows that it was a request on the side.

use crate::readers::Sink;
use crate::{EventKind, Json, Origin, Output, OutputKind, Response};

#[derive(Default)]
pub(super) struct Held {
    /// Each block, and where it ends in `text`.
    blocks: Vec<(Origin, OutputKind, usize)>,
    text: String,
    response: Option<(Origin, Response)>,
}

impl Held {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    #[inline]
    pub(super) fn add(&mut self, origin: Origin, kind: OutputKind, text: &str) {
        self.text.push_str(text);
        self.blocks.push((origin, kind, self.text.len()));
    }

    /// Emits a response, or keeps it if it ends the answer that is held.
    #[inline]
    pub(super) fn respond(&mut self, origin: Origin, response: Response, sink: &mut Sink<'_>) {
        if self.is_empty() || response.aside {
            self.release(sink);
            sink.emit_from(origin, EventKind::Response(response));
        } else {
            self.response = Some((origin, response));
        }
    }

    /// Emits what is held as an ordinary answer.
    #[inline]
    pub(super) fn release(&mut self, sink: &mut Sink<'_>) {
        let Some(&(first, ..)) = self.blocks.first() else { return };
        sink.emit_from(first, EventKind::Request { sent: None });
        let mut start = 0;
        for (origin, kind, end) in self.blocks.drain(..) {
            let text = &self.text[std::mem::replace(&mut start, end)..end];
            sink.emit_from(origin, EventKind::Output(Output { kind, started: None, text }));
        }
        self.end(false, sink);
    }

    /// Emits only the usage of what is held.
    pub(super) fn release_as_summary(&mut self, sink: &mut Sink<'_>) {
        self.blocks.clear();
        self.end(true, sink);
    }

    fn end(&mut self, aside: bool, sink: &mut Sink<'_>) {
        self.text.clear();
        if let Some((origin, response)) = self.response.take() {
            sink.emit_from(origin, EventKind::Response(Response { aside, ..response }));
        }
    }
}

/// Whether a line can be part of a summary, of its usage or of the compaction itself.
#[inline]
pub(super) fn may_precede_compaction(kind: &str, payload: Json<'_>) -> bool {
    match (kind, payload.get("type").text()) {
        ("response_item", "message") => payload.get("role").text() == "assistant",
        ("response_item", "reasoning") | ("event_msg", "token_count") => true,
        _ => matches!(kind, "token_usage_record" | "compacted"),
    }
}
