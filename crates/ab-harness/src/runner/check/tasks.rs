//! Proving that each checker can both fail and pass.

use std::collections::BTreeMap;

use agent_host::process::{Cancel, Ending};
use rayon::prelude::*;

use super::{Check, Problem, TaskProof, Warning};
use crate::runner::error::{Error, Result};
use crate::runner::executor::Local;
use crate::runner::prepared::Prepared;
use crate::runner::rehearsal::SolutionSteps;
use crate::runner::task::{CheckerResult, FrozenTask};

/// What a shell exits with when it cannot run a command, or cannot find it.
const CANNOT_RUN: [Ending; 2] = [Ending::Exited(126), Ending::Exited(127)];

struct Proof {
    untouched: CheckerResult,
    solved: Option<CheckerResult>,
    steps: SolutionSteps,
}

pub(super) fn prove_all(
    prepared: &Prepared<'_>,
    local: &Local,
    interrupt: &Cancel,
    check: &mut Check,
) -> BTreeMap<String, SolutionSteps> {
    let proofs: Vec<_> =
        prepared.tasks.par_iter().map(|task| try_out(prepared, local, task, interrupt)).collect();
    let (mut solutions, mut unproven) = (BTreeMap::new(), Vec::new());
    for (frozen, proof) in prepared.tasks.iter().zip(proofs) {
        let (task, set) = (frozen.task.id.clone(), frozen.task.set.clone());
        let passes = |judgement: &CheckerResult| judgement.ending.is_success();
        check.tasks.push(TaskProof {
            task: task.clone(),
            set,
            fails_untouched: proof.as_ref().ok().map(|proof| !passes(&proof.untouched)),
            passes_solution: proof
                .as_ref()
                .ok()
                .and_then(|proof| proof.solved.as_ref().map(passes)),
        });
        let Proof { untouched, solved, steps } = match proof {
            Ok(proof) => proof,
            Err(error) => {
                let message = prepared.keys.redact(&Error::with_causes(&error));
                check.problems.push(Problem::BrokenTask { task, message });
                continue;
            }
        };
        solutions.insert(task.clone(), steps);
        match solved {
            _ if passes(&untouched) => check.problems.push(Problem::PassesUntouched { task }),
            Some(solved) if passes(&solved) => {}
            Some(solved) => {
                let complaint = solved.complaint(&prepared.keys);
                check.problems.push(Problem::FailsSolution { task, complaint });
            }
            None if CANNOT_RUN.contains(&untouched.ending) => {
                let message =
                    format!("its checker does not run: {}", untouched.complaint(&prepared.keys));
                check.problems.push(Problem::BrokenTask { task, message });
            }
            None => unproven.push(task),
        }
    }
    if !unproven.is_empty() {
        check.warnings.push(Warning::Unproven { tasks: unproven });
    }
    solutions
}

fn try_out(
    prepared: &Prepared<'_>,
    local: &Local,
    task: &FrozenTask,
    interrupt: &Cancel,
) -> Result<Proof> {
    if interrupt.is_cancelled() {
        return Err(Error::Interrupted);
    }
    // Two workspaces, since a checker may leave files behind.
    let (untouched, solved) =
        (local.workspace(prepared, task, interrupt)?, local.workspace(prepared, task, interrupt)?);
    let has_solution = solved.solve(interrupt)?;
    let steps = match prepared.settings.rehearse {
        true => {
            let store = local.solution_folder(task);
            SolutionSteps::between(&untouched.folders.workspace, &solved, &store)?
        }
        false => SolutionSteps::default(),
    };
    Ok(Proof {
        untouched: untouched.judge(interrupt)?,
        solved: has_solution.then(|| solved.judge(interrupt)).transpose()?,
        steps,
    })
}
