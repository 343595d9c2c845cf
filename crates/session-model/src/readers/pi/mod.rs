//! Pi's session files (versions 1 to 3) and its `--mode json` stream.
//!
//! Both carry the same messages. A session is a tree of entries, each naming its parent; version 1
//! has no ids and is a list. An entry is stamped when its message ends, while an assistant
//! message's own `timestamp` is when its request was sent.

mod message;
mod tools;
mod toolset;
mod unread;

use foldhash::HashMap;

use self::toolset::Replay;
use super::{Format, Reader, Sink, Sniff};
use crate::{
    EventKind, Habits, Host, Identity, Json, NotASession, PromptKind, Provenance, Response,
    Timestamp,
};

pub(crate) static FORMAT: Format = Format {
    host: Host::Pi,
    id: "pi",
    name: "Pi",
    newest_tested: Some("3"),
    habits: Habits {
        records_outcomes: true,
        stamps_results_together: true,
        stamps_whole_answers: true,
        records_tools_before_sending: true,
        retells_other_logs: false,
    },
    folders: |home, setting| {
        let agent = setting("PI_CODING_AGENT_DIR").unwrap_or_else(|| home.join(".pi/agent"));
        vec![setting("PI_CODING_AGENT_SESSION_DIR").unwrap_or_else(|| agent.join("sessions"))]
    },
    sniff,
    reader: |_| Box::<Pi>::default(),
    unread: Some(unread::find),
    body: Some(unread::body),
    tool: tools::kind,
    path_arguments: &["path", "file_path"],
    command_arguments: &["command"],
};

fn sniff(record: Json<'_>) -> Sniff {
    match record.get("type").text() {
        // Another program opens its logs the same way, with version 0.
        "session" if record.get("version").u64() == Some(0) => Sniff::Refuse(NotASession::Foreign),
        "session" => (record.get("id").exists() && record.get("cwd").exists()).into(),
        "message" | "message_end" => {
            let message = record.get("message");
            (message.get("role").exists() && message.get("timestamp").u64().is_some()).into()
        }
        kind => (kind == "agent_start").into(),
    }
}

#[derive(Default)]
struct Pi {
    opened: bool,
    /// The line of each entry, and the id of the last.
    entry_lines: HashMap<Identity, u32>,
    last_entry: Option<Identity>,
    toolset: Replay,
    /// In a stream, the answer that has begun, with its usage so far.
    streaming: Option<Response>,
}

impl Reader for Pi {
    fn read(&mut self, record: Json<'_>, sink: &mut Sink<'_>) -> bool {
        let [kind, id, parent, stamp, message, arrived] =
            record.pick(["type", "id", "parentId", "timestamp", "message", "arrived_ms"]);
        let kind = kind.text();
        if kind == "session" || !self.opened {
            self.begin(if kind == "session" { record } else { Json::NULL }, sink);
        }
        sink.set_time(arrived.or(stamp).timestamp());
        if let (Some(id), false) = (id.str(), kind == "session") {
            self.follow_tree(id, parent.str(), sink);
        }
        match kind {
            "session" => {}
            "message" => self.message(message, id.text(), sink),
            "model_change" => sink.set_model(record.get("modelId").str()),
            "custom_message" => sink.prompt(PromptKind::Injected, ""),
            "compaction" => self.compaction(record, sink),
            "branch_summary" | "usage" => message::usage_aside(record, id.text(), sink),
            "entry_appended" => {
                let entry = record.get("entry");
                message::usage_aside(entry, entry.get("id").text(), sink);
            }
            _ => return self.stream_event(kind, record, arrived.exists(), sink),
        }
        true
    }

    /// A run that was stopped mid-answer has still used what its updates say.
    fn finish(&mut self, sink: &mut Sink<'_>) {
        if let Some(response) = self.streaming.take() {
            sink.emit(EventKind::Response(response));
        }
    }
}

impl Pi {
    fn begin(&mut self, header: Json<'_>, sink: &mut Sink<'_>) {
        self.finish(sink);
        *self = Self { opened: true, ..Self::default() };
        sink.open(header.get("id").text(), None);
        sink.set_cwd(header.get("cwd").str());
        sink.set_model(header.get("modelId").str());
        let forked = header.get("parentSession").or(header.get("branchedFrom")).exists();
        sink.origin.provenance = if forked { Provenance::Fork } else { Provenance::Original };
    }

    fn follow_tree(&mut self, id: &str, parent: Option<&str>, sink: &mut Sink<'_>) {
        let (id, parent) = (Identity::of(id), parent.map(Identity::of));
        if parent != self.last_entry {
            // An unknown parent was on a line that was skipped: carry on from the last.
            let line = parent.map_or(Some(0), |parent| self.entry_lines.get(&parent).copied());
            if let Some(from_line) = line {
                sink.emit(EventKind::Branch { from_line });
                self.toolset.rewind(from_line, sink);
            }
        }
        self.entry_lines.insert(id, sink.origin.line);
        self.last_entry = Some(id);
    }

    fn message(&mut self, message: Json<'_>, entry: &str, sink: &mut Sink<'_>) {
        match message.get("role").text() {
            "assistant" => {
                message::assistant(message, entry, self.streaming.take().is_some(), sink)
            }
            "toolResult" => message::tool_result(message, entry, sink),
            "user" => message::user(message, sink),
            "system" => self.toolset.apply(message, sink),
            _ => sink.prompt(PromptKind::Injected, ""),
        }
    }

    fn compaction(&mut self, entry: Json<'_>, sink: &mut Sink<'_>) {
        message::usage_aside(entry, entry.get("summary").text(), sink);
        sink.emit(EventKind::Compaction);
        if entry.get("systemMessage").exists() {
            self.toolset.replace(entry.get("systemMessage"), sink);
        }
    }

    fn stream_event(
        &mut self,
        kind: &str,
        event: Json<'_>,
        stamped: bool,
        sink: &mut Sink<'_>,
    ) -> bool {
        if !matches!(kind, "message_start" | "message_update" | "message_end" | "compaction_end") {
            return false;
        }
        sink.origin.provenance = if stamped { Provenance::Recording } else { Provenance::Stream };
        sink.conversation().attended = false;
        let message = event.get("message");
        match kind {
            "message_start" if message.get("role").text() == "assistant" => {
                self.finish(sink);
                sink.set_model(message.get("model").str());
                sink.emit(EventKind::Request { sent: message.get("timestamp").timestamp() });
                self.streaming = Some(message::response(message, ""));
            }
            "message_update" => {
                if let Some(response) = &mut self.streaming {
                    message::update_usage(response, event.get("usage").or(message.get("usage")));
                }
                if stamped {
                    sink.emit(EventKind::Delta);
                }
            }
            "message_end" => {
                if !stamped {
                    sink.set_time(end_of(message));
                }
                self.message(message, "", sink);
            }
            "compaction_end" if event.get("result").exists() => {
                self.compaction(event.get("result"), sink);
            }
            _ => {}
        }
        true
    }
}

/// When a message ended, by its own fields.
fn end_of(message: Json<'_>) -> Option<Timestamp> {
    let stamp = message.get("timestamp").timestamp()?;
    match message.get("role").text() {
        "assistant" => Some(stamp + message.get("durationMs").millis()?),
        _ => Some(stamp),
    }
}
