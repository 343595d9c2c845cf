//! The words that OpenCode puts into results.

use crate::ErrorKind::*;
use crate::ResultText;
use crate::readers::wordings::{Messages, Wordings, failed, refused, rejected};

pub(super) static WORDINGS: Wordings =
    Wordings { messages: MESSAGES, parameters: &[("  at [\"", "\"")], output, is_cut_short };

const MESSAGES: &[Messages] = &[
    rejected(UnknownTool, &["Model tried to call unavailable tool"]),
    rejected(
        BadArguments,
        &["The * tool was called with invalid arguments", "Invalid input for tool "],
    ),
    refused(
        Denied,
        &[
            "The user rejected permission",
            "The user has specified a rule",
            "The user dismissed this question",
        ],
    ),
    refused(Cancelled, &["Tool execution aborted"]),
    failed(
        EditMismatch,
        &[
            "Could not find oldString",
            "Found multiple *matches for oldString",
            "Refusing replacement because",
            "apply_patch verification failed: *Failed to find ",
        ],
    ),
    failed(
        MissingPath,
        &[
            "File not found: ",
            "File * not found$",
            "apply_patch verification failed: Failed to read file",
        ],
    ),
    failed(
        BadArguments,
        &[
            "No changes to apply",
            "Offset * is out of range",
            "Invalid timeout value",
            "Unknown agent type",
            "Cannot read binary file",
            "apply_patch verification failed",
        ],
    ),
];

/// What stands before the reason for rejecting a call.
const INVALID: &str = "The arguments provided to the tool are invalid: ";

/// A note of a cut is within this many bytes of the end.
const LONGEST_NOTE: usize = 500;

const CUTS: &[&str] = &[
    "(Output capped at ",
    "(Results are truncated",
    "(Results truncated",
    "The tool call succeeded but the output was truncated",
];

/// A command's output, and the host's note below it on why the command was stopped.
pub(super) fn shell_note(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix("_metadata>")?.rsplit_once("\n\n<")
}

fn output(text: ResultText<'_>) -> ResultText<'_> {
    let head = text.head.strip_prefix(INVALID).unwrap_or(text.head);
    match shell_note(head).map_or(head, |(printed, _)| printed) {
        "(no output)" => ResultText::default(),
        head => ResultText { head, ..text },
    }
}

fn is_cut_short(text: ResultText<'_>) -> bool {
    let end = text.end(LONGEST_NOTE);
    text.head.starts_with("...output truncated...")
        || end.lines().any(|line| CUTS.iter().any(|cut| line.starts_with(cut)))
}
