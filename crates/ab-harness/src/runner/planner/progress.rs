//! What a session tells its caller.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use crate::Usd;
use crate::runner::Error;
use crate::runner::plan::Halt;
use crate::stored::{Manifest, RunRecord};

/// How far an experiment has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// The runs planned for this folder.
    pub planned: usize,
    /// Those that have a result.
    pub done: usize,
    /// Those in flight.
    pub in_flight: usize,
    /// All spending, that of earlier sessions and of runs in flight included.
    pub spent: Usd,
    /// This folder's cap.
    pub cap: Option<Usd>,
    /// How long the rest would take at this session's pace; unknown until a run has finished.
    #[serde(skip)]
    pub time_left: Option<Duration>,
}

/// Something that happened while an experiment ran.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum RunnerEvent<'a> {
    /// A run started, spent more, or a little time has passed.
    Progressed(Progress),
    /// An attempt ended.
    Finished(&'a RunRecord, Progress),
    /// These protected files changed, though no confined run can have done it.
    ChangedByUser(&'a [PathBuf]),
    /// The runs in flight are being stopped.
    Stopping(&'a Halt),
}

/// How a session ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct RunSummary {
    /// How far it came.
    pub progress: Progress,
    /// Why it ended early, if it did.
    pub halt: Option<Halt>,
    /// What broke, if anything did. The folder can still be resumed.
    pub error: Option<Error>,
    /// The comparisons that the models never put to the test.
    pub untried: Vec<Untried>,
}

impl RunSummary {
    /// Whether every planned run has a result.
    pub fn is_complete(&self) -> bool {
        self.progress.done == self.progress.planned
    }
}

/// Two compared arms that differ only in tools which no run called.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Untried {
    /// The first arm.
    pub a: String,
    /// The second arm.
    pub b: String,
    /// The tools that only one of them has.
    pub tools: Vec<String>,
}

impl Untried {
    pub(super) fn find(manifest: &Manifest, records: &[RunRecord]) -> Vec<Self> {
        let tools = |name: &str| {
            let arm = manifest.design.arms.iter().filter(|arm| arm.name == name);
            arm.flat_map(|arm| arm.tools.clone()).collect::<std::collections::BTreeSet<_>>()
        };
        let untried = |a: &String, b: &String| {
            let tools: Vec<_> = tools(a).symmetric_difference(&tools(b)).cloned().collect();
            let results =
                |arm| records.iter().filter(move |run| &run.key.arm == arm && run.outcome.counts());
            let scores = results(a).chain(results(b)).filter_map(|run| run.score.as_ref());
            // A host may declare a whole server under one name.
            let is_one = |called: &String| {
                tools.iter().any(|t| called == t || called.starts_with(&format!("{t}__")))
            };
            let were_called = scores.flat_map(|score| score.calls_by_tool.keys()).any(is_one);
            let both_ran = results(a).next().and(results(b).next()).is_some();
            (both_ran && !tools.is_empty() && !were_called).then(|| Self {
                a: a.clone(),
                b: b.clone(),
                tools,
            })
        };
        manifest.compare.iter().filter_map(|pair| untried(&pair.a, &pair.b)).collect()
    }
}
