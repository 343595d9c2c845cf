//! Why a stretch of time is in its bucket, and which reason wins where several apply.

use bitcode::{Decode, Encode};

use crate::Bucket;

/// A reason for a stretch of time.
///
/// A log supports several readings of one moment: a call is open, the turn is silent for long, and
/// the host says how long the tool ran. Each reading claims the moment, and the one declared last
/// here wins. So the order is one of evidence, weakest first:
///
/// | rank | evidence | example |
/// |---|---|---|
/// | 1 | where the moment stands between two stamps | after a prompt, before the first output |
/// | 2 | a call is open | from a call to its result |
/// | 3 | a rule of thumb that corrects those | no edit takes a minute |
/// | 4 | the host timed it | a recorded duration, a stream of output |
///
/// ```text
///                  call                              result
/// CallOpen          ├──────────────────────────────────┤
/// BeyondRecorded    ├──────────────────────────┤
/// RecordedTool                                 ├───────┤
/// timeline          │ human                    │ tool  │
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub(crate) enum Cause {
    // 1. Between two stamps.
    /// No turn is under way. It is what a moment with no claim gets.
    BetweenTurns,
    /// Waiting for a subagent of which no log tells. Any other subagent's log says more.
    Unlogged,
    /// Inside a turn, and neither the model's nor a tool's as far as the log shows: a compaction,
    /// the host's background work, a call with no time.
    Unknown,
    /// From a prompt or result to an answer's first stamp, with the first token somewhere inside.
    Answering,
    /// Between a turn and a command that was logged only once it had run. It takes that time back
    /// from the compaction that the command began.
    BeforeCommand,
    /// A silence inside an answer that is too long to be generation.
    Stall,
    /// From a prompt or result to a first token whose time is known, or to a failure.
    Waiting,

    // 2. A call is open. A tool that runs beside a subagent is the better known of the two.
    /// Waiting for a subagent. It stands in for that subagent's own causes.
    Delegated,
    /// The same, where the wait can be no absence: the host timed it, or asks nobody.
    DelegatedThroughout,
    /// From a call to its result, or a hook of unknown length.
    CallOpen,

    // 3. Rules of thumb. The more a rule knows of the call, the later it stands.
    /// The part of a call that its recorded duration leaves over, where nobody is asked.
    Unexplained,
    /// A silence so long that the person, or the machine, was probably away.
    Away,
    /// A call that was as long, but ended normally where nobody is asked.
    LongCall,
    /// The part of a turn that the host does not count as work, taken from its longest calls.
    TurnExcess,
    /// The part of a call that its recorded duration leaves over, where a person may be asked.
    BeyondRecorded,
    /// A command that outlasted its timeout and did not time out, so it cannot have run all along.
    OverdueShell,
    /// An edit that took far longer than edits do.
    HeldEdit,
    /// A question to the person, or a call that was refused where a person may be asked, unless by a hook.
    Asked,

    // 4. Timed by the host. Work comes last, so a moment is active if anything is known to work.
    /// A request of recorded length that would otherwise be taken for an absence.
    RecordedRequest,
    /// The pause that the host announced before a retry.
    BackOff,
    /// A tool or hook of recorded length.
    RecordedTool,
    /// The model's output was arriving. A tool that runs meanwhile adds no time.
    Streaming,
}

impl Cause {
    /// Every cause, weakest first.
    pub(crate) const ALL: [Self; 22] = [
        Self::BetweenTurns,
        Self::Unlogged,
        Self::Unknown,
        Self::Answering,
        Self::BeforeCommand,
        Self::Stall,
        Self::Waiting,
        Self::Delegated,
        Self::DelegatedThroughout,
        Self::CallOpen,
        Self::Unexplained,
        Self::Away,
        Self::LongCall,
        Self::TurnExcess,
        Self::BeyondRecorded,
        Self::OverdueShell,
        Self::HeldEdit,
        Self::Asked,
        Self::RecordedRequest,
        Self::BackOff,
        Self::RecordedTool,
        Self::Streaming,
    ];

    pub(crate) fn bucket(self) -> Bucket {
        match self {
            Self::Streaming => Bucket::Generation,
            Self::CallOpen | Self::LongCall | Self::RecordedTool => Bucket::Tool,
            Self::Waiting | Self::BackOff => Bucket::Idle,
            Self::Unlogged
            | Self::Unknown
            | Self::Answering
            | Self::Stall
            | Self::Delegated
            | Self::DelegatedThroughout
            | Self::Unexplained
            | Self::RecordedRequest => Bucket::Unsplit,
            Self::BetweenTurns
            | Self::BeforeCommand
            | Self::Away
            | Self::TurnExcess
            | Self::BeyondRecorded
            | Self::OverdueShell
            | Self::HeldEdit
            | Self::Asked => Bucket::Human,
        }
    }

    /// Whether it is unsplit, and yet known to be the model's.
    pub(crate) fn is_models_unsplit(self) -> bool {
        matches!(self, Self::Answering | Self::Stall | Self::RecordedRequest)
    }

    pub(crate) fn is_delegated(self) -> bool {
        matches!(self, Self::Delegated | Self::DelegatedThroughout)
    }
}
