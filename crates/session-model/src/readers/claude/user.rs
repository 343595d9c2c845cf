//! Entries in the user's name: results, prompts, and what the host says itself.

use std::borrow::Cow;
use std::collections::VecDeque;

use foldhash::HashSet;

use super::entry::Entry;
use super::threads::Thread;
use super::tools;
use crate::readers::Sink;
use crate::readers::content::{element, starts_with_any, text_of};
use crate::readers::sink::CallEnd;
use crate::{Identity, Json, Origin, PromptKind, Role};

/// How the host's own messages begin.
const HOST_WRITTEN: &[&str] = &[
    "<local-command-",
    "<bash-",
    "<system-reminder>",
    "<ide_",
    "<user-memory-input>",
    "<user-prompt-submit-hook>",
    "Caveat: The messages below",
    "This session is being continued from",
    "Stop hook feedback:",
];
const INTERRUPT: &str = "[Request interrupted";

/// A result comes at most a few entries before its call; older ones are orphans.
const EARLY_RESULTS_HELD: usize = 256;

#[derive(Default)]
pub(super) struct Results {
    early: VecDeque<EarlyResult>,
    /// The calls that started a subagent.
    delegations: HashSet<Identity>,
}

struct EarlyResult {
    call: Identity,
    origin: Origin,
    ending: CallEnd,
    text: String,
}

impl Results {
    /// Notes a call, and delivers its result if that came first.
    #[inline]
    pub(super) fn called(&mut self, id: &str, role: Role, sink: &mut Sink<'_>) {
        if role == Role::Agent {
            self.delegations.insert(Identity::of(id));
        }
        if self.early.is_empty() {
            return;
        }
        let key = (Identity::of(id), sink.origin.conversation);
        let found =
            self.early.iter().rposition(|held| (held.call, held.origin.conversation) == key);
        if let Some(held) = found.and_then(|index| self.early.remove(index))
            && let Some(call) = sink.close_call(id)
        {
            let here = std::mem::replace(&mut sink.origin, held.origin);
            sink.result(&call, held.ending, &held.text);
            sink.origin = here;
        }
    }

    fn read(&mut self, block: Json<'_>, entry: &Entry<'_>, sink: &mut Sink<'_>) {
        let [id, content, is_error] = block.pick(["tool_use_id", "content", "is_error"]);
        let (id, text) = (id.text(), text_of(content));
        let ending = tools::ending(id, is_error.is_true(), &text, entry);
        if let Some(call) = sink.close_call(id) {
            return sink.result(&call, ending, &text);
        }
        if self.early.len() == EARLY_RESULTS_HELD {
            self.early.pop_front();
        }
        let (call, origin) = (Identity::of(id), sink.origin);
        self.early.push_back(EarlyResult { call, origin, ending, text: text.into_owned() });
    }
}

pub(super) fn read(
    entry: &Entry<'_>,
    thread: &mut Thread,
    results: &mut Results,
    sink: &mut Sink<'_>,
) {
    let content = entry.message.get("content");
    let mut has_results = false;
    for block in content.items().filter(|block| block.get("type").text() == "tool_result") {
        has_results = true;
        results.read(block, entry, sink);
    }
    if has_results {
        return;
    }
    let (mut kind, text) = classify(content, results);
    if text.starts_with(INTERRUPT) {
        thread.close_answer(sink);
        return sink.end_turn();
    }
    let [meta, summary, synthetic, origin] =
        entry.record.pick(["isMeta", "isCompactSummary", "isSynthetic", "origin"]);
    let by_host = origin.get("kind").str().is_some_and(|source| source != "human");
    if kind != PromptKind::SubagentReport
        && (by_host || [meta, summary, synthetic].iter().any(|flag| flag.is_true()))
    {
        kind = PromptKind::Injected;
    }
    match kind {
        PromptKind::Injected => thread.close_if_final(sink),
        _ => thread.close_answer(sink),
    }
    sink.prompt(kind, &text);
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
    let kind = if text.starts_with("<task-notification>") {
        let call = element(text, "tool-use-id").map(Identity::of);
        let from_subagent = call.is_some_and(|call| results.delegations.contains(&call))
            || element(text, "summary").is_some_and(|summary| summary.starts_with("Agent "));
        if from_subagent { PromptKind::SubagentReport } else { PromptKind::Injected }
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
