//! Gemini CLI's tool names and result wordings.

use crate::readers::content::starts_with_any;
use crate::readers::sink::CallEnd;
use crate::{Outcome, Role, ToolKind};

const REJECTIONS: &[&str] = &["params ", "params/", "Unauthorized tool call:"];

/// How a refusal by a person, a policy, a hook or the shell tool's own guard begins.
const REFUSALS: &[&str] = &[
    "[Operation Cancelled]",
    "Agent execution stopped by hook",
    "Command injection detected",
    "Command rejected",
    "Command was cancelled by user",
    "Tool execution blocked",
    "Tool execution denied by policy",
    "Tool execution for \"",
];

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

/// The status `success` only says that the tool returned: a command or a subagent may have failed.
pub(super) fn end(role: Role, status: &str, text: &str) -> CallEnd {
    let text = unwrapped(text);
    let (is_error, is_shell) = (status == "error", role == Role::Shell);
    let timed_out = is_shell && text.starts_with("Command was automatically cancelled");
    let is_unknown_tool = text.starts_with("Tool \"") && text.contains("\" not found");
    let outcome = if timed_out {
        Outcome::Failed
    } else if status == "cancelled" || ((is_error || is_shell) && starts_with_any(text, REFUSALS)) {
        Outcome::Denied
    } else if is_error && (is_unknown_tool || starts_with_any(text, REJECTIONS)) {
        Outcome::Rejected
    } else if is_error
        || (is_shell && command_failed(text))
        || (role == Role::Agent && subagent_failed(text))
    {
        Outcome::Failed
    } else {
        Outcome::Success
    };
    CallEnd { timed_out, ..outcome.into() }
}

/// The id of the process that a shell call left running.
pub(super) fn background_process(text: &str) -> Option<u64> {
    let openings =
        ["Command moved to background (PID: ", "Command is running in background. PID: "];
    let rest = openings.iter().find_map(|opening| unwrapped(text).strip_prefix(opening))?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn unwrapped(text: &str) -> &str {
    match text.strip_prefix("<untrusted_context>\n") {
        Some(inside) => inside.rsplit_once("\n</untrusted_context>").map_or(inside, |(own, _)| own),
        None => text,
    }
}

/// Reads the lines that follow a command's output. Older versions write them all, also on success.
fn command_failed(text: &str) -> bool {
    let text = text.rsplit_once("\nProcess Group PGID: ").map_or(text, |(before, _)| before);
    let fields =
        text.lines().rev().map_while(|line| line.trim_matches(['[', ']']).split_once(": "));
    fields
        .take_while(|(name, _)| matches!(*name, "Exit Code" | "Signal" | "Background PIDs"))
        .any(|(name, value)| name != "Background PIDs" && !matches!(value, "0" | "(none)"))
}

fn subagent_failed(text: &str) -> bool {
    let reason = text.lines().nth(1).and_then(|line| line.strip_prefix("Termination Reason: "));
    reason.is_some_and(|reason| reason != "GOAL")
}
