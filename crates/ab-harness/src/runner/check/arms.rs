//! Finding out what each arm really sends.

use std::collections::BTreeSet;

use agent_host::process::Cancel;
use agent_host::{Action, Folders, Patience, Provider, Setup};
use declaration_cost::{Inventory, Measurement, State};
use rayon::prelude::*;
use stub_provider::{Reply, Script, StubProvider};

use super::{ArmCapture, Check, Problem, Warning};
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::prepared::{Prepared, PreparedArm, SCRIPTED_MODEL};
use crate::words::{last_line, suggestion};

pub(super) fn capture_all(
    prepared: &Prepared<'_>,
    paid: bool,
    interrupt: &Cancel,
    check: &mut Check,
) {
    let patience = Patience { cancel: interrupt.clone(), ..Patience::default() };
    let pairs: Vec<_> = prepared
        .models
        .iter()
        .flat_map(|m| prepared.arms.iter().map(move |arm| (m, arm)))
        .collect();
    let captures: Vec<_> =
        pairs.par_iter().map(|&(model, arm)| capture(prepared, arm, model, &patience)).collect();

    let mut problems = Vec::new();
    for ((model, arm), captured) in pairs.into_iter().zip(captures) {
        let (arm, model) = (arm.name.clone(), (model != SCRIPTED_MODEL).then(|| model.clone()));
        match captured {
            Ok(declarations) => check.arms.push(ArmCapture { arm, model, declarations }),
            Err(message) => {
                problems.push(Problem::BrokenArm { arm, message: prepared.keys.redact(&message) })
            }
        }
    }
    problems.extend(unknown_tools(&check.arms));
    problems.extend(twins(prepared, &check.arms));
    for (tool, program, is_certain) in missing_programs(prepared, &check.arms) {
        let warning = Warning::MissingProgram { tool: tool.into(), program: program.into() };
        if paid && is_certain {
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
    arm: &PreparedArm,
    model: &str,
    patience: &Patience,
) -> std::result::Result<Measurement, String> {
    let empty = prepared.workspaces.subfolder().map_err(|error| Error::with_causes(&error))?;
    let setup = prepared.keyless_setup(arm, model, empty.path());
    let inventory = Inventory::capture(&prepared.agent, &setup, patience);
    inventory.map(|inventory| inventory.measure()).map_err(|error| Error::with_causes(&error))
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
    captures: &[ArmCapture],
) -> Vec<(&'static str, &'static str, bool)> {
    let mut missing = Vec::new();
    for (tool, program) in prepared.agent.missing_programs() {
        for capture in captures.iter().filter(|c| c.tools(State::Declared).any(|name| name == tool))
        {
            let mut arms = prepared.experiment.spec.arms.iter().map(|arm| arm.get_ref());
            missing.push((
                tool,
                program,
                arms.any(|arm| arm.name == capture.arm && arm.extensions.is_empty()),
            ));
        }
    }
    missing
}

/// Runs one command in the host's own sandbox. Where that cannot start, as in many containers,
/// every command of a paid run would fail.
pub(super) fn try_own_sandbox(prepared: &Prepared<'_>, interrupt: &Cancel) -> Result<()> {
    let root = prepared.workspaces.subfolder()?;
    let folders = Folders::create(root.path())?;
    let (agent, workspace) = (prepared.agent.clone(), folders.workspace.clone());
    let probe = Action::Shell { command: "touch probe".into() };
    let script = Script::from_fn(move |request| match request.turn() {
        0 => Reply::new().call(agent.tool_call(&probe, request, &workspace)),
        _ => Reply::new().text("Done."),
    });
    let stub = StubProvider::start(script).trying_to("listen on", "127.0.0.1".as_ref())?;
    let mut setup = Setup { unattended: true, ..Setup::default() };
    setup.stay_offline(&stub.url());
    let launch =
        prepared.agent.prepare(&setup, &Provider::Stub { url: stub.url() }, &folders, "Go.")?;
    let output =
        launch.process().timeout(Patience::default().timeout).cancel_on(interrupt).run()?;
    if folders.workspace.join("probe").exists() || interrupt.is_cancelled() {
        return Ok(());
    }
    let said = last_line(&output.stderr).map(|line| format!(" ({line})")).unwrap_or_default();
    Err(Error::CannotConfine(format!(
        "a command does not run in {}'s own sandbox{said}",
        prepared.host.name
    )))
}
