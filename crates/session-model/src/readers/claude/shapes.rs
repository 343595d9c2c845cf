//! The tool sets that Claude Code records: a shape is written once, and requests refer to it.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::conversations::ConversationState;
use crate::readers::Sink;
use crate::{Identity, Instructions, Json, Timestamp, Toolset};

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
            ..Toolset::default()
        });
    }

    pub(super) fn request(&mut self, entry: Json<'_>) {
        let [id, shape, sent] = entry.pick(["id", "shapeHash", "timestamp"]);
        let id = Identity::of(id.text());
        self.requests.insert(id, (Identity::of(shape.text()), sent.timestamp()));
        self.latest_request = Some(id);
    }

    /// Brings `state` up to date with the request that an answer refers to.
    #[inline]
    pub(super) fn apply(
        &mut self,
        request: Option<&str>,
        state: &mut ConversationState,
        sink: &mut Sink<'_>,
    ) {
        let request = request.map(Identity::of).or(self.latest_request.take());
        let Some((shape, sent)) = request.and_then(|id| self.requests.remove(&id)) else { return };
        state.sent = sent;
        if state.shape.replace(shape) != Some(shape) {
            let mut toolset = self.toolsets.get_mut(&shape);
            if let Some(toolset) = &mut toolset {
                toolset.deferred.clone_from(&state.deferred);
                toolset.instructions.clone_from(&state.instructions);
            }
            sink.set_toolset(toolset.as_deref());
        }
    }
}

/// Applies a `deferred_tools_delta`, which takes effect with the next request.
pub(super) fn defer(delta: Json<'_>, state: &mut ConversationState) {
    let [added, removed] = delta.pick(["addedNames", "removedNames"]);
    let changed: HashSet<_> = added.items().chain(removed.items()).map(Json::text).collect();
    state.deferred.retain(|name| !changed.contains(name.as_str()));
    state.deferred.extend(added.items().map(|name| name.text().into()));
    state.shape = None;
}

/// The same for an `mcp_instructions_delta`.
pub(super) fn instruct(delta: Json<'_>, state: &mut ConversationState) {
    let [added, blocks, removed] = delta.pick(["addedNames", "addedBlocks", "removedNames"]);
    let changed: HashSet<_> = added.items().chain(removed.items()).map(Json::text).collect();
    state.instructions.retain(|known| !changed.contains(known.server.as_str()));
    state.instructions.extend(added.items().zip(blocks.items()).map(|(server, text)| {
        Arc::new(Instructions { server: server.text().into(), text: text.text().into() })
    }));
    state.shape = None;
}
