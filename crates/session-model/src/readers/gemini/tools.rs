//! Gemini CLI's tools, and how their calls end.

use super::wordings::{WORDINGS, command_fields, unwrapped};
use crate::readers::sink::CallEnd;
use crate::{Json, Outcome, Role, ToolKind};

pub(super) fn kind(name: &str) -> Option<ToolKind> {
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
        "generalist" | "cli_help" | "browser_agent" => Role::Agent.into(),
        _ => return None,
    })
}

pub(super) fn is_poll(name: &str, _: Json<'_>) -> bool {
    name == "read_background_output"
}

/// The status `success` only says that the tool returned: a command or a subagent may have failed.
pub(super) fn end(role: Role, status: &str, text: &str) -> CallEnd {
    let text = unwrapped(text);
    let (is_error, is_shell) = (status == "error", role == Role::Shell);
    let timed_out = is_shell && text.starts_with("Command was automatically cancelled");
    let worded = (is_error || is_shell).then(|| WORDINGS.outcome(text)).flatten();
    let outcome = if timed_out {
        Outcome::Failed
    } else if status == "cancelled" || worded == Some(Outcome::Denied) {
        Outcome::Denied
    } else if is_error && worded == Some(Outcome::Rejected) {
        Outcome::Rejected
    } else if is_error
        || (is_shell && command_failed(text))
        || (role == Role::Agent && subagent_failed(text))
    {
        Outcome::Failed
    } else {
        Outcome::Success
    };
    let exit = is_shell.then(|| command_fields(text).find(|(name, _)| *name == "Exit Code"));
    let exit_code = exit.flatten().and_then(|(_, code)| code.parse().ok());
    CallEnd { timed_out, exit_code, ..outcome.into() }
}

/// The id of the process that a shell call left running.
pub(super) fn background_process(text: &str) -> Option<u64> {
    let openings =
        ["Command moved to background (PID: ", "Command is running in background. PID: "];
    let rest = openings.iter().find_map(|opening| unwrapped(text).strip_prefix(opening))?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn command_failed(text: &str) -> bool {
    command_fields(text)
        .any(|(name, value)| name != "Background PIDs" && !matches!(value, "0" | "(none)"))
}

fn subagent_failed(text: &str) -> bool {
    let reason = text.lines().nth(1).and_then(|line| line.strip_prefix("Termination Reason: "));
    reason.is_some_and(|reason| reason != "GOAL")
}
