//! OpenCode's tools, and how their calls end.

use super::answer::span;
use super::wordings::{WORDINGS, shell_note};
use crate::readers::Sink;
use crate::readers::pairing::OpenCall;
use crate::readers::patch::Patch;
use crate::readers::sink::{CallEnd, NewCall};
use crate::{ErrorKind, Identity, Json, Millis, Outcome, Role, Timestamp, ToolKind};

const SHELL: &str = "bash";
const USUAL_TIMEOUT: Millis = Millis::from_secs(120);

/// The host hands this tool any call that it cannot parse or has no tool for.
const INVALID: &str = "invalid";

pub(super) fn kind(name: &str) -> Option<ToolKind> {
    Some(match name {
        "read" => ToolKind::dedicated(Role::Read, "read"),
        "grep" => ToolKind::dedicated(Role::Search, "grep"),
        "glob" => ToolKind::dedicated(Role::Search, "find"),
        "list" => Role::Search.into(),
        SHELL => Role::Shell.into(),
        "edit" | "multiedit" | "apply_patch" | "patch" => Role::Edit.into(),
        "write" => Role::Write.into(),
        "question" | "plan_enter" | "plan_exit" => Role::Ask.into(),
        "task" => Role::Agent.into(),
        _ => return None,
    })
}

pub(super) fn is_shell(part: Json<'_>) -> bool {
    part.get("tool").text() == SHELL
}

/// A call that has been emitted, and whose result has not.
pub(super) struct Called<'a> {
    call: OpenCall,
    state: Json<'a>,
    is_invalid: bool,
    /// The longest that its start and end can be apart and still be the tool's own time.
    trusted_up_to: Option<Millis>,
}

pub(super) fn call<'a>(
    part: Json<'a>,
    identity: Identity,
    moves_starts: bool,
    sink: &mut Sink<'_>,
) -> Called<'a> {
    let [tool, id, state] = part.pick(["tool", "callID", "state"]);
    let (is_invalid, input) = (tool.text() == INVALID, state.get("input"));
    let [workdir, timeout, patch] = input.pick(["workdir", "timeout", "patchText"]);
    let timeout = is_shell(part).then(|| timeout.millis().unwrap_or(USUAL_TIMEOUT));
    let new = NewCall {
        id: id.text(),
        identity: identity.and(id.text()),
        name: if is_invalid { input.get("tool").or(tool).text() } else { tool.text() },
        arguments: input,
        workdir: workdir.str(),
        timeout,
        ..NewCall::default()
    };
    let call = sink.call(&Patch::of_text(patch.text()).applied_by(new));
    sink.close_call(id.text());

    // The time of a call includes any wait for permission, which only the measures' guesses can find.
    let trusted_up_to = match call.role {
        Role::Shell if moves_starts => None,
        _ if !sink.conversation().attended => Some(Millis(u64::MAX)),
        Role::Edit | Role::Write => None,
        _ => timeout.or(Some(Millis(u64::MAX))),
    };
    Called { call, state, is_invalid, trusted_up_to }
}

impl Called<'_> {
    pub(super) fn end(&self) -> Option<Timestamp> {
        span(self.state)[1]
    }

    pub(super) fn finish(&self, sink: &mut Sink<'_>) {
        let [status, output, error, metadata, attachments] =
            self.state.pick(["status", "output", "error", "metadata", "attachments"]);
        let (text, ending) = match status.text() {
            "completed" if self.is_invalid => (output.text(), Outcome::Rejected.into()),
            "completed" if self.call.role == Role::Shell => {
                (output.text(), of_command(output.text(), metadata))
            }
            "completed" => (output.text(), Outcome::Success.into()),
            "error" => {
                (error.text(), WORDINGS.outcome(error.text()).unwrap_or(Outcome::Failed).into())
            }
            _ => return,
        };
        let [start, end] = span(self.state);
        let took = start.zip(end).map(|(start, end)| end - start);
        let duration = took
            .filter(|&took| Some(took) <= self.trusted_up_to && ending.outcome != Outcome::Denied);
        let media = attachments.items().count().try_into().unwrap_or(u8::MAX);
        sink.set_time(end.or(sink.origin.at));
        sink.result(&self.call, CallEnd { duration, media, ..ending }, text);
    }
}

/// A command is `completed` however it ended.
fn of_command(output: &str, metadata: Json<'_>) -> CallEnd {
    let note = shell_note(output).map_or("", |(_, note)| note);
    let exit_code = metadata.get("exit").f64().map(|code| code as i32);
    // One that a signal ended has null for its code.
    let was_killed = metadata.members().any(|(key, code)| key == "exit" && !code.exists());
    if note.contains("User aborted") {
        CallEnd::refused(ErrorKind::Cancelled)
    } else if note.contains("exceeding timeout") {
        CallEnd { timed_out: true, ..Outcome::Failed.into() }
    } else if was_killed || exit_code.is_some_and(|code| code != 0) {
        CallEnd { exit_code, ..Outcome::Failed.into() }
    } else {
        CallEnd { exit_code, ..Outcome::Success.into() }
    }
}
