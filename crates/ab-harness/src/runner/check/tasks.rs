//! Proving that each checker can both fail and pass.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use agent_host::process::Cancel;
use rayon::prelude::*;

use super::{Check, Problem, TaskProof, Testbed, Warning};
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::files;
use crate::runner::prepared::Prepared;
use crate::runner::rehearsal::SolutionSteps;
use crate::runner::task::{CommandResult, FrozenTask};

/// What trying a task out showed.
#[derive(Default)]
struct Trial {
    fails_untouched: Option<bool>,
    passes_solution: Option<bool>,
    remembered: bool,
    problem: Option<Problem>,
    kept: Option<PathBuf>,
    steps: SolutionSteps,
}

pub(super) fn prove_all(
    prepared: &Prepared<'_>,
    testbed: &dyn Testbed,
    interrupt: &Cancel,
    check: &mut Check,
) -> BTreeMap<String, SolutionSteps> {
    let trials: Vec<_> =
        prepared.tasks.par_iter().map(|task| try_out(prepared, testbed, task, interrupt)).collect();
    let (mut solutions, mut unproven) = (BTreeMap::new(), Vec::new());
    for (frozen, trial) in prepared.tasks.iter().zip(trials) {
        let (task, set) = (frozen.task.id.clone(), frozen.task.set.clone());
        let Trial { fails_untouched, passes_solution, remembered, problem, kept, steps } = trial
            .unwrap_or_else(|error| {
                let message = prepared.keys.redact(&Error::with_causes(&error));
                let problem = Some(Problem::BrokenTask { task: task.clone(), message });
                Trial { problem, ..Trial::default() }
            });
        if problem.is_none() && passes_solution.is_none() {
            unproven.push(task.clone());
        }
        check.problems.extend(problem);
        check.warnings.extend(kept.map(|folder| Warning::Kept { task: task.clone(), folder }));
        solutions.insert(task.clone(), steps);
        check.tasks.push(TaskProof { task, set, fails_untouched, passes_solution, remembered });
    }
    if !unproven.is_empty() {
        check.warnings.push(Warning::Unproven { tasks: unproven });
    }
    solutions
}

fn try_out(
    prepared: &Prepared<'_>,
    testbed: &dyn Testbed,
    task: &FrozenTask,
    interrupt: &Cancel,
) -> Result<Trial> {
    if interrupt.is_cancelled() {
        return Err(Error::Interrupted);
    }
    let note = testbed.proof_note(prepared, task);
    // A check by itself is how to ask for a new proof.
    let remembered = prepared.results.is_some() && note.exists();
    let mut trial = Trial { remembered, ..Trial::default() };
    if remembered {
        (trial.fails_untouched, trial.passes_solution) = (Some(true), Some(true));
    }
    if remembered && (!prepared.settings.rehearse || task.task.is_harbors()) {
        return testbed.warm_up(prepared, task, interrupt).map(|()| trial);
    }
    // Two workspaces, since a checker may leave files behind.
    let solved = testbed.lay_out_task(prepared, task, interrupt)?;
    let untouched = testbed.lay_out_task(prepared, task, interrupt)?;
    let has_solution = solved.solve(interrupt)?;
    if let Some((before, after)) = untouched.tree().zip(solved.tree())
        && prepared.settings.rehearse
    {
        trial.steps = SolutionSteps::between(before, after, &testbed.solution_folder(task))?;
    }
    if remembered {
        return Ok(trial);
    }

    let before = untouched.judge(interrupt)?;
    let after = has_solution.then(|| solved.judge(interrupt)).transpose()?;
    if interrupt.is_cancelled() {
        return Err(Error::Interrupted);
    }
    trial.fails_untouched = Some(!before.ending.is_success());
    trial.passes_solution = after.as_ref().map(|after| after.ending.is_success());
    trial.problem = problem(&task.task.id, &before, after.as_ref(), prepared);
    note.set(has_solution && trial.problem.is_none());
    if trial.problem.is_some() && prepared.settings.keep_failed {
        let failed = if before.ending.is_success() { &untouched } else { &solved };
        trial.kept = failed.tree().map(keep).transpose()?;
    }
    Ok(trial)
}

fn problem(
    task: &str,
    untouched: &CommandResult,
    solved: Option<&CommandResult>,
    Prepared { keys, .. }: &Prepared<'_>,
) -> Option<Problem> {
    let task = task.to_owned();
    let output = |result: &CommandResult| keys.redact(&result.plain_output());
    match solved {
        _ if untouched.ending.is_success() => {
            Some(Problem::PassesUntouched { task, output: output(untouched) })
        }
        Some(solved) if !solved.ending.is_success() => Some(Problem::FailsSolution {
            task,
            complaint: solved.complaint(keys),
            output: output(solved),
        }),
        None if untouched.did_not_run() => {
            let message = format!("its checker does not run: {}", untouched.complaint(keys));
            Some(Problem::BrokenTask { task, message })
        }
        _ => None,
    }
}

/// Copies `workspace` to a temporary folder that stays.
fn keep(workspace: &Path) -> Result<PathBuf> {
    let folder = tempfile::tempdir().trying_to("write in", &std::env::temp_dir())?.keep();
    files::copy_tree(workspace, &folder, |_| true).map(|()| folder)
}
