//! The five buckets, and the finer causes behind them.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use session_model::Millis;

/// Where a millisecond went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bucket {
    /// The model was provably streaming.
    Generation,
    /// A tool or hook was running, and the model was not streaming.
    Tool,
    /// The host was provably waiting for a first token.
    Idle,
    /// Waiting or generating: the log cannot tell.
    Unsplit,
    /// The host was waiting for a person.
    Human,
}

impl Bucket {
    /// Every bucket, work first.
    pub const ALL: [Self; 5] =
        [Self::Generation, Self::Tool, Self::Idle, Self::Unsplit, Self::Human];

    /// The name used in reports and JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Generation => "generation",
            Self::Tool => "tool",
            Self::Idle => "idle",
            Self::Unsplit => "unsplit",
            Self::Human => "human",
        }
    }
}

/// Why a stretch of time is in its bucket. Where several causes claim a moment, the last wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause {
    BetweenTurns,
    Unknown,
    /// Between a turn and a command that was logged only once it had run.
    BeforeCommand,
    Stall,
    Waiting,
    /// Waiting for a subagent; stands in for that subagent's own causes.
    Delegated,
    DelegatedRecorded,
    /// From a call to its result.
    CallOpen,
    /// The part of a call that its recorded duration leaves over, where no person was asked.
    Unexplained,
    Away,
    TurnExcess,
    BeyondRecorded,
    OverdueShell,
    HeldEdit,
    Asked,
    RecordedRequest,
    BackOff,
    RecordedTool,
    Streaming,
}

impl Cause {
    pub(crate) const ALL: [Self; 19] = [
        Self::BetweenTurns,
        Self::Unknown,
        Self::BeforeCommand,
        Self::Stall,
        Self::Waiting,
        Self::Delegated,
        Self::DelegatedRecorded,
        Self::CallOpen,
        Self::Unexplained,
        Self::Away,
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
            Self::CallOpen | Self::RecordedTool => Bucket::Tool,
            Self::Waiting | Self::BackOff => Bucket::Idle,
            Self::Unknown
            | Self::Stall
            | Self::Delegated
            | Self::DelegatedRecorded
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

    pub(crate) fn is_delegated(self) -> bool {
        matches!(self, Self::Delegated | Self::DelegatedRecorded)
    }
}

/// The time in each [`Bucket`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "each field is described by its bucket")]
pub struct Times {
    pub generation: Millis,
    pub tool: Millis,
    pub idle: Millis,
    pub unsplit: Millis,
    pub human: Millis,
}

impl Times {
    /// Known work. True active time lies between this and this plus `unsplit`.
    pub fn active(&self) -> Millis {
        self.generation + self.tool
    }

    /// All but the time spent waiting for a person.
    pub fn total(&self) -> Millis {
        self.active() + self.idle + self.unsplit
    }

    /// The time in `bucket`.
    pub fn of(mut self, bucket: Bucket) -> Millis {
        *self.of_mut(bucket)
    }

    pub(crate) fn of_mut(&mut self, bucket: Bucket) -> &mut Millis {
        match bucket {
            Bucket::Generation => &mut self.generation,
            Bucket::Tool => &mut self.tool,
            Bucket::Idle => &mut self.idle,
            Bucket::Unsplit => &mut self.unsplit,
            Bucket::Human => &mut self.human,
        }
    }
}

impl Serialize for Times {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Times", 7)?;
        fields.serialize_field("total_ms", &self.total())?;
        fields.serialize_field("active_ms", &self.active())?;
        fields.serialize_field("generation_ms", &self.generation)?;
        fields.serialize_field("tool_ms", &self.tool)?;
        fields.serialize_field("idle_ms", &self.idle)?;
        fields.serialize_field("unsplit_ms", &self.unsplit)?;
        fields.serialize_field("human_ms", &self.human)?;
        fields.end()
    }
}

/// How much time each rule of thumb moved. All but `stalls` went to the human bucket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Guesses {
    /// Edits and writes held for over 2 s, taken as waiting for permission.
    #[serde(rename = "held_edits_ms")]
    pub held_edits: Millis,
    /// Shell calls that outlasted their timeout without timing out.
    #[serde(rename = "overdue_shells_ms")]
    pub overdue_shells: Millis,
    /// Calls that took over 2 s longer than the host says the tool ran.
    #[serde(rename = "beyond_recorded_ms")]
    pub beyond_recorded: Millis,
    /// Turns that took longer than the host says it worked.
    #[serde(rename = "turn_excess_ms")]
    pub turn_excess: Millis,
    /// Long silences inside a turn.
    #[serde(rename = "away_ms")]
    pub away: Millis,
    /// Silences of over 120 s inside an answer, moved from generation to unsplit.
    #[serde(rename = "stalls_ms")]
    pub stalls: Millis,
}

impl Guesses {
    pub(crate) fn of_mut(&mut self, cause: Cause) -> Option<&mut Millis> {
        Some(match cause {
            Cause::HeldEdit => &mut self.held_edits,
            Cause::OverdueShell => &mut self.overdue_shells,
            Cause::BeyondRecorded => &mut self.beyond_recorded,
            Cause::TurnExcess => &mut self.turn_excess,
            Cause::Away => &mut self.away,
            Cause::Stall => &mut self.stalls,
            _ => return None,
        })
    }
}
