//! The results folder: its format, and how to read it.
//!
//! ```text
//! run.json                 the Manifest, replaced whole
//! results.jsonl            one RunRecord a line, appended and synced as each attempt ends
//! rules.toml               the experiment's own scoring rules, if it has any
//! loaded.txt               a hash of each file that the arms load
//! runs/ID/trace/           the attempt's logs, ordinary input to tool-cost and active-time
//! runs/ID/diff.patch       what it changed in its workspace
//! runs/ID/checker.txt      what the checker printed
//! runs/ID/stderr.txt       what the host printed besides its stream
//! ```
//!
//! Every attempt has a line, so that all spending is on record. Only those whose
//! [`RunOutcome::counts`] are results, and a planned run has at most one of these.

mod folder;
mod manifest;
mod record;

pub(crate) use folder::read_text;
pub use folder::{Layout, ReadError, ResultsFolder};
pub use manifest::{
    ArmInfo, Checkout, Comparison, Design, HostInfo, Manifest, Options, Shard, TaskInfo,
};
pub use record::{CostBasis, RunKey, RunOutcome, RunRecord, Score};

pub use crate::harbor::is_job;

/// The version of the stored format that this release writes.
pub const FORMAT: u32 = 1;
