//! The five buckets, and the time in each.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use session_model::Millis;

use crate::cause::Cause;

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
    /// The log cannot tell waiting from working.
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

/// The time in each [`Bucket`].
///
/// The [total](Self::total) also divides by who was waited for, which every log can tell: the
/// [model](Self::model), a `tool`, [subagents](Self::subagents) and the [rest](Self::other).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "each field is described by its bucket")]
pub struct Times {
    pub generation: Millis,
    pub tool: Millis,
    pub idle: Millis,
    pub unsplit: Millis,
    pub human: Millis,
    /// Two parts of `unsplit`.
    models_unsplit: Millis,
    subagents: Millis,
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

    /// From each prompt or result to the end of the answer: generation, idle and some of unsplit.
    pub fn model(&self) -> Millis {
        self.generation + self.idle + self.models_unsplit
    }

    /// The part of unsplit spent waiting for subagents of which no log tells.
    pub fn subagents(&self) -> Millis {
        self.subagents
    }

    /// The rest of unsplit: compactions, the host's background work, and calls with no time.
    pub fn other(&self) -> Millis {
        self.unsplit - self.models_unsplit - self.subagents
    }

    /// The time in `bucket`.
    pub fn of(mut self, bucket: Bucket) -> Millis {
        *self.of_mut(bucket)
    }

    #[inline]
    pub(crate) fn add(&mut self, length: Millis, cause: Cause) {
        *self.of_mut(cause.bucket()) += length;
        if cause.is_models_unsplit() {
            self.models_unsplit += length;
        } else if cause == Cause::Unlogged {
            self.subagents += length;
        }
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        Bucket::ALL.into_iter().for_each(|bucket| *self.of_mut(bucket) += other.of(bucket));
        self.models_unsplit += other.models_unsplit;
        self.subagents += other.subagents;
    }

    fn of_mut(&mut self, bucket: Bucket) -> &mut Millis {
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
        let mut fields = serializer.serialize_struct("Times", 10)?;
        fields.serialize_field("total_ms", &self.total())?;
        fields.serialize_field("active_ms", &self.active())?;
        fields.serialize_field("generation_ms", &self.generation)?;
        fields.serialize_field("tool_ms", &self.tool)?;
        fields.serialize_field("idle_ms", &self.idle)?;
        fields.serialize_field("unsplit_ms", &self.unsplit)?;
        fields.serialize_field("human_ms", &self.human)?;
        fields.serialize_field("model_ms", &self.model())?;
        fields.serialize_field("subagents_ms", &self.subagents)?;
        fields.serialize_field("other_ms", &self.other())?;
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
    /// All that went to the human bucket.
    pub fn human(&self) -> Millis {
        self.held_edits + self.overdue_shells + self.beyond_recorded + self.turn_excess + self.away
    }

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
