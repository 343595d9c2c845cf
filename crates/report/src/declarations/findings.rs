//! What a measurement comes to, in a few sentences.

use declaration_cost::{Caveat, Charge, Cost, Flaw, Gate, Group, Measurement, Origin, State};
use session_model::{Bytes, Tokens};

use super::{Declarations, changes, some_of};
use crate::text::counted;
use crate::{Cell, Document};

pub(super) fn add(document: &mut Document, declarations: &Declarations, whole: bool) {
    let measurement = &declarations.measurement;
    if let Some(gate) = declarations.gate {
        add_gate(document, gate);
    }
    if let Some(comparison) = &declarations.baseline {
        changes::add_findings(document, measurement, comparison);
    }
    add_flaws(document, &measurement.flaws, whole);
    add_warnings(document, measurement);
    document.finding(overall(measurement));
    let sentences = [
        added(measurement),
        declarations.group.as_ref().map(group),
        costliest(measurement),
        deferred(measurement),
        measurement.caveats.contains(&Caveat::ReachedIndirectly).then(|| {
            "Pi declares codemode or tool_search only to reach deferred MCP tools, so that is part of their price. Compare --mcp-exposure direct.".into()
        }),
        held_back(
            measurement.tools.iter().filter(|tool| tool.state == State::OffByDefault),
            "Off by default",
            "would add",
        ),
        held_back(&measurement.excluded, "Excluded", "saving"),
    ];
    for sentence in sentences.into_iter().flatten() {
        document.finding(sentence);
    }
}

fn add_gate(document: &mut Document, gate: Gate) {
    let (used, limit) = (tokens(gate.tokens), Cell::Count(gate.max_tokens.0));
    if gate.passed {
        document.finding(format!("Within the limit: {used} a request, of {limit} allowed."));
    } else if gate.tokens <= gate.max_tokens {
        document.warning(format!(
            "Not known to be within the limit: a list was cut short at {used}, of {limit} allowed."
        ));
    } else {
        let excess = Cell::Count((gate.tokens - gate.max_tokens).0);
        document
            .warning(format!("Over the limit by {excess}: {used} a request, of {limit} allowed."));
    }
}

fn add_warnings(document: &mut Document, measurement: &Measurement) {
    let dangling =
        measurement.cross_references.iter().filter(|reference| reference.dangling).count();
    if dangling > 0 {
        let verb = if dangling == 1 { "names" } else { "name" };
        document.warning(format!("{} still {verb} an excluded tool.", counted(dangling, "text")));
    }
    for name in &measurement.unknown_tools {
        document.warning(format!("No tool is called {name}, so naming it changed nothing."));
    }
    if measurement.caveats.contains(&Caveat::MorePages) {
        document.warning("The saved list has further pages, whose tools are missing here.");
    }
}

fn add_flaws(document: &mut Document, flaws: &[Flaw], whole: bool) {
    const SHOWN: usize = 5;
    let (grave, others): (Vec<_>, Vec<_>) = flaws.iter().partition(|flaw| flaw.cuts_list_short());
    let (shown, rest) = others.split_at(if whole { others.len() } else { others.len().min(SHOWN) });
    for flaw in grave.iter().chain(shown) {
        document.warning(flaw.to_string());
    }
    if !rest.is_empty() {
        document.warning(format!("-v names {}.", counted(rest.len(), "more flaw")));
    }
}

fn overall(measurement: &Measurement) -> String {
    let total = measurement.default_total;
    let amount = format!("about {} ({})", tokens(total.tokens), Cell::Bytes(total.bytes));
    let declared =
        measurement.tools.iter().filter(|tool| tool.state == State::Declared && !tool.is_namespace);
    let tools = counted(declared.count(), "tool");
    if matches!(measurement.source.origin, Origin::Servers | Origin::ToolList) {
        return format!("Declared in full, {tools} would add {amount} to every request.");
    }
    if measurement.caveats.contains(&Caveat::PartOfPrompt) {
        return format!(
            "With {tools}, every request carries {amount} and the part of the system prompt that is not logged."
        );
    }
    let share = Cell::share((total.tokens - measurement.shared.tokens).0, total.tokens.0);
    format!(
        "Every request carries {amount}: {share} for its {tools}, and the rest for the shared system prompt."
    )
}

