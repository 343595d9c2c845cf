//! What the model is told, by a person or by the host.

use crate::readers::Sink;
use crate::readers::content::starts_with_any;
use crate::{EventKind, Json, PromptKind};

/// The system prompt's opening is all that says whether anybody can be asked.
pub(super) fn system(data: Json<'_>, sink: &mut Sink<'_>) {
    if sink.conversation().subagent.is_none() {
        let opening = data.get("content").text().lines().next().unwrap_or_default();
        sink.conversation().attended = !opening.contains("non-interactive mode");
    }
}

pub(super) fn user(data: Json<'_>, sink: &mut Sink<'_>) {
    let [content, sent, source, is_autopilots, attachments] = data.pick([
        "content",
        "transformedContent",
        "source",
        "isAutopilotContinuation",
        "attachments",
    ]);
    let is_subagent = sink.conversation().subagent.is_some();
    let kind = match source.text() {
        _ if is_autopilots.is_true() => PromptKind::WakeUp,
        source if starts_with_any(source, &["skill", "system"]) => PromptKind::Injected,
        source if source.starts_with("agent-") && !is_subagent => PromptKind::SubagentReport,
        _ => PromptKind::Typed,
    };
    sink.prompt(kind, content.text());
    sink.inject(sent.text().len().saturating_sub(content.text().len()), false);
    let media = attachments.items().filter(|attached| attached.get("type").text() == "blob");
    if let count @ 1.. = media.count().try_into().unwrap_or(u8::MAX) {
        sink.emit(EventKind::Media { count });
    }
}

pub(super) fn notification(data: Json<'_>, is_working: bool, sink: &mut Sink<'_>) {
    let kind = match data.get("kind").get("type").text() {
        "agent_completed" | "agent_idle" => PromptKind::SubagentReport,
        "instruction_discovered" => PromptKind::Injected,
        _ if is_working => PromptKind::Injected,
        _ => PromptKind::WakeUp,
    };
    sink.prompt(kind, data.get("content").text());
}
