//! Proving that a commit's tests fail before it and pass after it.

use std::path::Path;

use agent_host::process::{Cancel, Ending};

use super::Reason;
use super::folder::Draft;
use crate::runner::error::{Error, Result};
use crate::runner::scratch::ScratchFolder;
use crate::runner::task::{CommandResult, FrozenTask, ProofNote, Shell, Task, Workspace};

/// Why a draft is no task, and what its tests printed.
pub(super) type Refusal = (Reason, String);

pub(super) struct Prover<'a> {
    pub(super) checkout: &'a Path,
    pub(super) shell: Shell,
    pub(super) scratch: ScratchFolder,
    pub(super) cancel: &'a Cancel,
}

impl Prover<'_> {
    /// Proves `draft` as `run` would, without the tests that fail here whatever the code is.
    pub(super) fn prove(&self, draft: &mut Draft<'_>) -> Result<Option<Refusal>> {
        let mut outcome = self.attempt(draft);
        if let Ok(Some((Reason::FailsAfter, output))) = &outcome
            && draft.recipe.leave_out_failures(output)
        {
            outcome = self.attempt(draft);
        }
        match outcome {
            _ if self.cancel.is_cancelled() => Err(Error::Interrupted),
            Err(error @ Error::Command { .. }) => Ok(Some((Reason::SetupFails, error.to_string()))),
            outcome => outcome,
        }
    }

    fn attempt(&self, draft: &Draft<'_>) -> Result<Option<Refusal>> {
        let store = self.scratch.subfolder()?;
        let folder = store.path().join("draft").join(draft.name());
        draft.write(&folder, Some(self.checkout))?;
        let task = Task::read(&folder)?;
        for task in FrozenTask::all(&[&task], &[], store.path(), &self.shell)? {
            for solved in [true, false] {
                let workspace = Workspace::create(&task, &self.shell, &store, self.cancel)?;
                if solved {
                    workspace.solve(self.cancel)?;
                }
                for is_repeat in [false, true] {
                    let result = workspace.judge(self.cancel)?;
                    if let Some(reason) = objection(&result, solved, is_repeat) {
                        return Ok(Some((reason, result.plain_output())));
                    }
                }
            }
            ProofNote::of(&task, &self.shell).set(true);
        }
        Ok(None)
    }
}

fn objection(result: &CommandResult, solved: bool, is_repeat: bool) -> Option<Reason> {
    Some(match result.ending {
        Ending::TimedOut => Reason::Hangs,
        ending if ending.is_success() == solved => return None,
        _ if is_repeat => Reason::Flaky,
        _ if !solved => Reason::PassesBefore,
        _ if result.did_not_run() => Reason::DoesNotRun,
        _ => Reason::FailsAfter,
    })
}
