//! Gemini CLI's chats: one JSON document in older versions, JSON Lines in newer ones.
//!
//! A call and its result sit together inside the message that made it. The newer layout writes a
//! message again, under the same id, each time it grows. When the host compresses or reloads its
//! history, it writes the turns that it keeps again under new ids and times, without their usage.

mod calls;
mod places;
mod prompts;
mod tools;
mod wordings;

use std::path::{Path, PathBuf};

use compact_str::CompactString;
use foldhash::HashMap;

use self::calls::Calls;
use self::prompts::Prompts;
use super::content::text_of;
use super::{Format, Reader, Sink, Sniff};
use crate::input::Body;
use crate::{
    EventKind, Habits, Host, Identity, Json, Metered, Origin, OutputKind, Response, Tokens,
};

pub(crate) static FORMAT: Format = Format {
    host: Host::Gemini,
    id: "gemini",
    name: "Gemini CLI",
    // A chat names no version. The reader knows the entries of 0.72.0.
    newest_tested: None,
    habits: Habits {
        records_outcomes: true,
        stamps_results_together: true,
        stamps_whole_answers: false,
        records_tools_before_sending: false,
        retells_other_logs: false,
    },
    folders: |home, setting| {
        vec![setting("GEMINI_CLI_HOME").unwrap_or_else(|| home.into()).join(".gemini/tmp")]
    },
    tables: None,
    sniff: |record| {
        let header = record.get("sessionId").exists() && record.get("projectHash").exists();
        Sniff::from(header || record.get("type").text() == "gemini")
    },
    reader: |path| Box::new(Gemini { path: path.map(Path::to_owned), ..Gemini::default() }),
    unread: None,
    body: None,
    tool: tools::kind,
    is_poll: tools::is_poll,
    wordings: &wordings::WORDINGS,
    path_arguments: &["file_path", "absolute_path", "dir_path", "path"],
    command_arguments: &["command"],
};

#[derive(Default)]
struct Gemini {
    path: Option<PathBuf>,
    /// The open chat's id, and whether it is a subagent's.
    chat: Option<(CompactString, bool)>,
    /// The line on which each message first stood.
    message_lines: HashMap<Identity, u32>,
    /// The last answer, whose usage may still come.
    answer: Option<(Origin, Response)>,
    prompts: Prompts,
    calls: Calls,
}

impl Reader for Gemini {
    fn read(&mut self, record: Json<'_>, _: Body<'_>, sink: &mut Sink<'_>) -> bool {
        let [project, set, patch, rewind] =
            record.pick(["projectHash", "$set", "$patch", "$rewindTo"]);
        if project.exists() || self.chat.is_none() {
            self.read_header(record, sink);
        }
        if project.exists() || set.exists() {
            self.history(set.or(record).get("messages"), sink);
        } else if patch.exists() {
            self.patch(patch, sink);
        } else if let Some(id) = rewind.str() {
            self.finish(sink);
            let line = self.message_lines.get(&Identity::of(id));
            sink.emit(EventKind::Branch {
                from_line: line.map_or(0, |line| line.saturating_sub(1)),
            });
        } else {
            return self.message(record, sink);
        }
        true
    }

    fn finish(&mut self, sink: &mut Sink<'_>) {
        self.end_answer(sink);
        self.prompts.release(sink);
    }
}

impl Gemini {
    fn read_header(&mut self, header: Json<'_>, sink: &mut Sink<'_>) {
        let (id, is_subagent) =
            (header.get("sessionId").text(), header.get("kind").text() == "subagent");
        let chat = Some((id.into(), is_subagent));
        if self.chat == chat {
            return;
        }
        self.finish(sink);
        *self = Self { path: self.path.take(), chat, ..Self::default() };
        let place =
            self.path.as_deref().map(|path| places::of(path, sink.sidecars())).unwrap_or_default();
        let parent = place.parent.as_deref().filter(|_| is_subagent);
        sink.open(parent.unwrap_or(id), is_subagent.then_some(id));
        let first_folder = header.get("directories").items().find_map(Json::str);
        sink.set_cwd(place.project.as_deref().or(first_folder));
        sink.set_time(header.get("startTime").timestamp());
    }

