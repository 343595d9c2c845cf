use serde::Serialize;
use session_model::Millis;

use super::Pair;
use super::chart::distance;
use crate::Figures;

/// A figure is level when the runs differ by at most this share of the larger.
const LEVEL: f64 = 0.1;

/// Times closer than this differ by the host's own jitter.
const JITTER: Millis = Millis::from_secs(1);

/// What the difference between two runs amounts to. A pair is [wide](Pair::wide) on a chart when its
/// range is above the mean, and *flat* on active time when that range is under a quarter of its
/// total range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    /// Wide on active time and not flat, with a [`Difference`] to show for it.
    Work,
    /// Wide on total time and flat, and the logs show that the rest was waiting.
    Latency,
    /// Wide, but the logs do not show why.
    Undecided,
    /// Wide, with a [`Difference`] that accounts for only some of it.
    Mixed,
    /// Wide on neither chart.
    Ordinary,
}

/// A measure of work in which two runs clearly differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Difference {
    /// The tool bucket.
    ToolTime,
    /// The generation bucket.
    Generation,
    /// The number of calls.
    Calls,
    /// The number of output tokens.
    OutputTokens,
}

fn is_level(a: u64, b: u64) -> bool {
    a.abs_diff(b) as f64 <= LEVEL * a.max(b) as f64
}

/// Whether the output is level, if both runs' is known.
fn has_level_output([a, b]: &[Figures; 2]) -> Option<bool> {
    Some(is_level(a.whole_output()?.0, b.whole_output()?.0))
}

impl Difference {
    /// Those of `runs`, whose place on the chart of active time is `on_active`.
    pub(super) fn all_of(runs: &[Figures; 2], on_active: &Pair) -> Vec<Self> {
        // In long runs, a range beyond the limit can still be a small share.
        let explains_outlier = |apart: Millis| {
            on_active.beyond_limit == Some(true) && apart + apart >= on_active.range
        };
        let differ = |a: Millis, b: Millis| {
            distance(a, b) >= JITTER && (!is_level(a.0, b.0) || explains_outlier(distance(a, b)))
        };
        let [a, b] = runs;
        let all = [
            (Self::ToolTime, differ(a.times.tool, b.times.tool)),
            (Self::Generation, differ(a.times.generation, b.times.generation)),
            (Self::Calls, !is_level(a.calls(), b.calls())),
            (Self::OutputTokens, has_level_output(runs) == Some(false)),
        ];
        all.into_iter().filter_map(|(difference, shows)| shows.then_some(difference)).collect()
    }
}

impl Reading {
    pub(super) fn of(
        runs: &[Figures; 2],
        [on_total, on_active]: [&Pair; 2],
        differences: &[Difference],
    ) -> Self {
        let is_small = |range: Millis| range.0.saturating_mul(4) < on_total.range.0;
        let is_flat = on_total.wide && is_small(on_active.range);
        let shows_work = !differences.is_empty();
        // Thinking is unsplit too, but would raise the output.
        let [a, b] = runs.each_ref().map(|run| run.times);
        let shows_wait = is_small(distance(a.subagents() + a.other(), b.subagents() + b.other()))
            && (is_small(distance(a.unsplit, b.unsplit)) || has_level_output(runs) == Some(true));

        if !on_total.wide && !on_active.wide {
            Self::Ordinary
        } else if on_active.wide && shows_work {
            if is_flat { Self::Mixed } else { Self::Work }
        } else if is_flat {
            if shows_wait { Self::Latency } else { Self::Undecided }
        } else if shows_work {
            Self::Mixed
        } else {
            Self::Undecided
        }
    }
}
