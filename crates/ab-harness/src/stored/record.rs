//! One line of `results.jsonl`.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use session_model::{Millis, Usage};

use crate::Usd;

/// Which planned run an attempt belongs to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunKey {
    /// The task's set.
    pub set: String,
    /// The task's id, unique across sets.
    pub task: String,
    /// The model, as the host names it.
    pub model: String,
    /// The arm's name.
    pub arm: String,
    /// Which repeat, from 1.
    pub repeat: u32,
}

impl fmt::Display for RunKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} #{}", self.task, self.model, self.arm, self.repeat)
    }
}

/// How an attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RunOutcome {
    /// The checker accepted the workspace.
    Pass,
    /// The checker refused it, or the run outgrew the context or the output limit.
    Fail,
    /// The host or the checker ran out of time: a failure.
    Timeout,
    /// The provider gave no usable answer, which is no fault of the arm.
    ProviderError,
    /// Its environment did not start or was lost, or its tests gave no reward.
    EnvironmentError,
    /// The cap, the user, a suspension or a crash ended it early.
    Stopped,
    /// A protected file was changed or an answer read while it ran, and it could have done that.
    CheckoutChanged,
}

impl RunOutcome {
    /// Whether this is a result for its arm. Other attempts are only spending.
    pub fn counts(self) -> bool {
        matches!(self, Self::Pass | Self::Fail | Self::Timeout)
    }
}

impl fmt::Display for RunOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Timeout => "timeout",
            Self::ProviderError => "provider-error",
            Self::EnvironmentError => "environment-error",
            Self::Stopped => "stopped",
            Self::CheckoutChanged => "checkout-changed",
        })
    }
}

/// Where an attempt's cost comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CostBasis {
    /// The host reported it.
    Host,
    /// The trace's tokens at the experiment's prices, or else at list prices.
    Prices,
    /// It cannot be known, and the dearest run so far was charged in its place.
    Assumed,
}

/// What `confusion` and `active-time` found in an attempt's trace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// The tokens of every response, subagents and side calls included.
    pub tokens: Usage,
    /// The answers whose tokens the provider did not report.
    #[serde(default)]
    pub unmetered_answers: u64,
    /// Calls that the model issued.
    pub tool_calls: u64,
    /// Results marked as failed; unknown, like the next two, if the trace hides some outcomes.
    pub errors: Option<u64>,
    /// Errors refused before the tool ran.
    pub rejected: Option<u64>,
    /// Errors that a permission rule caused.
    pub denied: Option<u64>,
    /// Repeated searches.
    pub redundant: u64,
    /// Shell calls that did an active tool's job; unknown if the trace records no tool set.
    pub wrong_tool: Option<u64>,
    /// Calls before the first that named the edited file; unknown without an edit.
    pub calls_before_touch: Option<u64>,
    /// From the first event to the last.
    pub total_ms: Option<Millis>,
    /// Generation and tool time.
    pub active_ms: Option<Millis>,
    /// Calls by tool name, nested ones included.
    pub calls_by_tool: BTreeMap<String, u64>,
}

impl Score {
    /// Its tokens, if the provider reported them all. No request takes no input.
    pub fn known_tokens(&self) -> Option<Usage> {
        Some(self.tokens).filter(|tokens| tokens.total_input().0 > 0 && self.unmetered_answers == 0)
    }
}

/// One attempt at a planned run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    /// The name of its folder under `runs/`.
    pub id: String,
    /// The planned run.
    #[serde(flatten)]
    pub key: RunKey,
    /// How it ended.
    pub outcome: RunOutcome,
    /// Why, in a line, unless it passed.
    pub reason: Option<String>,
    /// What a Harbor task's tests gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reward: Option<f64>,
    /// When the host was started.
    pub started: jiff::Timestamp,
    /// How long the host ran; unknown if the harness died first.
    pub wall_ms: Option<Millis>,
    /// What it was charged against the cap.
    pub cost: Usd,
    /// Where `cost` comes from.
    pub cost_basis: CostBasis,
    /// Its figures; unknown if it left no readable trace.
    pub score: Option<Score>,
    /// Why a trace that it left could not be scored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score_error: Option<String>,
    /// Protected paths and task answers that its calls named.
    pub flags: Vec<String>,
    /// Whether the model was a script.
    pub rehearsal: bool,
}

impl RunRecord {
    /// The cost as a measurement: unknown where the charge was only assumed.
    pub fn measured_cost(&self) -> Option<Usd> {
        (self.cost_basis != CostBasis::Assumed).then_some(self.cost)
    }
}
