//! Telling what a person said from the host's own text, and from its copies of earlier prompts.
//!
//! A copied prompt looks like any other. It is known by the copied answer that is written with it,
//! so each prompt is held until the next message.

use crate::readers::Sink;
use crate::readers::content::{starts_with_any, text_of};
use crate::{EventKind, Json, Millis, Origin, PromptKind};

/// The copies of one history are all written within this time.
const ONE_WRITING: Millis = Millis(1000);

/// How the host's answer to its own summary begins.
const THANKS_FOR_SUMMARY: &str = "Got it. Thanks for the additional context";

/// How the text begins that the host adds to the history.
const INJECTIONS: &[&str] = &[
    "<session_context>",
    "<state_snapshot>",
    "This is the Gemini CLI. We are setting up",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:",
];

/// The same for summaries that it gives no answer to.
const SUMMARIES: &[&str] =
    &["<intent_summary>", "### [System Note: Conversation History Truncated]"];

/// The same for text with which it makes the model go on.
const WAKE_UPS: &[&str] = &[
    "System: Please continue.",
    "System: Potential loop detected.",
    "[System: You ",
    "Background execution update:",
];

#[derive(Default)]
pub(super) struct Prompts {
    held: Vec<(Origin, PromptKind, String)>,
    /// Whether the last answer was a copy.
    is_copying: bool,
}

impl Prompts {
    pub(super) fn hold(&mut self, message: Json<'_>, sink: &Sink<'_>) {
        let [content, shown] = message.pick(["content", "displayContent"]);
        let sent = text_of(content);
        let (kind, text) = match classify(without_hook_context(&sent)) {
            PromptKind::Typed if shown.exists() => (PromptKind::Typed, text_of(shown).into_owned()),
            PromptKind::Typed => (PromptKind::Typed, without_hook_context(&sent).into()),
            kind => (kind, sent.into_owned()),
        };
        self.held.push((sink.origin, kind, text));
    }

    /// Emits what is held: it was really said.
    pub(super) fn release(&mut self, sink: &mut Sink<'_>) {
        self.is_copying = false;
        let now = sink.origin;
        for (origin, kind, text) in self.held.drain(..) {
            sink.origin = origin;
            if starts_with_any(&text, SUMMARIES) {
                sink.emit(EventKind::Compaction);
            }
            sink.prompt(kind, &text);
        }
        sink.origin = now;
    }

    /// Takes in an answer that no request brought: the prompts written with it are copies too.
    pub(super) fn note_copied_answer(&mut self, content: Json<'_>, sink: &mut Sink<'_>) {
        self.drop_copies(sink);
        self.is_copying = true;
        if follows_summary(content) {
            sink.emit(EventKind::Compaction);
        }
    }

    /// The host has finished writing its history again, perhaps with a prompt as the last turn.
    pub(super) fn end_copies(&mut self, sink: &mut Sink<'_>) {
        if self.is_copying {
            self.drop_copies(sink);
        }
    }

    fn drop_copies(&mut self, sink: &mut Sink<'_>) {
        let now = sink.origin.at;
        self.held.retain(|(origin, _, text)| {
            let is_older = now.zip(origin.at).is_some_and(|(now, at)| now - at > ONE_WRITING);
            is_older || starts_with_any(text, SUMMARIES)
        });
        self.release(sink);
    }
}

pub(super) fn follows_summary(content: Json<'_>) -> bool {
    content.items().any(|part| part.get("text").text().starts_with(THANKS_FOR_SUMMARY))
}

fn classify(text: &str) -> PromptKind {
    if text.is_empty() || starts_with_any(text, INJECTIONS) || starts_with_any(text, SUMMARIES) {
        PromptKind::Injected
    } else if text == "Please continue."
        || starts_with_any(text, WAKE_UPS)
        || text
            .lines()
            .next()
            .is_some_and(|line| line.contains("You have one final chance to complete"))
    {
        PromptKind::WakeUp
    } else {
        PromptKind::Typed
    }
}

/// Hooks put their text before or after the person's.
fn without_hook_context(mut text: &str) -> &str {
    while let Some((_, rest)) =
        text.strip_prefix("<hook_context>").and_then(|inside| inside.split_once("</hook_context>"))
    {
        text = rest.trim_start();
    }
    text.split_once("\n<hook_context>").map_or(text, |(own, _)| own)
}
