//! Codex's rollouts.
//!
//! Every line is `{timestamp, type, payload}`. `response_item`s are what the model saw and said,
//! each stamped at its end; `event_msg`s repeat some of them and add what the host knew. Which
//! events are kept differs by version. A fork may replay its parent under new timestamps.

mod calls;
mod completion;
mod held;
mod known;
mod output;
mod processes;
mod prompts;
mod script;
mod thread;
mod tools;
mod turn;
mod unread;
mod usage;
mod wordings;

use self::calls::Calls;
use self::completion::Work;
use self::prompts::Prompts;
use self::thread::Thread;
use self::turn::Turn;
use self::usage::Meter;
use super::content::{size_of_text, text_of};
use super::{Format, Reader, Sink, Sniff};
use crate::input::Body;
use crate::{EventKind, Habits, Host, Json, NotASession, OutputKind};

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
    tables: None,
    sniff,
    reader: |_| Box::<Codex>::default(),
    unread: Some(|_| unread::find),
    body: Some(unread::body),
    tool: tools::kind,
    is_poll: tools::is_poll,
    wordings: &wordings::WORDINGS,
    path_arguments: &["file_path", "path", "dir_path"],
    command_arguments: &["cmd", "command"],
};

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
    thread: Thread,
    turn: Turn,
    prompts: Prompts,
    meter: Meter,
    calls: Calls,
    /// Whether a reviewer's events are being passed on. Its own rollout has its work.
    reviewing: bool,
}

impl Reader for Codex {
    fn read(&mut self, record: Json<'_>, body: Body<'_>, sink: &mut Sink<'_>) -> bool {
        let [stamp, kind, payload] = record.pick(["timestamp", "type", "payload"]);
        let (kind, before) = (kind.text(), sink.origin.at);
        if !self.turn.held.is_empty() && !held::may_precede_compaction(kind, payload) {
            self.turn.held.release(sink);
        }
        sink.set_time(stamp.timestamp());
        if kind == "session_meta" {
            if !self.thread.takes_header(payload, before, sink) {
                self.begin(payload, sink);
            }
            self.turn.set_family(self.thread.family);
            return true;
        }
        if !self.thread.is_open() {
            self.begin(Json::NULL, sink);
        }
        self.thread.advance(record);
        match kind {
            "response_item" => self.item(payload, body, sink),
            "event_msg" => self.event(payload, sink),
            "turn_context" => {
                self.thread.context(payload, sink);
                self.turn.name(payload.get("turn_id").str());
                self.meter.note_service(payload);
            }
            _ if self.thread.is_borrowed() => return payload.exists(),
            "token_usage_record" => {
                self.prompts.note_work(sink);
                self.meter.record(payload, &self.thread, &mut self.turn, sink);
            }
            "compacted" => {
                self.prompts.note_work(sink);
                self.turn.compact(sink);
            }
            "inter_agent_communication" => self.prompts.mail(payload, &mut self.turn, sink),
            _ if known::ENTRIES.contains(&kind) => {}
            _ if payload.exists() => sink.note_unknown(kind),
            _ => return false,
        }
        true
    }

    fn finish(&mut self, sink: &mut Sink<'_>) {
        self.prompts.announce_turn(sink);
        self.turn.close_answer(sink);
        self.meter.finish(&self.thread, sink);
    }
}

impl Codex {
    fn begin(&mut self, header: Json<'_>, sink: &mut Sink<'_>) {
        self.finish(sink);
        *self = Self { thread: Thread::open(header, sink), ..Self::default() };
    }

