//! Copilot CLI's tools, and how their calls end.

use foldhash::HashMap;

use super::wordings::{WORDINGS, trailer};
use crate::readers::Sink;
use crate::readers::pairing::OpenCall;
use crate::readers::patch::Patch;
use crate::readers::sink::{CallEnd, NewCall};
use crate::{CallId, ErrorKind, EventKind, Identity, Json, Outcome, Role, ToolKind};

pub(super) fn kind(name: &str) -> Option<ToolKind> {
    Some(match name {
        "view" => ToolKind::dedicated(Role::Read, "read"),
        "grep" | "rg" => ToolKind::dedicated(Role::Search, "grep"),
        "glob" => ToolKind::dedicated(Role::Search, "find"),
        "bash" | "powershell" => Role::Shell.into(),
        "edit" | "apply_patch" => Role::Edit.into(),
        "create" => Role::Write.into(),
        "ask_user" | "exit_plan_mode" => Role::Ask.into(),
        "task" | "read_agent" => Role::Agent.into(),
        _ => return None,
    })
}

pub(super) fn is_poll(name: &str, _: Json<'_>) -> bool {
    matches!(name, "read_bash" | "read_powershell" | "read_agent")
}

/// Notes that a call begins to run, or goes on after a prompt for permission.
pub(super) fn start(data: Json<'_>, sink: &mut Sink<'_>) {
    let at = sink.origin.at;
    if let Some(call) = sink.open_call(data.get("toolCallId").text()) {
        call.started = at;
    }
}

/// The commands that went on after their calls' results, by their shells' ids.
#[derive(Default)]
pub(super) struct Shells(HashMap<Identity, Shell>);

struct Shell {
    call: CallId,
    has_ended: bool,
}

impl Shells {
    pub(super) fn call(&self, request: Json<'_>, identity: Identity, sink: &mut Sink<'_>) {
        let [id, name, arguments, server, tool] =
            request.pick(["toolCallId", "name", "arguments", "mcpServerName", "mcpToolName"]);
        // The form that the other hosts give MCP tools.
        let of_server =
            server.str().zip(tool.str()).map(|(server, tool)| format!("mcp__{server}__{tool}"));
        let shell = arguments.get("shellId").str().filter(|_| kind(name.text()).is_none());
        let new = NewCall {
            id: id.text(),
            identity,
            continues: shell.and_then(|id| self.0.get(&Identity::of(id))).map(|shell| shell.call),
            name: of_server.as_deref().unwrap_or(name.text()),
            arguments,
            ..NewCall::default()
        };
        let patch = if new.name == "apply_patch" {
            arguments.get("input").or(arguments).text()
        } else {
            ""
        };
        sink.call(&Patch::of_text(patch).applied_by(new));
    }

    pub(super) fn result(&mut self, data: Json<'_>, sink: &mut Sink<'_>) {
        let [id, success, result, error] = data.pick(["toolCallId", "success", "result", "error"]);
        let text = result.get("content").or(error.get("message")).or(result).or(error).text();
        let Some(call) = sink.close_call(id.text()) else {
            // The user's own command, or a call that the host made.
            return sink.inject(text.len(), false);
        };
        let ending = match success.bool() {
            Some(false) => of_error(text, error.get("code").text()),
            _ => self.of_success(&call, text, data, sink),
        };
        let media = result.get("binaryResultsForLlm").items().count().try_into().unwrap_or(u8::MAX);
        sink.result(&call, CallEnd { media, ..ending }, text);
    }

    /// A command is a success however it ended, and so is the refusal to show a large file.
    fn of_success(
        &mut self,
        call: &OpenCall,
        text: &str,
        data: Json<'_>,
        sink: &mut Sink<'_>,
    ) -> CallEnd {
        let note = trailer(text).unwrap_or_default();
        let logged = data.get("shellExecution").get("exitCode").f64().map(|code| code as i32);
        match (call.role, logged.or(note.exit_code), note.shell) {
            (Role::Shell, Some(code), _) => {
                return CallEnd { exit_code: Some(code), ..outcome(code).into() };
            }
            (Role::Shell, None, Some(shell)) => {
                self.0.insert(Identity::of(shell), Shell { call: call.id, has_ended: false });
            }
            (Role::Read, ..) if text.starts_with("File too large to read at once") => {
                return Outcome::Failed.into();
            }
            (Role::Other, Some(code), Some(shell)) => self.end(shell, code, sink),
            _ => {}
        }
        Outcome::Success.into()
    }

    /// Takes in a notification's `kind`.
    pub(super) fn notify(&mut self, kind: Json<'_>, sink: &mut Sink<'_>) {
        if let Some((shell, code)) = kind.get("shellId").str().zip(kind.get("exitCode").f64()) {
            self.end(shell, code as i32, sink);
        }
    }

    /// A notification and a poll may both tell of the end.
    fn end(&mut self, shell: &str, code: i32, sink: &mut Sink<'_>) {
        if let Some(shell) = self.0.get_mut(&Identity::of(shell)).filter(|shell| !shell.has_ended) {
            shell.has_ended = true;
            sink.emit(EventKind::LateEnd { call: shell.call, outcome: outcome(code) });
        }
    }
}

fn outcome(exit_code: i32) -> Outcome {
    if exit_code == 0 { Outcome::Success } else { Outcome::Failed }
}

fn of_error(message: &str, code: &str) -> CallEnd {
    match (WORDINGS.outcome(message), code) {
        (Some(worded @ (Outcome::Denied | Outcome::Rejected)), _) => worded.into(),
        (_, "denied" | "rejected") => CallEnd::refused(ErrorKind::Denied),
        (_, code) => CallEnd { timed_out: code == "timeout", ..Outcome::Failed.into() },
    }
}
