//! What the host attaches to a conversation.

use super::conversations::ConversationState;
use super::entry::Entry;
use super::results::Results;
use super::{shapes, user};
use crate::EventKind;
use crate::readers::Sink;

/// Versions that do not record what was rendered send all but these to the model.
const NEVER_RENDERED: &[&str] = &[
    "command_permissions",
    "hook_cancelled",
    "hook_error_during_execution",
    "hook_non_blocking_error",
    "hook_permission_decision",
    "hook_success",
    "hook_system_message",
    "prompt_snapshot",
    "session_context",
    "structured_output",
];

pub(super) fn read(
    entry: &Entry<'_>,
    state: &mut ConversationState,
    results: &Results,
    sink: &mut Sink<'_>,
) {
    let attachment = entry.record.get("attachment");
    let kind = attachment.get("type").text();
    match kind {
        "queued_command" => return user::read_queued(attachment, results, sink),
        "deferred_tools_delta" => shapes::defer(attachment, state),
        "mcp_instructions_delta" => shapes::instruct(attachment, state),
        // Stop hooks have a summary of their own, which follows.
        _ if kind.starts_with("hook_") && attachment.get("hookEvent").text() != "Stop" => {
            if let duration @ Some(_) = attachment.get("durationMs").millis() {
                sink.emit(EventKind::Hook { duration });
            }
        }
        _ => {}
    }
    state.records_rendering |= entry.rendered.exists();
    let is_sent_whole = !state.records_rendering && !NEVER_RENDERED.contains(&kind);
    let sent = if is_sent_whole { attachment } else { entry.rendered };
    sink.inject(sent.strings().map(str::len).sum(), false);
}
