//! Finding out what each arm really sends.

use std::collections::{BTreeMap, BTreeSet};

use agent_host::WaitLimit;
use agent_host::process::Cancel;
use declaration_cost::{Charge, State};
use rayon::prelude::*;

use super::differences::{self, is_same_tool};
use super::request::Sent;
use super::{ArmCapture, Captured, Check, Problem, Testbed, Warning};
use crate::runner::error::{Error, Result};
use crate::runner::files;
use crate::runner::prepared::{Prepared, PreparedArm, SCRIPTED_MODEL};
use crate::runner::words::suggestion;

pub(super) fn capture_all(
    prepared: &Prepared<'_>,
    testbed: &dyn Testbed,
    interrupt: &Cancel,
    check: &mut Check,
) {
    let wait_limit = WaitLimit { cancel: interrupt.clone(), ..WaitLimit::default() };
    let capture =
        |arm: &PreparedArm, model: &str| capture(prepared, testbed, arm, model, &wait_limit);
    let pairs: Vec<_> = prepared
        .models
        .iter()
        .flat_map(|m| prepared.arms.iter().map(move |arm| (m, arm)))
        .collect();
    let captures: Vec<_> = pairs.par_iter().map(|&(model, arm)| capture(arm, model)).collect();

    let mut problems = Vec::new();
    for ((_, arm), captured) in pairs.into_iter().zip(captures) {
        match captured {
            Ok(capture) => {
                let spec = prepared.experiment.arm(&arm.name).into_iter();
                problems.extend(spec.flat_map(|spec| differences::dropped(spec, arm, &capture)));
                check.arms.push(capture);
            }
            Err(error) => {
                let message = prepared.keys.redact(&Error::with_causes(&error));
                problems.push(Problem::BrokenArm { arm: arm.name.clone(), message });
            }
        }
    }
    for model in &prepared.models {
        problems.extend(other_models(prepared, model, &check.arms, |model| {
            capture(&prepared.provider, model).ok()
        }));
    }
    problems.extend(unknown_tools(&check.arms));
    for pair in &prepared.compare {
        for (difference, is_none) in differences::within(prepared, pair, &check.arms) {
            check.differences.push(difference);
            if is_none && !pair.same_request {
                problems.push(Problem::SameRequest { a: pair.a.clone(), b: pair.b.clone() });
            }
        }
    }
    for (tool, program, is_certain) in missing_programs(prepared, &check.arms) {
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

fn capture(
    prepared: &Prepared<'_>,
    testbed: &dyn Testbed,
    arm: &PreparedArm,
    model: &str,
    wait_limit: &WaitLimit,
) -> Result<ArmCapture> {
    let Captured { inventory, capture, missing_programs } =
        testbed.capture(prepared, arm, model, wait_limit)?;
    let (declarations, sent) = (inventory.measure(), Sent::of(&capture.request));

    let described = || prepared.experiment.arm(&arm.name).into_iter().flat_map(|it| &it.describe);
    let digest = |tool: &Charge| {
        // A deferred tool's declaration is not in the request.
        let given = described().filter(|(name, _)| is_same_tool(name, &tool.name));
        let texts = sent.declaration(&tool.name).into_iter().flatten();
        (tool.name.clone(), files::digest(texts.chain(given.map(|(_, text)| text))))
    };
    let reachable = declarations
        .tools
        .iter()
        .filter(|it| matches!(it.state, State::Declared | State::Deferred));
    Ok(ArmCapture {
        arm: arm.name.clone(),
        model: (model != SCRIPTED_MODEL).then(|| model.into()),
        tool_digests: reachable.map(digest).collect(),
        declarations,
        sent,
        missing_programs,
    })
}

/// The arms that ask for another model than the host does with no arm, which `plain` captures.
fn other_models(
    prepared: &Prepared<'_>,
    model: &str,
    captures: &[ArmCapture],
    plain: impl Fn(&str) -> Option<ArmCapture>,
) -> Vec<Problem> {
    let captures =
        captures.iter().filter(|it| it.model.as_deref().unwrap_or(SCRIPTED_MODEL) == model);
    let mut asked: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for capture in captures {
        let spec = prepared.experiment.arm(&capture.arm);
        if let Some((spec, sent)) = spec.zip(capture.declarations.source.model.clone()) {
            asked.entry(spec.model.as_deref().unwrap_or(model)).or_default().push((spec, sent));
        }
    }
    let mut problems = Vec::new();
    for (named, arms) in asked {
        let known = arms.iter().find(|(spec, _)| !spec.may_choose_model()).map(|it| it.1.clone());
        let Some(expected) = known.or_else(|| plain(named)?.declarations.source.model) else {
            continue;
        };
        for (spec, model) in arms.into_iter().filter(|(_, sent)| *sent != expected) {
            let (arm, expected) = (spec.name.clone(), expected.clone());
            problems.push(Problem::OtherModel { arm, model, expected });
        }
    }
    problems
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

/// Each declared tool that lacks its program, and whether it is certainly the host's own tool.
fn missing_programs(
    prepared: &Prepared<'_>,
    captures: &[ArmCapture],
) -> Vec<(&'static str, &'static str, bool)> {
    let mut missing = Vec::new();
    for (capture, arm) in captures.iter().filter_map(|it| Some((it, prepared.arm(&it.arm)?))) {
        let is_certain = arm.setup.extensions == prepared.provider.setup.extensions;
        let is_declared = |tool| capture.tools(State::Declared).any(|declared| declared == tool);
        let broken = capture.missing_programs.iter().filter(|(tool, _)| is_declared(*tool));
        missing.extend(broken.map(|&(tool, program)| (tool, program, is_certain)));
    }
    missing
}
