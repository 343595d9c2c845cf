//! Claude Code's transcripts and its `stream-json` output.
//!
//! An answer is written as one entry for each block, stamped when the block ends, and every entry
//! repeats the usage so far. A subagent's entries stand in a file of their own, inline, or echoed
//! inside the parent's `progress` entries, and often in two of these places.

mod answer;
mod attachment;
mod conversations;
mod entry;
mod identities;
mod results;
mod shapes;
mod stream;
mod system;
mod tools;
mod tree;
mod unread;
mod unused;
mod usage;
mod user;
mod wordings;

use self::conversations::Conversations;
use self::entry::Entry;
use self::results::Results;
use self::shapes::Shapes;
use self::stream::Stream;
use self::tree::Tree;
use self::usage::OwnRequests;
use super::{Format, Reader, Sink, Sniff};
use crate::input::Body;
use crate::{Habits, Host, Json, Millis, Provenance};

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
    tables: None,
    sniff,
    reader: |_| Box::<Claude>::default(),
    unread: Some(|_| unread::find),
    body: Some(unread::body),
    tool: tools::kind,
    is_poll: tools::is_poll,
    wordings: &wordings::WORDINGS,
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
    conversations: Conversations,
    shapes: Shapes,
    results: Results,
    stream: Stream,
    tree: Tree,
    own_requests: OwnRequests,
}

impl Reader for Claude {
    fn read(&mut self, record: Json<'_>, body: Body<'_>, sink: &mut Sink<'_>) -> bool {
        let entry = Entry { body, ..Entry::of(record) };
        match entry.kind {
            "assistant" | "user" | "system" | "attachment" | "progress"
                if !self.tree.insert(&entry, sink.origin.line) => {}
            "assistant" | "user" | "attachment" if entry.agent == Some(usage::RECORDER) => {
                self.conversations.enter(&entry, sink);
                self.own_requests.read(record, sink);
            }
            "assistant" | "user" | "system" | "attachment" | "stream_event" | "result" => {
                self.conversations.enter(&entry, sink);
                self.in_conversation(&entry, sink);
            }
            "progress" => self.progress(&entry, sink),
            "api-request-shape" => self.shapes.define(record, sink),
            "api-request" => self.shapes.request(record),
            "cost-state" => {
                if self.conversations.return_to_main(sink) {
                    usage::cost_state(record, sink);
                }
            }
            kind if unused::is_known(kind) => {}
            kind => {
                sink.note_unknown(kind);
                return false;
            }
        }
        true
    }

    fn finish(&mut self, sink: &mut Sink<'_>) {
        self.conversations.close_all(sink);
    }
}

impl Claude {
    fn in_conversation(&mut self, entry: &Entry<'_>, sink: &mut Sink<'_>) {
        if entry.kind == "result" {
            return self.stream.result(entry.record, &mut self.conversations, sink);
        }
        let Some(state) = self.conversations.current(sink) else { return };
        match entry.kind {
            "assistant" => answer::read(entry, state, &mut self.shapes, &mut self.results, sink),
            "user" => user::read(entry, state, &mut self.results, &self.tree, sink),
            "attachment" => attachment::read(entry, state, &self.results, sink),
            "stream_event" => stream::event(entry, state, sink),
            _ => {
                system::read(entry.record, state, &mut self.stream, &self.results, &self.tree, sink)
            }
        }
    }

    fn progress(&mut self, entry: &Entry<'_>, sink: &mut Sink<'_>) {
        let data = entry.record.get("data");
        let call = entry.record.get("parentToolUseID").text();
        self.conversations.enter(entry, sink);
        match data.get("type").text() {
            "agent_progress" => {
                let echoed = Entry { body: entry.body, ..Entry::of(data.get("message")) };
                if matches!(echoed.kind, "assistant" | "user") {
                    self.conversations
                        .enter_subagent(data.get("agentId").str().unwrap_or(call), sink);
                    sink.origin.provenance = Provenance::Echo;
                    sink.set_time(echoed.at().or(sink.origin.at));
                    self.in_conversation(&echoed, sink);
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
