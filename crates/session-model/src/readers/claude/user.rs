//! Entries in the user's name: results, prompts, and what the host says itself.

use std::borrow::Cow;

use super::conversations::ConversationState;
use super::entry::Entry;
use super::results::Results;
use super::tree::Tree;
use crate::readers::Sink;
use crate::readers::content::{element, size_of_text, starts_with_any};
use crate::{EventKind, Json, PromptKind};

/// How the host's own messages begin.
const HOST_WRITTEN: &[&str] = &[
    "<local-command-",
    "<bash-",
    "<system-reminder>",
    "<system_reminder>",
    "<ide_",
    "<user-memory-input>",
    "<user-prompt-submit-hook>",
    "<session-start-hook>",
    "<fetched-web-content",
    "<untrusted-widget-state",
    "<artifact-",
    "<cowritten-artifact-",
    "Caveat: The messages below",
    "This session is being continued from",
    "Continue from where you left off.",
    "Stop hook feedback:",
    "Unknown skill: ",
    "Unknown slash command: ",
];

/// How those begin with which a timer, another agent or a connected service starts a turn.
const WAKING: &[&str] = &[
    "<task-notification>",
    "<agent-notification>",
    "<tick>",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<coordinator-relay",
    "<channel source=",
    "<remote-review",
    "<slack-ping",
    "<slack-tag-message",
];

const INTERRUPT: &str = "[Request interrupted";

pub(super) fn read(
    entry: &Entry<'_>,
    state: &mut ConversationState,
    results: &mut Results,
    tree: &Tree,
    sink: &mut Sink<'_>,
) {
    let content = entry.message.get("content");
    let mut has_results = false;
    for block in content.items().filter(|block| block.get("type").text() == "tool_result") {
        has_results = true;
        results.read(block, entry, sink);
    }
    if has_results {
        return state.answer.iter_mut().for_each(|answer| answer.has_results = true);
    }
    let (kind, text) = classify(content, results);
    if text.starts_with(INTERRUPT) {
        state.close_answer(sink);
        return sink.end_turn();
    }
    let kind = by_fields(entry.record, kind);
    match kind {
        PromptKind::Injected => state.close_if_final(sink),
        _ => state.close_answer(sink),
    }
    // Parallel calls fork the tree too, so only a prompt shows that a person went back.
    let parent = tree.line_of(entry.parent_uuid).filter(|_| kind == PromptKind::Typed);
    if let Some(from_line) = parent.filter(|&line| line < state.last_request_line) {
        sink.emit(EventKind::Branch { from_line });
    }
    let is_summary = entry.record.get("isCompactSummary").is_true();
    sink.inject(size_of_text(content).saturating_sub(text.len()), is_summary);
    sink.attach(content);
    prompt(kind, &text, results, sink);
}

/// A prompt that was queued while the model worked, and is given to it mid-turn.
pub(super) fn read_queued(attachment: Json<'_>, results: &Results, sink: &mut Sink<'_>) {
    let (kind, text) = classify(attachment.get("prompt"), results);
    let is_typed = attachment.get("commandMode").str().is_none_or(|mode| mode == "prompt");
    let kind = match by_fields(attachment, kind) {
        kind @ (PromptKind::Typed | PromptKind::Command) if is_typed => kind,
        _ => PromptKind::Injected,
    };
    prompt(kind, &text, results, sink);
}

fn prompt(kind: PromptKind, text: &str, results: &Results, sink: &mut Sink<'_>) {
    if text.starts_with("<task-notification>") {
        results.read_notification(text, sink);
    }
    sink.prompt(kind, text);
}

/// Newer versions say who wrote an entry, which outweighs the `kind` that its text suggests.
fn by_fields(record: Json<'_>, kind: PromptKind) -> PromptKind {
    let [origin, source, flags @ ..] =
        record.pick(["origin", "promptSource", "isMeta", "isCompactSummary", "isSynthetic"]);
    match (kind, origin.get("kind").text()) {
        (PromptKind::SubagentReport | PromptKind::WakeUp, _) => kind,
        _ if flags.iter().any(|flag| flag.is_true()) => PromptKind::Injected,
        (_, "" | "human") if source.text() != "system" => kind,
        _ => PromptKind::WakeUp,
    }
}

/// Tells who wrote a message. The host's notes may share it with a real prompt.
pub(super) fn classify<'a>(content: Json<'a>, results: &Results) -> (PromptKind, Cow<'a, str>) {
    let blocks = content.items().map(|block| block.get("text").text());
    let mut texts = content.str().into_iter().chain(blocks).map(after_notes);
    let own = texts.find(|text| !text.is_empty() && !starts_with_any(text, HOST_WRITTEN));
    let Some(text) = own else {
        let has_image = content.items().any(|block| block.get("type").text() == "image");
        return (if has_image { PromptKind::Typed } else { PromptKind::Injected }, "".into());
    };
    if text.starts_with("<command-") {
        let [name, arguments] = ["command-name", "command-args"].map(|tag| element(text, tag));
        let command = format!("{} {}", name.unwrap_or_default(), arguments.unwrap_or_default());
        return (PromptKind::Command, command.trim().to_owned().into());
    }
    let kind = if starts_with_any(text, WAKING) {
        let from_subagent = element(text, "tool-use-id")
            .is_some_and(|call| results.is_delegation(call))
            || element(text, "summary").is_some_and(|summary| summary.starts_with("Agent "));
        if from_subagent { PromptKind::SubagentReport } else { PromptKind::WakeUp }
    } else if text.starts_with("Implement the following plan") {
        PromptKind::Command
    } else {
        PromptKind::Typed
    };
    (kind, text.into())
}

/// Skips the editor's notes and reminders that stand before a prompt.
fn after_notes(text: &str) -> &str {
    let mut text = text.trim_start();
    while starts_with_any(text, &["<ide_", "<system-reminder>"]) {
        let closing = if text.starts_with("<ide_") { "</ide_" } else { "</system-reminder" };
        let Some((_, rest)) = text.split_once(closing).and_then(|(_, tag)| tag.split_once('>'))
        else {
            break;
        };
        text = rest.trim_start();
    }
    text
}
