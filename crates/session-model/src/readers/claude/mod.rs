//! Claude Code's transcripts and its `stream-json` output.
//!
//! An answer is written as one entry for each block, stamped when the block ends, and every entry
//! repeats the usage so far. A subagent's entries stand in a file of their own, inline, or echoed
//! inside the parent's `progress` entries, and often in two of these places.

mod answer;
mod entry;
mod shapes;
mod stream;
mod threads;
mod tools;
mod unread;
mod user;

use self::entry::Entry;
use self::shapes::Shapes;
use self::stream::Stream;
use self::threads::{Thread, Threads};
use self::user::Results;
use super::{Format, Reader, Sink, Sniff};
use crate::{EventKind, Habits, Host, Json, Millis, PromptKind, Provenance};

/// The ending of the file that describes a subagent, beside its transcript.
pub(crate) const SIDECAR_ENDING: &str = ".meta.json";

pub(crate) static FORMAT: Format = Format {
    host: Host::Claude,
    id: "claude",
    name: "Claude Code",
    newest_tested: Some("2.1.358"),
    habits: Habits {
        records_outcomes: true,
        stamps_results_together: false,
        stamps_whole_answers: false,
        records_tools_before_sending: false,
        retells_other_logs: false,
    },
    folders: |home, setting| match setting("CLAUDE_CONFIG_DIR") {
        Some(config) => vec![config.join("projects")],
        None => vec![home.join(".claude/projects"), home.join(".config/claude/projects")],
    },
    sniff,
    reader: |_| Box::<Claude>::default(),
    unread: Some(unread::find),
    body: None,
    tool: tools::kind,
    path_arguments: &["file_path", "path", "notebook_path"],
    command_arguments: &["command"],
};

fn sniff(record: Json<'_>) -> Sniff {
    let has = |key| record.get(key).exists();
    match record.get("type").text() {
        "user" | "assistant" => record.get("message").get("content").exists(),
        "system" => has("subtype") && (has("session_id") || has("sessionId")),
        "summary" => has("leafUuid"),
        "file-history-snapshot" => true,
        "progress" | "attachment" | "queue-operation" | "api-request-shape" | "api-request" => {
            has("sessionId")
        }
        _ => false,
    }
    .into()
}

#[derive(Default)]
struct Claude {
    threads: Threads,
    shapes: Shapes,
    results: Results,
    stream: Stream,
}

impl Reader for Claude {
    fn read(&mut self, record: Json<'_>, sink: &mut Sink<'_>) -> bool {
        let entry = Entry::of(record);
        match entry.kind {
            "assistant" | "user" | "system" | "attachment" | "stream_event" | "result" => {
                self.threads.enter(&entry, sink);
                self.in_thread(&entry, sink);
            }
            "progress" => self.progress(&entry, sink),
            "api-request-shape" => self.shapes.define(record, sink),
            "api-request" => self.shapes.request(record),
            _ => return false,
        }
        true
    }

    fn finish(&mut self, sink: &mut Sink<'_>) {
        self.threads.close_all(sink);
    }
}

impl Claude {
    fn in_thread(&mut self, entry: &Entry<'_>, sink: &mut Sink<'_>) {
        if entry.kind == "result" {
            return self.stream.result(entry.record, &mut self.threads, sink);
        }
        let Some(thread) = self.threads.current(sink) else { return };
        match entry.kind {
            "assistant" => answer::read(entry, thread, &mut self.shapes, &mut self.results, sink),
            "user" => user::read(entry, thread, &mut self.results, sink),
            "attachment" => attachment(entry.record.get("attachment"), thread, &self.results, sink),
            "stream_event" => stream::event(entry, thread, sink),
            _ => system(entry.record, thread, &mut self.stream, sink),
        }
    }

    fn progress(&mut self, entry: &Entry<'_>, sink: &mut Sink<'_>) {
        let data = entry.record.get("data");
        let call = entry.record.get("parentToolUseID").text();
        self.threads.enter(entry, sink);
        match data.get("type").text() {
            "agent_progress" => {
                let echoed = Entry::of(data.get("message"));
                if matches!(echoed.kind, "assistant" | "user") {
                    self.threads.enter_subagent(data.get("agentId").str().unwrap_or(call), sink);
                    sink.origin.provenance = Provenance::Echo;
                    sink.set_time(echoed.at().or(sink.origin.at));
                    self.in_thread(&echoed, sink);
                }
            }
            // This tells when the command really began, after any wait for permission.
            "bash_progress" => {
                let elapsed = data.get("elapsedTimeSeconds").u64().map(Millis::from_secs);
                let started = sink.origin.at.zip(elapsed).map(|(at, elapsed)| at - elapsed);
                if let Some(call) = sink.open_call(call) {
                    call.started = call.started.or(started.max(started.and(call.origin.at)));
                }
            }
            _ => {}
        }
    }
}

fn attachment(attachment: Json<'_>, thread: &mut Thread, results: &Results, sink: &mut Sink<'_>) {
    match attachment.get("type").text() {
        "deferred_tools_delta" => shapes::defer(attachment, thread),
        "queued_command" => {
            let (kind, text) = user::classify(attachment.get("prompt"), results);
            let typed = attachment.get("commandMode").str().is_none_or(|mode| mode == "prompt");
            sink.prompt(if typed { kind } else { PromptKind::Injected }, &text);
        }
        // Stop hooks have a summary of their own, which follows.
        kind if kind.starts_with("hook_") && attachment.get("hookEvent").text() != "Stop" => {
            if let duration @ Some(_) = attachment.get("durationMs").millis() {
                sink.emit(EventKind::Hook { duration });
            }
        }
        _ => {}
    }
}

fn system(entry: Json<'_>, thread: &mut Thread, stream: &mut Stream, sink: &mut Sink<'_>) {
    let kind = match entry.get("subtype").text() {
        "turn_duration" => EventKind::TurnEnd { worked: entry.get("durationMs").millis() },
        "stop_hook_summary" => {
            let hooks = entry.get("hookInfos").items();
            EventKind::Hook {
                duration: hooks.filter_map(|hook| hook.get("durationMs").millis()).max(),
            }
        }
        "api_error" | "api_retry" => EventKind::Failure {
            retry_in: entry.get("retryInMs").or(entry.get("retry_delay_ms")).millis(),
        },
        "compact_boundary" => EventKind::Compaction,
        "local_command" => {
            thread.close_if_final(sink);
            let (kind, text) = user::classify(entry.get("content"), &Results::default());
            return sink.prompt(
                if kind == PromptKind::Command { kind } else { PromptKind::Injected },
                &text,
            );
        }
        subtype => return stream.system(subtype, entry, thread, sink),
    };
    thread.close_answer(sink);
    sink.emit(kind);
}
