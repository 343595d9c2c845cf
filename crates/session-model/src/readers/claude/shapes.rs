//! The tool sets that Claude Code records: a shape is written once, and requests refer to it.

use foldhash::HashMap;

use super::threads::Thread;
use crate::readers::Sink;
use crate::{EventKind, Identity, Json, Timestamp, Toolset};

#[derive(Default)]
pub(super) struct Shapes {
    toolsets: HashMap<Identity, Toolset>,
    /// Requests that no answer has referred to yet, with their shapes and times.
    requests: HashMap<Identity, (Identity, Option<Timestamp>)>,
    latest_request: Option<Identity>,
}

impl Shapes {
    pub(super) fn define(&mut self, entry: Json<'_>, sink: &Sink<'_>) {
        let [system, tools] = entry.get("shape").pick(["system", "tools"]);
        let hash = Identity::of(entry.get("shapeHash").text());
        self.toolsets.entry(hash).or_insert_with(|| Toolset {
            tools: tools.items().map(|tool| sink.declare(tool.get("name").text(), tool)).collect(),
            system_prompt: system.items().map(|part| part.get("text").text().into()).collect(),
        });
    }

    pub(super) fn request(&mut self, entry: Json<'_>) {
        let [id, shape, sent] = entry.pick(["id", "shapeHash", "timestamp"]);
        let id = Identity::of(id.text());
        self.requests.insert(id, (Identity::of(shape.text()), sent.timestamp()));
        self.latest_request = Some(id);
    }

    /// Brings `thread` up to date with the request that an answer refers to.
    #[inline]
    pub(super) fn apply(
        &mut self,
        request: Option<&str>,
        thread: &mut Thread,
        sink: &mut Sink<'_>,
    ) {
        let request = request.map(Identity::of).or(self.latest_request.take());
        let Some((shape, sent)) = request.and_then(|id| self.requests.remove(&id)) else { return };
        thread.sent = sent;
        if thread.shape.replace(shape) != Some(shape) {
            sink.emit(EventKind::Toolset(self.toolsets.get(&shape)));
        }
    }
}
