//! How a call ended, by its result's wording and `details`.

use crate::readers::content::starts_with_any;
use crate::readers::sink::CallEnd;
use crate::{Json, Outcome};

/// How the first line of a call that could not run begins.
const REJECTIONS: &[&str] = &[
    "Validation failed for tool",
    "Invalid arguments for tool",
    "Tool call was not executed because",
    "Not executed: ",
];

/// The same for a call that was refused or cancelled: in Pi, then in oh-my-pi and OpenClaw.
const REFUSALS: &[&str] = &[
    "Tool execution was blocked",
    "Blocked by user",
    "Extension failed, blocking execution",
    "Skipped due to ",
    "Blocked: ",
    "Tool call denied by user",
    "Tool execution was aborted",
    "Tool was not executed because the run was aborted",
    "Tool call blocked ",
    "exec denied",
];

/// Classes a result that is marked as an error. `never_ran` says that the log shows as much: with
/// good arguments for a known tool, an extension has then refused it, in words of its own.
pub(super) fn of_error(text: &str, details: Json<'_>, never_ran: bool) -> CallEnd {
    let first = text.lines().next().unwrap_or_default();
    // `bash` gives its reason on the last line.
    let last = text.trim_end().rsplit('\n').next().unwrap_or_default();
    let says = |phrases: &[&str]| {
        first.starts_with("Tool ") && phrases.iter().any(|phrase| first.contains(phrase))
    };
    let detailed = of_details(details);
    let timed_out = detailed.timed_out || last.starts_with("Command timed out");
    let outcome = if timed_out || last.starts_with("Command exited with code") {
        Outcome::Failed
    } else if first.starts_with("[openclaw] missing tool result") {
        Outcome::Unknown
    } else if starts_with_any(first, REJECTIONS)
        || says(&[" not found", " is not available", "\" was not executed: "])
    {
        Outcome::Rejected
    } else if never_ran
        || detailed.outcome == Outcome::Denied
        || matches!(last, "Command aborted" | "Operation aborted")
        || starts_with_any(first, REFUSALS)
        || says(&[" is blocked by ", " requires approval"])
    {
        Outcome::Denied
    } else {
        Outcome::Failed
    };
    CallEnd { timed_out, ..outcome.into() }
}

/// OpenClaw's tools, and many extensions', return a failure instead of throwing it. This is
/// OpenClaw's own reading of such a result, but any exit code other than 0 is a failure, as in Pi.
#[inline]
pub(super) fn of_details(details: Json<'_>) -> CallEnd {
    let [status, ok, success, error, code, timed_out] =
        details.pick(["status", "ok", "success", "error", "exitCode", "timedOut"]);
    let verdict = ok.or(success).bool();
    let status = if verdict == Some(true) { "" } else { status.text() };
    let timed_out = timed_out.is_true() || matches!(status, "timeout" | "timed_out");
    let has_error = !error.text().is_empty() || error.is_true() || error.members().next().is_some();
    let outcome = match status {
        "blocked" | "denied" | "forbidden" | "disabled" | "approval-unavailable" => Outcome::Denied,
        "aborted" | "cancelled" | "canceled" | "killed" => Outcome::Denied,
        "approval-pending" => Outcome::Unknown,
        _ if has_error && starts_with_any(error.text(), REFUSALS) => Outcome::Denied,
        "error" | "failed" | "failure" | "unavailable" | "invalid" => Outcome::Failed,
        _ if timed_out || has_error || verdict == Some(false) => Outcome::Failed,
        _ if code.f64().is_some_and(|code| code != 0.0) => Outcome::Failed,
        _ => Outcome::Success,
    };
    CallEnd { timed_out, ..outcome.into() }
}
