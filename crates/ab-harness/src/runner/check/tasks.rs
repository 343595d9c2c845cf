//! Proving that each checker can both fail and pass.

use std::collections::BTreeMap;

use agent_host::process::{Cancel, Ending};
use rayon::prelude::*;

use super::{Check, Problem, TaskProof, Warning};
use crate::runner::error::{Error, Result};
use crate::runner::rehearsal::Play;
use crate::runner::rig::Rig;
use crate::runner::task::{FrozenTask, Judgement};

/// What a shell exits with when it cannot run a command, or cannot find it.
const CANNOT_RUN: [Ending; 2] = [Ending::Exited(126), Ending::Exited(127)];

struct Trial {
    untouched: Judgement,
    solved: Option<Judgement>,
    play: Play,
}

pub(super) fn prove_all(
    rig: &Rig<'_>,
    interrupt: &Cancel,
    check: &mut Check,
) -> BTreeMap<String, Play> {
    let trials: Vec<_> = rig.tasks.par_iter().map(|task| try_out(rig, task, interrupt)).collect();
    let (mut plays, mut unproven) = (BTreeMap::new(), Vec::new());
    for (frozen, trial) in rig.tasks.iter().zip(trials) {
        let (task, set) = (frozen.task.id.clone(), frozen.task.set.clone());
        let passes = |judgement: &Judgement| judgement.ending.is_success();
        check.tasks.push(TaskProof {
            task: task.clone(),
            set,
            fails_untouched: trial.as_ref().ok().map(|trial| !passes(&trial.untouched)),
            passes_solution: trial
                .as_ref()
                .ok()
                .and_then(|trial| trial.solved.as_ref().map(passes)),
        });
        let Trial { untouched, solved, play } = match trial {
            Ok(trial) => trial,
            Err(error) => {
                let message = rig.keys.redact(&Error::with_causes(&error));
                check.problems.push(Problem::BrokenTask { task, message });
                continue;
            }
        };
        plays.insert(task.clone(), play);
        match solved {
            _ if passes(&untouched) => check.problems.push(Problem::PassesUntouched { task }),
            Some(solved) if passes(&solved) => {}
            Some(solved) => {
                let complaint = rig.keys.redact(&solved.complaint());
                check.problems.push(Problem::FailsSolution { task, complaint });
            }
            None if CANNOT_RUN.contains(&untouched.ending) => {
                let message = format!("its checker does not run: {}", untouched.complaint());
                check
                    .problems
                    .push(Problem::BrokenTask { task, message: rig.keys.redact(&message) });
            }
            None => unproven.push(task),
        }
    }
    if !unproven.is_empty() {
        check.warnings.push(Warning::Unproven { tasks: unproven });
    }
    plays
}

fn try_out(rig: &Rig<'_>, task: &FrozenTask, interrupt: &Cancel) -> Result<Trial> {
    if interrupt.is_cancelled() {
        return Err(Error::Interrupted);
    }
    // Two workspaces, since a checker may leave files behind.
    let (untouched, solved) = (rig.workspace(task, interrupt)?, rig.workspace(task, interrupt)?);
    let has_solution = solved.solve(interrupt)?;
    let play = match rig.settings.rehearse {
        true => {
            let store = rig.workspaces.path().join("rehearsal").join(&task.task.id);
            Play::between(&untouched.folders.workspace, &solved, &store)?
        }
        false => Play::default(),
    };
    Ok(Trial {
        untouched: untouched.judge(interrupt)?,
        solved: has_solution.then(|| solved.judge(interrupt)).transpose()?,
        play,
    })
}
