//! The lines that only `stream-json` has.

use super::conversations::{ConversationState, Conversations};
use super::entry::Entry;
use super::results::Results;
use super::usage;
use crate::readers::Sink;
use crate::{EventKind, Json, PromptKind};

#[derive(Default)]
pub(super) struct Stream {
    /// Why the host would begin another turn by itself.
    waking: Option<PromptKind>,
}

impl Stream {
    pub(super) fn system(
        &mut self,
        subtype: &str,
        line: Json<'_>,
        state: &mut ConversationState,
        results: &Results,
        sink: &mut Sink<'_>,
    ) {
        match subtype {
            // A stream does not repeat the prompt, but each turn opens with this.
            "init" => {
                state.close_answer(sink);
                sink.set_model(line.get("model").str());
                sink.prompt(self.waking.take().unwrap_or(PromptKind::Typed), "");
            }
            "task_notification" => {
                let [task, status, call] = line.pick(["task_id", "status", "tool_use_id"]);
                results.task_ended(task.text(), status.text(), sink);
                let is_subagent = call.str().is_none_or(|call| results.is_delegation(call));
                self.waking =
                    Some(if is_subagent { PromptKind::SubagentReport } else { PromptKind::WakeUp });
            }
            "status" if line.get("status").text() == "requesting" => state.sent = sink.origin.at,
            _ => {}
        }
    }

    pub(super) fn result(
        &mut self,
        line: Json<'_>,
        conversations: &mut Conversations,
        sink: &mut Sink<'_>,
    ) {
        self.waking = None;
        conversations.close_all(sink);
        usage::result(line, sink);
        sink.end_turn();
    }
}

/// A line of `--include-partial-messages`.
pub(super) fn event(entry: &Entry<'_>, state: &mut ConversationState, sink: &mut Sink<'_>) {
    let event = entry.record.get("event");
    let kind = event.get("type").text();
    if kind == "message_start" {
        return state.announce(entry, event.get("message"), sink);
    }
    let Some(answer) = &mut state.answer else { return };
    if kind == "message_delta" {
        answer.stop(event.get("usage"));
    }
    if entry.arrived.exists() && kind != "ping" {
        answer.end = sink.origin;
        sink.emit(EventKind::Delta);
    }
}
