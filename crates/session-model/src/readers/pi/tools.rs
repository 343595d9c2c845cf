//! Pi's tool names and error wordings.

use crate::readers::content::starts_with_any;
use crate::readers::sink::CallEnd;
use crate::{Json, Millis, Outcome, Role, ToolKind};

/// Pi's own tools, and those of widely used extensions.
pub(super) fn kind(name: &str) -> Option<ToolKind> {
    Some(match name {
        "read" => ToolKind::dedicated(Role::Read, "read"),
        "grep" => ToolKind::dedicated(Role::Search, "grep"),
        "find" => ToolKind::dedicated(Role::Search, "find"),
        "ls" | "ast_search" => Role::Search.into(),
        "bash" | "powershell" => Role::Shell.into(),
        "edit" => Role::Edit.into(),
        "write" => Role::Write.into(),
        "ask_user_question" | "ask_user" | "question" | "questionnaire" => Role::Ask.into(),
        "subagent" => Role::Agent.into(),
        _ => return None,
    })
}

/// `bash` takes its timeout in seconds, and has none by default.
pub(super) fn timeout(name: &str, arguments: Json<'_>) -> Option<Millis> {
    (name == "bash").then(|| arguments.get("timeout").u64()).flatten().map(Millis::from_secs)
}

/// Classes a result marked as an error. `bash` gives its reason on the last line.
pub(super) fn failure(text: &str) -> CallEnd {
    let first = text.lines().next().unwrap_or_default();
    let last = text.trim_end().rsplit('\n').next().unwrap_or_default();
    let unknown_tool = first.starts_with("Tool ")
        && (first.ends_with(" not found") || first.contains(" is not available"));
    let outcome = if last.starts_with("Command exited with code") {
        Outcome::Failed
    } else if unknown_tool
        || starts_with_any(first, &["Validation failed for tool", "Invalid arguments for tool"])
    {
        Outcome::Rejected
    } else if matches!(last, "Command aborted" | "Operation aborted")
        || starts_with_any(
            first,
            &[
                "Tool execution was blocked",
                "Blocked by user",
                "Skipped due to queued user message",
            ],
        )
    {
        Outcome::Denied
    } else {
        Outcome::Failed
    };
    CallEnd { timed_out: last.starts_with("Command timed out"), ..outcome.into() }
}