fn group(group: &Group) -> String {
    format!(
        "Together, {}: {} ({} bytes), {} of the total.",
        some_of(&group.tools),
        tokens(group.cost.tokens),
        Cell::Count(group.cost.bytes.0),
        Cell::from(group.share.map(Cell::Share)),
    )
}

fn added(measurement: &Measurement) -> Option<String> {
    let sent = measurement.tools.iter().filter(|tool| tool.state == State::Declared);
    let cost: Cost = sent.clone().filter(|tool| tool.added).map(|tool| tool.cost).sum();
    let share = cost.tokens.share_of(measurement.default_total.tokens)?;
    (cost.bytes > Bytes::ZERO && sent.clone().any(|tool| !tool.added)).then(|| {
        let (amount, share) = (tokens(cost.tokens), Cell::Share(share));
        format!("The declared tools of extensions and MCP servers take {amount} of that ({share}).")
    })
}

/// Of the added tools if there are any: those are the ones that the reader can change.
fn costliest(measurement: &Measurement) -> Option<String> {
    let known = measurement
        .tools
        .iter()
        .filter(|tool| tool.state == State::Declared || tool.added && tool.loaded.is_some());
    let tool = known.rev().max_by_key(|tool| (tool.added, tool.full_cost().tokens))?;
    let cost = tool.full_cost();
    let opening = format!(
        "The costliest {} is {}, at {}{}",
        if tool.added && measurement.tools.iter().any(|other| !other.added) {
            "added tool"
        } else {
            "tool"
        },
        tool.name,
        tokens(cost.tokens),
        if tool.loaded.is_some() { " once loaded" } else { "" },
    );
    Some(match tool.parts.first() {
        Some(part) => {
            let share = Cell::share(part.tokens.0, cost.tokens.0);
            format!("{opening}; its largest part is {} ({share} of it).", part.place)
        }
        None => format!("{opening}."),
    })
}

fn deferred(measurement: &Measurement) -> Option<String> {
    // A placeholder costs nothing, now or later.
    let deferred = || {
        measurement
            .tools
            .iter()
            .filter(|tool| tool.state == State::Deferred && tool.full_cost().bytes > Bytes::ZERO)
    };
    let (namespaces, tools): (Vec<_>, Vec<_>) = deferred().partition(|tool| tool.is_namespace);
    let counts = [(tools.len(), "tool"), (namespaces.len(), "namespace")].into_iter();
    let counts: Vec<_> =
        counts.filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)).collect();
    if counts.is_empty() {
        return None;
    }
    let now = tokens(deferred().map(|tool| tool.cost).sum::<Cost>().tokens);
    let known: Vec<_> = tools.iter().filter_map(|tool| tool.loaded).collect();
    let loaded = tokens(known.iter().copied().sum::<Cost>().tokens);
    let all_known = !known.is_empty() && known.len() == tools.len();
    let later =
        if all_known { format!(", and {loaded} with those tools loaded") } else { String::new() };
    Some(format!("Deferred: {}, for {now} now{later}.", counts.join(" and ")))
}

fn held_back<'a>(
    tools: impl IntoIterator<Item = &'a Charge>,
    label: &str,
    verb: &str,
) -> Option<String> {
    let (names, costs): (Vec<_>, Vec<_>) =
        tools.into_iter().map(|tool| (&tool.name, tool.cost)).unzip();
    let amount = match costs.into_iter().sum::<Cost>().tokens {
        Tokens::ZERO => String::new(),
        amount => format!(" ({verb} {})", tokens(amount)),
    };
    (!names.is_empty()).then(|| format!("{label}: {}{amount}.", some_of(names)))
}

fn tokens(count: Tokens) -> String {
    counted(count.0, "token")
}
