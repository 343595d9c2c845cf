use serde::Serialize;

use super::gaps::Gaps;
use super::{MIN_TASKS, Verdict, mean, variance};

/// With these, `SIZE_FACTOR * variance / gap² + SIZE_FLOOR` tasks find a true gap about four times
/// in five. The factor is the usual 7.8 raised for max-T, and the floor pays for small samples.
const SIZE_FACTOR: f64 = 11.2;
const SIZE_FLOOR: f64 = 4.0;
const MOST_REPEATS: u32 = 20;

/// What more runs would bring. Estimated from few tasks, it is a rough guide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Outlook {
    /// The whole interval lies within the margin: any gap is too small to matter.
    WithinMargin,
    /// The question is open.
    NeedsMore {
        /// The tasks in all that would settle it.
        tasks: u64,
        /// The repeats of the present tasks that would do instead, if any would.
        repeats: Option<u32>,
    },
}

impl Outlook {
    pub(super) fn of(gaps: &Gaps, verdict: Verdict, interval: Option<[f64; 2]>) -> Option<Self> {
        if interval.is_some_and(|ends| ends.iter().all(|end| end.abs() < gaps.margin)) {
            return Some(Self::WithinMargin);
        }
        if verdict.is_win() || verdict == Verdict::NoVariation {
            return None;
        }
        let known = gaps.known();
        let (n, between) = (known.len(), variance(&known)?);
        let gap = mean(known)?.abs().max(gaps.margin);
        let need = |variance: f64| SIZE_FACTOR * variance / (gap * gap) + SIZE_FLOOR;

        // Repeats shrink only the part of the variance that lies within a task.
        let repeats = gaps.within_variance.filter(|_| n >= MIN_TASKS).and_then(|within| {
            let noise = 2.0 * within;
            let lasting = (between - noise / gaps.repeats).max(0.0);
            let more = gaps.repeats as u32 + 1..=MOST_REPEATS;
            more.into_iter().find(|&repeats| need(lasting + noise / f64::from(repeats)) <= n as f64)
        });
        let tasks = (need(between).ceil() as u64).max(MIN_TASKS.max(n + 1) as u64);
        Some(Self::NeedsMore { tasks, repeats })
    }
}
