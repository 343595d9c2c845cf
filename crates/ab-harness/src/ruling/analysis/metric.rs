//! What is measured on each run.

use std::fmt;
use std::ops::{Index, IndexMut};

use serde::Serialize;

use crate::stats::Better;
use crate::stored::Score;

/// A figure that a run can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// 1 for a pass, 0 for a failure or a timeout.
    Pass,
    /// Input plus cache reads and writes.
    InputTokens,
    /// Output, thinking included.
    OutputTokens,
    /// US dollars.
    Cost,
    /// Calls that the model issued.
    ToolCalls,
    /// Results marked as failed.
    Errors,
    /// Errors refused before the tool ran.
    Rejected,
    /// Errors that a permission rule caused.
    Denied,
    /// Repeated searches.
    Redundant,
    /// Shell calls that did an active tool's job. Never judged, since it can only count against the
    /// arm that has the tool.
    WrongTool,
    /// Calls before the first that named the edited file; only runs that edited have it.
    CallsBeforeTouch,
    /// How long the host ran, in milliseconds.
    WallMs,
    /// From the trace's first event to its last.
    TotalMs,
    /// Generation and tool time.
    ActiveMs,
}

impl Metric {
    /// Every metric, in the order of a CSV's columns.
    pub const ALL: [Self; 14] = [
        Self::Pass,
        Self::InputTokens,
        Self::OutputTokens,
        Self::Cost,
        Self::ToolCalls,
        Self::Errors,
        Self::Rejected,
        Self::Denied,
        Self::Redundant,
        Self::WrongTool,
        Self::CallsBeforeTouch,
        Self::WallMs,
        Self::TotalMs,
        Self::ActiveMs,
    ];

    /// The metrics that get a verdict by default. Each one more would make the others harder to prove.
    pub const JUDGED: [Self; 7] = [
        Self::Pass,
        Self::InputTokens,
        Self::Cost,
        Self::Errors,
        Self::Rejected,
        Self::Redundant,
        Self::CallsBeforeTouch,
    ];

    /// Whether a verdict on it would be fair to both arms.
    pub fn can_be_judged(self) -> bool {
        self != Self::WrongTool
    }

    /// Which way the metric is good.
    pub fn better(self) -> Better {
        if self == Self::Pass { Better::Higher } else { Better::Lower }
    }
}

/// Writes the name that JSON and CSV use.
impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A run's figures, indexed by [`Metric`]. Each is unknown until set.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures([Option<f64>; Metric::ALL.len()]);

impl Figures {
    /// Replaces the figures that come from a trace.
    pub(crate) fn set_score(&mut self, score: &Score) {
        let tokens = score.known_tokens();
        let counts = [
            (Metric::InputTokens, tokens.map(|tokens| tokens.total_input().0)),
            (Metric::OutputTokens, tokens.map(|tokens| tokens.output.0)),
            (Metric::ToolCalls, Some(score.tool_calls)),
            (Metric::Errors, score.errors),
            (Metric::Rejected, score.rejected),
            (Metric::Denied, score.denied),
            (Metric::Redundant, Some(score.redundant)),
            (Metric::WrongTool, score.wrong_tool),
            (Metric::CallsBeforeTouch, score.calls_before_touch),
            (Metric::TotalMs, score.total_ms.map(|time| time.0)),
            (Metric::ActiveMs, score.active_ms.map(|time| time.0)),
        ];
        for (metric, count) in counts {
            self[metric] = count.map(|count| count as f64);
        }
    }
}

impl Index<Metric> for Figures {
    type Output = Option<f64>;
    fn index(&self, metric: Metric) -> &Option<f64> {
        &self.0[metric as usize]
    }
}

impl IndexMut<Metric> for Figures {
    fn index_mut(&mut self, metric: Metric) -> &mut Option<f64> {
        &mut self.0[metric as usize]
    }
}
