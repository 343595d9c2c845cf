//! Pairs two arms' runs and rules on them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::account::Accounts;
use super::lost::{counted_against, may_be_own_doing};
use super::summary::level;
use super::{Causes, Figures, Group, Metric, Results, Run, Settings};
use crate::stats::{
    Measure, Ruling, SpreadVerdict, TaskRuns, Verdict, judge, mean, spread_verdict,
};
use crate::stored::Comparison;

/// The smallest gaps worth knowing about. They shape the advice on more runs, never a verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Margins {
    /// For tokens, cost and time, as a ratio above 1.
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

/// Both arms' figures for one task and repeat.
struct Slot<'a> {
    task: &'a str,
    figures: [Figures; 2],
}

impl Margins {
    /// The ruling on each of `metrics`.
    fn judge(&self, metrics: &[Metric], slots: &[Slot<'_>]) -> Vec<Ruling> {
        let family = metrics.iter().map(|&metric| {
            let task = |slots: &[Slot<'_>]| {
                let [a, b] = [0, 1]
                    .map(|arm| slots.iter().filter_map(|it| it.figures[arm][metric]).collect());
                TaskRuns { a, b }
            };
            self.measure(metric, by_task(slots).map(task).collect())
        });
        judge(&family.collect::<Vec<_>>())
    }

    fn measure(&self, metric: Metric, tasks: Vec<TaskRuns>) -> Measure {
        match metric {
            Metric::Pass => Measure { margin: self.pass, ..Measure::rate(tasks) },
            Metric::InputTokens
            | Metric::OutputTokens
            | Metric::Cost
            | Metric::WallMs
            | Metric::TotalMs
            | Metric::ActiveMs => Measure { margin: self.ratio.ln(), ..Measure::ratio(tasks) },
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
    /// What the paired runs of one task cost on average, in dollars.
    pub cost_per_task: Option<f64>,
    /// Each metric that is judged.
    pub metrics: BTreeMap<Metric, Judgement>,
    /// Where the gap in cost came from.
    pub causes: Causes,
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
    pub(super) fn of(
        group: &Group<'_>,
        pair: &Comparison,
        results: &Results,
        settings: &Settings,
        accounts: &Accounts<'_>,
    ) -> Option<Self> {
        let (lost, margins, judged) = (&results.lost, &settings.margins, settings.judged());
        let [a, b] = [&pair.a, &pair.b]
            .map(|arm| group.arms.get(arm.as_str()).map_or(&[][..], Vec::as_slice));
        if a.is_empty() && b.is_empty() {
            return None;
        }
        let slots = paired(a, b);
        let mut rulings = margins.judge(&judged, &slots);
        for (win, arm, own, rivals) in
            [(Verdict::AWins, &pair.a, a, b), (Verdict::BWins, &pair.b, b, a)]
        {
            let is_own = |it: &&Run| {
                (&*it.key.set, &*it.key.model, &it.key.arm) == (group.set, group.model, arm)
            };
            let lost: Vec<_> =
                lost.iter().filter(is_own).filter(|it| may_be_own_doing(it)).collect();
            if !lost.is_empty() && rulings.iter().any(|ruling| ruling.verdict == win) {
                // The winner is the first arm here.
                let harsher = margins.judge(&judged, &paired_with_lost(own, &lost, rivals));
                for (ruling, harsher) in rulings.iter_mut().zip(harsher) {
                    if ruling.verdict == win && harsher.verdict != Verdict::AWins {
                        (ruling.verdict, ruling.outlook) = (Verdict::Withheld, None);
                    }
                }
            }
        }
        let pairs: Vec<_> = a.iter().filter_map(|&run| Some([run, partner(run, b)?])).collect();
        let arms = [results.arm(&pair.a)?, results.arm(&pair.b)?];
        let tasks = by_task(&slots).count();
        let cost = mean(pairs.iter().flatten().filter_map(|run| run.figures[Metric::Cost]));
        let metrics = judged.into_iter().zip(rulings).map(|(metric, mut ruling)| {
            let mut spread_verdict =
                spread_verdict(level(a, metric), level(b, metric), metric.better());
            if results.rehearsal {
                (ruling.verdict, ruling.outlook, spread_verdict) = (Verdict::Rehearsal, None, None);
            }
            (metric, Judgement { ruling, spread_verdict })
        });
        Some(Self {
            set: group.set.to_owned(),
            model: group.model.to_owned(),
            a: pair.a.clone(),
            b: pair.b.clone(),
            tasks,
            cost_per_task: cost.map(|cost| cost * 2.0 * pairs.len() as f64 / tasks as f64),
            causes: Causes::of(arms, [a, b], &pairs, accounts),
            paired_runs: 2 * slots.len(),
            dropped_runs: a.len() + b.len() - 2 * slots.len(),
            metrics: metrics.collect(),
        })
    }
}

/// The runs of each task and repeat that both arms finished, which keeps the arms balanced after a
/// cost cap.
fn paired<'a>(a: &[&'a Run], b: &[&'a Run]) -> Vec<Slot<'a>> {
    let slot = |run: &&'a Run| {
        Some(Slot { task: &run.key.task, figures: [run.figures, partner(run, b)?.figures] })
    };
    a.iter().filter_map(slot).collect()
}

/// The same, with the `lost` attempts of the first arm counted against it.
fn paired_with_lost<'a>(own: &[&'a Run], lost: &[&'a Run], rivals: &[&'a Run]) -> Vec<Slot<'a>> {
    let slot = |rival: &&'a Run| {
        let result = partner(rival, own);
        let lost: Vec<_> = lost.iter().copied().filter(|it| place(it) == place(rival)).collect();
        let figures = [counted_against(result, &lost, rival), rival.figures];
        (result.is_some() || !lost.is_empty()).then_some(Slot { task: &rival.key.task, figures })
    };
    rivals.iter().filter_map(slot).collect()
}

fn partner<'a>(run: &Run, others: &[&'a Run]) -> Option<&'a Run> {
    Some(others[others.binary_search_by_key(&place(run), |other| place(other)).ok()?])
}

fn place(run: &Run) -> (&str, u32) {
    (&run.key.task, run.key.repeat)
}

fn by_task<'a>(slots: &'a [Slot<'a>]) -> impl Iterator<Item = &'a [Slot<'a>]> {
    slots.chunk_by(|x, y| x.task == y.task)
}
