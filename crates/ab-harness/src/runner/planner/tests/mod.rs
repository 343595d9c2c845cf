//! The planner from end to end, with the fake executor.

mod cap;
mod outcomes;
mod prices;
mod resume;

use std::path::PathBuf;
use std::sync::Arc;

use agent_host::process::{Cancel, Ending};
use tempfile::TempDir;

use super::{RunSummary, Runner};
use crate::Usd;
use crate::runner::error::Result;
use crate::runner::executor::fake::{Act, Fake};
use crate::runner::{Experiment, RunSettings, files};
use crate::stored::{ResultsFolder, RunOutcome, RunRecord};

const SOLVE: Act = Act::Checker(Ending::Exited(0));
const FOR_EVER: Act = Act::Wait(u64::MAX);

/// An experiment of one task and one arm, whose model costs a dollar for a million tokens of input.
struct Lab {
    root: TempDir,
    fake: Fake,
    settings: RunSettings,
    interrupt: Cancel,
}

impl Lab {
    fn new(script: impl Fn(usize) -> Vec<Act> + Send + Sync + 'static) -> Self {
        let settings = RunSettings {
            models: vec!["large".into()],
            max_cost: Some(usd(10_000)),
            repeat: 1,
            confined: false,
            resume: true,
            ..RunSettings::default()
        };
        let root = tempfile::tempdir().unwrap();
        let lab = Self {
            root,
            fake: Fake::new(Arc::new(script)),
            settings,
            interrupt: Cancel::default(),
        };
        lab.write(
            "tool-ab.toml",
            "tasks = ['tasks']\nhost.name = 'claude'\nprovider.env.SIGNED_IN = '1'\n\
             prices.large = { input = 1, output = 0 }\n[[arm]]\nname = 'stock'\n",
        );
        lab.add_task("first");
        lab
    }

    fn playing(acts: &[Act]) -> Self {
        let acts = acts.to_vec();
        Self::new(move |_| acts.clone())
    }

    /// Gives later attempts another script, which can know the lab's folders.
    fn play(&mut self, script: impl Fn(usize) -> Vec<Act> + Send + Sync + 'static) {
        self.fake = Fake::new(Arc::new(script));
    }

    fn add_task(&self, id: &str) {
        for name in ["instruction.md", "tree/README", "check.sh"] {
            self.write(&format!("tasks/{id}/{name}"), "Text.");
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join("project").join(name)
    }

    fn write(&self, name: &str, text: &str) {
        files::write(&self.path(name), text).unwrap();
    }

    fn replace(&self, name: &str, old: &str, new: &str) {
        self.write(name, &files::read_text(&self.path(name)).unwrap().replace(old, new));
    }

    fn try_run(&self) -> Result<RunSummary> {
        let experiment = Experiment::load(&self.path("tool-ab.toml"))?;
        let runner = Runner::open_with(
            &experiment,
            &self.settings,
            &self.path("out"),
            &self.interrupt,
            |_| Ok(Box::new(self.fake.clone())),
        )?;
        Ok(runner.run(|_| {}))
    }

    #[track_caller]
    fn run(&self) -> RunSummary {
        let summary = self.try_run().unwrap();
        assert!(summary.error.is_none(), "{summary:?}");
        summary
    }

    #[track_caller]
    fn refusal(&self) -> String {
        self.try_run().unwrap_err().to_string()
    }

    fn results(&self) -> ResultsFolder {
        ResultsFolder::open(self.path("out")).unwrap()
    }

    fn records(&self) -> Vec<RunRecord> {
        self.results().records
    }

    fn outcomes(&self) -> Vec<RunOutcome> {
        self.records().iter().map(|record| record.outcome).collect()
    }
}

fn call(cents: u64) -> Act {
    Act::Call(cents, "true".into())
}

/// A run that passes, at 11 cents.
fn passing() -> Vec<Act> {
    vec![call(10), Act::Result, SOLVE, Act::Finish(1)]
}

/// A run that goes on until it is stopped.
fn runaway(cents: u64) -> Vec<Act> {
    (0..1000).flat_map(|_| [call(cents), Act::Result]).collect()
}

fn outside(work: impl Fn() + Send + Sync + 'static) -> Act {
    Act::Do(Arc::new(work))
}

fn usd(cents: u64) -> Usd {
    Usd::from_dollars(cents as f64 / 100.0).unwrap()
}
