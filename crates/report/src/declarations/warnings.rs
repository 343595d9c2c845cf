//! What a reader must see first: the gates, what changed, and what is wrong.

use declaration_cost::{Caveat, Flaw, Gate, GrowthGate, GrowthLimit, Measurement, State};

use super::{Declarations, Findings, by_number, changes, tokens};
use crate::text::counted;
use crate::text::first_few;

const CUT_SHORT: &str = "A list of tools was cut short, so some tools are not counted.";

pub(super) fn add(findings: &mut Findings<'_>, declarations: &Declarations, whole: bool) {
    if let Some(gate) = declarations.gate {
        add_gate(findings, declarations, gate);
    }
    if let Some(gate) = declarations.growth_gate {
        add_growth_gate(findings, declarations, gate);
    }
    if let Some(comparison) = &declarations.baseline {
        changes::add_findings(findings, declarations, comparison);
    }
    add_blind_spot(findings, declarations);
    add_flaws(findings, &declarations.measurement.flaws, whole);
    add_names(findings, &declarations.measurement);
}

fn add_gate(findings: &mut Findings<'_>, declarations: &Declarations, gate: Gate) {
    let (used, limit) = (tokens(gate.tokens), tokens(gate.max_tokens));
    let size = match &declarations.group {
        Some(group) => format!("The full size of {} is {used}.", group.name),
        None => format!("Every request carries {used}."),
    };
    if gate.passed {
        findings.say(format!("Within the limit of {limit}. {size}"));
    } else if gate.tokens <= gate.max_tokens {
        findings.warn(format!("Not known to be within the limit of {limit}. {CUT_SHORT}"));
    } else {
        let excess = tokens(gate.tokens - gate.max_tokens);
        findings.warn(format!("Over the limit by {excess}. The limit is {limit}. {size}"));
    }
}

fn add_growth_gate(findings: &mut Findings<'_>, declarations: &Declarations, gate: GrowthGate) {
    let limit = match gate.max_growth {
        GrowthLimit::Tokens(most) => tokens(most),
        GrowthLimit::Percent(most) => format!("{most}%"),
    };
    let growth = match &declarations.group {
        Some(group) => format!("The growth of {}", group.name),
        None => "Growth".into(),
    };
    let mut shifts = declarations.baseline.iter().flat_map(|it| [it.every_request, it.all_loaded]);
    if gate.passed {
        findings.say(format!("{growth} is within the limit of {limit}."));
    } else if shifts.all(|shift| gate.max_growth.allows(shift)) {
        findings
            .warn(format!("{growth} is not known to be within the limit of {limit}. {CUT_SHORT}"));
    } else {
        findings.warn(format!("{growth} is over the limit of {limit}."));
    }
}

/// A saved request or a log may show no more of a deferred tool than its name.
fn add_blind_spot(findings: &mut Findings<'_>, declarations: &Declarations) {
    let Declarations { measurement, group, gate, growth_gate, .. } = declarations;
    let covers_loaded = growth_gate.is_some() || gate.is_some() && group.is_some();
    let unseen = measurement.tools.iter().filter(|tool| {
        let is_gated = group.as_ref().map_or(tool.added, |group| group.tools.contains(&tool.name));
        let is_unseen = tool.state == State::Deferred && tool.loaded.is_none();
        covers_loaded && is_gated && is_unseen && !tool.is_namespace
    });
    let names = first_few(unseen.map(|tool| &tool.name));
    if !names.is_empty() {
        findings.warn(format!(
            "The loaded size of {names} is not known, so no limit covers it. Measure with --host or --mcp to include it."
        ));
    }
}

fn add_names(findings: &mut Findings<'_>, measurement: &Measurement) {
    let dangling =
        measurement.cross_references.iter().filter(|reference| reference.dangling).count();
    if dangling > 0 {
        findings.warn(format!(
            "{} still {} an excluded tool. The model may try to call it.",
            counted(dangling, "text"),
            by_number(dangling, "names", "name"),
        ));
    }
    for name in &measurement.unknown_tools {
        findings.warn(format!("No tool is called {name}, so naming it changed nothing."));
    }
    if measurement.caveats.contains(&Caveat::MorePages) {
        findings.warn("The list has more pages than were saved. Their tools are missing here.");
    }
}

fn add_flaws(findings: &mut Findings<'_>, flaws: &[Flaw], whole: bool) {
    const SHOWN: usize = 5;
    let (grave, others): (Vec<_>, Vec<_>) = flaws.iter().partition(|flaw| flaw.cuts_list_short());
    let (shown, rest) = others.split_at(if whole { others.len() } else { others.len().min(SHOWN) });
    for flaw in grave.iter().chain(shown) {
        findings.warn(flaw.to_string());
    }
    if !rest.is_empty() {
        findings.warn(format!("Add -v to see {}.", counted(rest.len(), "more flaw")));
    }
}
