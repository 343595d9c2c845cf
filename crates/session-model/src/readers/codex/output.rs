//! Reading how a call ended from its output, which has no error flag.
//!
//! Only the header that Codex writes is believed, never the command's own text below it.

use serde::Deserialize;

use crate::readers::content::starts_with_any;
use crate::readers::sink::CallEnd;
use crate::{Millis, Outcome, Role};

const REJECTED: &[&str] =
    &["failed to parse function arguments", "unsupported call:", "unsupported custom tool call:"];
const DENIED: &[&str] = &[
    "aborted by user",
    "exec command rejected by user",
    "patch rejected by user",
    "rejected by user",
    "user rejected MCP tool call",
    "user cancelled MCP tool call",
    "MCP tool call cancelled before approval",
    "MCP tool call requires approval",
    "command aborted by user",
    "approval policy is ",
];
const FAILED: &[&str] = &[
    "apply_patch verification failed",
    "patch rejected",
    "exec_command failed",
    "write_stdin failed",
    "execution error:",
    "failed in sandbox",
    "tool call error:",
    "MCP tool call error:",
    "command timed out after",
    "unable to locate image",
];

/// The exit code of a command that was stopped at its timeout.
const TIMEOUT_CODE: &str = "124";

/// A header has at most this many lines, apart from a command that it quotes.
const HEADER_LINES: usize = 6;

#[inline]
pub(super) fn ending(text: &str, role: Role) -> CallEnd {
    if starts_with_any(text, &["Chunk ID:", "Exit code:", "Wall time", "Script ", "Process "]) {
        header(text)
    } else if text.starts_with("Command:") {
        // The quoted command may span lines, so the rest of the header is found from its end.
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|feed| &text[feed + 1..]);
        let rest = lines
            .take_while(|rest| !rest.starts_with("Output:"))
            .reduce(|start, rest| if rest.starts_with("Chunk ID:") { rest } else { start });
        header(rest.unwrap_or_default())
    } else if text.starts_with('{') && role != Role::Other {
        wrapped(text).unwrap_or(Outcome::Success.into())
    } else {
        opening_words(text).into()
    }
}

fn opening_words(text: &str) -> Outcome {
    if starts_with_any(text, REJECTED) {
        Outcome::Rejected
    } else if text == "aborted" || starts_with_any(text, DENIED) {
        Outcome::Denied
    } else if starts_with_any(text, FAILED) {
        let refused = text.lines().next().is_some_and(|line| line.contains("rejected by user"));
        if refused { Outcome::Denied } else { Outcome::Failed }
    } else {
        Outcome::Success
    }
}

#[inline]
fn header(text: &str) -> CallEnd {
    let mut ending = CallEnd::from(Outcome::Success);
    for line in text.split('\n').take(HEADER_LINES).take_while(|line| !line.starts_with("Output:"))
    {
        if let Some(time) = line.strip_prefix("Wall time") {
            let time = time.trim_start_matches([':', ' ']);
            let seconds = time.strip_suffix(" seconds").unwrap_or(time);
            ending.duration = seconds.parse().ok().map(Millis::from_secs_f64);
        } else if let Some(code) =
            line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))
        {
            ending.timed_out = code == TIMEOUT_CODE;
            if code.trim_end() != "0" {
                ending.outcome = Outcome::Failed;
            }
        } else if line == "Script failed" {
            ending.outcome = script_failure(text);
        } else if line.starts_with("aborted by user") {
            ending.outcome = Outcome::Denied;
        }
    }
    ending
}

fn script_failure(text: &str) -> Outcome {
    let error = text.rsplit_once("Script error:").map_or("", |(_, error)| error.trim_start());
    if error.starts_with("TypeError: tools.") && error.contains(" is not a function") {
        return Outcome::Rejected;
    }
    Some(opening_words(error)).filter(|outcome| outcome.is_error()).unwrap_or(Outcome::Failed)
}

/// Early versions wrap a command's output and exit code in JSON.
fn wrapped(text: &str) -> Option<CallEnd> {
    #[derive(Deserialize)]
    struct Wrapper {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        exit_code: i64,
        duration_seconds: Option<f64>,
    }
    let Wrapper { metadata } = serde_json::from_str(text).ok()?;
    Some(CallEnd {
        outcome: if metadata.exit_code == 0 { Outcome::Success } else { Outcome::Failed },
        duration: metadata.duration_seconds.map(Millis::from_secs_f64),
        timed_out: metadata.exit_code.to_string() == TIMEOUT_CODE,
        hides_calls: false,
    })
}
