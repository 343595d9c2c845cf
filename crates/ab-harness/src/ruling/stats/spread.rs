//! Means with their spreads, and the rule that some reports build on them.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::{Better, mean};

/// A gap that equals the spread but for rounding is not beyond it.
const TOLERANCE: f64 = 1e-9;

/// Where one arm stands on one measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Level {
    /// The mean per run.
    pub mean: Option<f64>,
    /// The largest mean of one repeat minus the smallest; unknown with a single repeat.
    pub spread: Option<f64>,
    /// The runs that have the measure.
    pub runs: usize,
}

impl Level {
    /// The level of figures that each come with the number of their repeat.
    pub fn of(figures: impl IntoIterator<Item = (u32, f64)>) -> Self {
        let mut repeats: BTreeMap<u32, Vec<f64>> = BTreeMap::new();
        for (repeat, figure) in figures {
            repeats.entry(repeat).or_default().push(figure);
        }
        let means = repeats.values().filter_map(|figures| mean(figures.iter().copied()));
        let spread = means.clone().fold(f64::MIN, f64::max) - means.fold(f64::MAX, f64::min);
        Self {
            mean: mean(repeats.values().flatten().copied()),
            spread: (repeats.len() > 1).then_some(spread),
            runs: repeats.values().map(Vec::len).sum(),
        }
    }
}

/// What [`spread_verdict`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SpreadVerdict {
    /// The first arm is better by more than both spreads.
    AWins,
    /// The second arm is.
    BWins,
    /// The gap is within a spread.
    Tie,
}

/// Writes the name that JSON uses.
impl fmt::Display for SpreadVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The rule that a gap counts when it is beyond both arms' spreads; none if a spread is unknown.
///
/// It is here for comparison only. With two repeats it calls a winner on some measure in more than
/// half of experiments between identical arms.
pub fn spread_verdict(a: Level, b: Level, better: Better) -> Option<SpreadVerdict> {
    let (gap, size) = (a.mean? - b.mean?, a.mean?.abs().max(b.mean?.abs()));
    Some(if gap.abs() <= a.spread?.max(b.spread?) + TOLERANCE * size {
        SpreadVerdict::Tie
    } else if better.favours_a(gap) {
        SpreadVerdict::AWins
    } else {
        SpreadVerdict::BWins
    })
}
