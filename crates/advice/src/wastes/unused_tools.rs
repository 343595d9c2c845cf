//! Declarations that were carried and never or hardly called.

use bill::Spend;
use declaration_cost::{Entry, Ledger};
use phrase::counted;
use session_model::Host;

use crate::finding::{Draft, Remedy};
use crate::hosts::Controls;
use crate::sums::Sums;
use crate::words::{dearest, is_name, short};
use crate::{Arm, Waste};

/// A few requests say nothing of whether a tool is needed.
const ENOUGH_REQUESTS: u64 = 20;

/// A tool is hardly called if it has fewer than one call in this many requests.
const REQUESTS_PER_CALL: u64 = 1000;

/// How many tools a remedy names.
const MOST_REMOVED: usize = 5;

/// One finding for each server, and one for the tools of no server.
pub(super) fn find<'a>(
    host: Host,
    ledger: &'a Ledger,
    controls: &Controls,
) -> impl Iterator<Item = Draft<'a>> + use<'a> {
    let tools = || ledger.tools.iter().filter(move |tool| tool.host == host);
    let servers = ledger.servers.iter().filter(|server| server.host == host);
    let of_servers = servers.filter_map(|server| {
        let own = tools().filter(|tool| tool.server() == Some(&server.name));
        match is_idle(server) {
            true => idle_server(server, own, controls),
            false => idle_tools(own.filter(|tool| is_idle(tool)), controls),
        }
    });
    let others = tools().filter(|tool| tool.server().is_none() && is_idle(tool));
    let others = others.filter(|tool| (controls.can_remove)(&tool.name));
    let drafts = of_servers.chain(idle_tools(others, controls));
    Vec::from_iter(drafts).into_iter()
}

fn requests(entry: &Entry) -> u64 {
    entry.declared_requests + entry.deferred_requests
}

fn is_idle(entry: &Entry) -> bool {
    requests(entry) >= ENOUGH_REQUESTS && entry.all_calls() * REQUESTS_PER_CALL < requests(entry)
}

fn spend(entry: &Entry) -> Spend {
    let tokens = entry.declaration_tokens + entry.deferred_tokens;
    Spend { usd: entry.declaration_usd.unwrap_or_default(), tokens }
}

/// A draft about `entries`, and their names, the dearest first.
fn draft<'a>(entries: impl Iterator<Item = &'a Entry>) -> Option<(Draft<'a>, Vec<&'a str>)> {
    let (mut sums, mut most_requests) = (Sums::default(), 0);
    for entry in entries.filter(|entry| requests(entry) > 0) {
        sums.add(&entry.name, spend(entry), requests(entry));
        most_requests = most_requests.max(requests(entry));
    }
    let mut draft = Draft::of(Waste::UnusedTools, &sums, "-v")?;
    draft.total.count = most_requests;
    let names = draft.contributors.iter().map(|&(name, _)| name).filter(|name| is_name(name));
    let names = names.collect();
    Some((draft, names))
}

fn without(name: &str, tools: &[&str]) -> Arm {
    Arm { exclude_tools: tools.iter().map(|&tool| tool.into()).collect(), ..Arm::named(name) }
}

fn idle_server<'a>(
    server: &'a Entry,
    tools: impl Iterator<Item = &'a Entry>,
    controls: &Controls,
) -> Option<Draft<'a>> {
    // A server's own entry also has its instructions and its line in the prompt.
    let (whole, _) = draft([server].into_iter())?;
    let (contributors, tools) =
        draft(tools).map(|(draft, names)| (draft.contributors, names)).unwrap_or_default();
    let used = match server.all_calls() {
        0 => "It was never called.".into(),
        calls => format!("It had only {}.", counted(calls, "call")),
    };
    let summary = format!(
        "Spent on describing the MCP server {}, which {} carried. {used}",
        short(&server.name),
        counted(requests(server), "request"),
    );
    let remedy = match is_name(&server.name).then(|| (controls.remove_server)(&server.name)) {
        Some(text) if tools.is_empty() => Remedy::words(text),
        Some(text) => controls.remedy(text, without(&format!("no-{}", server.name), &tools)),
        None => Remedy::words("Turn it off where you do not need it."),
    };
    Some(Draft { summary, remedy, contributors, ..whole })
}

fn idle_tools<'a>(
    tools: impl Iterator<Item = &'a Entry>,
    controls: &Controls,
) -> Option<Draft<'a>> {
    let (draft, mut tools) = draft(tools)?;
    let summary = format!(
        "Spent on describing {} that the model never or hardly called. {}",
        counted(draft.contributors.len(), "tool"),
        dearest(&draft.contributors),
    );
    tools.truncate(MOST_REMOVED);
    let remedy = match tools.is_empty() {
        true => Remedy::words("Turn them off."),
        false => controls.remedy((controls.remove_tools)(&tools), without("fewer-tools", &tools)),
    };
    Some(Draft { summary, remedy, ..draft })
}
