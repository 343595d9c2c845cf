//! Proving an experiment before any money is spent.

mod arms;
mod differences;
mod findings;
mod request;
mod tasks;

use std::collections::BTreeMap;

use agent_host::process::Cancel;
pub use differences::{Difference, Distinction};
pub use findings::{ArmCapture, Check, Problem, TaskProof, Warning};

use super::error::{Error, Result};
use super::executor::{Executor, Local};
use super::foresight::Foresight;
use super::prepared::Prepared;
use super::rehearsal::SolutionSteps;
use super::{Experiment, RunSettings, plan};

/// Proves each task's checker, and captures each arm against a stub provider. It costs nothing.
pub fn check(experiment: &Experiment, settings: &RunSettings, interrupt: &Cancel) -> Result<Check> {
    let prepared = Prepared::new(experiment, settings, None)?;
    let mut check = Local::new(&prepared)?.check(&prepared, interrupt)?;
    let design = prepared.design(check.host.clone(), None);
    let plan = plan::runs(&design, settings.repeat, settings.shard);
    check.forecast = Foresight::new(&prepared, &design, &check, &plan, &[]).forecast();
    Ok(check)
}

/// The check on this machine, and for a rehearsal the steps that solve each task.
pub(super) fn inspect(
    prepared: &Prepared<'_>,
    local: &Local,
    interrupt: &Cancel,
) -> Result<(Check, BTreeMap<String, SolutionSteps>)> {
    let mut check = Check::new(local.host(), prepared.confinement);
    arms::capture_all(prepared, local, interrupt, &mut check);
    let solutions = tasks::prove_all(prepared, local, interrupt, &mut check);
    if interrupt.is_cancelled() {
        return Err(Error::Interrupted);
    }
    Ok((check, solutions))
}
