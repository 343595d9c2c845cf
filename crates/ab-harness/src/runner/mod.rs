//! Checking and running experiments through the real hosts.
//!
//! An [`Experiment`] is a `tool-ab.toml` with its tasks; [`init`] writes one. [`check`] proves it
//! at no cost. A [`Session`] does the same, claims a results folder, and runs what is left to run.
//!
//! ```no_run
//! use ab_harness::runner::{Cancel, Event, Experiment, Session, Settings};
//!
//! let experiment = Experiment::load("tool-ab.toml".as_ref())?;
//! let settings = Settings { rehearse: true, ..Settings::default() };
//! let session = Session::open(&experiment, &settings, "rehearsal".as_ref(), &Cancel::default())?;
//! let summary = session.run(|event| {
//!     if let Event::Finished(run, _) = event {
//!         println!("{}: {}", run.key, run.outcome);
//!     }
//! });
//! assert!(summary.is_complete());
//! # Ok::<(), ab_harness::runner::Error>(())
//! ```
//!
//! # The life of a run
//!
//! 1. The [scheduler](crate::plan::Scheduler) admits it, and it gets a fresh workspace.
//! 2. A note in its folder is synced *before* the host starts, so that no spending can go unseen.
//! 3. The host's output is redacted into the trace as it arrives, and priced from there. Live,
//!    final and recovered spending are thus one computation on one set of files.
//! 4. The checker runs, even after an interrupt, since the result has been paid for.
//! 5. The [`Guard`] looks at the protected trees.
//! 6. The record is appended and synced, and the note removed. A note without a record is a run
//!    that a crash cut short: the next session charges it and runs it again.

mod check;
mod error;
mod experiment;
mod files;
mod git;
mod guard;
mod keys;
mod redact;
mod rehearsal;
mod rig;
mod scratch;
mod session;
mod settings;
mod snapshot;
mod task;

pub use agent_host::process::Cancel;
pub use check::{ArmCapture, Check, Problem, TaskProof, Warning, check};
pub use error::Error;
pub use experiment::{Experiment, FILE_NAME, Template, init};
pub use guard::Guard;
pub use session::{Event, Progress, Session, Summary, Untried};
pub use settings::Settings;
