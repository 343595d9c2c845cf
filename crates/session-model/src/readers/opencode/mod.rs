//! OpenCode's sessions: rows of its database, or the document that `opencode export` prints.
//!
//! A message has parts, and a call and its result are one part. A subagent is a session with a
//! parent. A fork copies messages under new ids, with their old times.

mod answer;
mod tables;
mod tools;
mod wordings;

use foldhash::HashMap;

use super::content::join;
use super::{Format, Reader, Sink, is_older};
use crate::input::Body;
use crate::{
    EventKind, Habits, Host, Identity, Json, Kept, ModelId, PromptKind, Provenance, Timestamp,
};

/// Versions before this may move a running command's start up to its latest output.
const KEEPS_STARTS_SINCE: &str = "1.19.5";

pub(crate) static FORMAT: Format = Format {
    host: Host::OpenCode,
    id: "opencode",
    name: "OpenCode",
    newest_tested: Some("1.19.5"),
    habits: Habits {
        records_outcomes: true,
        stamps_results_together: false,
        stamps_whole_answers: false,
        records_tools_before_sending: false,
        retells_other_logs: false,
    },
    folders: tables::databases,
    tables: Some(&tables::TABLES),
    sniff: |record| is_session(record).into(),
    reader: |_| Box::new(OpenCode::default()),
    unread: None,
    body: None,
    tool: tools::kind,
    is_poll: |_, _| false,
    wordings: &wordings::WORDINGS,
    path_arguments: &["filePath", "path"],
    command_arguments: &["command"],
};

/// Parts that say nothing about the model's work.
const UNUSED_PARTS: [&str; 5] = ["agent", "patch", "retry", "snapshot", "file"];

fn is_session(record: Json<'_>) -> bool {
    let [info, messages] = record.pick(["info", "messages"]);
    messages.exists() && info.get("id").text().starts_with("ses")
}

#[derive(Default)]
struct OpenCode {
    /// A message from before this is a fork's copy.
    created: Option<Timestamp>,
    /// Whether its version is before [`KEEPS_STARTS_SINCE`].
    moves_starts: bool,
    answered_by: Option<ModelId>,
    message_lines: HashMap<Identity, u32>,
    /// What the compaction that was last asked for will keep.
    kept: Option<Kept>,
    /// Whether the next prompt is the host's copy of one that overflowed the context.
    repeats_prompt: bool,
}

/// A part of a message.
#[derive(Clone, Copy)]
struct Part<'a> {
    kind: &'a str,
    data: Json<'a>,
    /// When its row was written. An export does not say.
    created: Option<Timestamp>,
}

impl<'a> Part<'a> {
    fn new(item: Json<'a>) -> Self {
        let [created, data] = item.pick(["created", "part"]);
        let data = data.or(item);
        Self { kind: data.get("type").text(), data, created: created.timestamp() }
    }

    fn text(self) -> &'a str {
        self.data.get("text").text()
    }
}

impl Reader for OpenCode {
    fn read(&mut self, record: Json<'_>, _: Body<'_>, sink: &mut Sink<'_>) -> bool {
        if !is_session(record) {
            return self.message(record, sink);
        }
        self.open(record.get("info"), sink);
        for message in record.get("messages").items() {
            sink.locate(message);
            self.message(message, sink);
        }
        true
    }
}

impl OpenCode {
    fn open(&mut self, session: Json<'_>, sink: &mut Sink<'_>) {
        let [id, parent, directory, version, time, rules] =
            session.pick(["id", "parentID", "directory", "version", "time", "permission"]);
        *self = Self {
            created: time.get("created").timestamp(),
            moves_starts: is_older(version.text(), KEEPS_STARTS_SINCE),
            ..Self::default()
        };
        sink.open(parent.or(id).text(), parent.str().and(id.str()));
        sink.set_cwd(directory.str());
        sink.set_version(version.str());
        // `opencode run` can ask nobody, and so denies this.
        sink.conversation().attended = !rules.items().any(|rule| {
            rule.pick(["permission", "action"]).map(Json::text) == ["question", "deny"]
        });
    }

    fn message(&mut self, message: Json<'_>, sink: &mut Sink<'_>) -> bool {
        let [id, info, parts] = message.pick(["id", "info", "parts"]);
        let role = info.get("role").text();
        if !matches!(role, "user" | "assistant") {
            return false;
        }
        self.message_lines.insert(Identity::of(id.or(info.get("id")).text()), sink.origin.line);
        let created = info.get("time").get("created").timestamp();
        let is_copy = created.is_some() && created < self.created;
        sink.origin.provenance = if is_copy { Provenance::Fork } else { Provenance::Original };
        sink.set_time(created);

        let parts: Vec<_> = parts.items().map(Part::new).collect();
        if role == "user" {
            self.prompt(&parts, sink);
        } else if info.get("summary").is_true() {
            self.summary(info, &parts, sink);
        } else {
            answer::read(info, &parts, self, sink);
        }
        true
    }

    fn prompt(&mut self, parts: &[Part<'_>], sink: &mut Sink<'_>) {
        let of_kind = |kind| parts.iter().filter(move |part| part.kind == kind);
        if let Some(Part { data, .. }) = of_kind("compaction").next() {
            let first = data.get("tail_start_id").str().map(Identity::of);
            self.kept =
                first.and_then(|id| self.message_lines.get(&id)).copied().map(Kept::FromLine);
            self.repeats_prompt = data.get("overflow").is_true();
            return;
        }
        let sent = of_kind("text").filter(|part| !part.data.get("ignored").is_true());
        let is_hosts = |part: &&Part<'_>| part.data.get("synthetic").is_true();
        let added = join(sent.clone().filter(is_hosts).map(|part| part.text()));
        let typed = join(sent.filter(|part| !is_hosts(part)).map(|part| part.text()));
        let is_repeat = std::mem::take(&mut self.repeats_prompt);
        if let Some(command) = of_kind("subtask").next() {
            sink.prompt(PromptKind::Command, command.data.get("command").text());
        } else if !typed.is_empty() || added.is_empty() {
            sink.prompt(if is_repeat { PromptKind::Injected } else { PromptKind::Typed }, &typed);
            sink.inject(added.len(), false);
        } else if added.starts_with("<task id=") {
            sink.prompt(PromptKind::SubagentReport, &added);
        } else {
            sink.prompt(PromptKind::Injected, &added);
        }
        // A text file's contents are in a part of their own.
        let is_text = |mime: &str| matches!(mime, "text/plain" | "application/x-directory");
        let media = of_kind("file").filter(|part| !is_text(part.data.get("mime").text()));
        if let count @ 1.. = media.count().try_into().unwrap_or(u8::MAX) {
            sink.emit(EventKind::Media { count });
        }
    }

    fn summary(&mut self, info: Json<'_>, parts: &[Part<'_>], sink: &mut Sink<'_>) {
        answer::read_aside(info, parts, sink);
        if info.get("finish").exists() && !info.get("error").exists() {
            sink.emit(EventKind::Compaction);
            if let Some(kept) = self.kept.take() {
                sink.emit(EventKind::Kept(kept));
            }
            let texts = parts.iter().filter(|part| part.kind == "text");
            sink.inject(texts.map(|part| part.text().len()).sum(), true);
        }
    }
}
