//! Reading how a call ended from its output, which has no error flag.
//!
//! Only the header that Codex writes is believed, never the command's own text below it.

use super::wordings::{self, HEADERS, PRINTED, WORDINGS};
use crate::readers::content::starts_with_any;
use crate::readers::sink::CallEnd;
use crate::{ErrorKind, Millis, Outcome, Role};

/// The exit code of a command that was stopped at its timeout.
const TIMEOUT_CODE: &str = "124";

/// A header has at most this many lines, apart from a command that it quotes.
const HEADER_LINES: usize = 6;

/// What an output says of its call.
#[derive(Clone, Copy)]
pub(super) struct Report<'a> {
    pub(super) end: CallEnd,
    pub(super) progress: Progress<'a>,
}

/// What has become of the command or script behind a call.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress<'a> {
    Untold,
    Exited,
    /// It runs on, as the process with this id.
    Running(u64),
    /// The script runs on, as the cell with this id.
    Yielded(&'a str),
    Completed,
    /// The script threw this error.
    Threw(&'a str),
}

impl From<Outcome> for Report<'_> {
    fn from(outcome: Outcome) -> Self {
        Self { end: outcome.into(), progress: Progress::Untold }
    }
}

impl Report<'_> {
    fn exit(&mut self, code: &str) {
        (self.progress, self.end.timed_out) = (Progress::Exited, code == TIMEOUT_CODE);
        self.end.exit_code = code.parse().ok();
        if code != "0" {
            self.end.outcome = Outcome::Failed;
        }
    }
}

#[inline]
pub(super) fn report(text: &str, role: Role) -> Report<'_> {
    if starts_with_any(text, HEADERS) {
        header(text, role)
    } else if text.starts_with("Command:") {
        // The quoted command may span lines, so the rest of the header is found from its end.
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|feed| &text[feed + 1..]);
        let rest = lines
            .take_while(|rest| !rest.starts_with("Output:"))
            .reduce(|start, rest| if rest.starts_with("Chunk ID:") { rest } else { start });
        header(rest.unwrap_or_default(), role)
    } else if let Some(report) = printed(text) {
        report
    } else if text.starts_with('{') && role != Role::Other {
        wrapped(text)
    } else {
        opening_words(text).into()
    }
}

/// What a message of Codex's own, in place of an output, says.
pub(super) fn opening_words(text: &str) -> Outcome {
    match WORDINGS.outcome(text) {
        Some(Outcome::Failed) if text.lines().next().is_some_and(wraps_refusal) => Outcome::Denied,
        worded => worded.unwrap_or(Outcome::Success),
    }
}

/// Whoever refuses a command gives the reason in their own words, inside `Rejected("…")`.
/// So does Codex when it cannot start one.
fn wraps_refusal(line: &str) -> bool {
    let reason = line.split_once("Rejected(").map(|(_, rest)| rest.trim_start_matches(['\\', '"']));
    line.contains("rejected by user")
        || reason
            .is_some_and(|reason| !starts_with_any(reason, &["Failed to", "failed to", "missing "]))
}

#[inline]
fn header(text: &str, role: Role) -> Report<'_> {
    let mut report = Report::from(Outcome::Success);
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    let lines = ends.map(|end| &text[std::mem::replace(&mut start, end + 1)..end]);
    for line in lines.take(HEADER_LINES).take_while(|line| !line.starts_with("Output:")) {
        if let Some(time) = line.strip_prefix("Wall time") {
            let time = time.trim_start_matches([':', ' ']);
            report.end.duration = seconds(time.strip_suffix(" seconds").unwrap_or(time));
        } else if let Some(code) =
            line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))
        {
            report.exit(code.trim_end());
        } else if let Some(id) = line.strip_prefix("Process running with session ID ") {
            report.progress = id.trim_end().parse().map_or(Progress::Untold, Progress::Running);
        } else if let Some(cell) = line.strip_prefix("Script running with cell ID ") {
            report.progress = Progress::Yielded(cell.trim_end());
        } else if line == "Script completed" {
            report.progress = Progress::Completed;
        } else if line == "Script failed" {
            let error = wordings::script_error(text).unwrap_or_default();
            (report.end.outcome, report.progress) = (thrown(error), Progress::Threw(error));
        } else if line.starts_with("aborted by user") {
            (report.end.outcome, report.end.error) = (Outcome::Denied, Some(ErrorKind::Cancelled));
        }
    }
    // A refused MCP call has the usual header, and the refusal for its output.
    if role == Role::Other && report.progress == Progress::Untold {
        let body = text.split_once("\nOutput:\n").map_or("", |(_, body)| body);
        if WORDINGS.outcome(wordings::first_block(body)) == Some(Outcome::Denied) {
            report.end.outcome = Outcome::Denied;
        }
    }
    report
}

/// The outcome that an error, a script's or an MCP call's, stands for.
pub(super) fn thrown(error: &str) -> Outcome {
    Some(opening_words(error)).filter(|outcome| outcome.is_error()).unwrap_or(Outcome::Failed)
}

/// The tool that a script called and that does not exist.
pub(super) fn missing_tool(error: &str) -> Option<&str> {
    Some(error.strip_prefix("TypeError: tools.")?.split_once(" is not a function")?.0)
}

/// A command's result as a script gets it, and often prints it.
pub(super) fn printed(text: &str) -> Option<Report<'static>> {
    let fields = text.strip_prefix(PRINTED)?;
    let fields = fields.split_once(r#""output":"#).map_or(fields, |(fields, _)| fields);
    let mut report = Report::from(Outcome::Success);
    report.end.duration = number(fields, r#""wall_time_seconds":"#).and_then(seconds);
    if let Some(code) = number(fields, r#""exit_code":"#) {
        report.exit(code);
    } else if let Some(id) = number(fields, r#""session_id":"#).and_then(|id| id.parse().ok()) {
        report.progress = Progress::Running(id);
    }
    Some(report)
}

/// Early versions wrap a command's output and exit code in JSON, which a cut may leave invalid.
fn wrapped(text: &str) -> Report<'static> {
    let metadata = text.rsplit_once(r#""metadata":"#).map_or("", |(_, metadata)| metadata);
    let mut report = Report::from(Outcome::Success);
    if let Some(code) = number(metadata, r#""exit_code":"#) {
        report.exit(code);
        report.end.duration = number(metadata, r#""duration_seconds":"#).and_then(seconds);
    }
    report
}

/// The number after a key in JSON text.
fn number<'a>(fields: &'a str, key: &str) -> Option<&'a str> {
    let value = fields.split_once(key)?.1.split([',', '}']).next()?.trim();
    Some(value).filter(|&value| value != "null")
}

#[inline]
fn seconds(text: &str) -> Option<Millis> {
    text.parse().ok().map(Millis::from_secs_f64)
}
