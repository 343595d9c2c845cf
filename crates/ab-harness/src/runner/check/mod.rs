//! Proving an experiment before any money is spent.

mod arms;
mod findings;
mod tasks;

use std::collections::BTreeMap;

use agent_host::process::Cancel;
pub use findings::{ArmCapture, Check, Problem, TaskProof, Warning};

use super::error::{Error, Result};
use super::prepared::Prepared;
use super::rehearsal::SolutionSteps;
use super::{Experiment, RunSettings};

/// Proves each task's checker, and captures each arm against a stub provider. It costs nothing.
pub fn check(experiment: &Experiment, settings: &RunSettings, interrupt: &Cancel) -> Result<Check> {
    let prepared = Prepared::new(experiment, settings, false)?;
    inspect(&prepared, false, interrupt).map(|(check, _)| check)
}

/// The check, and for a rehearsal each task's play. `paid` makes it stricter.
pub(super) fn inspect(
    prepared: &Prepared<'_>,
    paid: bool,
    interrupt: &Cancel,
) -> Result<(Check, BTreeMap<String, SolutionSteps>)> {
    let own_sandbox = prepared.agent.profile().own_sandbox;
    let mut check = Check {
        host: prepared.host.clone(),
        confinement: prepared
            .confinement
            .map(|name| if own_sandbox { "the host's own sandbox" } else { name }),
        tasks: Vec::new(),
        arms: Vec::new(),
        problems: Vec::new(),
        warnings: Vec::new(),
    };
    if own_sandbox && prepared.confinement.is_some() {
        arms::try_own_sandbox(prepared, interrupt)?;
    }
    arms::capture_all(prepared, paid, interrupt, &mut check);
    let plays = tasks::prove_all(prepared, interrupt, &mut check);
    if interrupt.is_cancelled() {
        return Err(Error::Interrupted);
    }
    Ok((check, plays))
}
