//! The finished runs of one experiment, wherever they came from.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use confusion::Rules;
use confusion::trace::Trace;
use serde::Serialize;

use super::{Caveat, Error, Figures, folders, jobs};
use crate::Price;
use crate::stored::{Comparison, HostInfo, Layout, RunKey, RunRecord, is_job};

/// Beyond this, comparing every pair would bury the reader and all but ensure a false call.
const MOST_ARMS_TO_PAIR: usize = 8;

/// More than this is a column mistaken for the arm.
pub(super) const MOST_ARMS: usize = 256;

/// One finished run.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// Which planned run it is.
    pub key: RunKey,
    /// What was measured.
    pub figures: Figures,
    /// Where it was read, for messages: a file and line, or a folder.
    pub origin: String,
    /// Its record and the folder with its files, unless it comes from a CSV.
    pub stored: Option<(RunRecord, Layout)>,
}

impl Run {
    /// The folder of its logs.
    pub(super) fn trace_folder(&self) -> Option<PathBuf> {
        let stored = self.stored.as_ref().filter(|_| !self.is_unlogged_trial());
        stored.map(|(record, layout)| layout.trace(&record.id))
    }

    /// Whether it is a trial of Harbor's whose agent wrote no log, as `oracle` never does.
    pub(crate) fn is_unlogged_trial(&self) -> bool {
        self.stored.as_ref().is_some_and(|(record, layout)| {
            layout.is_job() && record.score.is_none() && record.score_error.is_none()
        })
    }
}

/// An arm of the experiment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Arm {
    /// Its name.
    pub name: String,
    /// The tools that it declared; unknown for a CSV or a Harbor job.
    pub tools: Option<Vec<String>>,
    /// What it is, in a phrase, where that was recorded.
    pub about: Option<String>,
    /// The model that it ran in place of the experiment's.
    pub model: Option<String>,
    /// The programs that it put on `PATH`.
    pub programs: Vec<String>,
    #[serde(skip)]
    pub(crate) tool_digests: BTreeMap<String, String>,
}

/// The finished runs of one experiment. Each planned run is there at most once.
#[derive(Clone, Debug, Default)]
pub struct Results {
    pub(super) runs: BTreeMap<RunKey, Run>,
    /// The attempts that have no result.
    pub(super) lost: Vec<Run>,
    pub(super) arms: Vec<Arm>,
    /// Every task's id, finished or not.
    pub(super) tasks: BTreeSet<String>,
    pub(super) compare: Vec<Comparison>,
    pub(super) spent: Option<f64>,
    pub(super) host: Option<HostInfo>,
    pub(super) rehearsal: bool,
    pub(super) caveats: Vec<Caveat>,
    /// The experiment's own prices.
    pub(super) prices: BTreeMap<String, Price>,
    /// What its traces are read by.
    pub(super) rules: Arc<Rules>,
}

impl Results {
    /// Reads and merges results folders, which must be shards of one experiment, or Harbor jobs,
    /// or CSV files.
    pub fn load(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        if paths.iter().any(|path| is_job(path.as_ref())) {
            return Self::load_jobs(paths, None);
        }
        paths.iter().try_for_each(|path| jobs::refuse_neighbour(path.as_ref()))?;
        let (mut roots, mut tables) = (Vec::new(), Vec::new());
        for path in paths.iter().map(AsRef::as_ref) {
            match folders::root_of(path) {
                Some(root) => roots.push(root),
                None => tables.push(path),
            }
        }
        match (tables.first(), roots.first()) {
            (Some(table), Some(folder)) if table.exists() => {
                Err(Error::MixedSources { table: table.into(), folder: folder.into() })
            }
            (Some(_), _) => Self::from_csv_files(&tables),
            (None, _) => Self::from_folders(&roots),
        }
    }