    fn history(&mut self, messages: Json<'_>, sink: &mut Sink<'_>) {
        for message in messages.items() {
            sink.locate(message);
            self.message(message, sink);
        }
        if messages.exists() {
            self.prompts.end_copies(sink);
        }
    }

    fn patch(&mut self, patch: Json<'_>, sink: &mut Sink<'_>) {
        if patch.get("removeIds").exists() {
            self.prompts.end_copies(sink);
        }
        // A subagent's compression writes over its first turns.
        if patch
            .get("updates")
            .items()
            .any(|update| prompts::follows_summary(update.get("content")))
        {
            self.finish(sink);
            sink.emit(EventKind::Compaction);
        }
    }

    fn message(&mut self, message: Json<'_>, sink: &mut Sink<'_>) -> bool {
        let [id, kind, stamp] = message.pick(["id", "type", "timestamp"]);
        match (id.str(), kind.text()) {
            (Some(id), kind @ ("user" | "gemini")) => {
                let identity = Identity::of(id);
                let known = self.message_lines.len();
                self.message_lines.entry(identity).or_insert(sink.origin.line);
                let is_new = self.message_lines.len() > known;
                sink.set_time(stamp.timestamp());
                if is_new {
                    self.end_answer(sink);
                }
                if kind == "gemini" {
                    self.answer(message, identity, is_new, sink);
                } else if is_new && !self.calls.read_results(message.get("content"), sink) {
                    self.prompts.hold(message, sink);
                }
                true
            }
            (Some(_), "info" | "warning" | "error") => true,
            (_, kind) => {
                let operation =
                    message.members().map(|(key, _)| key).find(|key| key.starts_with('$'));
                sink.note_unknown(operation.unwrap_or(kind));
                false
            }
        }
    }

    fn answer(&mut self, message: Json<'_>, identity: Identity, is_new: bool, sink: &mut Sink<'_>) {
        let [content, model, tokens, calls] =
            message.pick(["content", "model", "tokens", "toolCalls"]);
        let was_requested = content.str().is_some() || model.or(tokens).or(calls).exists();
        if is_new && !was_requested {
            return self.prompts.note_copied_answer(content, sink);
        }
        if is_new {
            self.prompts.release(sink);
            begin_answer(message, sink);
            self.answer = Some((sink.origin, Response::new(identity, Metered::UNKNOWN)));
        }
        match &mut self.answer {
            _ if !tokens.exists() => {}
            Some((_, response)) if response.identity == identity => {
                (response.usage, response.thinking) =
                    (usage(tokens), tokens.get("thoughts").u64().map(Tokens));
            }
            // The host puts an answer's usage on the last message, if that has none: even on a copy.
            None if !model.exists() && content.str().is_none() => {
                let response = Response { aside: true, ..Response::new(identity, usage(tokens)) };
                self.answer = Some((sink.origin, response));
            }
            _ => {}
        }
        self.calls.read(calls, identity, sink);
    }

    fn end_answer(&mut self, sink: &mut Sink<'_>) {
        if let Some((end, response)) = self.answer.take() {
            sink.emit_from(end, EventKind::Response(response));
        }
    }
}

fn begin_answer(message: Json<'_>, sink: &mut Sink<'_>) {
    sink.set_model(message.get("model").str());
    sink.set_time(message.get("timestamp").timestamp());
    sink.emit(EventKind::Request { sent: None });
    for thought in message.get("thoughts").items() {
        sink.set_time(thought.get("timestamp").timestamp());
        sink.output(OutputKind::Thinking, None, thought.get("description").text());
    }
    sink.set_time(message.get("timestamp").timestamp());
    sink.output(OutputKind::Text, None, &text_of(message.get("content")));
}

/// `input` includes `cached`, thoughts are counted apart from output, and cache writes not at all.
fn usage(tokens: Json<'_>) -> Metered {
    let [input, output, cached, thoughts, tool] =
        tokens.pick(["input", "output", "cached", "thoughts", "tool"]).map(Json::u64);
    let plus = |a: u64, b: Option<u64>| a.saturating_add(b.unwrap_or(0));
    let input = input.map(|input| plus(input.saturating_sub(cached.unwrap_or(0)), tool));
    Metered::new([input, output.map(|output| plus(output, thoughts)), cached, None])
}
