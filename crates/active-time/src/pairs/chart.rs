//! The XmR chart of pair ranges.

use serde::Serialize;
use session_model::Millis;

/// Three sigma in mean moving ranges: 3 / 1.128, where 1.128 is the mean range of two normal draws.
const LIMIT_FACTOR: f64 = 2.66;

/// The same for the moving ranges' own chart.
const MOVING_LIMIT_FACTOR: f64 = 3.267;

/// What a chart's figures are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    /// Total time.
    Total,
    /// Active time.
    Active,
    /// Ready figures from a table.
    Value,
}

/// Each pair's range against a limit. A pair beyond it is one to read, not yet a finding.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RangeChart {
    /// What the figures are.
    pub measure: Measure,
    /// The mean of the ranges that count toward the limit.
    pub mean_range_ms: Option<f64>,
    /// The mean distance from each of those to the next; it takes two pairs.
    pub mean_moving_range_ms: Option<f64>,
    /// The mean range plus 2.66 mean moving ranges.
    pub limit_ms: Option<f64>,
    /// The limit of the moving ranges.
    pub moving_range_limit_ms: Option<f64>,
    /// The pairs, in run order.
    pub pairs: Vec<Pair>,
}

/// One scenario on a [`RangeChart`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pair {
    /// Its name.
    pub scenario: String,
    /// Its first run.
    #[serde(rename = "a_ms")]
    pub a: Millis,
    /// Its second.
    #[serde(rename = "b_ms")]
    pub b: Millis,
    /// The distance between them.
    #[serde(rename = "range_ms")]
    pub range: Millis,
    /// The distance from the range of the counted pair before.
    #[serde(rename = "moving_range_ms")]
    pub moving_range: Option<Millis>,
    /// 1 for the widest; equal ranges share a rank.
    pub rank: usize,
    /// Whether its range is above the mean.
    pub wide: bool,
    /// Whether its range is above the limit, if there is one.
    pub beyond_limit: Option<bool>,
    /// Whether it does not count toward the limit.
    pub left_out: bool,
}

pub(super) fn distance(a: Millis, b: Millis) -> Millis {
    Millis(a.0.abs_diff(b.0))
}

impl RangeChart {
    /// Charts `pairs` in the order given. Those named in `leave_out` do not count toward the limit.
    pub fn of<'n>(
        measure: Measure,
        pairs: impl IntoIterator<Item = (&'n str, [Millis; 2])>,
        leave_out: &[String],
    ) -> Self {
        let mut previous = None;
        let pair = |(scenario, [a, b]): (&str, [Millis; 2])| {
            let (range, left_out) = (distance(a, b), leave_out.iter().any(|name| name == scenario));
            let before = if left_out { None } else { previous.replace(range) };
            let moving_range = before.map(|before| distance(before, range));
            Pair {
                scenario: scenario.to_owned(),
                a,
                b,
                range,
                moving_range,
                rank: 0,
                wide: false,
                beyond_limit: None,
                left_out,
            }
        };
        let mut pairs: Vec<_> = pairs.into_iter().map(pair).collect();

        let mean_range_ms = mean(pairs.iter().filter(|pair| !pair.left_out).map(|pair| pair.range));
        let mean_moving_range_ms = mean(pairs.iter().filter_map(|pair| pair.moving_range));
        let limit_ms = mean_range_ms
            .zip(mean_moving_range_ms)
            .map(|(mean, moving)| mean + LIMIT_FACTOR * moving);
        let mut ranges: Vec<_> = pairs.iter().map(|pair| pair.range).collect();
        ranges.sort_unstable_by(|a, b| b.cmp(a));
        for pair in &mut pairs {
            pair.rank = 1 + ranges.partition_point(|&wider| wider > pair.range);
            pair.wide = mean_range_ms.is_some_and(|mean| pair.range.0 as f64 > mean);
            pair.beyond_limit = limit_ms.map(|limit| pair.range.0 as f64 > limit);
        }
        let moving_range_limit_ms = mean_moving_range_ms.map(|moving| MOVING_LIMIT_FACTOR * moving);
        Self {
            measure,
            mean_range_ms,
            mean_moving_range_ms,
            limit_ms,
            moving_range_limit_ms,
            pairs,
        }
    }

    /// How many pairs count toward the limit.
    pub fn counted(&self) -> usize {
        self.pairs.iter().filter(|pair| !pair.left_out).count()
    }
}

fn mean(values: impl Iterator<Item = Millis>) -> Option<f64> {
    let (sum, count) =
        values.fold((0.0, 0.0), |(sum, count), value| (sum + value.0 as f64, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
