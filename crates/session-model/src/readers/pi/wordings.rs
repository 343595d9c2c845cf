//! The words that Pi, oh-my-pi and OpenClaw put into results.

use crate::ErrorKind::*;
use crate::ResultText;
use crate::readers::content::starts_with_any;
use crate::readers::wordings::{Messages, Wordings, failed, refused, rejected};

pub(super) static WORDINGS: Wordings = Wordings {
    messages: MESSAGES,
    parameters: &[
        ("must have required property '", "'"),
        ("  - ", ": missing"),
        ("  - ", ": expected "),
        ("  - ", ": must be "),
        ("  - ", ": must have required "),
    ],
    output,
    is_cut_short,
};

const MESSAGES: &[Messages] = &[
    rejected(BadArguments, &["Validation failed for tool", "Invalid arguments for tool"]),
    rejected(TooLarge, &["Tool call \"*\" was not executed: *output token limit"]),
    rejected(UnknownTool, &["Tool * not found", "Tool * is not available"]),
    rejected(
        Other,
        &["Tool call was not executed because", "Not executed: ", "Tool *\" was not executed: "],
    ),
    refused(
        Cancelled,
        &[
            "Skipped due to ",
            "Tool execution was aborted",
            "Tool was not executed because the run was aborted",
        ],
    ),
    refused(
        Denied,
        &["Blocked by user", "Tool call denied by user", "exec denied", "Tool * requires approval"],
    ),
    refused(
        Blocked,
        &[
            "Tool execution was blocked",
            "Extension failed, blocking execution",
            "Blocked: ",
            "Tool call blocked ",
            "Tool * is blocked by ",
        ],
    ),
    failed(
        EditMismatch,
        &["Could not find the exact text", "Could not find edits[", "Found * occurrences of "],
    ),
    failed(
        BadArguments,
        &[
            "No changes made to ",
            "*oldText must not be empty",
            "edits[* overlap in ",
            "Edit tool input is invalid",
            "Invalid timeout",
            "Offset * is beyond end of file",
            "Not a directory: ",
        ],
    ),
    failed(
        MissingPath,
        &["Path not found: ", "File not found: ", "Working directory does not exist"],
    ),
    failed(MissingProgram, &["* is not available and could not be downloaded"]),
    // The rest of what `bash`, `edit` and `write` say, and the last what a later handler may fail.
    failed(
        Other,
        &[
            "Could not edit file",
            "Could not check ",
            "Cannot ",
            "Command ",
            "Error",
            "Failed to ",
            "No bash shell found",
            "spawn ",
            "Successfully ",
        ],
    ),
];

/// How the last line of a failed command's result begins.
pub(super) const EXITED: &str = "Command exited with code ";

/// How the note that ends an output begins, where the limit is not one that the call set.
const CUTS: &[&str] = &[
    "Showing lines ",
    "Showing last ",
    "50.0KB limit reached",
    "100 matches limit reached",
    "500 entries limit reached",
    "1000 results limit reached",
];

fn output(text: ResultText<'_>) -> ResultText<'_> {
    if !text.head.ends_with(|last: char| last.is_ascii_digit()) {
        return text;
    }
    let (before, last) = text.head.rsplit_once('\n').unwrap_or(("", text.head));
    match before.trim_end() {
        _ if !last.starts_with(EXITED) => text,
        "(no output)" => ResultText::default(),
        output => output.into(),
    }
}

fn is_cut_short(text: ResultText<'_>) -> bool {
    let end = if text.escaped_body.is_empty() { text.head } else { text.escaped_body };
    let note = end.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    note.is_some_and(|(_, note)| starts_with_any(note, CUTS))
        || text.start_as_logged().starts_with("Warning: truncated output")
}
