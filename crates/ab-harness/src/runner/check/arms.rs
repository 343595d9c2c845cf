//! Finding out what each arm really sends.

use std::collections::BTreeSet;

use agent_host::WaitLimit;
use agent_host::process::Cancel;
use declaration_cost::{Inventory, Measurement, State};
use rayon::prelude::*;

use super::{ArmCapture, Check, Problem, Warning};
use crate::runner::error::{Error, Result};
use crate::runner::executor::Local;
use crate::runner::prepared::{Prepared, PreparedArm, SCRIPTED_MODEL};
use crate::runner::words::suggestion;

pub(super) fn capture_all(
    prepared: &Prepared<'_>,
    local: &Local,
    interrupt: &Cancel,
    check: &mut Check,
) {
    let wait_limit = WaitLimit { cancel: interrupt.clone(), ..WaitLimit::default() };
    let capture =
        |arm: &PreparedArm, model: &str| capture(prepared, local, arm, model, &wait_limit);
    let pairs: Vec<_> = prepared
        .models
        .iter()
        .flat_map(|m| prepared.arms.iter().map(move |arm| (m, arm)))
        .collect();
    let captures: Vec<_> = pairs.par_iter().map(|&(model, arm)| capture(arm, model)).collect();

    let mut problems = Vec::new();
    for ((model, arm), captured) in pairs.into_iter().zip(captures) {
        let (arm, model) = (arm.name.clone(), (model != SCRIPTED_MODEL).then(|| model.clone()));
        match captured {
            Ok(declarations) => check.arms.push(ArmCapture { arm, model, declarations }),
            Err(error) => {
                let message = prepared.keys.redact(&Error::with_causes(&error));
                problems.push(Problem::BrokenArm { arm, message });
            }
        }
    }
    for model in &prepared.models {
        problems.extend(other_models(prepared, model, &check.arms, || {
            capture(&prepared.provider, model).ok()
        }));
    }
    problems.extend(unknown_tools(&check.arms));
    problems.extend(twins(prepared, &check.arms));
    for (tool, program, is_certain) in missing_programs(prepared, local, &check.arms) {
        let warning = Warning::MissingProgram { tool: tool.into(), program: program.into() };
        if prepared.is_paid() && is_certain {
            problems.push(Problem::MissingProgram { tool: tool.into(), program: program.into() });
        } else if !check.warnings.contains(&warning) {
            check.warnings.push(warning);
        }
    }
    // Most problems recur with every model.
    for problem in problems {
        if !check.problems.contains(&problem) {
            check.problems.push(problem);
        }
    }
    if prepared.compare.is_empty() {
        check.warnings.push(Warning::NothingToCompare);
    }
}

/// Captures `arm` under a run's own confinement. Its servers start in a real workspace.
fn capture(
    prepared: &Prepared<'_>,
    local: &Local,
    arm: &PreparedArm,
    model: &str,
    wait_limit: &WaitLimit,
) -> Result<Measurement> {
    let mut tasks: Vec<_> =
        prepared.tasks.iter().filter(|_| !arm.setup.mcp_servers.is_empty()).collect();
    tasks.sort_by_key(|task| !task.task.git);
    // A task that cannot be laid out is reported with the tasks.
    let workspace =
        tasks.iter().find_map(|task| local.workspace(prepared, task, &wait_limit.cancel).ok());
    let empty = local.empty_folder()?;
    let folder = workspace.as_ref().map_or(empty.path(), |it| &it.folders.workspace);
    let mut setup = arm.keyless_setup(model, folder);
    setup.confinement = local.confinement(arm).map(|limits| limits.and_writing_to([folder]));
    Ok(Inventory::capture(&local.agent, &setup, wait_limit)?.measure())
}

/// The arms that ask for another model than the host does with no arm, which `plain` captures.
fn other_models(
    prepared: &Prepared<'_>,
    model: &str,
    captures: &[ArmCapture],
    plain: impl FnOnce() -> Option<Measurement>,
) -> Vec<Problem> {
    let captures =
        captures.iter().filter(|it| it.model.as_deref().unwrap_or(SCRIPTED_MODEL) == model);
    let asked: Vec<_> =
        captures.filter_map(|it| Some((&it.arm, it.declarations.source.model.clone()?))).collect();
    let cannot_choose = |name: &String| {
        let mut arms = prepared.experiment.spec.arms.iter().map(|arm| arm.get_ref());
        arms.any(|arm| {
            arm.name == *name
                && arm.args.is_empty()
                && arm.env.is_empty()
                && arm.extensions.is_empty()
        })
    };
    let known = asked.iter().find(|(arm, _)| cannot_choose(arm)).map(|(_, model)| model.clone());
    let Some(expected) = known.or_else(|| plain()?.source.model) else { return Vec::new() };
    let others = asked.into_iter().filter(|(_, model)| *model != expected);
    others
        .map(|(arm, model)| Problem::OtherModel {
            arm: arm.clone(),
            model,
            expected: expected.clone(),
        })
        .collect()
}

fn unknown_tools(captures: &[ArmCapture]) -> impl Iterator<Item = Problem> {
    let measured = captures.iter().map(|capture| &capture.declarations);
    let known = measured.flat_map(|arm| arm.tools.iter().chain(&arm.excluded));
    let known: BTreeSet<_> = known.map(|tool| &*tool.name).collect();
    let named = captures
        .iter()
        .flat_map(|c| c.declarations.unknown_tools.iter().map(move |tool| (c, tool)));
    named.map(move |(capture, tool)| Problem::UnknownTool {
        arm: capture.arm.clone(),
        tool: tool.clone(),
        suggestion: match known.contains(tool.as_str()) {
            true => " in this arm".into(),
            false => suggestion(tool, known.iter().copied()),
        },
    })
}

fn twins<'a>(
    prepared: &'a Prepared<'_>,
    captures: &'a [ArmCapture],
) -> impl Iterator<Item = Problem> {
    let of = |arm: &'a str| captures.iter().filter(move |capture| capture.arm == arm);
    let are_twins = move |a: &'a str, b: &'a str| {
        of(a).any(|a| {
            of(b).any(|b| {
                a.model == b.model && a.declarations.fingerprint == b.declarations.fingerprint
            })
        })
    };
    let pairs = prepared
        .compare
        .iter()
        .filter(move |pair| !pair.same_request && are_twins(&pair.a, &pair.b));
    pairs.map(|pair| Problem::SameRequest { a: pair.a.clone(), b: pair.b.clone() })
}

/// Each declared tool that lacks its program, and whether it is certainly the host's own tool.
fn missing_programs(
    prepared: &Prepared<'_>,
    local: &Local,
    captures: &[ArmCapture],
) -> Vec<(&'static str, &'static str, bool)> {
    let mut missing = Vec::new();
    for arm in &prepared.arms {
        let is_certain = arm.setup.extensions == prepared.provider.setup.extensions;
        let captures = captures.iter().filter(|capture| capture.arm == arm.name);
        let declared: Vec<_> =
            captures.flat_map(|capture| capture.tools(State::Declared)).collect();
        let broken = local
            .agent
            .missing_programs(&arm.setup)
            .into_iter()
            .filter(|(tool, _)| declared.contains(tool));
        missing.extend(broken.map(|(tool, program)| (tool, program, is_certain)));
    }
    missing
}
