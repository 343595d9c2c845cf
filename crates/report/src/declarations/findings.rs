//! What a measurement comes to, in a few sentences.

use std::cmp::Reverse;

use declaration_cost::{Caveat, Charge, Cost, Group, Measurement, Origin, State};
use session_model::{Bytes, Tokens};

use super::{Declarations, by_number, tables, tokens};
use crate::text::counted;
use crate::text::first_few;
use crate::{Cell, Document};

pub(super) fn add(document: &mut Document, declarations: &Declarations) {
    let measurement = &declarations.measurement;
    let off = measurement.tools.iter().filter(|tool| tool.state == State::OffByDefault);
    // A live host's excluded tools are sized in full, though it might have deferred them.
    let saving =
        if measurement.source.origin == Origin::Live { "That saves at most" } else { "That saves" };
    let sentences = [
        Some(overall(measurement)),
        server(measurement),
        extensions(measurement),
        declarations.group.as_ref().map(group),
        costliest(measurement),
        deferred(measurement),
        held_back(off, "off by default", "Turned on, that would add"),
        held_back(&measurement.excluded, "excluded", saving),
    ];
    for sentence in sentences.into_iter().flatten() {
        document.finding(sentence);
    }
}

/// A sentence that follows one about the tokens of `cost`; none if the model has no price.
pub(super) fn price(cost: Cost) -> String {
    let usd = cost.usd_per_1000_requests.map(Cell::from);
    usd.map(|usd| format!(" That costs {usd} for 1,000 requests.")).unwrap_or_default()
}

fn overall(measurement: &Measurement) -> String {
    let total = measurement.default_total;
    let (amount, price) = (tokens(total.tokens), price(total));
    let callable = measurement.tools.iter().filter(|tool| !tool.is_namespace);
    if measurement.source.origin.is_hostless() {
        let tools = counted(callable.filter(|tool| tool.state == State::Declared).count(), "tool");
        return format!(
            "The list has {tools}. Sent in full, it would add {amount} to every request.{price}"
        );
    }
    let at_least = measurement.caveats.contains(&Caveat::PartOfPrompt).then_some("at least ");
    format!(
        "Every request carries {}{amount} of tools and system prompt.{price} The tools alone take {}.",
        at_least.unwrap_or_default(),
        tokens(total.tokens - measurement.shared.tokens),
    )
}

/// The costliest server, with what it adds beside its tools.
fn server(measurement: &Measurement) -> Option<String> {
    let server = measurement.servers.iter().min_by_key(|server| Reverse(server.cost.tokens))?;
    let own = own_text(measurement, server);
    let own = (own > Tokens::ZERO).then(|| {
        let what = if measurement.source.origin.is_hostless() {
            "instructions"
        } else {
            "name and instructions"
        };
        format!("The server's {what} account for {}.", tokens(own))
    });
    if server.cost == measurement.total {
        return own;
    }
    let subject = match measurement.servers.len() {
        1 => format!("The MCP server {}", server.name),
        _ => format!("The costliest MCP server is {}. It", server.name),
    };
    Some(format!(
        "{subject} adds {} to every request.{}{}",
        tokens(server.cost.tokens),
        price(server.cost),
        own.map(|own| format!(" {own}")).unwrap_or_default(),
    ))
}

/// What `server` adds that is none of its tools'.
pub(super) fn own_text(measurement: &Measurement, server: &Group) -> Tokens {
    let rows = measurement.tools.iter().filter(|row| row.server.as_ref() == Some(&server.name));
    rows.filter(|row| row.is_namespace).map(|row| row.cost.tokens).sum()
}

fn extensions(measurement: &Measurement) -> Option<String> {
    let sent = measurement.tools.iter().filter(|tool| tool.state != State::OffByDefault);
    let added = sent.filter(|tool| tool.added && tool.server.is_none());
    let cost: Cost = added.map(|tool| tool.cost).sum();
    (cost.bytes > Bytes::ZERO).then(|| {
        format!(
            "The tools of extensions add {} to every request.{}",
            tokens(cost.tokens),
            price(cost)
        )
    })
}

fn group(group: &Group) -> String {
    let loaded =
        group.loaded.map(|loaded| format!(" Once loaded, it takes {}.", tokens(loaded.tokens)));
    format!(
        "You selected {}. The selection takes {}. That is {} of the total.{}",
        if group.tools.is_empty() { group.name.clone() } else { first_few(&group.tools) },
        tokens(group.cost.tokens),
        Cell::from(group.share.map(Cell::Share)),
        loaded.unwrap_or_default(),
    )
}

/// Of the added tools if there are any: those are the ones that the reader can change.
fn costliest(measurement: &Measurement) -> Option<String> {
    let known = measurement.tools.iter().filter(|tool| {
        !tool.is_namespace && (tool.state == State::Declared || tool.added && tool.loaded.is_some())
    });
    let tool = known.min_by_key(|tool| Reverse((tool.added, tool.full_cost().tokens)))?;
    let is_among_others = tool.added && measurement.tools.iter().any(|other| !other.added);
    let part = tool.parts.first().map(|part| {
        format!(
            " Its largest part is the {}, at {}.",
            tables::part_name(&part.place),
            tokens(part.tokens)
        )
    });
    Some(format!(
        "{} largest tool is {}, at {}{}.{}",
        if is_among_others { "Your" } else { "The" },
        tool.name,
        tokens(tool.full_cost().tokens),
        if tool.loaded.is_some() { " once loaded" } else { "" },
        part.unwrap_or_default(),
    ))
}

fn deferred(measurement: &Measurement) -> Option<String> {
    let deferred = measurement.tools.iter().filter(|tool| tool.state == State::Deferred);
    let (groups, tools): (Vec<_>, Vec<_>) = deferred.partition(|tool| tool.is_namespace);
    let (count, noun) = match (tools.len(), groups.len()) {
        (0, 0) => return None,
        (0, groups) => (groups, "tool group"),
        (tools, _) => (tools, "tool"),
    };
    let loaded: Option<Cost> = tools.iter().map(|tool| tool.loaded).sum();
    let loaded = loaded.filter(|_| !tools.is_empty()).map(|loaded| {
        format!(
            " Loading {} would take {}.",
            by_number(count, "it", "them all"),
            tokens(loaded.tokens)
        )
    });
    Some(format!(
        "{} {} deferred. The host sends such a tool in full only after the model asks for it.{}",
        counted(count, noun),
        by_number(count, "is", "are"),
        loaded.unwrap_or_default(),
    ))
}

fn held_back<'a>(
    rows: impl IntoIterator<Item = &'a Charge>,
    state: &str,
    effect: &str,
) -> Option<String> {
    let (names, costs): (Vec<_>, Vec<_>) =
        rows.into_iter().map(|row| (&row.name, row.cost)).unzip();
    let effect = match costs.into_iter().sum::<Cost>().tokens {
        Tokens::ZERO => String::new(),
        amount => format!(" {effect} {} a request.", tokens(amount)),
    };
    let verb = by_number(names.len(), "is", "are");
    (!names.is_empty()).then(|| format!("{} {verb} {state}.{effect}", first_few(names)))
}
