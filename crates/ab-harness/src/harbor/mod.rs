//! What [Harbor](https://github.com/harbor-framework/harbor) writes: its jobs, and how a trial ended.

mod ending;
mod job;

pub(crate) use ending::Grade;
#[cfg(all(feature = "runner", unix))]
pub(crate) use ending::TrialEnding;
pub use job::is_job;
pub(crate) use job::{Job, Trial, TrialConfig};