    fn item(&mut self, item: Json<'_>, body: Body<'_>, sink: &mut Sink<'_>) {
        match item.get("type").text() {
            "additional_tools" => {
                sink.set_toolset(Some(&tools::toolset(item.get("tools"), sink)));
            }
            _ if self.thread.is_borrowed() => {}
            "function_call_output" | "custom_tool_call_output" | "tool_search_output" => {
                self.turn.note_input();
                self.prompts.note_host_input(sink);
                self.calls.result(item, body, sink);
            }
            kind @ ("function_call" | "custom_tool_call" | "tool_search_call"
            | "local_shell_call") => {
                self.output(OutputKind::Call, "", sink);
                self.calls.call(kind, item, &mut self.turn, sink);
            }
            "reasoning" => self.output(OutputKind::Thinking, &text_of(item.get("summary")), sink),
            // The provider runs these itself, within the answer.
            "web_search_call" | "image_generation_call" => {
                self.output(OutputKind::Call, "", sink);
                self.meter.note_tool(item);
            }
            "message" => match item.get("role").text() {
                "assistant" => {
                    let text = text_of(item.get("content"));
                    if !self.prompts.relayed(&text, &mut self.turn, sink) {
                        self.output(OutputKind::Text, &text, sink);
                    }
                }
                "user" => self.prompts.item(item, &mut self.turn, sink),
                _ => {
                    sink.inject(size_of_text(item.get("content")), false);
                    self.prompts.note_host_input(sink);
                }
            },
            "agent_message" => self.prompts.mail(item, &mut self.turn, sink),
            kind => known::check(kind, known::ITEMS, sink),
        }
    }

    fn output(&mut self, kind: OutputKind, text: &str, sink: &mut Sink<'_>) {
        self.prompts.note_work(sink);
        self.turn.output(kind, text, sink);
    }

    fn event(&mut self, event: Json<'_>, sink: &mut Sink<'_>) {
        match event.get("type").text() {
            "token_count" => {
                self.meter.count(event.get("info"), &self.thread, &mut self.turn, sink);
            }
            "task_started" | "turn_started" => {
                self.turn.close_answer(sink);
                self.turn.name(event.get("turn_id").str());
                self.thread.enter_turn(event);
                if !self.thread.is_borrowed() {
                    self.prompts.start_turn(event, sink);
                }
            }
            "task_complete" | "turn_complete" | "turn_aborted" => self.end_turn(event, sink),
            "thread_settings_applied" => self.meter.note_service(event.get("thread_settings")),
            _ if self.thread.is_borrowed() => {}
            "agent_message" | "agent_reasoning" => self.turn.announce_output(None),
            "user_message" => self.prompts.event(event.get("message").text(), &mut self.turn, sink),
            "item_completed" => self.completed_item(event, sink),
            "raw_response_completed" => self.meter.guardian_response(event, sink),
            "entered_review_mode" => self.reviewing = true,
            "exited_review_mode" => self.reviewing = false,
            kind => match Work::of_event(kind) {
                Some(work) => self.completion(work, event.get("call_id").text(), event, sink),
                None => known::check(kind, known::EVENTS, sink),
            },
        }
    }

    fn completed_item(&mut self, event: Json<'_>, sink: &mut Sink<'_>) {
        let item = event.get("item");
        match item.get("type").text() {
            "UserMessage" => {
                self.prompts.event(&text_of(item.get("content")), &mut self.turn, sink);
            }
            "Reasoning" | "AgentMessage" => {
                self.turn.announce_output(event.get("started_at_ms").timestamp());
            }
            "EnteredReviewMode" => self.reviewing = true,
            "ExitedReviewMode" => self.reviewing = false,
            kind => match Work::of_item(kind) {
                Some(work) => self.completion(work, item.get("id").text(), item, sink),
                None => known::check(kind, known::COMPLETED_ITEMS, sink),
            },
        }
    }

    fn completion(&mut self, work: Work, id: &str, event: Json<'_>, sink: &mut Sink<'_>) {
        if !self.reviewing {
            self.prompts.announce_turn(sink);
            self.calls.completion(work, id, event, &mut self.turn, sink);
        }
    }

    fn end_turn(&mut self, event: Json<'_>, sink: &mut Sink<'_>) {
        if self.thread.is_borrowed() {
            return self.thread.leave_turn();
        }
        self.prompts.announce_turn(sink);
        self.turn.close_answer(sink);
        self.reviewing = false;
        if event.get("error").exists() {
            sink.emit(EventKind::Failure { retry_in: None });
        }
        sink.end_turn();
    }
}
