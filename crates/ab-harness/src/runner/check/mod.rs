//! Proving an experiment before any money is spent.

mod arms;
mod differences;
mod findings;
mod request;
mod tasks;
mod testbed;

use std::collections::BTreeMap;

use agent_host::process::Cancel;
pub use differences::{Difference, Distinction};
pub use findings::{ArmCapture, Check, Problem, TaskProof, Warning};
pub(super) use testbed::{Captured, Solvable, Testbed};

use super::error::{Error, Result};
use super::foresight::Foresight;
use super::prepared::Prepared;
use super::rehearsal::SolutionSteps;
use super::{Experiment, RunSettings, executor, plan};

/// Proves each task's checker, and captures each arm against a stub provider. It costs nothing.
pub fn check(experiment: &Experiment, settings: &RunSettings, interrupt: &Cancel) -> Result<Check> {
    let prepared = Prepared::new(experiment, settings, None)?;
    let mut check = executor::start(&prepared, interrupt)?.check(&prepared, interrupt)?;
    let design = prepared.design(check.host.clone(), None);
    let plan = plan::runs(&design, settings.repeat, settings.shard);
    check.forecast = Foresight::new(&prepared, &design, &check, &plan, &[]).forecast();
    Ok(check)
}

/// Fills `check` in. Gives the steps that solve each task, for a rehearsal.
pub(super) fn inspect(
    prepared: &Prepared<'_>,
    testbed: &dyn Testbed,
    interrupt: &Cancel,
    check: &mut Check,
) -> Result<BTreeMap<String, SolutionSteps>> {
    arms::capture_all(prepared, testbed, interrupt, check);
    let solutions = tasks::prove_all(prepared, testbed, interrupt, check);
    if interrupt.is_cancelled() {
        return Err(Error::Interrupted);
    }
    Ok(solutions)
}
