//! Attempts that have no result. They are left out of every mean, so they must not hide a cost.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Figures, Metric, Results, Run};
use crate::stored::RunOutcome;

/// What one arm spent, on results and on attempts without one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ArmSpending {
    /// The model.
    pub model: String,
    /// The arm.
    pub arm: String,
    /// Its runs that have a result.
    pub results: usize,
    /// What they were charged, in dollars.
    pub spent_on_results: f64,
    /// Its attempts that have none.
    pub lost_attempts: usize,
    /// What those were charged, in dollars.
    pub spent_on_lost_attempts: f64,
}

impl ArmSpending {
    /// By model, then in the order of the arms. A CSV has none: it tells only of results.
    pub(super) fn all(results: &Results) -> Vec<Self> {
        let mut rows = BTreeMap::new();
        for run in results.runs().chain(&results.lost) {
            let Some((record, _)) = &run.stored else { continue };
            let (model, arm) = (&run.key.model, &run.key.arm);
            let place = results.arms.iter().position(|known| known.name == *arm);
            let row = rows.entry((model, place, arm)).or_insert_with(|| Self {
                model: model.clone(),
                arm: arm.clone(),
                results: 0,
                spent_on_results: 0.0,
                lost_attempts: 0,
                spent_on_lost_attempts: 0.0,
            });
            let (count, spent) = match record.outcome.counts() {
                true => (&mut row.results, &mut row.spent_on_results),
                false => (&mut row.lost_attempts, &mut row.spent_on_lost_attempts),
            };
            *count += 1;
            *spent += record.cost.dollars();
        }
        rows.into_values().collect()
    }
}

/// Whether an arm may have brought the loss of `attempt` on itself. It has not if the model never
/// answered, if the environment failed, or if a Harbor job has yet to finish the trial.
pub(super) fn may_be_own_doing(attempt: &Run) -> bool {
    let is_excused = attempt.stored.as_ref().is_some_and(|(record, layout)| {
        record.outcome == RunOutcome::EnvironmentError
            || (record.outcome == RunOutcome::Stopped && layout.is_job())
    });
    let shows_work = |metric: Metric| attempt.figures[metric].is_some_and(|figure| figure > 0.0);
    !is_excused
        && [Metric::InputTokens, Metric::Cost, Metric::ToolCalls].into_iter().any(shows_work)
}

/// The figures of a planned run, had its `lost` attempts counted against their arm: it failed, and
/// used what they used as well as what its `result` did.
///
/// Without a result, the attempts give only a least figure. That counts where it is already worse
/// than that of the `rival` run in the other arm.
pub(super) fn counted_against(result: Option<&Run>, lost: &[&Run], rival: &Run) -> Figures {
    let mut figures = Figures::default();
    for metric in Metric::ALL {
        let of_result = result.and_then(|run| run.figures[metric]);
        let used: f64 = lost.iter().filter_map(|attempt| attempt.figures[metric]).sum();
        figures[metric] = match metric {
            _ if lost.is_empty() => of_result,
            Metric::Pass => Some(0.0),
            _ if result.is_some() => of_result.map(|figure| figure + used),
            _ => Some(used).filter(|&used| rival.figures[metric].is_some_and(|it| used > it)),
        };
    }
    figures
}
