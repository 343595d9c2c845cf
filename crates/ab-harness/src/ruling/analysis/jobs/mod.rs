//! Runs from Harbor's jobs. A trial names no arm and no repeat, so both are worked out here.

mod arms;
mod facts;
mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

use self::arms::Arms;
use super::{Caveat, Error, Results};
use crate::Usd;
use crate::harbor::{Job, Trial, is_job};
use crate::stored::{Layout, RunKey, RunOutcome, RunRecord};

/// The set of a task that Harbor was given by itself.
const LOOSE_TASKS: &str = "harbor";

impl Results {
    /// Reads and pools Harbor jobs. `reward` names the one to go by, where trials have several.
    pub fn load_jobs(paths: &[impl AsRef<Path>], reward: Option<&str>) -> Result<Self, Error> {
        let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
        if let Some(&other) = paths.iter().find(|path| !is_job(path)) {
            refuse_neighbour(other)?;
            return Err(Error::NoJob(other.into()));
        }
        let jobs = paths.par_iter().map(|path| Job::open(path)).collect::<Result<Vec<_>, _>>()?;
        let trials = distinct_trials(&jobs);
        let (arms, (tasks, changed)) = (Arms::of(&jobs, &trials)?, task_names(&trials));

        let record = |(at, ((job, trial), task)): (usize, (&(&Job, &Trial), String))| {
            let (arm, model) = arms.place_of(at);
            let key = RunKey { set: set_of(trial).into(), task, model, arm, repeat: 0 };
            record::of(trial, &job.layout, key, reward)
        };
        let records = trials.par_iter().zip(tasks).enumerate().map(record);
        let mut records = records.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?;
        number_repeats(&mut records);

        let mut results = Self {
            spent: Some(records.iter().map(|record| record.cost).sum::<Usd>().dollars()),
            compare: arms.comparisons(),
            arms: arms.into_list(),
            ..Self::default()
        };
        for (record, (job, _)) in records.iter().zip(&trials) {
            results.add(record, &job.layout)?;
        }
        if let Some(&job) = paths.first().filter(|_| results.runs.is_empty()) {
            let reasons: BTreeSet<_> = records.iter().flat_map(|it| it.reason.clone()).collect();
            let why = reasons.into_iter().reduce(|all, reason| format!("{all}; {reason}"));
            let why = why.map_or(" yet".into(), |reasons| format!(": {reasons}"));
            return Err(Error::NoTrials { job: job.into(), why });
        }
        results.caveats.extend(jobs.iter().filter_map(unfinished));
        results
            .caveats
            .extend((!changed.is_empty()).then_some(Caveat::ChangedTasks { tasks: changed }));
        results.caveats.extend(results.caveats_of_records());
        Ok(results)
    }
}

/// Fails if `path` is a trial or a folder of jobs, where a job was meant.
pub(super) fn refuse_neighbour(path: &Path) -> Result<(), Error> {
    if !path.is_dir() || Layout::new(path).manifest().exists() {
        return Ok(());
    }
    let within = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let around = path.parent().filter(|_| path.join("config.json").is_file()).map(Into::into);
    match within.chain(around).filter(|folder| is_job(folder)).min() {
        Some(job) => Err(Error::NearJob { given: path.into(), job }),
        None => Ok(()),
    }
}

/// Each piece of an agent's work once, however often it was copied or graded: the last grade stands.
fn distinct_trials(jobs: &[Job]) -> Vec<(&Job, &Trial)> {
    let mut all: Vec<_> =
        jobs.iter().flat_map(|job| job.trials.iter().map(move |trial| (job, trial))).collect();
    all.sort_by_key(|(_, trial)| (trial.started(), &trial.name));
    let mut seen = BTreeSet::new();
    let mut distinct: Vec<_> =
        all.into_iter().rev().filter(|(_, it)| seen.insert(it.work_id())).collect();
    distinct.reverse();
    distinct
}

fn set_of(trial: &Trial) -> &str {
    trial.config.task.source.as_deref().unwrap_or(LOOSE_TASKS)
}

/// Each trial's task, told from its namesakes in other sets and from its other versions; and the
/// names of the tasks that have several versions.
fn task_names(trials: &[(&Job, &Trial)]) -> (Vec<String>, Vec<String>) {
    let mut known: BTreeMap<_, BTreeMap<_, BTreeSet<_>>> = BTreeMap::new();
    for (_, trial) in trials {
        let sets = known.entry(trial.task()).or_default();
        sets.entry(set_of(trial)).or_default().extend(trial.task_checksum());
    }
    let mut changed = BTreeSet::new();
    let names = trials.iter().map(|(_, trial)| {
        let (sets, set) = (&known[&trial.task()], set_of(trial));
        let name = if sets.len() > 1 { format!("{set}/{}", trial.task()) } else { trial.task() };
        let versions = &sets[set];
        match versions.iter().position(|&it| Some(it) == trial.task_checksum()) {
            Some(version) if versions.len() > 1 => {
                changed.insert(name.clone());
                format!("{name}@{}", version + 1)
            }
            _ => name,
        }
    });
    (names.collect(), changed.into_iter().collect())
}

/// Numbers each arm's results on a task in the order that they began. Attempts without a result
/// come after them, so that none leaves a gap.
fn number_repeats(records: &mut [RunRecord]) {
    let mut counts = BTreeMap::new();
    for are_results in [true, false] {
        for record in records.iter_mut().filter(|it| it.outcome.counts() == are_results) {
            let count = counts.entry(record.key.clone()).or_insert(0);
            *count += 1;
            record.key.repeat = *count;
        }
    }
}

fn unfinished(job: &Job) -> Option<Caveat> {
    let endings = job.trials.iter().filter_map(|trial| Some(&trial.result.as_ref()?.ending));
    let ended =
        endings.filter(|it| it.grade(None).map_or(true, |it| it.outcome != RunOutcome::Stopped));
    let path = job.layout.root().display().to_string();
    Some(Caveat::UnfinishedJob { path, ended: ended.count() as u64, planned: job.unfinished_of? })
}
