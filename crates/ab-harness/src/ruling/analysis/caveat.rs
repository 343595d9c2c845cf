//! Doubts about an experiment, before it runs and after.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::stats::MIN_TASKS;
use crate::stored::RunOutcome;

/// Something that a reader should know before trusting a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Caveat {
    /// Not every planned run has a result.
    Unfinished {
        /// The runs with a result.
        finished: u64,
        /// The runs planned in these folders.
        planned: u64,
        /// Why the experiment stopped, where that is known.
        reasons: Vec<String>,
    },
    /// Some shards were not given.
    MissingShards {
        /// The shards given.
        given: usize,
        /// The shards in all.
        count: u32,
    },
    /// Repeats were added after a finished experiment, which about doubles the risk of a false call.
    SecondLook,
    /// Tasks were left out of every arm.
    ExcludedTasks {
        /// Their ids.
        tasks: Vec<String>,
        /// The runs that they had.
        runs: usize,
    },
    /// A half-written last line was passed over.
    TornLine {
        /// The file.
        path: String,
        /// The line, from 1.
        line: usize,
    },
    /// Attempts that cost money but count against no arm.
    Uncounted {
        /// How many ended in each way.
        attempts: BTreeMap<RunOutcome, usize>,
    },
    /// Attempts whose environment failed, or whose tests gave no reward.
    EnvironmentErrors {
        /// How many had each cause.
        causes: BTreeMap<String, usize>,
    },
    /// A Harbor job is still running, or was stopped.
    UnfinishedJob {
        /// Its folder.
        path: String,
        /// Its trials that came to their end.
        ended: u64,
        /// The trials that it is to have.
        planned: u64,
    },
    /// Harbor ran several versions of these tasks. Each version counts as a task of its own.
    ChangedTasks {
        /// Their names.
        tasks: Vec<String>,
    },
    /// Runs whose reward is below 0 or above 1. They are in no pass rate.
    RewardsOutOfRange {
        /// How many.
        runs: usize,
    },
    /// Runs whose cost is unknown. Means leave them out, and the total spent may be off.
    UnknownCosts {
        /// How many.
        runs: usize,
    },
    /// The figures come from a new scoring of the traces.
    Rescored {
        /// The runs whose figures differ from those on record.
        changed: usize,
    },
    /// Columns of a CSV that name no metric, which may be a misspelling.
    IgnoredColumns {
        /// The file.
        path: String,
        /// Their names.
        columns: Vec<String>,
    },
}

/// A task set that is too small for any verdict, however often it is repeated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ThinSet {
    /// Its name.
    pub set: String,
    /// The tasks in it.
    pub tasks: usize,
}

impl fmt::Display for ThinSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { set, tasks } = self;
        let plural = if *tasks == 1 { "" } else { "s" };
        write!(
            f,
            "The set \"{set}\" has {tasks} task{plural}, too few for any verdict: that takes \
             {MIN_TASKS}, and repeats do not count."
        )
    }
}

/// The sets with fewer than [`MIN_TASKS`] tasks, given the set of each planned task.
pub fn too_few_tasks<'a>(sets: impl IntoIterator<Item = &'a str>) -> Vec<ThinSet> {
    let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
    for set in sets {
        *sizes.entry(set).or_default() += 1;
    }
    let thin = sizes.into_iter().filter(|&(_, tasks)| tasks < MIN_TASKS);
    thin.map(|(set, tasks)| ThinSet { set: set.to_owned(), tasks }).collect()
}
