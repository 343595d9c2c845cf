//! Who is behind each message in the user's name, and behind each turn.

use super::turn::Turn;
use crate::readers::Sink;
use crate::readers::content::{starts_with_any, text_of};
use crate::{EventKind, Json, Origin, PromptKind};

/// How the messages begin that no person typed. The first that fits counts.
const OPENINGS: &[(&str, PromptKind)] = &[
    ("<subagent_notification>", PromptKind::SubagentReport),
    ("<agent_message_board_notification>", PromptKind::SubagentReport),
    ("<codex_internal_context source=\"user_goal\"", PromptKind::Command),
    ("<codex_internal_context", PromptKind::WakeUp),
    ("<goal_context>", PromptKind::WakeUp),
    ("<hook_prompt", PromptKind::WakeUp),
    ("<heartbeat>", PromptKind::WakeUp),
    ("<codex_delegation>", PromptKind::WakeUp),
    ("<environment_context>", PromptKind::Injected),
    ("<user_instructions>", PromptKind::Injected),
    ("# AGENTS.md instructions", PromptKind::Injected),
    ("<recommended_plugins>", PromptKind::Injected),
    ("<external_", PromptKind::Injected),
    ("<skill>", PromptKind::Injected),
    ("<turn_aborted>", PromptKind::Injected),
    ("<user_shell_command>", PromptKind::Injected),
    (REVIEW_ENDED, PromptKind::Injected),
    ("Another language model started to solve", PromptKind::Injected),
    ("Warning: The maximum number of unified exec", PromptKind::Injected),
    ("Warning: apply_patch was requested via", PromptKind::Injected),
    ("Warning: Your account was flagged", PromptKind::Injected),
];

const REVIEW_ENDED: &str = "<user_action>";

/// How the triggers begin of the turns that no person starts.
const HOST_TRIGGERS: &[&str] =
    &["goal", "automation", "event_subscription", "workflow", "memory_consolidation"];

#[derive(Default)]
pub(super) struct Prompts {
    /// A turn's start, held back until it is clear who started it.
    start: Option<Origin>,
    /// What the host has told the model since, unasked.
    wake_up: Option<(Origin, PromptKind)>,
    /// Whether the log says that the host started it.
    triggered: bool,
    /// A prompt is logged as an item, as an event, or as both.
    prompted_by_item: bool,
    has_events: bool,
    /// Whether the next text in the model's name is a reviewer's.
    relays_review: bool,
}

impl Prompts {
    pub(super) fn start_turn(&mut self, event: Json<'_>, sink: &mut Sink<'_>) {
        self.announce_turn(sink);
        let [trigger, parent] =
            event.get("turn_attribution").pick(["turn_trigger", "parent_turn_id"]);
        // A subagent's turn carries the trigger of its parent's.
        self.triggered = !parent.exists() && starts_with_any(trigger.text(), HOST_TRIGGERS);
        self.wake_up = self.triggered.then_some((sink.origin, PromptKind::WakeUp));
        (self.start, self.relays_review) = (Some(sink.origin), false);
    }

    /// Emits the start that was held back, as that of a turn that a person may have asked for.
    #[inline]
    pub(super) fn announce_turn(&mut self, sink: &mut Sink<'_>) {
        if let Some(start) = self.start.take() {
            sink.emit_from(start, EventKind::TurnStart);
        }
    }

    /// Notes that the model is at work. If only the host has spoken in this turn, the host woke it.
    #[inline]
    pub(super) fn note_work(&mut self, sink: &mut Sink<'_>) {
        self.prompted_by_item = false;
        if let Some((origin, kind)) = self.start.and(self.wake_up) {
            self.start = None;
            let now = std::mem::replace(&mut sink.origin, origin);
            sink.prompt(kind, "");
            sink.origin = now;
        }
        self.announce_turn(sink);
    }

    /// Notes an instruction or a result, with which the host may wake the model.
    #[inline]
    pub(super) fn note_host_input(&mut self, sink: &Sink<'_>) {
        if self.start.is_some() {
            self.wake_up.get_or_insert((sink.origin, PromptKind::WakeUp));
        }
    }

