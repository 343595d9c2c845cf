//! Claude Code's tool names and error wordings.

use super::entry::Entry;
use crate::readers::content::starts_with_any;
use crate::readers::sink::CallEnd;
use crate::{Json, Millis, Outcome, Role, ToolKind};

const DEFAULT_SHELL_TIMEOUT: Millis = Millis::from_secs(120);

const REJECTED: &[&str] =
    &["InputValidationError", "Error: No such tool available", "No such tool available"];

const DENIED: &[&str] = &[
    "The user doesn't want to",
    "Permission for this ",
    "Permission to use ",
    "Permission to read ",
    "Permission to edit ",
    "Claude requested permissions to",
    "This command requires approval",
    "This Bash command contains multiple operations",
    "Sibling tool call errored",
    "Cancelled: parallel tool call",
    "[Request interrupted by user",
    "User rejected tool use",
    "Execution stopped by PreToolUse hook",
    "Hook PreToolUse:",
    "PreToolUse:",
];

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
        outcome: if is_error { failure(call, text, entry) } else { Outcome::Success },
        duration: millis.or(of_agent).millis().or(seconds.f64().map(Millis::from_secs_f64)),
        // At its timeout a command is either killed or moved to the background.
        timed_out: background.exists() || (is_error && text.contains("Command timed out")),
        ..Outcome::Success.into()
    }
}

/// Classes a result marked as an error: by the entry's fields where it has them, else by wording.
fn failure(call: &str, text: &str, entry: &Entry<'_>) -> Outcome {
    let mut notes = entry.record.get("tool_result_meta").items();
    let note = notes.find(|note| note.get("id").text() == call).unwrap_or_default();
    let field = |in_file, in_stream| entry.record.get(in_file).or(note.get(in_stream));

    let ended = field("toolCallEnded", "call_ended").text();
    if field("toolDenialKind", "non_execution_kind").exists()
        || matches!(
            ended,
            "user_interrupted"
                | "not_started"
                | "refused"
                | "stopped_before_run"
                | "stopped_during_run"
                | "task_stopped"
        )
    {
        return Outcome::Denied;
    }
    if field("toolInputInvalid", "input_invalid").is_true() || ended == "target_unavailable" {
        return Outcome::Rejected;
    }
    let text = text.trim_start_matches("<tool_use_error>");
    let first_line = text.lines().next().unwrap_or_default();
    if starts_with_any(text, REJECTED) {
        Outcome::Rejected
    } else if starts_with_any(text, DENIED)
        || first_line.contains(" was blocked. For security, Claude Code")
        || first_line.contains(" operation blocked by hook")
        || (first_line.starts_with("Exit code") && text.contains("[Request interrupted by user"))
        || field("permissionDecision", "permission_decision").get("decision").text() == "reject"
    {
        Outcome::Denied
    } else {
        Outcome::Failed
    }
}
