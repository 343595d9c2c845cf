//! Pi's session files (versions 1 to 3) and its `--mode json` stream, also as its forks oh-my-pi
//! and OpenClaw write them.
//!
//! Both carry the same messages. A session is a tree of entries, each naming its parent; version 1
//! has no ids and is a list. An entry is stamped when its message ends, while an assistant
//! message's own `timestamp` is when its request was sent.

mod answer;
mod header;
mod outcome;
mod places;
mod prompts;
mod results;
mod stream;
mod subagents;
mod tools;
mod toolset;
mod unread;
mod usage;
mod wordings;

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use self::answer::Answers;
use self::header::Header;
use self::prompts::Prompts;
use self::results::Results;
use self::toolset::Replay;
use super::{Format, Reader, Sink, Sniff};
use crate::input::Body;
use crate::{Aliases, EventKind, Habits, Host, Identity, Json, Kept, NotASession};

pub(crate) static FORMAT: Format = Format {
    host: Host::Pi,
    id: "pi",
    name: "Pi",
    // A header names the format's version, and not the program's.
    newest_tested: Some("3"),
    habits: Habits {
        records_outcomes: true,
        stamps_results_together: true,
        stamps_whole_answers: true,
        records_tools_before_sending: true,
        retells_other_logs: false,
    },
    folders: places::folders,
    tables: None,
    sniff,
    reader: |path| Box::new(Pi { path: path.map(Path::to_owned), ..Pi::default() }),
    unread: Some(unread::finder),
    body: Some(unread::body),
    tool: tools::kind,
    is_poll: tools::is_poll,
    wordings: &wordings::WORDINGS,
    path_arguments: &["path", "file_path"],
    command_arguments: &["command"],
};

/// Entries that hold nothing to measure: Pi's, then oh-my-pi's and OpenClaw's.
const UNUSED_ENTRIES: &[&str] = &[
    "context_edit",
    "custom",
    "label",
    "session_info",
    "credential_pin",
    "mode_change",
    "service_tier_change",
    "session_init",
    "title",
    "title_change",
    "ttsr_injection",
    "leaf",
];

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
    path: Option<PathBuf>,
    header: Option<Header>,
    /// Whether the header came again, as it does before a copy of the entries.
    is_header_repeated: bool,
    is_stream: bool,
    /// The line of each entry, and the id of the last.
    entry_lines: HashMap<Identity, u32>,
    last_entry: Option<Identity>,
    toolset: Replay,
    prompts: Prompts,
    answers: Answers,
    results: Results,
}

impl Reader for Pi {
    fn read(&mut self, record: Json<'_>, body: Body<'_>, sink: &mut Sink<'_>) -> bool {
        let [kind, id, parent, stamp, message, arrived] =
            record.pick(["type", "id", "parentId", "timestamp", "message", "arrived_ms"]);
        let kind = kind.text();
        if kind == "session" {
            self.read_header(record, sink);
        } else if self.header.is_none() {
            self.begin(Header::default(), sink);
        } else if kind == "message" && self.is_stream {
            self.begin_again(sink);
        }
        if let Some(id) = id.str().filter(|_| kind != "session")
            && !self.follow_tree(id, parent.str(), arrived.or(stamp), sink)
        {
            return true;
        }
        sink.set_time(arrived.or(stamp).timestamp());
        match kind {
            "message" => self.message(message, body, id.text(), sink),
            "session" => {}
            "model_change" => sink.set_model(record.get("modelId").str()),
            "custom_message" => self.prompts.custom(record, sink),
            "compaction" | "reset" | "reset_boundary" => self.compaction(record, sink),
            "thinking_level_change" => sink.emit(EventKind::SettingsChanged),
            "branch_summary" | "usage" | "model_usage" => {
                sink.inject(record.get("summary").text().len(), true);
                usage::of_entry(record, sink);
            }
            "entry_appended" => usage::of_entry(record.get("entry"), sink),
            _ if UNUSED_ENTRIES.contains(&kind) => {}
            _ if self.stream_event(kind, record, body, arrived.exists(), sink) => {}
            _ if id.exists() && record.get("usage").get("cacheRead").exists() => {
                usage::of_entry(record, sink)
            }
            _ => {
                sink.note_unknown(kind);
                return false;
            }
        }
        true
    }

    fn finish(&mut self, sink: &mut Sink<'_>) {
        self.answers.finish(sink);
        self.prompts.settle(sink);
    }
}

impl Pi {
    fn read_header(&mut self, record: Json<'_>, sink: &mut Sink<'_>) {
        let id = record.get("id").str();
        if self.header.as_ref().is_some_and(|header| id == Some(&header.id)) {
            self.is_header_repeated = true;
            self.finish(sink);
        } else {
            self.begin(Header::new(record, self.path.as_deref(), sink.sidecars()), sink);
            sink.set_model(record.get("modelId").str());
        }
    }

    fn begin(&mut self, header: Header, sink: &mut Sink<'_>) {
        self.finish(sink);
        header.open(sink);
        let answers = Answers::of_session(&header.id);
        *self = Self { path: self.path.take(), header: Some(header), answers, ..Self::default() };
    }

    /// A session's file and its stream are two accounts of it, even when they are piped as one.
    fn begin_again(&mut self, sink: &mut Sink<'_>) {
        let header = self.header.take().unwrap_or_default();
        self.begin(header, sink);
    }

    /// Returns `false` for a copy of an entry that has been read.
    fn follow_tree(
        &mut self,
        id: &str,
        parent: Option<&str>,
        stamp: Json<'_>,
        sink: &mut Sink<'_>,
    ) -> bool {
        let (id, parent) = (Identity::of(id), parent.map(Identity::of));
        if self.is_header_repeated && self.entry_lines.contains_key(&id) {
            return false;
        }
        if parent != self.last_entry {
            // An unknown parent was on a line that was skipped: carry on from the last.
            let line = parent.map_or(Some(0), |parent| self.entry_lines.get(&parent).copied());
            if let Some(from_line) = line {
                self.prompts.settle(sink);
                sink.set_time(stamp.timestamp());
                sink.emit(EventKind::Branch { from_line });
                self.toolset.rewind(from_line, sink);
            }
        }
        self.entry_lines.insert(id, sink.origin.line);
        self.last_entry = Some(id);
        true
    }

    fn message(&mut self, message: Json<'_>, body: Body<'_>, entry: &str, sink: &mut Sink<'_>) {
        match message.get("role").text() {
            "assistant" => {
                self.answers.read(message, entry, &mut self.prompts, &mut self.results, sink)
            }
            "toolResult" => self.results.read(message, body, entry, sink),
            "user" => self.prompts.user(message, sink),
            "system" => self.toolset.apply(message, sink),
            "custom" | "hookMessage" | "developer" => self.prompts.custom(message, sink),
            _ => self.prompts.by_the_way(message, sink),
        }
    }

    fn compaction(&mut self, entry: Json<'_>, sink: &mut Sink<'_>) {
        self.prompts.settle(sink);
        // A stream's account of it has no id.
        usage::aside(entry, Identity::of(entry.get("summary").text()), Aliases::default(), sink);
        sink.emit(EventKind::Compaction);
        let first_kept = entry.get("firstKeptEntryId").str().map(Identity::of);
        if let Some(&line) = first_kept.and_then(|id| self.entry_lines.get(&id)) {
            sink.emit(EventKind::Kept(Kept::FromLine(line)));
        }
        sink.inject(entry.get("summary").text().len(), true);
        if entry.get("systemMessage").exists() {
            self.toolset.replace(entry.get("systemMessage"), sink);
        }
    }
}