    /// The runs, in order of set, task, model, arm and repeat.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = &Run> + Clone {
        self.runs.values()
    }

    /// The arms, in the experiment's order.
    pub fn arms(&self) -> &[Arm] {
        &self.arms
    }

    /// The model that the run `key` called: its arm's own, or else the one that it is filed under.
    pub fn model_of<'k>(&'k self, key: &'k RunKey) -> &'k String {
        self.arm(&key.arm).and_then(|arm| arm.model.as_ref()).unwrap_or(&key.model)
    }

    /// Whether the model was a script.
    pub fn is_rehearsal(&self) -> bool {
        self.rehearsal
    }

    /// Adds a run, as from a harness of your own. A second result for one planned run is an error.
    pub fn insert(&mut self, run: Run) -> Result<(), Error> {
        let slot = match self.runs.entry(run.key.clone()) {
            Entry::Vacant(slot) => slot,
            Entry::Occupied(first) => {
                let first = first.get().origin.clone();
                return Err(Error::DuplicateRun { key: run.key.into(), first, second: run.origin });
            }
        };
        if !self.arms.iter().any(|arm| arm.name == run.key.arm) {
            if self.arms.len() >= MOST_ARMS {
                return Err(Error::ArmLimit(run.origin));
            }
            self.arms.push(Arm { name: run.key.arm.clone(), ..Arm::default() });
        }
        self.tasks.insert(run.key.task.clone());
        slot.insert(run);
        Ok(())
    }

    /// Takes `tasks` out of every arm and model, so that the arms stay paired.
    pub fn exclude_tasks(&mut self, tasks: &[String]) -> Result<(), Error> {
        if let Some(name) = tasks.iter().find(|task| !self.tasks.contains(*task)) {
            return Err(unknown("task", name, self.tasks.iter()));
        }
        let before = self.runs.len();
        self.runs.retain(|key, _| !tasks.contains(&key.task));
        self.lost.retain(|attempt| !tasks.contains(&attempt.key.task));
        if !tasks.is_empty() {
            let tasks = self.tasks.iter().filter(|task| tasks.contains(task)).cloned().collect();
            self.caveats.push(Caveat::ExcludedTasks { tasks, runs: before - self.runs.len() });
        }
        Ok(())
    }

    /// Reads `A:B` as a pair of arms, either of which may have a colon in its name.
    pub fn comparison(&self, text: &str) -> Option<Comparison> {
        let mut splits =
            text.match_indices(':').map(|(at, _)| (text[..at].trim(), text[at + 1..].trim()));
        let first = splits.clone().next();
        let (a, b) = splits.find(|(a, b)| self.has_arm(a) && self.has_arm(b)).or(first)?;
        Some(Comparison { a: a.to_owned(), b: b.to_owned() })
    }

    /// The trace of `run`; none if it is gone or unreadable.
    pub(crate) fn trace(&self, run: &Run) -> Option<Trace> {
        Trace::read(&run.trace_folder()?, &self.rules).ok()
    }

    pub(super) fn arm(&self, name: &str) -> Option<&Arm> {
        self.arms.iter().find(|arm| arm.name == name)
    }

    fn has_arm(&self, name: &str) -> bool {
        self.arm(name).is_some()
    }

    /// The folders of each arm's traces, those of attempts without a result included.
    pub fn traces_by_arm(&self) -> Vec<(String, Vec<PathBuf>)> {
        let traces = |arm: &Arm| {
            let own = self.runs().chain(&self.lost).filter(|run| run.key.arm == arm.name);
            own.filter_map(Run::trace_folder).filter(|folder| folder.is_dir()).collect()
        };
        self.arms.iter().map(|arm| (arm.name.clone(), traces(arm))).collect()
    }

    /// The pairs to rule on: those `asked` for, else the experiment's, else all.
    pub(super) fn pairs(&self, asked: &[Comparison]) -> Result<Vec<Comparison>, Error> {
        let mut pairs = Vec::new();
        for pair in asked {
            if let Some(name) = [&pair.a, &pair.b].into_iter().find(|name| !self.has_arm(name)) {
                return Err(unknown("arm", name, self.arms.iter().map(|arm| &arm.name)));
            } else if pair.a == pair.b {
                return Err(Error::SameArm(pair.a.clone()));
            } else if !pairs.contains(pair) {
                pairs.push(pair.clone());
            }
        }
        if pairs.is_empty() {
            let was_run = |pair: &&Comparison| self.has_arm(&pair.a) && self.has_arm(&pair.b);
            pairs.extend(self.compare.iter().filter(was_run).cloned());
        }
        if pairs.is_empty() {
            if self.arms.len() > MOST_ARMS_TO_PAIR {
                return Err(Error::TooManyArms(self.arms.len()));
            }
            for (at, a) in self.arms.iter().enumerate() {
                let later = &self.arms[at + 1..];
                pairs.extend(
                    later.iter().map(|b| Comparison { a: a.name.clone(), b: b.name.clone() }),
                );
            }
        }
        Ok(pairs)
    }
}

fn unknown<'a>(kind: &'static str, name: &str, known: impl Iterator<Item = &'a String>) -> Error {
    const MOST_NAMED: usize = 30;
    let mut known: Vec<_> = known.take(MOST_NAMED + 1).cloned().collect();
    if let Some(last) = known.get_mut(MOST_NAMED) {
        *last = "…".into();
    }
    Error::Unknown { kind, name: name.to_owned(), known }
}
