//! Codex's rollouts.
//!
//! Every line is `{timestamp, type, payload}`. `response_item`s are what the model saw and said,
//! each stamped at its end; `event_msg`s repeat some of them and add what the host knew. Which
//! events are kept differs by version. A fork may replay its parent under new timestamps.

mod calls;
mod output;
mod tools;
mod turn;
mod unread;

use self::calls::Calls;
use self::turn::Turn;
use super::content::{starts_with_any, text_of};
use super::{Format, Reader, Sink, Sniff};
use crate::{
    EventKind, Habits, Host, Json, NotASession, OutputKind, PromptKind, Provenance, Timestamp,
};

pub(crate) static FORMAT: Format = Format {
    host: Host::Codex,
    id: "codex",
    name: "Codex",
    newest_tested: Some("0.177.4"),
    habits: Habits {
        records_outcomes: true,
        stamps_results_together: true,
        stamps_whole_answers: false,
        records_tools_before_sending: false,
        retells_other_logs: false,
    },
    folders: |home, setting| {
        let codex = setting("CODEX_HOME").unwrap_or_else(|| home.join(".codex"));
        vec![codex.join("sessions"), codex.join("archived_sessions")]
    },
    sniff,
    reader: |_| Box::<Codex>::default(),
    unread: Some(unread::find),
    body: Some(unread::body),
    tool: tools::kind,
    path_arguments: &["file_path", "path", "dir_path"],
    command_arguments: &["cmd", "command"],
};

/// How the messages that the host writes in the user's name begin.
const HOST_WRITTEN: &[&str] = &[
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md",
    "<turn_aborted>",
    "<skill>",
    "<user_shell_command>",
    "<user_action>",
];

fn sniff(record: Json<'_>) -> Sniff {
    match record.get("type").text() {
        "session_meta" | "response_item" | "event_msg" | "turn_context" => {
            record.get("payload").exists().into()
        }
        "thread.started" => {
            let thread = record.get("thread_id").text().to_owned();
            Sniff::Refuse(NotASession::CodexStream { thread })
        }
        _ => Sniff::NotMine,
    }
}

#[derive(Default)]
struct Codex {
    opened: bool,
    /// Whether anything has followed the header.
    under_way: bool,
    turn: Turn,
    calls: Calls,
    /// When the next item began, as the event before it says.
    item_started: Option<Timestamp>,
}

impl Reader for Codex {
    fn read(&mut self, record: Json<'_>, sink: &mut Sink<'_>) -> bool {
        let [stamp, kind, payload] = record.pick(["timestamp", "type", "payload"]);
        let kind = kind.text();
        sink.set_time(stamp.timestamp());
        if kind == "session_meta" {
            self.header(payload, sink);
            return true;
        }
        if !self.opened {
            self.header(Json::NULL, sink);
        }
        self.under_way = true;
        match kind {
            "response_item" => self.item(payload, sink),
            "event_msg" => self.event(payload, sink),
            "token_usage_record" => self.turn.usage_record(payload, sink),
            "turn_context" => self.context(payload, sink),
            "compacted" => {
                self.turn.close_answer(sink);
                sink.emit(EventKind::Compaction);
            }
            _ => return false,
        }
        true
    }

    fn finish(&mut self, sink: &mut Sink<'_>) {
        self.turn.close_answer(sink);
    }
}

impl Codex {
    fn header(&mut self, meta: Json<'_>, sink: &mut Sink<'_>) {
        // A fork's own header is followed by its parent's.
        if self.opened && !self.under_way {
            sink.origin.provenance = Provenance::Fork;
            return;
        }
        self.finish(sink);
        *self = Self { opened: true, ..Self::default() };
        let (id, source) = (meta.get("id").text(), meta.get("source"));
        if source.get("subagent").exists() {
            let spawner = source.get("subagent").get("thread_spawn").get("parent_thread_id");
            sink.open(spawner.or(meta.get("parent_thread_id")).text(), Some(id));
        } else {
            sink.open(id, None);
        }
        sink.set_cwd(meta.get("cwd").str());
        sink.conversation().attended =
            source.text() != "exec" && meta.get("originator").text() != "codex_exec";
        self.turn.headless = !sink.conversation().attended;
        let forked = meta.get("forked_from_id").exists();
        sink.origin.provenance = if forked { Provenance::Fork } else { Provenance::Original };
    }

    fn context(&mut self, context: Json<'_>, sink: &mut Sink<'_>) {
        let [id, cwd, model, approval] =
            context.pick(["turn_id", "cwd", "model", "approval_policy"]);
        self.turn.name(id.str());
        sink.set_cwd(cwd.str());
        sink.set_model(model.str());
        sink.conversation().attended = !self.turn.headless && approval.text() != "never";
    }

    fn item(&mut self, item: Json<'_>, sink: &mut Sink<'_>) {
        match item.get("type").text() {
            "function_call_output" | "custom_tool_call_output" | "tool_search_output" => {
                self.turn.note_result();
                self.calls.result(item, sink);
            }
            kind @ ("function_call" | "custom_tool_call" | "tool_search_call"
            | "local_shell_call") => {
                self.output(OutputKind::Call, "", sink);
                self.calls.call(kind, item, sink);
            }
            "reasoning" => self.output(OutputKind::Thinking, &text_of(item.get("summary")), sink),
            // The provider runs this itself, within the answer.
            "web_search_call" => self.output(OutputKind::Call, "", sink),
            "message" => match item.get("role").text() {
                "assistant" => self.output(OutputKind::Text, &text_of(item.get("content")), sink),
                "user" => self.user_item(&text_of(item.get("content")), sink),
                _ => {}
            },
            "additional_tools" => {
                sink.emit(EventKind::Toolset(Some(&tools::toolset(item.get("tools"), sink))));
            }
            _ => {}
        }
    }

    fn output(&mut self, kind: OutputKind, text: &str, sink: &mut Sink<'_>) {
        self.turn.note_output(sink);
        sink.output(kind, self.item_started.take(), text);
    }

    fn user_item(&mut self, text: &str, sink: &mut Sink<'_>) {
        let text = text.trim_start();
        if text.starts_with("<subagent_notification>") {
            sink.prompt(PromptKind::SubagentReport, "");
        } else if !starts_with_any(text, HOST_WRITTEN) {
            self.turn.prompt_item(text, sink);
        }
    }

    fn event(&mut self, event: Json<'_>, sink: &mut Sink<'_>) {
        match event.get("type").text() {
            "token_count" => self.turn.token_count(event.get("info"), sink),
            "user_message" => self.turn.prompt_event(event.get("message").text(), sink),
            "task_started" | "turn_started" => self.turn.start(event.get("turn_id").str(), sink),
            "task_complete" | "turn_complete" | "turn_aborted" => self.turn.end(event, sink),
            "exec_command_end" | "patch_apply_end" | "mcp_tool_call_end" => {
                self.calls.completion(event.get("call_id").text(), event, sink);
            }
            "item_completed" => {
                let item = event.get("item");
                match item.get("type").text() {
                    "UserMessage" => self.turn.prompt_event(&text_of(item.get("content")), sink),
                    "Reasoning" | "AgentMessage" => {
                        self.item_started = event.get("started_at_ms").timestamp();
                    }
                    "CommandExecution" | "FileChange" | "McpToolCall" => {
                        self.calls.completion(item.get("id").text(), item, sink);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
}
