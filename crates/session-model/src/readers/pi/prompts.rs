//! Telling what a person said from what the host or an extension wrote in their name.

use crate::readers::Sink;
use crate::readers::content::{starts_with_any, text_of};
use crate::{EventKind, Json, Origin, Prompt, PromptKind};

/// How the host's own user messages begin: an extension's, and then OpenClaw's.
const HOST_OPENINGS: &[&str] = &[
    "Tool budget soft limit",
    "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>",
    "[cron:",
    "[Inter-session message]",
    "[OpenClaw heartbeat poll]",
    "[Queued announce messages",
    "[Subagent Context]",
    "[System]",
    "[System Message]",
    "A scheduled reminder has been triggered",
    "An async command ",
    "Before accepting the previous final answer",
    "Continue the OpenClaw runtime event",
    "Follow the heartbeat monitor",
    "Pre-compaction memory flush",
    "Read HEARTBEAT.md",
    "Run the following periodic tasks",
    "Write a dream diary entry",
];

#[derive(Default)]
pub(super) struct Prompts {
    /// Whether the last answer called tools, or a prompt waits for its answer.
    pub(super) is_mid_turn: bool,
    /// What the host wrote between turns. Only what comes next tells whether that began a turn.
    held: Vec<(Origin, String)>,
}

impl Prompts {
    pub(super) fn user(&mut self, message: Json<'_>, sink: &mut Sink<'_>) {
        let [content, synthetic, attribution, provenance] =
            message.pick(["content", "synthetic", "attribution", "provenance"]);
        let text = text_of(content);
        sink.attach(content);
        let words = without_preamble(&text);
        let is_host = synthetic.is_true()
            || (attribution.text() == "agent" && sink.conversation().subagent.is_none())
            || matches!(provenance.get("kind").text(), "inter_session" | "internal_system")
            || starts_with_any(words, HOST_OPENINGS);
        if words.starts_with("[Subagent Context] You are running as a subagent") {
            self.begin_turn(PromptKind::Brief, &text, sink);
        } else if words.starts_with("A new session was started via /new") {
            self.begin_turn(PromptKind::Command, &text, sink);
        } else if is_host {
            self.by_host(&text, sink);
        } else {
            self.begin_turn(PromptKind::Typed, &text, sink);
        }
    }

    /// An extension's message. oh-my-pi also logs a skill that a person invoked as one.
    pub(super) fn custom(&mut self, message: Json<'_>, sink: &mut Sink<'_>) {
        let [content, attribution, display] = message.pick(["content", "attribution", "display"]);
        if attribution.text() == "user" && display.is_true() {
            self.begin_turn(PromptKind::Command, &text_of(content), sink);
        } else {
            self.by_host(&text_of(content), sink);
        }
    }

    /// A message that begins no turn, such as a shell command of the person's own.
    pub(super) fn by_the_way(&mut self, message: Json<'_>, sink: &mut Sink<'_>) {
        self.settle(sink);
        sink.prompt(PromptKind::Injected, "");
        if !message.get("excludeFromContext").is_true() {
            sink.inject(message.strings().map(str::len).sum(), false);
        }
    }

    /// The model is asked, so whatever is held woke it.
    #[inline]
    pub(super) fn note_request(&mut self, sink: &mut Sink<'_>) {
        self.release(PromptKind::WakeUp, sink);
    }

    /// Something other than a request follows whatever is held.
    pub(super) fn settle(&mut self, sink: &mut Sink<'_>) {
        self.release(PromptKind::Injected, sink);
    }

    fn begin_turn(&mut self, kind: PromptKind, text: &str, sink: &mut Sink<'_>) {
        self.settle(sink);
        self.is_mid_turn = true;
        sink.prompt(kind, text);
    }

    fn by_host(&mut self, text: &str, sink: &mut Sink<'_>) {
        if self.is_mid_turn {
            sink.prompt(PromptKind::Injected, text);
        } else {
            self.held.push((sink.origin, text.into()));
        }
    }

    #[inline]
    fn release(&mut self, kind: PromptKind, sink: &mut Sink<'_>) {
        for (origin, text) in self.held.drain(..) {
            sink.emit_from(origin, EventKind::Prompt(Prompt { kind, text: &text }));
        }
    }
}

/// OpenClaw puts lines of queued events, and a stamp such as `[Mon 2026-05-04 09:30 UTC]`, before
/// a message of any origin.
fn without_preamble(mut text: &str) -> &str {
    while starts_with_any(text, &["System: [", "System (untrusted): ["]) {
        text = text.split_once("\n\n").map_or("", |(_, rest)| rest);
    }
    let is_stamp =
        starts_with_any(text, &["[Mon ", "[Tue ", "[Wed ", "[Thu ", "[Fri ", "[Sat ", "[Sun "]);
    if is_stamp { text.split_once("] ").map_or(text, |(_, rest)| rest) } else { text }
}
