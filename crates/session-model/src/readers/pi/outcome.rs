//! How a call ended, by its result's wording and `details`.

use super::wordings::{EXITED, WORDINGS};
use crate::readers::sink::CallEnd;
use crate::{ErrorKind, Json, Outcome};

/// Classes a result that is marked as an error. `never_ran` says that the log shows as much: with
/// good arguments for a known tool, an extension has then refused it, in words of its own.
pub(super) fn of_error(text: &str, details: Json<'_>, never_ran: bool) -> CallEnd {
    // `bash` gives its reason on the last line.
    let last = text.trim_end().rsplit('\n').next().unwrap_or_default();
    let (detailed, worded) = (of_details(details), WORDINGS.outcome(text));
    let timed_out = detailed.timed_out || last.starts_with("Command timed out");
    if timed_out || last.starts_with(EXITED) {
        let exit_code = last.strip_prefix(EXITED).and_then(|code| code.parse().ok());
        CallEnd { timed_out, exit_code, ..Outcome::Failed.into() }
    } else if text.starts_with("[openclaw] missing tool result") {
        Outcome::Unknown.into()
    } else if worded == Some(Outcome::Rejected) {
        Outcome::Rejected.into()
    } else if detailed.outcome == Outcome::Denied {
        detailed
    } else if matches!(last, "Command aborted" | "Operation aborted") {
        CallEnd::refused(ErrorKind::Cancelled)
    } else if worded == Some(Outcome::Denied) {
        Outcome::Denied.into()
    } else if never_ran {
        CallEnd::refused(ErrorKind::Blocked)
    } else {
        CallEnd { exit_code: detailed.exit_code, ..Outcome::Failed.into() }
    }
}

/// Whether an error of Pi's own `bash`, `edit` or `write` is in words that none of them uses. In a
/// log that does not time its calls, nothing else shows that an extension refused the call.
pub(super) fn is_foreign(text: &str, details: Json<'_>) -> bool {
    let is_system_error = |(code, _): (&str, _)| {
        code.starts_with('E') && code.bytes().all(|byte| byte.is_ascii_uppercase())
    };
    let last = text.trim_end().rsplit('\n').next().unwrap_or_default();
    !text.is_empty()
        && details.members().next().is_none()
        && WORDINGS.outcome(text).or(WORDINGS.outcome(last)).is_none()
        && !text.split_once(": ").is_some_and(is_system_error)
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
        _ if has_error && WORDINGS.outcome(error.text()) == Some(Outcome::Denied) => {
            Outcome::Denied
        }
        "error" | "failed" | "failure" | "unavailable" | "invalid" => Outcome::Failed,
        _ if timed_out || has_error || verdict == Some(false) => Outcome::Failed,
        _ if code.f64().is_some_and(|code| code != 0.0) => Outcome::Failed,
        _ => Outcome::Success,
    };
    let error = match status {
        "blocked" => Some(ErrorKind::Blocked),
        "aborted" | "cancelled" | "canceled" | "killed" => Some(ErrorKind::Cancelled),
        "invalid" => Some(ErrorKind::BadArguments),
        _ => None,
    };
    CallEnd { timed_out, error, exit_code: code.f64().map(|code| code as i32), ..outcome.into() }
}
