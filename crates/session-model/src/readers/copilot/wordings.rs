//! The words that Copilot CLI puts into results.

use crate::ErrorKind::*;
use crate::ResultText;
use crate::readers::wordings::{Messages, Wordings, failed, refused, rejected};

pub(super) static WORDINGS: Wordings =
    Wordings { messages: MESSAGES, parameters: &[("\"", "\": ")], output, is_cut_short };

const MESSAGES: &[Messages] = &[
    rejected(UnknownTool, &["Tool '*' does not exist"]),
    rejected(
        BadArguments,
        &["\"*\": Required", "\"*\": Expected ", "\"*\": Invalid ", "Multiple validation errors"],
    ),
    refused(Blocked, &["Denied by preToolUse hook"]),
    refused(
        Denied,
        &[
            "The user rejected this tool call",
            "Permission to run this tool was denied",
            "Permission denied because ",
        ],
    ),
    refused(Cancelled, &["The operation was aborted$"]),
    failed(
        EditMismatch,
        &["No match found", "Multiple matches found", "Failed to apply patch: *Failed to find "],
    ),
    failed(
        MissingPath,
        &["Path does not exist", "Parent directory does not exist", "Unhandled error: *ENOENT"],
    ),
    failed(Precondition, &["Path already exists"]),
    failed(TooLarge, &["File too large to read at once"]),
    failed(BadArguments, &["view_range out of bounds", "rg: regex parse error"]),
];

/// A note of a cut is within this many bytes of the end.
const LONGEST_NOTE: usize = 500;

/// The line in angle brackets that ends a shell tool's result.
#[derive(Default)]
pub(super) struct Trailer<'a> {
    printed: &'a str,
    pub(super) shell: Option<&'a str>,
    pub(super) exit_code: Option<i32>,
}

pub(super) fn trailer(text: &str) -> Option<Trailer<'_>> {
    let inside = text.strip_suffix('>')?;
    let (printed, line) = inside.rsplit_once('\n').unwrap_or(("", inside));
    let line = line.strip_prefix('<')?;
    let shell = line.split_once("shellId: ").and_then(|(_, rest)| rest.split(' ').next());
    let shell = shell.map(|id| id.trim_end_matches('.'));
    let exit_code = line.rsplit_once(" with exit code ").and_then(|(_, code)| code.parse().ok());
    (shell.is_some() || exit_code.is_some()).then_some(Trailer { printed, shell, exit_code })
}

fn output(text: ResultText<'_>) -> ResultText<'_> {
    trailer(text.head).map_or(text, |trailer| trailer.printed.into())
}

fn is_cut_short(text: ResultText<'_>) -> bool {
    text.head.starts_with("Output too large to read at once")
        || text.end(LONGEST_NOTE).lines().any(|line| line.starts_with("[Output truncated. "))
}
