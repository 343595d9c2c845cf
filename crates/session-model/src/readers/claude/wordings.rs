//! The words that Claude Code puts into results.

use crate::ErrorKind::*;
use crate::ResultText;
use crate::input::Marker;
use crate::readers::content::starts_with_any;
use crate::readers::wordings::{Messages, Wordings, failed, refused, rejected};

pub(super) static WORDINGS: Wordings = Wordings {
    messages: MESSAGES,
    parameters: &[
        ("The required parameter `", "`"),
        ("The parameter `", "`"),
        ("required schema: /", ": "),
    ],
    output,
    is_cut_short,
};

const MESSAGES: &[Messages] = &[
    rejected(BadArguments, &["InputValidationError"]),
    rejected(UnknownTool, &["Error: No such tool available", "No such tool available"]),
    refused(
        Blocked,
        &[
            "Execution stopped by PreToolUse hook",
            "Hook PreToolUse:",
            "PreToolUse:",
            "* operation blocked by hook",
        ],
    ),
    refused(
        Cancelled,
        &[
            "Sibling tool call errored",
            "Cancelled: parallel tool call",
            "[Request interrupted by user",
        ],
    ),
    refused(
        Denied,
        &[
            "The user doesn't want to",
            "Permission for this ",
            "Permission to use ",
            "Permission to read ",
            "Permission to edit ",
            "Claude requested permissions to",
            "This command requires approval",
            "This Bash command contains multiple operations",
            "User rejected tool use",
            "* was blocked. For security, Claude Code",
        ],
    ),
    failed(
        Denied,
        &[
            "File is in a directory that is denied by your permission",
            "File is covered by a * rule",
        ],
    ),
    failed(
        EditMismatch,
        &[
            "String to replace not found",
            "String not found in file",
            "Found * matches of the string to replace",
        ],
    ),
    failed(
        Precondition,
        &[
            "File has not been read yet",
            "File has been modified since read",
            "File has been unexpectedly modified",
            "Cannot create new file - file already exists",
            "Shell * is not running",
            "Task * is not running",
            "No task found with ID",
            "No shell found with ID",
        ],
    ),
    failed(
        MissingPath,
        &["File does not exist", "Path does not exist", "Directory does not exist"],
    ),
    failed(
        TooLarge,
        &[
            "File content (* exceeds maximum allowed",
            "File is too large to edit",
            "*MCP tool * exceeds maximum allowed tokens",
        ],
    ),
    failed(
        BadArguments,
        &[
            "No changes to make",
            "Unknown skill: ",
            "Output does not match required schema",
            "Agent type '*' not found",
            "File is a Jupyter Notebook",
            "Invalid pages parameter",
            "Path is not a directory",
            "This tool cannot read binary files",
        ],
    ),
    failed(Timeout, &["Ripgrep search timed out"]),
    failed(Sandbox, &["<sandbox_violations>"]),
];

/// The middle of a failed command's output is cut out above this size.
const LONGEST_ERROR: usize = 10_000;

/// The note of a cut stands this near to that middle, or to the end of any other output.
const NOTE_REACH: usize = 300;

/// The exit code that opens a failed command's result, and the command's output.
pub(super) fn exit(text: &str) -> Option<(i32, &str)> {
    let rest = text.strip_prefix("Exit code ")?;
    let (code, output) = rest.split_once('\n').unwrap_or((rest, ""));
    Some((code.parse().ok()?, output))
}

pub(super) fn untagged(text: &str) -> &str {
    match text.strip_prefix("<tool_use_error>") {
        Some(inside) => inside.strip_suffix("</tool_use_error>").unwrap_or(inside),
        None => text,
    }
}

fn output(text: ResultText<'_>) -> ResultText<'_> {
    let head = exit(text.head).map_or_else(|| untagged(text.head), |(_, output)| output);
    ResultText { head, ..text }
}

fn is_cut_short(text: ResultText<'_>) -> bool {
    static LINES: Marker = Marker::new(" lines truncated] ...");
    static CHARACTERS: Marker = Marker::new(" characters truncated] ...");
    // A result is lifted out whole or not at all, and no note has an escape.
    let text = text.start_as_logged();
    let stands_near = |note: &Marker, at: usize| {
        let near = &text.as_bytes()[at - NOTE_REACH..text.len().min(at + NOTE_REACH)];
        note.end(near, 0).is_some()
    };
    starts_with_any(text, &["<persisted-output>", "<truncated-output>", "Error: result ("])
        || text.ends_with("Consider using a more specific path or pattern.)")
        || (text.len() > LONGEST_ERROR
            && (stands_near(&LINES, text.len()) || stands_near(&CHARACTERS, LONGEST_ERROR / 2)))
}
