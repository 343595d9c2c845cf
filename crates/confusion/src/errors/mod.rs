//! Why each call failed.
//!
//! The first of these that tells decides:
//!
//! 1. the log's own fields
//! 2. the host's wording
//! 3. what programs print when they fail, and what the command was for

mod cluster;
mod command;
mod mask;
mod programs;
mod recovery;
mod symptoms;

use compact_str::CompactString;
use session_model::shell::Programs;
use session_model::{
    Call, CallId, CallRow, ErrorKind, Event, EventKind, Host, Outcome, ResultText, Role, ToolResult,
};

pub use self::cluster::Cluster;
pub(crate) use self::cluster::ErrorNote;
use self::command::Commands;
use self::symptoms::Symptoms;

/// A program says what went wrong as it starts or as it ends, so no more of an output is read.
const START_READ: usize = 400;
const END_READ: usize = 600;

/// Why one call failed.
#[derive(Debug)]
pub(crate) struct Diagnosis<'a> {
    pub(crate) call: CallId,
    pub(crate) kind: ErrorKind,
    /// The declared parameter that was wrong.
    pub(crate) parameter: Option<CompactString>,
    /// What like errors share: the telling words, with paths and numbers masked.
    pub(crate) message: &'a str,
    /// The error, from those words on.
    pub(crate) text: &'a str,
}

/// Follows a file's events, and diagnoses each failure. A call whose work ends after its result may
/// be diagnosed again, and the last diagnosis stands.
#[derive(Debug, Default)]
pub(crate) struct Diagnoser {
    commands: Commands,
    /// By call: the one whose work it asks after.
    continued: Vec<Option<CallId>>,
    /// The last call to fail after its result. The next poll of it shows why.
    failed_late: Option<(CallId, Outcome)>,
    text: String,
    message: String,
}

/// What the log has of an error.
#[derive(Clone, Copy)]
struct Evidence<'a> {
    outcome: Outcome,
    logged_kind: Option<ErrorKind>,
    exit_code: Option<i32>,
    output: ResultText<'a>,
}

impl Diagnoser {
    pub(crate) fn new(programs: Programs) -> Self {
        Self { commands: Commands::new(programs), ..Self::default() }
    }

    #[inline]
    pub(crate) fn observe(&mut self, event: &Event<'_>) -> Option<Diagnosis<'_>> {
        let host = event.conversation.host;
        let (call, evidence) = match &event.kind {
            EventKind::Call(call) => {
                self.note(call);
                return None;
            }
            EventKind::Result(result) => {
                let (call, outcome) = self.failure_told_by(result)?;
                let evidence = Evidence {
                    outcome,
                    logged_kind: result.error.or(result.timed_out.then_some(ErrorKind::Timeout)),
                    exit_code: result.exit_code,
                    output: host.output(result.text),
                };
                (call, evidence)
            }
            &EventKind::LateEnd { call, outcome } if outcome.is_error() => {
                self.failed_late = Some((call, outcome));
                let output = ResultText::default();
                (call, Evidence { outcome, logged_kind: None, exit_code: None, output })
            }
            _ => return None,
        };
        Some(self.diagnose(call, host, evidence))
    }

    /// Forgets the file.
    pub(crate) fn clear(&mut self) {
        self.commands.clear();
        self.continued.clear();
        self.failed_late = None;
    }

    #[inline]
    fn note(&mut self, call: &Call<'_>) {
        self.continued.push(call.continues);
        if let Some(command) = call.command.filter(|_| call.role == Role::Shell) {
            self.commands.keep(call.id, command);
        }
    }

    #[inline]
    fn failure_told_by(&mut self, result: &ToolResult<'_>) -> Option<(CallId, Outcome)> {
        if result.outcome.is_error() {
            return Some((result.call, result.outcome));
        }
        let continued = &self.continued;
        self.failed_late
            .take_if(|(call, _)| continued.get(result.call.index()) == Some(&Some(*call)))
    }

    fn diagnose(&mut self, call: CallId, host: Host, evidence: Evidence<'_>) -> Diagnosis<'_> {
        let Evidence { outcome, logged_kind, exit_code, output } = evidence;
        read_ends(output, &mut self.text);
        let text = self.text.trim();
        // What a command prints is never a message of the host's.
        let worded = || exit_code.is_none().then(|| host.error_kind(outcome, text)).flatten();
        let purpose = self.commands.purpose(call);
        let (kind, from) = match logged_kind.or_else(worded).or(kind_of(outcome)) {
            Some(kind) => (kind, Some(0)),
            None if purpose.is_some() || exit_code.is_some() => {
                purpose.unwrap_or_default().explain(exit_code, text)
            }
            None => (Symptoms::of_message(text).unwrap_or(ErrorKind::Other), Some(0)),
        };
        let is_tools_own = kind == ErrorKind::BadArguments && exit_code.is_none();
        let parameter = is_tools_own.then(|| host.blamed_parameter(text)).flatten();

        // What these print differs every time, and the command does not.
        let is_known_by_command = from.is_none()
            || text.is_empty()
            || matches!(kind, ErrorKind::CheckFailed | ErrorKind::Timeout | ErrorKind::Cancelled);
        let text = &text[from.unwrap_or(0)..];
        self.message.clear();
        match purpose.map(|purpose| purpose.name_for(kind)) {
            Some(name) if is_known_by_command => self.message.push_str(name),
            _ if is_known_by_command && exit_code.is_some() => {}
            _ => mask::mask(gist(text, outcome), &mut self.message),
        }
        Diagnosis { call, kind, parameter: parameter.map(Into::into), message: &self.message, text }
    }
}

/// Why `call` failed, if it did, given what was `diagnosed` in its own log. The history has the last
/// word on the outcome, which only a copy of the call may show.
#[inline]
pub(crate) fn final_kind(call: &CallRow, diagnosed: Option<ErrorKind>) -> Option<ErrorKind> {
    let outcome = call.outcome().filter(|outcome| outcome.is_error())?;
    diagnosed.or(kind_of(outcome)).or(Some(ErrorKind::Other))
}

/// The kind of an error of which only the `outcome` is known, if that tells.
fn kind_of(outcome: Outcome) -> Option<ErrorKind> {
    match outcome {
        Outcome::Denied => Some(ErrorKind::Denied),
        Outcome::Rejected => Some(ErrorKind::BadArguments),
        _ => None,
    }
}

/// Makes `text` the start and the end of `output`.
fn read_ends(output: ResultText<'_>, text: &mut String) {
    text.clear();
    if output.logged_len() <= START_READ + END_READ {
        return text.push_str(&output.to_str());
    }
    let end = output.end(END_READ);
    let whole_lines = end.trim_end().split_once('\n').map_or(&*end, |(_, rest)| rest);
    text.extend([&*output.start(START_READ), "\n", whole_lines]);
}

/// The first line of an error. A rejection may give its reason on the next.
fn gist(text: &str, outcome: Outcome) -> &str {
    let mut ends = text.match_indices('\n').map(|(at, _)| at).chain([text.len()]);
    let first = &text[..ends.next().unwrap_or_default()];
    let goes_on = outcome == Outcome::Rejected && first.ends_with(':');
    ends.next().filter(|_| goes_on).map_or(first, |end| &text[..end])
}
