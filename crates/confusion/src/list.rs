//! The calls behind a count.

use std::cmp::Reverse;

use serde::Serialize;
use session_model::{Bytes, ErrorKind, Host, LocatedCall, Location, Outcome, Timestamp};

use crate::{CallScore, Excerpt, Pick, ToolUse};

/// Which calls to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Those marked as failed.
    Errors,
    /// Those where the tool or its use was at fault, also inside a script that did not fail.
    Faults,
    /// Those that failed for this reason, likewise.
    Kind(ErrorKind),
    /// Those refused before the tool ran.
    Rejected,
    /// Those that a person or a rule refused or cancelled.
    Denied,
    /// Searches that repeat an earlier one.
    Redundant,
    /// Shell calls that did a dedicated tool's job, recorded or inferred.
    WrongTool,
    /// Those whose result showed a text again.
    Rereads,
    /// Those whose result the host left part of out.
    CutShort,
    /// Those that only waited.
    Polls,
    /// Those with no result.
    Unanswered,
    /// Those that scripts made.
    Nested,
    /// All that have a result, the largest first.
    Largest,
}

impl Signal {
    /// Whether the calls that show it are all errors.
    pub fn is_about_errors(self) -> bool {
        matches!(self, Self::Errors | Self::Faults | Self::Kind(_) | Self::Rejected | Self::Denied)
    }

    /// Whether a call with this score shows it.
    #[inline]
    pub fn holds_for(self, call: &LocatedCall<'_>, score: CallScore) -> bool {
        match self {
            Self::Nested => call.is_nested(),
            Self::Redundant => score.redundant,
            Self::Faults => own_error(call, score).is_some_and(ErrorKind::is_fault),
            Self::Kind(kind) => own_error(call, score) == Some(kind),
            _ if call.is_nested() => false,
            Self::Errors => score.error.is_some(),
            Self::Rereads => score.reread,
            Self::CutShort => score.cut_short,
            Self::Polls => call.is_poll,
            Self::Rejected => call.outcome() == Some(Outcome::Rejected),
            Self::Denied => call.outcome() == Some(Outcome::Denied),
            Self::WrongTool => score.pick.is_some(),
            Self::Unanswered => call.result.is_none(),
            Self::Largest => call.result.is_some(),
        }
    }
}

/// A call's error, unless its script failed with it.
pub(crate) fn own_error(call: &LocatedCall<'_>, score: CallScore) -> Option<ErrorKind> {
    score.error.filter(|_| !call.is_nested() || call.failed_inside_script())
}

/// One call of a list.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ListedCall {
    /// Where the call stands.
    #[serde(flatten)]
    pub location: Location,
    /// When it was made.
    pub time: Option<Timestamp>,
    /// The host.
    pub host: Host,
    /// The tool.
    pub tool: String,
    /// The label of the shell command that it runs or polls.
    pub command: Option<String>,
    /// How it ended.
    pub outcome: Option<Outcome>,
    /// Why it failed.
    pub kind: Option<ErrorKind>,
    /// The size of its result.
    pub bytes: Option<Bytes>,
    /// The tool whose job it did.
    pub instead_of: Option<String>,
    /// Whether that tool is only inferred to have been active.
    pub inferred: bool,
    /// The start of its command, path or arguments.
    pub call: Option<String>,
    /// The start of its error or, of a command's output, the words that tell why it failed.
    pub error: Option<String>,
}

impl ToolUse<'_> {
    /// How many calls show `signal`, and the first `limit` of them, [described](Self::describe).
    pub fn list(
        &self,
        signal: Signal,
        limit: usize,
        excerpts: &[Vec<Excerpt>],
    ) -> (usize, Vec<ListedCall>) {
        let found = self.showing(signal);
        let listed =
            found.iter().take(limit).map(|&(call, score)| self.describe(call, score, excerpts));
        (found.len(), listed.collect())
    }

    /// The calls that show `signal`.
    pub fn showing(&self, signal: Signal) -> Vec<(LocatedCall<'_>, CallScore)> {
        let mut found: Vec<_> =
            self.calls().filter(|(call, score)| signal.holds_for(call, *score)).collect();
        if signal == Signal::Largest {
            found.sort_by_cached_key(|(call, _)| Reverse(call.size()));
        }
        found
    }

    /// A call as a list shows it. It is quoted from `excerpts`, the records of an
    /// [`Excerpts`](crate::Excerpts) fold, which may be empty.
    pub fn describe(
        &self,
        call: LocatedCall<'_>,
        score: CallScore,
        excerpts: &[Vec<Excerpt>],
    ) -> ListedCall {
        let excerpt = Excerpt::of(call, excerpts);
        let target = score.pick.map(|pick| self.rules.target(pick.target()));
        ListedCall {
            location: call.file.location(call.origin.line),
            time: call.origin.at,
            host: call.conversation().host,
            tool: call.tool_name().to_owned(),
            command: call.command_label().map(str::to_owned),
            outcome: call.outcome(),
            kind: score.error,
            bytes: call.size(),
            instead_of: target.map(str::to_owned),
            inferred: matches!(score.pick, Some(Pick::Inferred(_))),
            call: excerpt.map(|excerpt| excerpt.call.to_string()),
            error: excerpt
                .filter(|_| score.error.is_some())
                .and_then(Excerpt::error)
                .map(str::to_owned),
        }
    }
}
