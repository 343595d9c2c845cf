//! Reading a job's folder. It may still be being written.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::ending::{Moment, TrialEnding};
use crate::stored::{Layout, ReadError, read_text};

const CONFIG: &str = "config.json";
const RESULT: &str = "result.json";

/// A job, with the trials that have begun.
pub(crate) struct Job {
    pub(crate) layout: Layout,
    /// Its agents, in the order that its owner gave them.
    pub(crate) agents: Vec<Map<String, Value>>,
    /// How many trials it is to have, if it has not come to its end.
    pub(crate) unfinished_of: Option<u64>,
    pub(crate) trials: Vec<Trial>,
}

pub(crate) struct Trial {
    /// The name of its folder.
    pub(crate) name: String,
    pub(crate) config: TrialConfig,
    /// None while it runs, or if Harbor was killed.
    pub(crate) result: Option<TrialResult>,
}

#[derive(Deserialize)]
pub(crate) struct TrialConfig {
    pub(crate) task: TaskConfig,
    #[serde(default)]
    pub(crate) agent: Map<String, Value>,
    /// The trial whose work this one grades again.
    source_trial: Option<SourceTrial>,
    #[serde(flatten)]
    pub(crate) rest: Map<String, Value>,
}

#[derive(Deserialize)]
pub(crate) struct TaskConfig {
    name: Option<String>,
    path: Option<PathBuf>,
    /// The data set.
    pub(crate) source: Option<String>,
}

#[derive(Deserialize)]
struct SourceTrial {
    trial_id: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct TrialResult {
    id: String,
    task_name: String,
    task_checksum: Option<String>,
    started_at: Option<Moment>,
    agent_info: Option<AgentInfo>,
    #[serde(flatten)]
    pub(crate) ending: TrialEnding,
}

#[derive(Deserialize)]
struct AgentInfo {
    version: Option<String>,
}

/// Whether `folder` is one of Harbor's jobs, or holds its trials.
pub fn is_job(folder: &Path) -> bool {
    let has = |name| folder.join(name).is_file();
    !Layout::new(folder).manifest().exists()
        && !is_trial(folder)
        && ((has(CONFIG) && has(RESULT)) || trials_in(folder).next().is_some())
}

/// Harbor writes a trial's `config.json` as it begins.
fn is_trial(folder: &Path) -> bool {
    let parts = ["agent", "verifier", "steps", "trial.log"];
    folder.join(CONFIG).is_file() && parts.iter().any(|name| folder.join(name).exists())
}

fn trials_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| is_trial(path))
}

impl Job {
    pub(crate) fn open(root: &Path) -> Result<Self, ReadError> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Config {
            agents: Vec<Map<String, Value>>,
        }
        #[derive(Deserialize)]
        struct Progress {
            finished_at: Option<String>,
            n_total_trials: u64,
        }

        // It is written again after every trial, in place.
        let progress: Option<Progress> = read(&root.join(RESULT), true)?;
        let is_finished = progress.as_ref().is_some_and(|it| it.finished_at.is_some());
        let mut folders: Vec<_> = trials_in(root).collect();
        folders.sort();
        let trials = folders.iter().map(|folder| Trial::read(folder, !is_finished).transpose());
        let trials: Vec<_> = trials.flatten().collect::<Result<_, _>>()?;
        let is_whole = trials.iter().all(|trial| trial.result.is_some());
        let planned = progress.as_ref().map_or(0, |it| it.n_total_trials).max(trials.len() as u64);
        let is_over = is_whole && (is_finished || !root.join(RESULT).exists());
        Ok(Self {
            layout: Layout::of_job(root),
            agents: read::<Config>(&root.join(CONFIG), false)?.unwrap_or_default().agents,
            unfinished_of: (!is_over || planned > trials.len() as u64).then_some(planned),
            trials,
        })
    }
}

impl Trial {
    /// The name of its task.
    pub(crate) fn task(&self) -> String {
        let TaskConfig { name, path, .. } = &self.config.task;
        let folder = || Some(path.as_ref()?.file_name()?.to_string_lossy().into());
        let named = self.result.as_ref().map(|result| &result.task_name).or(name.as_ref());
        named.cloned().or_else(folder).unwrap_or_default()
    }

    pub(crate) fn task_checksum(&self) -> Option<&str> {
        self.result.as_ref()?.task_checksum.as_deref()
    }

    pub(crate) fn agent_version(&self) -> Option<&str> {
        let version = self.result.as_ref()?.agent_info.as_ref()?.version.as_deref();
        version.filter(|&version| version != "unknown")
    }

    pub(crate) fn started(&self) -> Option<jiff::Timestamp> {
        Some(self.result.as_ref()?.started_at?.0)
    }

    /// What names the agent's work, in a copy of the trial and in a new grading of it too.
    pub(crate) fn work_id(&self) -> &str {
        let source = self.config.source_trial.as_ref().and_then(|it| it.trial_id.as_ref());
        source.or(self.result.as_ref().map(|result| &result.id)).unwrap_or(&self.name)
    }

    fn read(folder: &Path, may_be_running: bool) -> Result<Option<Self>, ReadError> {
        let Some(config) = read(&folder.join(CONFIG), may_be_running)? else { return Ok(None) };
        let result = read(&folder.join(RESULT), may_be_running)?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Some(Self { name, config, result }))
    }
}

/// None if there is no such file, or if it `may_be_partial` and is.
fn read<T: DeserializeOwned>(path: &Path, may_be_partial: bool) -> Result<Option<T>, ReadError> {
    match read_text(path)?.map(|text| serde_json::from_str(&text)).transpose() {
        Err(error) if error.is_eof() && may_be_partial => Ok(None),
        Err(source) => Err(ReadError::Damaged { path: path.into(), line: source.line(), source }),
        Ok(document) => Ok(document),
    }
}
