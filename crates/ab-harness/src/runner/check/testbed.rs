//! What a check needs of the place where runs will be made.

use std::path::{Path, PathBuf};

use agent_host::process::Cancel;
use agent_host::{Agent, Capture, Setup, WaitLimit};
use declaration_cost::Inventory;

use crate::runner::error::Result;
use crate::runner::prepared::{Prepared, PreparedArm};
use crate::runner::task::{CommandResult, FrozenTask, ProofNote, Workspace};

pub(crate) trait Testbed: Sync {
    /// Captures `arm` in a real workspace, under a run's own confinement.
    fn capture(
        &self,
        prepared: &Prepared<'_>,
        arm: &PreparedArm,
        model: &str,
        limit: &WaitLimit,
    ) -> Result<Captured>;

    fn lay_out_task<'a>(
        &'a self,
        prepared: &'a Prepared<'_>,
        task: &'a FrozenTask,
        cancel: &Cancel,
    ) -> Result<Box<dyn Solvable + 'a>>;

    /// Does what the runs of `task` share, so that none of them has to wait for it.
    fn warm_up(&self, prepared: &Prepared<'_>, task: &FrozenTask, cancel: &Cancel) -> Result<()>;

    fn proof_note(&self, prepared: &Prepared<'_>, task: &FrozenTask) -> ProofNote;

    /// A folder that lasts for the session.
    fn scratch(&self) -> &Path;

    /// Where a rehearsal keeps the files that solve `task`.
    fn solution_folder(&self, task: &FrozenTask) -> PathBuf {
        self.scratch().join("rehearsal").join(&task.task.id)
    }
}

/// A task that is laid out with no host.
pub(crate) trait Solvable {
    /// Applies its solution. Returns whether it has one.
    fn solve(&self, cancel: &Cancel) -> Result<bool>;

    fn judge(&self, cancel: &Cancel) -> Result<CommandResult>;

    /// Its tree, if that is on this machine.
    fn tree(&self) -> Option<&Path>;
}

impl Solvable for Workspace<'_> {
    fn solve(&self, cancel: &Cancel) -> Result<bool> {
        self.solve(cancel)
    }

    fn judge(&self, cancel: &Cancel) -> Result<CommandResult> {
        self.judge(cancel)
    }

    fn tree(&self) -> Option<&Path> {
        Some(&self.folders.workspace)
    }
}

/// What a host sent first.
pub(crate) struct Captured {
    pub(super) inventory: Inventory,
    pub(super) capture: Capture,
    /// The host's own tools that cannot work there, each with the program that it lacks.
    pub(super) missing_programs: Vec<(&'static str, &'static str)>,
}

impl Captured {
    pub(crate) fn of(
        agent: &Agent,
        mut setup: Setup,
        workspace: &Path,
        limit: &WaitLimit,
    ) -> Result<Self> {
        setup.capture_in = Some(workspace.into());
        let (inventory, capture) = Inventory::capture_with_request(agent, &setup, limit)?;
        Ok(Self { inventory, capture, missing_programs: agent.missing_programs(&setup) })
    }
}