    /// An item in the user's name. Where a log has events for prompts, only they show a person.
    pub(super) fn item(&mut self, item: Json<'_>, turn: &mut Turn, sink: &mut Sink<'_>) {
        let text = text_of(item.get("content"));
        self.relays_review = text.starts_with(REVIEW_ENDED);
        let kind = kind_of(&text);
        let is_typed = kind == PromptKind::Typed && !is_context(item, &text);
        sink.attach(item.get("content"));
        if !is_typed && kind != PromptKind::Command {
            sink.inject(text.len(), false);
        }
        if kind != PromptKind::Typed {
            self.say(kind, &text, turn, sink);
        } else if is_typed && !self.has_events {
            self.prompted_by_item = true;
            self.say(kind, &text, turn, sink);
        }
    }

    pub(super) fn event(&mut self, text: &str, turn: &mut Turn, sink: &mut Sink<'_>) {
        self.has_events = true;
        let kind = kind_of(text);
        let is_new = match kind {
            PromptKind::Typed => !std::mem::take(&mut self.prompted_by_item),
            // Its item is emitted at once, unless the turn's start is held back.
            _ => self.start.is_some(),
        };
        if is_new {
            self.say(kind, text, turn, sink);
        }
    }

    /// A message from another agent: a brief if that is above this one, and else a report.
    pub(super) fn mail(&mut self, mail: Json<'_>, turn: &mut Turn, sink: &mut Sink<'_>) {
        let [author, recipient, content] = mail.pick(["author", "recipient", "content"]);
        let (kind, text) = (mail_kind(author.text(), recipient.text()), text_of(content));
        if kind != PromptKind::Brief {
            sink.inject(text.len(), false);
        }
        self.say(kind, &text, turn, sink);
    }

    /// Whether text in the model's name is another agent's: a review, or mail in an older form.
    #[inline]
    pub(super) fn relayed(&mut self, text: &str, turn: &mut Turn, sink: &mut Sink<'_>) -> bool {
        let addresses = text.strip_prefix(r#"{"author":""#).and_then(|rest| {
            let (author, rest) = rest.split_once(r#"","recipient":""#)?;
            Some((author, rest.split_once('"')?.0)).filter(|_| author.starts_with("/root"))
        });
        if let Some((author, recipient)) = addresses {
            self.say(mail_kind(author, recipient), text, turn, sink);
        }
        std::mem::take(&mut self.relays_review) || addresses.is_some()
    }

    fn say(&mut self, kind: PromptKind, text: &str, turn: &mut Turn, sink: &mut Sink<'_>) {
        match kind {
            PromptKind::Injected => {}
            PromptKind::Typed if self.triggered && self.start.is_some() => {
                self.wake_up = Some((sink.origin, PromptKind::WakeUp));
            }
            // A person's prompt may still follow, with these only queued before it.
            PromptKind::WakeUp | PromptKind::SubagentReport if self.start.is_some() => {
                self.wake_up = Some((sink.origin, kind));
            }
            PromptKind::WakeUp | PromptKind::SubagentReport => {
                turn.note_input();
                turn.held.release(sink);
                sink.prompt(kind, "");
            }
            _ => {
                turn.note_prompt(text, sink);
                self.announce_turn(sink);
                sink.prompt(kind, text);
            }
        }
    }
}

fn kind_of(text: &str) -> PromptKind {
    let text = text.trim_start();
    let mut lines = text.lines();
    if text.starts_with("Automation: ") && lines.any(|line| line.starts_with("Automation ID: ")) {
        return PromptKind::WakeUp;
    }
    let known = OPENINGS.iter().find(|(opening, _)| text.starts_with(opening));
    known.map_or(PromptKind::Typed, |&(_, kind)| kind)
}

/// Whether an item of no known opening is labelled as the host's, or is all markup as those are.
/// If a person did type it, its event follows.
fn is_context(item: Json<'_>, text: &str) -> bool {
    let labels = item.get("internal_chat_message_metadata_passthrough").get("content_item_kinds");
    let mut labels = labels.items().map(Json::text).filter(|&label| label != "unknown").peekable();
    if labels.peek().is_some() {
        return !labels.any(|label| label.starts_with("user."));
    }
    let text = text.trim();
    text.starts_with('<') && text.ends_with('>')
}

/// Agents are named by paths, such as `/root/tester`.
fn mail_kind(author: &str, recipient: &str) -> PromptKind {
    let from_above = recipient.strip_prefix(author).is_some_and(|rest| rest.starts_with('/'));
    if from_above { PromptKind::Brief } else { PromptKind::SubagentReport }
}
