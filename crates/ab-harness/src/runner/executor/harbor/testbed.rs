//! Checking tasks and arms in their environments.

use std::path::Path;

use agent_host::WaitLimit;
use agent_host::process::Cancel;

use super::Harbor;
use super::laid_out::LaidOut;
use crate::runner::check::{Captured, Solvable, Testbed};
use crate::runner::error::{Error, Result};
use crate::runner::prepared::{Prepared, PreparedArm};
use crate::runner::task::{FrozenTask, ProofNote};

impl Testbed for Harbor {
    fn capture(
        &self,
        prepared: &Prepared<'_>,
        arm: &PreparedArm,
        model: &str,
        limit: &WaitLimit,
    ) -> Result<Captured> {
        let task = prepared.plainest_tasks().first().copied().ok_or(Error::Interrupted)?;
        let (installed, laid_out) =
            self.lay_out_arm("check", prepared, task, arm, &limit.cancel)?;
        let (agent, folder) = (installed.agent(self.host.profile), &laid_out.folders().workspace);
        let setup = arm.keyless_setup(model, folder);
        if let Some(program) = arm.extras.programs.keys().find(|it| !agent.finds(it, &setup)) {
            let problem =
                format!("it has no `{program}`: only programs inside your project are sent");
            return Err(Error::Environment(problem));
        }
        Captured::of(&agent, setup, folder, limit)
    }

    fn lay_out_task<'a>(
        &'a self,
        prepared: &'a Prepared<'_>,
        task: &'a FrozenTask,
        cancel: &Cancel,
    ) -> Result<Box<dyn Solvable + 'a>> {
        let environment = self.start("check", prepared, task, cancel)?;
        Ok(Box::new(LaidOut::new(environment, prepared, task, None, &self.workspaces, cancel)?))
    }

    /// Nothing is kept from one environment to the next.
    fn warm_up(&self, _: &Prepared<'_>, _: &FrozenTask, _: &Cancel) -> Result<()> {
        Ok(())
    }

    fn proof_note(&self, prepared: &Prepared<'_>, task: &FrozenTask) -> ProofNote {
        ProofNote::within(task, &format!("{:?} {}", prepared.shell.env, self.identity))
    }

    fn scratch(&self) -> &Path {
        self.workspaces.path()
    }
}
