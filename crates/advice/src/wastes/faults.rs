//! Calls that failed in the same way again and again, or that were refused.

use confusion::{Cluster, ErrorKind};
use phrase::counted;

use crate::Waste;
use crate::finding::{Draft, Remedy};
use crate::hosts::Controls;
use crate::spending::Spending;
use crate::sums::Sums;
use crate::words::{dearest, is_name, short};

/// A fault recurs once it has come this often.
const RECURRING: usize = 3;

/// The clusters that can be findings.
pub(crate) fn recurring(mut clusters: Vec<Cluster<'_>>) -> Vec<Cluster<'_>> {
    clusters.retain(|cluster| cluster.kind.is_fault() && cluster.calls.len() >= RECURRING);
    clusters
}

/// One finding for each of the host's clusters.
pub(super) fn find<'a>(
    spending: &'a Spending<'a>,
    clusters: &'a [Cluster<'a>],
    controls: &'a Controls,
) -> impl Iterator<Item = Draft<'a>> {
    spending.faults.iter().filter_map(|(&place, &spend)| {
        let (cluster, mut sums) = (clusters.get(place)?, Sums::default());
        sums.add(cluster.tool, spend, cluster.calls.len() as u64);
        sums.tools.insert(cluster.tool);
        let draft = Draft::of(Waste::RecurringFault, &sums, "--list faults")?.narrowed_to(&sums);
        let (why, remedy) = explain(cluster, controls);
        let summary = format!(
            "At most this was spent on {} to {} that failed, and on recovering. {why}",
            counted(cluster.calls.len(), "call"),
            short(cluster.tool),
        );
        Some(Draft { summary, remedy, ..draft })
    })
}

/// Why they failed, and what to do.
fn explain(cluster: &Cluster<'_>, controls: &Controls) -> (String, Remedy) {
    let tool = Some(cluster.tool).filter(|tool| is_name(tool));
    let instruct = |rule: &str| controls.instruct(&cluster.kind.id().replace('_', "-"), rule);
    let (why, remedy) = match cluster.kind {
        ErrorKind::BadArguments => return bad_arguments(cluster, tool, instruct),
        ErrorKind::UnknownTool => (
            "There is no such tool.",
            match tool {
                Some(tool) => instruct(&format!("There is no tool called {tool}.")),
                None => Remedy::words("Check the tools that your instructions name."),
            }
            .after("Add the tool, or stop naming it in instructions and skills."),
        ),
        ErrorKind::MissingPath => (
            "The file or folder did not exist.",
            instruct("Do not guess a path. List the folder or search for the name first."),
        ),
        ErrorKind::MissingProgram => (
            "The program was not installed.",
            Remedy::words("Install it, or name the right one in the agent's instructions."),
        ),
        ErrorKind::EditMismatch => (
            "The text to replace did not match the file.",
            instruct("Before an edit, read the lines that you will change, and copy them exactly."),
        ),
        ErrorKind::Precondition => (
            "The tool needed another step first, such as reading the file.",
            instruct("Read a file before you change it, and again after a command has changed it."),
        ),
        ErrorKind::TooLarge => (
            "The file or the result was too large.",
            instruct("Ask for a part of a large file or result, never for the whole."),
        ),
        ErrorKind::Timeout => (
            "They ran out of time.",
            instruct("Give a build or a test run a long timeout the first time."),
        ),
        ErrorKind::Sandbox => (
            "The sandbox stopped them.",
            Remedy::words(
                "Allow what they need in the sandbox's settings, or tell the model its limits.",
            ),
        ),
        _ => (
            "They all gave the same error.",
            Remedy::words(
                "Read one of them. Then mend the tool, or tell the model how to avoid it.",
            ),
        ),
    };
    (why.into(), remedy)
}

fn bad_arguments(
    cluster: &Cluster<'_>,
    tool: Option<&str>,
    instruct: impl Fn(&str) -> Remedy,
) -> (String, Remedy) {
    let Some((tool, parameter)) = tool.zip(cluster.parameter.filter(|name| is_name(name))) else {
        let remedy =
            "If the tool is yours, simplify its schema or add an example to its description.";
        return ("Their arguments did not fit the tool.".into(), Remedy::words(remedy));
    };
    let remedy =
        instruct(&format!("When you call {tool}, give {parameter} just as its schema says."))
            .after(&format!("If the tool is yours, rename `{parameter}` or describe it better."));
    (format!("The parameter `{parameter}` was wrong or missing."), remedy)
}

/// No arm can hold the rule, since a summary quotes no refusal.
pub(super) fn blocked<'a>(spending: &Spending<'a>, _: &Controls) -> Option<Draft<'a>> {
    let draft = Draft::of(Waste::Blocked, &spending.blocked, "--list blocked")?;
    let summary = format!(
        "Spent on writing {} that a hook or an extension refused. {}",
        counted(draft.total.count, "call"),
        dearest(&draft.contributors),
    );
    let remedy = Remedy::words(
        "State that rule in the agent's instructions, so that the model knows it first.",
    );
    Some(Draft { summary, remedy, ..draft })
}
