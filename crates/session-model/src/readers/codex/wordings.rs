//! The words that Codex puts into results.
//!
//! An output has no error flag, so these messages are what marks a failure. None may fit a tool's
//! ordinary output.

use crate::ErrorKind::*;
use crate::ResultText;
use crate::input::Marker;
use crate::readers::content::starts_with_any;
use crate::readers::wordings::{Messages, Wordings, failed, refused, rejected};

pub(super) static WORDINGS: Wordings =
    Wordings { messages: MESSAGES, parameters: &[("missing field `", "`")], output, is_cut_short };

const MESSAGES: &[Messages] = &[
    rejected(BadArguments, &["failed to parse function arguments", "timeout_ms must be"]),
    rejected(
        UnknownTool,
        &[
            "unsupported call:",
            "unsupported custom tool call:",
            "TypeError: tools.* is not a function",
        ],
    ),
    refused(
        Cancelled,
        &[
            "aborted$",
            "aborted by user",
            "command aborted by user",
            "user cancelled MCP tool call",
            "MCP tool call cancelled",
        ],
    ),
    refused(
        Blocked,
        &[
            "Command blocked by PreToolUse hook",
            "Tool call blocked by PreToolUse hook",
            "PermissionRequest hook denied",
        ],
    ),
    refused(
        Denied,
        &[
            "exec command rejected by user",
            "patch rejected by user",
            "rejected by user",
            "rejected by configuration",
            "approval policy is ",
            "write_stdin rejected:",
            "user rejected MCP tool call",
            "MCP tool call blocked by",
            "MCP tool call requires approval",
            "This action was rejected due to unacceptable risk",
            "Automatic approval review ",
            "automatic approval review ",
            "The automatic permission approval review",
            "Network access to \"",
            "Network access was ",
            "`*` rejected: ",
        ],
    ),
    failed(EditMismatch, &["apply_patch verification failed: Failed to find "]),
    failed(
        BadArguments,
        &[
            "apply_patch verification failed: invalid ",
            "patch rejected: empty patch",
            "image path `",
            "invalid agent id",
        ],
    ),
    failed(MissingPath, &["unable to locate image"]),
    failed(
        Sandbox,
        &["failed in sandbox", "exec_command failed*SandboxDenied", "execution error:*Denied"],
    ),
    failed(Timeout, &["command timed out after", "execution error:*Timeout"]),
    failed(
        Precondition,
        &[
            "write_stdin failed: Unknown process id",
            "write_stdin failed: stdin is closed",
            "agent with id ",
            "Agent depth limit reached",
            "collab spawn failed*limit reached",
        ],
    ),
    failed(
        UnknownTool,
        &[
            "unknown MCP server",
            "resources/*failed: unknown MCP server",
            "view_image is not allowed",
            "update_plan is a TODO",
            "request_user_input is unavailable",
        ],
    ),
    failed(
        Other,
        &[
            "apply_patch verification failed",
            "patch rejected",
            "exec_command failed",
            "write_stdin failed",
            "execution error:",
            "tool call error:",
            "MCP tool call error:",
            "resources/list failed",
            "resources/read failed",
            "resources/templates/list failed",
            "unable to process image",
            "collab spawn failed",
            "collab tool failed",
        ],
    ),
];

/// How the header above an output begins.
pub(super) const HEADERS: &[&str] =
    &["Chunk ID:", "Exit code:", "Wall time", "Script ", "Process "];

static HEADER_END: Marker = Marker::new("\nOutput:");

/// How a command's result begins as a script gets it.
pub(super) const PRINTED: &str = r#"{"chunk_id":"#;

/// The error that a failed script threw, which follows all that it printed.
pub(super) fn script_error(text: &str) -> Option<&str> {
    text.rsplit_once("Script error:").map(|(_, error)| error.trim_start())
}

/// An MCP tool's output from the text of its first block on. Codex gives the blocks as JSON.
pub(super) fn first_block(output: &str) -> &str {
    output.strip_prefix(r#"[{"type":"text","text":""#).unwrap_or(output)
}

fn output(text: ResultText<'_>) -> ResultText<'_> {
    let head = text.head;
    if let Some(error) = head.starts_with("Script failed").then(|| script_error(head)).flatten() {
        return below_header(error.into());
    }
    let output = below_header(text);
    if !head.starts_with("Script ") {
        return output;
    }
    // A script often prints a command's whole result, whose first fields are a header too.
    let printed = output.head.trim_start_matches('\n');
    let own = printed.strip_prefix(PRINTED).and_then(|fields| fields.split_once(r#""output":""#));
    own.map_or(printed, |(_, output)| output).into()
}

fn below_header(text: ResultText<'_>) -> ResultText<'_> {
    let ResultText { head, escaped_body } = text;
    // A long output's body is lifted out from the end of its header.
    if let Some(escaped_body) = escaped_body.strip_prefix(r"\n") {
        return ResultText { head: "", escaped_body };
    }
    if starts_with_any(head, HEADERS) || head.starts_with("Command:") {
        let below = HEADER_END.end(head.as_bytes(), 0).map(|end| &head[end..]);
        let below = below.map(|rest| first_block(rest.strip_prefix('\n').unwrap_or(rest)));
        return ResultText { head: below.unwrap_or(head), escaped_body };
    }
    // Early versions wrap the output in JSON.
    let wrapped = head.strip_prefix(r#"{"output":""#);
    match wrapped.and_then(|rest| rest.rsplit_once(r#"","metadata":"#)) {
        Some((escaped_body, _)) => ResultText { head: "", escaped_body },
        None => text,
    }
}

fn is_cut_short(text: ResultText<'_>) -> bool {
    let start = text.start_as_logged();
    starts_with_any(start, &["Total output lines: ", "Warning: truncated output"])
        // As early versions end an output that has few lines, but too many bytes.
        || start.ends_with(r" lines ...]\n\n")
}
