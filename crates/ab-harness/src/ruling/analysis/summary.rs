//! Where each arm stands, without any comparison.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Arm, Group, Metric, Run};
use crate::stats::{Level, mean};
use crate::stored::{RunKey, RunOutcome};

/// One arm's runs on one task set and model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ArmSummary {
    /// The task set.
    pub set: String,
    /// The model.
    pub model: String,
    /// The arm.
    pub arm: String,
    /// Its finished runs.
    pub runs: usize,
    /// Those that are known to have passed or failed.
    pub checked_runs: usize,
    /// The tasks that they cover.
    pub tasks: usize,
    /// Every metric's mean and spread.
    pub metrics: BTreeMap<Metric, Level>,
}

/// One arm's runs on one task and model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TaskSummary {
    /// The task's set.
    pub set: String,
    /// The model.
    pub model: String,
    /// The arm.
    pub arm: String,
    /// The task.
    pub task: String,
    /// Its finished runs.
    pub runs: usize,
    /// How many are known to have failed.
    pub failed: usize,
    /// The mean of each judged metric.
    pub means: BTreeMap<Metric, Option<f64>>,
}

/// A run that is worth a look.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NotedRun {
    /// Which run.
    #[serde(flatten)]
    pub key: RunKey,
    /// How it ended; unknown for a CSV.
    pub outcome: Option<RunOutcome>,
    /// Why it is noted; unknown for a CSV.
    pub reason: Option<String>,
    /// The folder with its trace, diff and checker output, or its line in a CSV.
    pub source: String,
}

pub(super) fn level(runs: &[&Run], metric: Metric) -> Level {
    Level::of(runs.iter().filter_map(|run| Some((run.key.repeat, run.figures[metric]?))))
}

fn has_failed(run: &Run) -> bool {
    run.figures[Metric::Pass].is_some_and(|pass| pass < 1.0)
}

fn by_task<'a>(runs: &'a [&'a Run]) -> impl Iterator<Item = &'a [&'a Run]> {
    runs.chunk_by(|a, b| a.key.task == b.key.task)
}

impl Group<'_> {
    /// The runs of each of `arms` that has any, in that order.
    fn runs_by_arm<'a>(&'a self, arms: &'a [Arm]) -> impl Iterator<Item = &'a [&'a Run]> {
        arms.iter().filter_map(|arm| self.arms.get(arm.name.as_str())).map(Vec::as_slice)
    }
}

impl ArmSummary {
    pub(super) fn all<'a>(group: &'a Group<'_>, arms: &'a [Arm]) -> impl Iterator<Item = Self> {
        group.runs_by_arm(arms).map(|runs| {
            let RunKey { set, model, arm, .. } = runs[0].key.clone();
            let metrics = Metric::ALL.map(|metric| (metric, level(runs, metric))).into();
            let checked_runs =
                runs.iter().filter(|run| run.figures[Metric::Pass].is_some()).count();
            Self {
                set,
                model,
                arm,
                runs: runs.len(),
                checked_runs,
                tasks: by_task(runs).count(),
                metrics,
            }
        })
    }
}

impl TaskSummary {
    pub(super) fn all<'a>(group: &'a Group<'_>, arms: &'a [Arm]) -> impl Iterator<Item = Self> {
        group.runs_by_arm(arms).flat_map(by_task).map(|runs| {
            let RunKey { set, model, arm, task, .. } = runs[0].key.clone();
            let means = Metric::JUDGED
                .map(|metric| (metric, mean(runs.iter().filter_map(|run| run.figures[metric]))));
            let failed = runs.iter().filter(|run| has_failed(run)).count();
            Self { set, model, arm, task, runs: runs.len(), failed, means: means.into() }
        })
    }
}

impl NotedRun {
    pub(super) fn failure(run: &Run) -> Option<Self> {
        has_failed(run).then(|| {
            Self::of(run, run.stored.as_ref().and_then(|(record, _)| record.reason.clone()))
        })
    }

    pub(super) fn flagged(run: &Run) -> Option<Self> {
        let (record, _) = run.stored.as_ref()?;
        (!record.flags.is_empty()).then(|| Self::of(run, Some(record.flags.join("; "))))
    }

    pub(super) fn unscored(run: &Run) -> Option<Self> {
        let (record, _) = run.stored.as_ref()?;
        Some(Self::of(run, Some(record.score_error.clone()?)))
    }

    fn of(run: &Run, reason: Option<String>) -> Self {
        let (outcome, source) = match &run.stored {
            Some((record, layout)) => {
                (Some(record.outcome), layout.run(&record.id).display().to_string())
            }
            None => (None, run.origin.clone()),
        };
        Self { key: run.key.clone(), outcome, reason, source }
    }
}
