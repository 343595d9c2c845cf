//! Calls, their outputs, and the events that report on them.

use foldhash::{HashMap, HashSet};

use super::completion::{Completion, Work};
use super::output::{self, Progress};
use super::processes::Processes;
use super::script::{self, Scripts};
use super::tools;
use super::turn::Turn;
use crate::input::{Body, Parser};
use crate::readers::Sink;
use crate::readers::content::{media_in, text_of};
use crate::readers::pairing::OpenCall;
use crate::readers::patch::{self, Patch};
use crate::readers::sink::NewCall;
use crate::{CallId, Identity, Json, Outcome};

/// A provider's call ids end in at least this many random characters.
const RANDOM_TAIL: usize = 16;

#[derive(Default)]
pub(super) struct Calls {
    /// A function's arguments are JSON inside a string.
    arguments: Parser,
    last_id: Identity,
    scripts: Scripts,
    processes: Processes,
    /// The process that each open `write_stdin` polls.
    polls: HashMap<CallId, u64>,
    /// The ids of the MCP calls that have an item, so that their events are no further calls.
    mcp_ids: HashSet<Identity>,
}

impl Calls {
    pub(super) fn call(
        &mut self,
        kind: &str,
        item: Json<'_>,
        turn: &mut Turn,
        sink: &mut Sink<'_>,
    ) {
        let [id, name, namespace, arguments, input, action] =
            item.pick(["call_id", "name", "namespace", "arguments", "input", "action"]);
        let (id, name) = (id.text(), name.str().unwrap_or(kind.trim_end_matches("_call")));
        let name = &*tools::full_name(namespace.text(), name);
        let raw = arguments.or(input).or(action);
        let identity = self.identify(id, turn).and(name).join(raw.fingerprint());
        let call = NewCall { id, identity, name, arguments: raw, ..NewCall::default() };
        if name == script::TOOL && input.exists() {
            return self.scripts.start(call, &self.processes, sink);
        }
        if name.contains("mcp_") || namespace.exists() {
            self.mcp_ids.insert(self.last_id);
        }

        let Self { arguments: parser, scripts, processes, polls, .. } = self;
        let mut emit = |call: NewCall<'_>| match call.name {
            "write_stdin" => {
                let id = call.arguments.get("session_id");
                let id = id.u64().or_else(|| id.str()?.parse().ok());
                let continues = id.and_then(|id| processes.call(id));
                let poll = sink.call(&NewCall { continues, ..call });
                polls.extend(continues.and(id).map(|id| (poll.id, id)));
            }
            "wait" => scripts.wait(call, sink),
            _ => emit(call, sink),
        };
        let parsed = arguments.str().and_then(|text| {
            parser
                .parse(text.as_bytes(), None, |arguments| emit(NewCall { arguments, ..call }))
                .ok()
        });
        parsed.unwrap_or_else(|| emit(call));
    }

    /// A random id stands for its call. One that a gateway counts, repeats or leaves out needs the
    /// call's place as well.
    #[inline]
    fn identify(&mut self, id: &str, turn: &mut Turn) -> Identity {
        let (identity, (turn, number)) = (Identity::of(id), turn.next_call());
        let is_random = id.as_bytes().last_chunk::<RANDOM_TAIL>().is_some_and(|tail| {
            // Random characters defeat branch prediction, so all are tested at once.
            let fits = |byte: u8| {
                ((byte | 0x20).is_ascii_lowercase() | byte.is_ascii_digit()) | (byte == b'-')
            };
            tail.iter().fold(true, |all, &byte| all & fits(byte))
        });
        let is_repeated = std::mem::replace(&mut self.last_id, identity) == identity;
        if is_random && !is_repeated { identity } else { identity.join(turn).and_number(number) }
    }

    pub(super) fn result(&mut self, item: Json<'_>, body: Body<'_>, sink: &mut Sink<'_>) {
        let [id, name, content, tools] = item.pick(["call_id", "name", "output", "tools"]);
        let blocks = content.get("content").or(content);
        let text = text_of(blocks);
        // A script's `notify` adds outputs under the script's id.
        if name.text() == script::TOOL && !text.starts_with("Script ") {
            return;
        }
        let Some(call) = sink.close_call(id.text()) else { return };
        if tools.exists() {
            return sink.result(&call, Outcome::Success.into(), &tools.to_string());
        }
        let mut report = output::report(&text, call.role);
        if content.get("success").bool() == Some(false) && !report.end.outcome.is_error() {
            report.end.outcome = Outcome::Failed;
        }
        report.end.media = media_in(blocks);
        self.scripts.result(call.id, &mut report, blocks, &mut self.processes, sink);
        let polled = if self.polls.is_empty() { None } else { self.polls.remove(&call.id) };
        match (report.progress, polled) {
            (Progress::Exited, Some(process)) => {
                self.processes.end(process, report.end.outcome, sink);
                (report.end.outcome, report.end.timed_out) = (Outcome::Success, false);
                return sink.result_with_body(
                    &OpenCall { outcome: None, ..call },
                    report.end,
                    &text,
                    body,
                );
            }
            (Progress::Running(process), None) => self.processes.start(process, call.id),
            _ => {}
        }
        sink.result_with_body(&call, report.end, &text, body);
    }

    /// An event that says how a call ended.
    pub(super) fn completion(
        &mut self,
        work: Work,
        id: &str,
        event: Json<'_>,
        turn: &mut Turn,
        sink: &mut Sink<'_>,
    ) {
        let done = Completion::new(work, event);
        if let Some(call) = sink.open_call(id) {
            (call.outcome, call.duration) = (Some(done.end.outcome), done.end.duration);
            return;
        }
        let ends_process = |id| self.processes.end(id, done.late_outcome(), sink);
        if work == Work::Other || done.process().is_some_and(ends_process) {
            return;
        }
        let is_nested = id.starts_with(script::NESTED_ID);
        if is_nested && self.scripts.completion(id, &done, sink) {
            return;
        }
        if work == Work::Mcp && !self.mcp_ids.contains(&Identity::of(id)) {
            let name = &*done.name();
            let identity = self.identify(id, turn).and(name);
            done.emit_call(NewCall { id, identity, name, ..NewCall::default() }, sink);
            if let Some(call) = sink.close_call(id) {
                sink.result(&call, done.end, &text_of(done.content()));
            }
        }
    }
}

#[inline]
fn emit(call: NewCall<'_>, sink: &mut Sink<'_>) {
    let [command, cmd, workdir, timeout, input] =
        call.arguments.pick(["command", "cmd", "workdir", "timeout_ms", "input"]);
    let script = tools::script_of(command);
    let (workdir, timeout) = (workdir.str(), timeout.millis());
    let call = NewCall { command: script.as_deref(), workdir, timeout, ..call };

    // Older models apply patches through the shell.
    let patch = match call.name {
        "apply_patch" => input.or(call.arguments).str().map(|text| (None, text)),
        _ => script.as_deref().or(cmd.str()).or(command.str()).and_then(patch::in_shell),
    };
    match patch {
        Some((folder, text)) => sink.call(
            &Patch::of_text(text).applied_by(NewCall { workdir: folder.or(workdir), ..call }),
        ),
        None => sink.call(&call),
    };
}
