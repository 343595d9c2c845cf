//! What a session tells its caller.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use crate::Usd;
use crate::runner::Error;
use crate::runner::plan::{Forecast, Halt};
use crate::stored::RunRecord;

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
    /// What the runs that have no result yet will cost; unknown in a rehearsal or without a price.
    pub forecast: Option<Forecast>,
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
}

impl RunSummary {
    /// Whether every planned run has a result.
    pub fn is_complete(&self) -> bool {
        self.progress.done == self.progress.planned
    }
}
