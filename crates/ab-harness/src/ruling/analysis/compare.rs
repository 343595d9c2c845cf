//! Pairs two arms' runs and rules on them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::summary::level;
use super::{Group, Metric, Run};
use crate::stats::{Measure, Ruling, SpreadVerdict, TaskRuns, judge, spread_verdict};
use crate::stored::Comparison;

/// The smallest gaps worth knowing about. They shape the advice on more runs, never a verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Margins {
    /// For tokens and cost, as a ratio above 1.
    pub ratio: f64,
    /// For the pass rate, as a fraction.
    pub pass: f64,
    /// For counts, per run.
    pub count: f64,
}

impl Default for Margins {
    fn default() -> Self {
        Self {
            ratio: Measure::RATIO_MARGIN,
            pass: Measure::RATE_MARGIN,
            count: Measure::COUNT_MARGIN,
        }
    }
}

impl Margins {
    fn measure(&self, metric: Metric, tasks: Vec<TaskRuns>) -> Measure {
        match metric {
            Metric::Pass => Measure { margin: self.pass, ..Measure::rate(tasks) },
            Metric::InputTokens | Metric::Cost => {
                Measure { margin: self.ratio.ln(), ..Measure::ratio(tasks) }
            }
            _ => Measure { margin: self.count, ..Measure::count(tasks) },
        }
    }
}

/// The verdicts on two arms for one task set and model. They share one 5% risk of a false call.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdicts {
    /// The task set.
    pub set: String,
    /// The model.
    pub model: String,
    /// The first arm.
    pub a: String,
    /// The second arm.
    pub b: String,
    /// The tasks on which both arms finished the same repeat.
    pub tasks: usize,
    /// The runs of either arm that have a partner in the other.
    pub paired_runs: usize,
    /// The runs that have none, and are left out.
    pub dropped_runs: usize,
    /// Each of [`Metric::JUDGED`].
    pub metrics: BTreeMap<Metric, Judgement>,
}

/// The verdict on one metric.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Judgement {
    /// By the default method.
    #[serde(flatten)]
    pub ruling: Ruling,
    /// By the spread rule, over all of both arms' runs; unknown with a single repeat.
    pub spread_verdict: Option<SpreadVerdict>,
}

impl Verdicts {
    /// None if neither arm has a run in `group`.
    pub(super) fn of(group: &Group<'_>, pair: &Comparison, margins: &Margins) -> Option<Self> {
        let [a, b] = [&pair.a, &pair.b]
            .map(|arm| group.arms.get(arm.as_str()).map_or(&[][..], Vec::as_slice));
        if a.is_empty() && b.is_empty() {
            return None;
        }
        let slots = paired(a, b);
        let tasks = || slots.chunk_by(|x, y| x[0].key.task == y[0].key.task);
        let family = Metric::JUDGED.map(|metric| {
            let figures = |slots: &[[&Run; 2]], arm: usize| {
                slots.iter().filter_map(|slot| slot[arm].figures[metric]).collect()
            };
            margins.measure(
                metric,
                tasks()
                    .map(|slots| TaskRuns { a: figures(slots, 0), b: figures(slots, 1) })
                    .collect(),
            )
        });
        let metrics = Metric::JUDGED.into_iter().zip(judge(&family)).map(|(metric, ruling)| {
            let spread_verdict =
                spread_verdict(level(a, metric), level(b, metric), metric.better());
            (metric, Judgement { ruling, spread_verdict })
        });
        Some(Self {
            set: group.set.to_owned(),
            model: group.model.to_owned(),
            a: pair.a.clone(),
            b: pair.b.clone(),
            tasks: tasks().count(),
            paired_runs: 2 * slots.len(),
            dropped_runs: a.len() + b.len() - 2 * slots.len(),
            metrics: metrics.collect(),
        })
    }
}

/// The runs of each task and repeat that both arms finished, which keeps the arms balanced after a
/// cost cap.
fn paired<'a>(a: &[&'a Run], b: &[&'a Run]) -> Vec<[&'a Run; 2]> {
    let slot = |run: &'a Run| (&run.key.task, run.key.repeat);
    let partner = |run: &'a Run| b.binary_search_by_key(&slot(run), |other| slot(other)).ok();
    a.iter().filter_map(|run| Some([*run, b[partner(run)?]])).collect()
}
