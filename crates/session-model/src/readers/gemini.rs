//! Gemini CLI's chats: one JSON document in older versions, JSON Lines in newer ones.
//!
//! A call and its result sit together inside the message that made it. The newer layout writes a
//! message again, under the same id, each time it grows.

use foldhash::HashSet;

use super::content::{join, starts_with_any, text_of};
use super::sink::NewCall;
use super::{Format, Reader, Sink, Sniff};
use crate::{
    EventKind, Habits, Host, Identity, Json, Metered, Origin, Outcome, OutputKind, PromptKind,
    Response, Role, ToolKind,
};

pub(crate) static FORMAT: Format = Format {
    host: Host::Gemini,
    id: "gemini",
    name: "Gemini CLI",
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
    sniff: |record| {
        let header = record.get("sessionId").exists() && record.get("projectHash").exists();
        Sniff::from(header || record.get("type").text() == "gemini")
    },
    reader: |_| Box::<Gemini>::default(),
    unread: None,
    body: None,
    tool: kind,
    path_arguments: &["file_path", "absolute_path", "dir_path", "path"],
    command_arguments: &["command"],
};

fn kind(name: &str) -> Option<ToolKind> {
    Some(match name {
        "read_file" => ToolKind::dedicated(Role::Read, "read"),
        "search_file_content" | "grep_search" => ToolKind::dedicated(Role::Search, "grep"),
        "glob" => ToolKind::dedicated(Role::Search, "find"),
        "read_many_files" => Role::Read.into(),
        "list_directory" => Role::Search.into(),
        "run_shell_command" => Role::Shell.into(),
        "replace" => Role::Edit.into(),
        "write_file" => Role::Write.into(),
        "ask_user" | "exit_plan_mode" => Role::Ask.into(),
        "delegate_to_agent" | "invoke_agent" | "codebase_investigator" => Role::Agent.into(),
        _ => return None,
    })
}

#[derive(Default)]
struct Gemini {
    opened: bool,
    /// The messages and calls already emitted.
    seen: HashSet<Identity>,
    answer: Option<(Origin, Response)>,
}

impl Reader for Gemini {
    fn read(&mut self, record: Json<'_>, sink: &mut Sink<'_>) -> bool {
        let is_header = record.get("projectHash").exists();
        if is_header || !self.opened {
            self.finish(sink);
            self.opened = true;
            let id = record.get("sessionId").text();
            sink.open(id, (record.get("kind").text() == "subagent").then_some(id));
            sink.set_time(record.get("startTime").timestamp());
        }
        let patch = record.get("$set");
        for message in patch.or(record).get("messages").items() {
            sink.locate(message);
            self.message(message, sink);
        }
        is_header || patch.exists() || self.message(record, sink)
    }

    fn finish(&mut self, sink: &mut Sink<'_>) {
        if let Some((end, response)) = self.answer.take() {
            sink.emit_from(end, EventKind::Response(response));
        }
    }
}

impl Gemini {
    fn message(&mut self, message: Json<'_>, sink: &mut Sink<'_>) -> bool {
        let [id, kind, stamp, content] = message.pick(["id", "type", "timestamp", "content"]);
        if !id.exists() || !matches!(kind.text(), "user" | "gemini") {
            return false;
        }
        let identity = Identity::of(id.text());
        let is_new = self.seen.insert(identity);
        if is_new {
            self.finish(sink);
        }
        if kind.text() == "user" {
            sink.set_time(stamp.timestamp());
            let is_result = content.items().any(|part| part.get("functionResponse").exists());
            if is_new && !is_result {
                sink.prompt(PromptKind::Typed, &text_of(message.get("displayContent").or(content)));
            }
            return true;
        }
        if is_new {
            begin_answer(message, sink);
            self.answer = Some((sink.origin, Response::new(identity, Metered::UNKNOWN)));
        }
        let tokens = message.get("tokens");
        match &mut self.answer {
            Some((_, response)) if response.identity == identity && tokens.exists() => {
                response.usage = usage(tokens);
            }
            _ => {}
        }
        self.calls(message, identity, sink);
        true
    }

    fn calls(&mut self, message: Json<'_>, answer: Identity, sink: &mut Sink<'_>) {
        let calls = message.get("toolCalls").items();
        sink.set_time(message.get("timestamp").timestamp());
        for (position, call) in (0..).zip(calls.clone()) {
            let [id, name, arguments] = call.pick(["id", "name", "args"]);
            let (id, name, identity) = (id.text(), name.text(), answer.and_number(position));
            if self.seen.insert(identity) {
                sink.locate(call);
                sink.call(&NewCall { id, identity, name, arguments, ..NewCall::default() });
            }
        }
        for call in calls {
            let responses = call.get("result").items();
            let text = join(responses.filter_map(|part| {
                let response = part.get("functionResponse").get("response");
                response.get("output").or(response.get("error")).or(part.get("text")).str()
            }));
            if let Some(outcome) = outcome(call.get("status").text(), &text)
                && let Some(open) = sink.close_call(call.get("id").text())
            {
                sink.set_time(call.get("timestamp").timestamp());
                sink.result(&open, outcome.into(), &text);
            }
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

/// `None` while the call is still running.
fn outcome(status: &str, text: &str) -> Option<Outcome> {
    let unknown_tool = text.starts_with("Tool \"") && text.contains("\" not found");
    Some(match status {
        "success" => Outcome::Success,
        "cancelled" => Outcome::Denied,
        "error" if unknown_tool || starts_with_any(text, &["params ", "params/"]) => {
            Outcome::Rejected
        }
        "error" if text.starts_with("Tool execution") && text.contains("denied by policy") => {
            Outcome::Denied
        }
        "error" => Outcome::Failed,
        _ => return None,
    })
}
