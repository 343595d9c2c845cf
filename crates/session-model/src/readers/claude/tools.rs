//! Claude Code's tools, and how their calls end.

use super::entry::Entry;
use super::wordings::{self, WORDINGS};
use crate::readers::sink::CallEnd;
use crate::{ErrorKind, Json, Millis, Outcome, Role, ToolKind};

const DEFAULT_SHELL_TIMEOUT: Millis = Millis::from_secs(120);

pub(super) fn kind(name: &str) -> Option<ToolKind> {
    Some(match name {
        "Read" => ToolKind::dedicated(Role::Read, "read"),
        "Grep" => ToolKind::dedicated(Role::Search, "grep"),
        "Glob" => ToolKind::dedicated(Role::Search, "find"),
        "NotebookRead" => Role::Read.into(),
        "LS" => Role::Search.into(),
        "Bash" | "PowerShell" => Role::Shell.into(),
        "Edit" | "MultiEdit" | "NotebookEdit" => Role::Edit.into(),
        "Write" => Role::Write.into(),
        "AskUserQuestion" | "ExitPlanMode" | "exit_plan_mode" => Role::Ask.into(),
        "Agent" | "AgentOutputTool" | "Task" | "Workflow" => Role::Agent.into(),
        _ => return None,
    })
}

/// `TaskOutput` waits for a background command or, if the id starts with `a`, for a subagent.
#[inline]
pub(super) fn role(name: &str, arguments: Json<'_>) -> Option<Role> {
    (name == "TaskOutput" && arguments.get("task_id").text().starts_with('a'))
        .then_some(Role::Agent)
}

pub(super) fn is_poll(name: &str, _: Json<'_>) -> bool {
    matches!(name, "TaskOutput" | "BashOutput" | "AgentOutputTool")
}

/// The task in the background that a call asks after.
#[inline]
pub(super) fn task_polled<'a>(name: &str, arguments: Json<'a>) -> Option<&'a str> {
    match name {
        "TaskOutput" => arguments.get("task_id").str(),
        "BashOutput" => arguments.get("bash_id").str(),
        _ => None,
    }
}

/// The task that a result says goes on in the background.
#[inline]
pub(super) fn task_launched<'a>(entry: &Entry<'a>) -> Option<&'a str> {
    let [command, agent, status] =
        entry.host_result.pick(["backgroundTaskId", "agentId", "status"]);
    command.str().or(agent.str().filter(|_| status.text() == "async_launched"))
}

#[inline]
pub(super) fn timeout(name: &str, arguments: Json<'_>) -> Option<Millis> {
    (name == "Bash").then(|| arguments.get("timeout").millis().unwrap_or(DEFAULT_SHELL_TIMEOUT))
}

#[inline]
pub(super) fn ending(call: &str, is_error: bool, text: &str, entry: &Entry<'_>) -> CallEnd {
    let [millis, of_agent, seconds, background] = entry.host_result.pick([
        "durationMs",
        "totalDurationMs",
        "durationSeconds",
        "backgroundTaskId",
    ]);
    CallEnd {
        duration: millis.or(of_agent).millis().or(seconds.f64().map(Millis::from_secs_f64)),
        // At its timeout a command is either killed or moved to the background.
        timed_out: background.exists() || (is_error && text.contains("Command timed out")),
        ..if is_error { failure(call, text, entry) } else { Outcome::Success.into() }
    }
}

/// Classes a result marked as an error: by the entry's fields where it has them, else by wording.
fn failure(call: &str, text: &str, entry: &Entry<'_>) -> CallEnd {
    let mut notes = entry.record.get("tool_result_meta").items();
    let note = notes.find(|note| note.get("id").text() == call).unwrap_or_default();
    let field = |in_file, in_stream| entry.record.get(in_file).or(note.get(in_stream));

    let ended = field("toolCallEnded", "call_ended").text();
    let denial = field("toolDenialKind", "non_execution_kind");
    let decision = field("permissionDecision", "permission_decision");
    let is_rejected_by = |source| {
        decision.get("decision").text() == "reject" && decision.get("source").text() == source
    };
    let exit = wordings::exit(text);
    let was_stopped = matches!(
        ended,
        "user_interrupted"
            | "not_started"
            | "stopped_before_run"
            | "stopped_during_run"
            | "task_stopped"
    );
    if is_rejected_by("hook") {
        CallEnd::refused(ErrorKind::Blocked)
    } else if was_stopped || matches!(denial.text(), "interrupted" | "cancelled") {
        CallEnd::refused(ErrorKind::Cancelled)
    } else if denial.exists() || ended == "refused" {
        Outcome::Denied.into()
    } else if field("toolInputInvalid", "input_invalid").is_true() {
        Outcome::Rejected.into()
    } else if ended == "target_unavailable" {
        CallEnd { error: Some(ErrorKind::UnknownTool), ..Outcome::Rejected.into() }
    } else if exit.is_some() && text.contains("[Request interrupted by user") {
        CallEnd::refused(ErrorKind::Cancelled)
    } else {
        let outcome = match WORDINGS.outcome(wordings::untagged(text)) {
            Some(Outcome::Rejected) => Outcome::Rejected,
            _ if decision.get("decision").text() == "reject" => Outcome::Denied,
            worded => worded.unwrap_or(Outcome::Failed),
        };
        CallEnd { exit_code: exit.map(|(code, _)| code), ..outcome.into() }
    }
}
