//! Checking and running experiments through the real hosts.
//!
//! An [`Experiment`] is a `tool-ab.toml` with its tasks; [`init`] writes one. [`check`] proves it
//! at no cost. A [`Runner`] does the same, claims a results folder, and runs what is left to run.
//!
//! ```no_run
//! use ab_harness::runner::{Cancel, RunnerEvent, Experiment, Runner, RunSettings};
//!
//! let experiment = Experiment::load("tool-ab.toml".as_ref())?;
//! let settings = RunSettings { rehearse: true, ..RunSettings::default() };
//! let runner = Runner::open(&experiment, &settings, "rehearsal".as_ref(), &Cancel::default())?;
//! let summary = runner.run(|event| {
//!     if let RunnerEvent::Finished(run, _) = event {
//!         println!("{}: {}", run.key, run.outcome);
//!     }
//! });
//! assert!(summary.is_complete());
//! # Ok::<(), ab_harness::runner::Error>(())
//! ```
//!
//! # The life of a run
//!
//! The *planner* orders the runs, keeps the cap and the clock, and stores and resumes. An
//! *executor* lays one run out, starts its host, and gives back its lines, its diff and its
//! checker's word. One runs on this machine, one in Harbor's environments, and a fake one lets
//! tests cover the planner.
//!
//! 1. The scheduler admits it, and the executor gives it a fresh workspace.
//! 2. A note in its folder is synced *before* the host starts, so that no spending can go unseen.
//! 3. The host's output is redacted into the trace as it arrives, and priced from there. Live,
//!    final and recovered spending are thus one computation on one set of files.
//! 4. The checker runs, even after an interrupt, since the result has been paid for.
//! 5. The guard looks at the protected trees.
//! 6. The record is appended and synced, and the note removed. A note without a record is a run
//!    that a crash cut short: the next session charges it and runs it again.

mod check;
mod error;
mod executor;
mod experiment;
mod files;
mod foresight;
mod from_git;
mod git;
mod guard;
mod overlay;
#[doc(hidden)]
pub mod plan;
mod planner;
mod prepared;
mod read_watch;
mod rehearsal;
mod scratch;
mod settings;
mod task;
mod words;

pub use agent_host::McpServer;
pub use agent_host::process::Cancel;
pub use check::{ArmCapture, Check, Difference, Distinction, Problem, TaskProof, Warning, check};
pub use declaration_cost::{Measurement, State};
pub use error::Error;
pub use experiment::{
    AdviceReport, AdvisedExperiment, Experiment, FILE_NAME, LeftOut, Template, init,
};
pub use from_git::{
    Dropped, FromGit, HISTORY_FOLDER, MadeTask, MadeTasks, PromptKind, Proving, Reason, has_tests,
    tasks_from_git,
};
#[doc(hidden)]
pub use guard::Guard;
pub use plan::{Forecast, Halt};
pub use planner::{Progress, RunSummary, Runner, RunnerEvent};
pub use settings::{Engine, RunSettings};
