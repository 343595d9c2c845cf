//! How to run an experiment, apart from what its file says.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::Usd;
use crate::stored::{Manifest, Shard};

/// Where runs are made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// On this machine.
    #[default]
    Local,
    /// In Harbor's environments.
    Harbor,
}

/// The choices made for one session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunSettings {
    /// The models; if none, those of the experiment file. A rehearsal or a check needs none.
    pub models: Vec<String>,
    /// The cap on all shards together. A rehearsal needs none.
    pub max_cost: Option<Usd>,
    /// The arms to run; if none, all.
    pub arms: Vec<String>,
    /// The tasks or sets to run; if none, all.
    pub tasks: Vec<String>,
    /// The tasks or sets to leave out.
    pub skip: Vec<String>,
    /// Whether to keep the workspace of a task that fails its proof.
    pub keep_failed: bool,
    /// Repeats of each task, model and arm.
    pub repeat: u32,
    /// Runs in flight at once.
    pub concurrency: u32,
    /// How long the host may take over one run.
    pub timeout: Duration,
    /// The thinking level, in the host's own words.
    pub thinking: Option<String>,
    /// Where runs are made.
    pub engine: Engine,
    /// This machine's part of the experiment.
    pub shard: Option<Shard>,
    /// Whether a scripted model plays each task's solution.
    pub rehearse: bool,
    /// Whether hosts and checkers are kept from writing outside their own folders.
    pub confined: bool,
    /// Whether the results folder may already hold results.
    pub resume: bool,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            models: Vec::new(),
            max_cost: None,
            arms: Vec::new(),
            tasks: Vec::new(),
            skip: Vec::new(),
            keep_failed: false,
            repeat: 2,
            concurrency: 2,
            timeout: Duration::from_secs(300),
            thinking: None,
            engine: Engine::Local,
            shard: None,
            rehearse: false,
            confined: true,
            resume: false,
        }
    }
}

const ENGINE: &str = "engine";
const HARBOR: &str = "harbor";
const TIMEOUT: &str = "timeout";
const THINKING: &str = "thinking";
const ARMS: &str = "arms";
const TASKS: &str = "tasks";
const SKIP: &str = "skip";

impl RunSettings {
    /// The settings that carry on the experiment in `manifest`. Running unconfined is never
    /// carried over.
    pub fn resuming(manifest: &Manifest) -> Self {
        let (design, options) = (&manifest.design, &manifest.options);
        let stored = |name| design.settings.get(name);
        let list = |name| stored(name).into_iter().flat_map(|list| list.split(',').map(Into::into));
        let timeout =
            stored(TIMEOUT).and_then(|s| Duration::try_from_secs_f64(s.parse().ok()?).ok());
        Self {
            models: design.models.clone(),
            max_cost: options.max_cost,
            arms: list(ARMS).collect(),
            tasks: list(TASKS).collect(),
            skip: list(SKIP).collect(),
            keep_failed: false,
            repeat: options.repeat,
            concurrency: options.concurrency,
            timeout: timeout.unwrap_or(Self::default().timeout),
            thinking: stored(THINKING).cloned(),
            engine: if stored(ENGINE).is_some_and(|it| it == HARBOR) {
                Engine::Harbor
            } else {
                Engine::Local
            },
            shard: options.shard,
            rehearse: design.rehearsal,
            confined: true,
            resume: true,
        }
    }

    /// This folder's share of the cap.
    pub fn cap(&self) -> Option<Usd> {
        self.max_cost.map(|cap| self.shard.map_or(cap, |shard| cap / shard.count))
    }

    /// The settings that shape a run's result, as they are stored.
    pub(super) fn binding(&self) -> BTreeMap<String, String> {
        let list = |names: &[String]| {
            let sorted: BTreeSet<_> = names.iter().cloned().collect();
            sorted.into_iter().reduce(|list, name| format!("{list},{name}"))
        };
        let all = [
            (TIMEOUT, Some(self.timeout.as_secs_f64().to_string())),
            (ENGINE, (self.engine == Engine::Harbor).then(|| HARBOR.into())),
            (THINKING, self.thinking.clone()),
            (ARMS, list(&self.arms)),
            (TASKS, list(&self.tasks)),
            (SKIP, list(&self.skip)),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }
}
