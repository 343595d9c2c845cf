//! Proving an experiment before any money is spent.

mod arms;
mod findings;
mod tasks;

use std::collections::BTreeMap;

use agent_host::process::Cancel;
pub use findings::{ArmCapture, Check, Problem, TaskProof, Warning};

use super::error::{Error, Result};
use super::rehearsal::Play;
use super::rig::Rig;
use super::{Experiment, Settings};

/// Proves each task's checker, and captures each arm against a stub provider. It costs nothing.
pub fn check(experiment: &Experiment, settings: &Settings, interrupt: &Cancel) -> Result<Check> {
    let rig = Rig::new(experiment, settings, false)?;
    inspect(&rig, false, interrupt).map(|(check, _)| check)
}

/// The check, and for a rehearsal each task's play. `paid` makes it stricter.
pub(super) fn inspect(
    rig: &Rig<'_>,
    paid: bool,
    interrupt: &Cancel,
) -> Result<(Check, BTreeMap<String, Play>)> {
    let own_sandbox = rig.agent.has_own_sandbox();
    let mut check = Check {
        host: rig.host.clone(),
        confinement: rig
            .confinement
            .map(|name| if own_sandbox { "the host's own sandbox" } else { name }),
        tasks: Vec::new(),
        arms: Vec::new(),
        problems: Vec::new(),
        warnings: Vec::new(),
    };
    if own_sandbox && rig.confinement.is_some() {
        arms::try_own_sandbox(rig, interrupt)?;
    }
    arms::capture_all(rig, paid, interrupt, &mut check);
    let plays = tasks::prove_all(rig, interrupt, &mut check);
    if interrupt.is_cancelled() {
        return Err(Error::Interrupted);
    }
    Ok((check, plays))
}
