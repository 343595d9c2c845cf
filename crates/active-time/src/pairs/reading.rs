use serde::Serialize;
use session_model::Millis;

use super::chart::distance;
use crate::Figures;

/// Output is level when the runs differ by at most this share of the larger.
const LEVEL_OUTPUT: f64 = 0.1;

/// What the difference between two runs amounts to. A pair is *wide* on a chart when its range is
/// above the mean, and *flat* on active time when that range is under a quarter of its total range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reading {
    /// Wide on active time: the runs did different work.
    Work,
    /// Wide on total time but flat on active: one run waited longer.
    Latency,
    /// As for latency, but the difference is unsplit and output is not level, so it may be thinking.
    Undecided,
    /// Wide on total time, and neither wide nor flat on active.
    Mixed,
    /// Wide on neither.
    Ordinary,
}

impl Reading {
    pub(super) fn of([a, b]: &[Figures; 2], wide_on_total: bool, wide_on_active: bool) -> Self {
        let total = distance(a.times.total(), b.times.total());
        let is_small = |range: Millis| range.0.saturating_mul(4) < total.0;
        let output = a.tokens.output().zip(b.tokens.output());
        let is_level = output
            .is_some_and(|(a, b)| a.0.abs_diff(b.0) as f64 <= LEVEL_OUTPUT * a.max(b).0 as f64);

        if wide_on_total && is_small(distance(a.times.active(), b.times.active())) {
            let is_known_wait = is_small(distance(a.times.unsplit, b.times.unsplit));
            if is_known_wait || is_level { Self::Latency } else { Self::Undecided }
        } else if wide_on_active {
            Self::Work
        } else if wide_on_total {
            Self::Mixed
        } else {
            Self::Ordinary
        }
    }
}
