//! The words that Gemini CLI puts into results.

use crate::ErrorKind::*;
use crate::ResultText;
use crate::readers::content::starts_with_any;
use crate::readers::wordings::{Messages, Wordings, failed, refused, rejected};

pub(super) static WORDINGS: Wordings = Wordings {
    messages: MESSAGES,
    parameters: &[("params must have required property '", "'"), ("params/", " must ")],
    output,
    is_cut_short,
};

const MESSAGES: &[Messages] = &[
    refused(Denied, &["[Operation Cancelled]*User d"]),
    refused(Cancelled, &["[Operation Cancelled]", "Command was cancelled by user"]),
    refused(Blocked, &["Agent execution stopped by hook", "Tool execution blocked"]),
    refused(
        Denied,
        &[
            "Command injection detected",
            "Command rejected",
            "Tool execution denied by policy",
            "Tool execution for \"",
        ],
    ),
    rejected(BadArguments, &["params ", "params/"]),
    rejected(UnknownTool, &["Unauthorized tool call:", "Tool \"*\" not found"]),
    failed(EditMismatch, &["Failed to edit, ", "Could not find an exact match for 'old_string'"]),
    failed(
        BadArguments,
        &[
            "No changes to apply",
            "The '*' parameter ",
            "Path is a directory",
            "Path is not a directory",
        ],
    ),
    failed(MissingPath, &["File not found", "Path does not exist", "Directory does not exist"]),
    failed(Precondition, &["File already exists, cannot create"]),
    failed(TooLarge, &["File size exceeds the "]),
    failed(Sandbox, &["Path not in workspace"]),
];

pub(super) fn unwrapped(text: &str) -> &str {
    match text.strip_prefix("<untrusted_context>\n") {
        Some(inside) => inside.rsplit_once("\n</untrusted_context>").map_or(inside, |(own, _)| own),
        None => text,
    }
}

/// The lines that follow a command's output, from the last. Older versions write them all, also on
/// success.
pub(super) fn command_fields(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let text = text.rsplit_once("\nProcess Group PGID: ").map_or(text, |(before, _)| before);
    let fields =
        text.lines().rev().map_while(|line| line.trim_matches(['[', ']']).split_once(": "));
    fields.take_while(|(name, _)| matches!(*name, "Exit Code" | "Signal" | "Background PIDs"))
}

fn output(text: ResultText<'_>) -> ResultText<'_> {
    let head = unwrapped(text.head);
    let below_command = head.starts_with("Command: ").then(|| head.split_once("\nOutput: "));
    let printed = head.strip_prefix("Output: ").or(below_command.flatten().map(|(_, rest)| rest));
    let Some(mut printed) = printed else { return ResultText { head, ..text } };
    for field in ["\nProcess Group PGID: ", "\nExit Code: ", "\nError: (none)"] {
        printed = printed.rsplit_once(field).map_or(printed, |(before, _)| before);
    }
    if printed == "(empty)" { ResultText::default() } else { printed.into() }
}

fn is_cut_short(text: ResultText<'_>) -> bool {
    let openings = ["IMPORTANT: The file content has been truncated", "Output too large. Showing "];
    starts_with_any(text.head.trim_start(), &openings)
}
