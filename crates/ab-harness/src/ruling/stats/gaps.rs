//! From runs to one difference per task.

use serde::Serialize;

use super::{mean, variance};

/// A difference this small, relative to its terms, is rounding. It must become zero, because the
/// test looks at signs and proportions and would take it as seriously as any other.
const ROUNDING: f64 = 1e-12;

/// How two arms are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// By the difference of their logarithms, whose `exp` is a ratio of geometric means.
    Log,
    /// By their plain difference.
    Linear,
}

/// Which way a measure is good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    /// As with a pass rate.
    Higher,
    /// As with a cost.
    Lower,
}

impl Better {
    /// Whether a gap of `a` minus `b` speaks for `a`.
    pub fn favours_a(self, gap: f64) -> bool {
        (gap > 0.0) == (self == Self::Higher)
    }
}

/// One task's figures in each arm, one per repeat. Leave unknown figures out; never write them as 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskRuns {
    /// The first arm's.
    pub a: Vec<f64>,
    /// The second arm's.
    pub b: Vec<f64>,
}

/// One thing measured on every task.
#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// The figures. Measures that are judged together list the same tasks in the same order.
    pub tasks: Vec<TaskRuns>,
    /// How to compare them. On [`Scale::Log`] a figure of zero or less has no ratio, and counts as
    /// unknown. Only an arm with no other figures, such as a free one, makes the scale linear.
    pub scale: Scale,
    /// Which way is good.
    pub better: Better,
    /// The smallest gap worth knowing about, on `scale`.
    pub margin: f64,
}

impl Measure {
    /// The default margin of a ratio.
    pub const RATIO_MARGIN: f64 = 1.25;
    /// The default margin of a rate.
    pub const RATE_MARGIN: f64 = 0.1;
    /// The default margin of a count per run.
    pub const COUNT_MARGIN: f64 = 0.5;

    /// An amount such as tokens or money, compared as a ratio; lower is better.
    pub fn ratio(tasks: Vec<TaskRuns>) -> Self {
        Self { tasks, scale: Scale::Log, better: Better::Lower, margin: Self::RATIO_MARGIN.ln() }
    }

    /// Passes as 1 and failures as 0; higher is better.
    pub fn rate(tasks: Vec<TaskRuns>) -> Self {
        Self { tasks, scale: Scale::Linear, better: Better::Higher, margin: Self::RATE_MARGIN }
    }

    /// A count such as errors; lower is better.
    pub fn count(tasks: Vec<TaskRuns>) -> Self {
        Self { tasks, scale: Scale::Linear, better: Better::Lower, margin: Self::COUNT_MARGIN }
    }
}

/// A measure, reduced to what the test needs.
pub(super) struct Gaps {
    /// The mean of `a` minus the mean of `b` per task; none where either arm has no figure.
    pub(super) by_task: Vec<Option<f64>>,
    pub(super) scale: Scale,
    pub(super) margin: f64,
    /// The plain mean of each arm over the tasks that have a gap.
    pub(super) means: [Option<f64>; 2],
    /// The mean variance between repeats of one task in one arm.
    pub(super) within_variance: Option<f64>,
    /// The mean number of repeats of one task in one arm.
    pub(super) repeats: f64,
}

impl Gaps {
    pub(super) fn of(measure: &Measure) -> Self {
        let is_free = |arm: fn(&TaskRuns) -> &Vec<f64>| {
            let mut figures =
                measure.tasks.iter().flat_map(arm).filter(|it| it.is_finite()).peekable();
            figures.peek().is_some() && figures.all(|figure| *figure <= 0.0)
        };
        let has_ratios =
            measure.scale == Scale::Log && !is_free(|task| &task.a) && !is_free(|task| &task.b);
        let known = |values: &[f64]| {
            let is_known = |value: &f64| value.is_finite() && (*value > 0.0 || !has_ratios);
            values.iter().copied().filter(is_known).collect::<Vec<_>>()
        };
        let mut tasks: Vec<_> = (measure.tasks.iter())
            .map(|task| {
                Some([known(&task.a), known(&task.b)])
                    .filter(|arms| !arms.iter().any(Vec::is_empty))
            })
            .collect();
        let means =
            [0, 1].map(|arm| mean(tasks.iter().flatten().flat_map(|arms| &arms[arm]).copied()));

        let (scale, margin) = match measure.scale {
            Scale::Log if has_ratios => {
                tasks
                    .iter_mut()
                    .flatten()
                    .flatten()
                    .flatten()
                    .for_each(|value| *value = value.ln());
                (Scale::Log, measure.margin)
            }
            // The same relative margin, at the size that these figures have.
            Scale::Log => (
                Scale::Linear,
                measure.margin * mean(means.into_iter().flatten()).unwrap_or(0.0).abs(),
            ),
            Scale::Linear => (Scale::Linear, measure.margin),
        };

        let cells = || tasks.iter().flatten().flatten();
        Self {
            by_task: tasks.iter().map(|arms| gap(arms.as_ref()?)).collect(),
            scale,
            margin,
            means,
            within_variance: mean(cells().filter_map(|cell| variance(cell))),
            repeats: mean(cells().map(|cell| cell.len() as f64)).unwrap_or(0.0),
        }
    }

    pub(super) fn known(&self) -> Vec<f64> {
        self.by_task.iter().flatten().copied().collect()
    }

    /// Each task's gap, scaled so that the absolute value of their sum is the test's statistic.
    /// None if there is no gap at all.
    pub(super) fn normalized(&self) -> Option<Vec<f64>> {
        let length = self.by_task.iter().flatten().fold(0.0, |length: f64, gap| length.hypot(*gap));
        (length > 0.0).then(|| self.by_task.iter().map(|gap| gap.unwrap_or(0.0) / length).collect())
    }
}

fn gap([a, b]: &[Vec<f64>; 2]) -> Option<f64> {
    let (a, b) = (mean(a.iter().copied())?, mean(b.iter().copied())?);
    let gap = if (a - b).abs() <= ROUNDING * a.abs().max(b.abs()) { 0.0 } else { a - b };
    gap.is_finite().then_some(gap)
}
