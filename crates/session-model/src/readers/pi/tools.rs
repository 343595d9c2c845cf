//! The tools of Pi, its forks and widely used extensions, and what their arguments say.

use crate::readers::Sink;
use crate::readers::pairing::OpenCall;
use crate::readers::patch::Patch;
use crate::readers::sink::NewCall;
use crate::{Json, Millis, Role, ToolKind};

/// OpenClaw's tool for commands that its `exec` left running.
pub(super) const POLL: &str = "process";

pub(super) fn kind(name: &str) -> Option<ToolKind> {
    Some(match name {
        "read" => ToolKind::dedicated(Role::Read, "read"),
        "grep" => ToolKind::dedicated(Role::Search, "grep"),
        "find" | "glob" => ToolKind::dedicated(Role::Search, "find"),
        "ls" | "ast_search" | "ast_grep" => Role::Search.into(),
        "bash" | "powershell" | "exec" => Role::Shell.into(),
        "edit" | "ast_edit" | "apply_patch" => Role::Edit.into(),
        "write" => Role::Write.into(),
        "ask" | "ask_user_question" | "ask_user" | "question" | "questionnaire" => Role::Ask.into(),
        "subagent" | "task" | "wait" => Role::Agent.into(),
        "sessions_spawn" | "sessions_send" | "sessions_yield" | "agents_wait" => Role::Agent.into(),
        _ => return None,
    })
}

pub(super) fn is_poll(name: &str, arguments: Json<'_>) -> bool {
    matches!(name, "wait" | "agents_wait")
        || (name == POLL && arguments.get("action").text() == "poll")
}

/// Emits a call, with what its arguments say that its tool's kind does not.
#[inline]
pub(super) fn call(call: NewCall<'_>, sink: &mut Sink<'_>) -> OpenCall {
    match call.name {
        "bash" | "powershell" | "exec" => {
            let [timeout, in_seconds, cwd, workdir] =
                call.arguments.pick(["timeout", "timeoutSeconds", "cwd", "workdir"]);
            let timeout = timeout.or(in_seconds).u64().filter(|&seconds| seconds > 0);
            sink.call(&NewCall {
                timeout: timeout.map(Millis::from_secs),
                workdir: cwd.or(workdir).str(),
                ..call
            })
        }
        "edit" | "apply_patch" => {
            let input = call.arguments.get("input").text();
            let files: Vec<_> = input.lines().filter_map(tagged_file).collect();
            match files.split_first() {
                Some((&path, more_paths)) => {
                    sink.call(&NewCall { path: Some(path), more_paths, ..call })
                }
                None => sink.call(&Patch::of_text(input).applied_by(call)),
            }
        }
        _ => sink.call(&call),
    }
}

/// The file in a `[PATH#TAG]` line, with which oh-my-pi's own form of patch begins each file.
fn tagged_file(line: &str) -> Option<&str> {
    Some(line.strip_prefix('[')?.strip_suffix(']')?.rsplit_once('#')?.0)
}
