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

/// A draft about `tools`, and their names, the dearest first.
fn draft<'a>(tools: impl Iterator<Item = &'a Entry>) -> Option<(Draft<'a>, Vec<&'a str>)> {
    let (mut sums, mut most_requests) = (Sums::default(), 0);
    for tool in tools.filter(|tool| requests(tool) > 0) {
        let tokens = tool.declaration_tokens + tool.deferred_tokens;
        let spend = Spend { usd: tool.declaration_usd.unwrap_or_default(), tokens };
        sums.add(&tool.name, spend, requests(tool));
        most_requests = most_requests.max(requests(tool));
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
    let (draft, tools) = draft(tools)?;
    let used = match server.all_calls() {
        0 => "It was never called.".into(),
        calls => format!("It had only {}.", counted(calls, "call")),
    };
    let summary = format!(
        "Spent on the tools of the MCP server {}, which {} carried. {used}",
        short(&server.name),
        counted(requests(server), "request"),
    );
    let remedy = match is_name(&server.name) && !tools.is_empty() {
        true => controls.remedy(
            (controls.remove_server)(&server.name),
            without(&format!("no-{}", server.name), &tools),
        ),
        false => Remedy::words("Turn it off where you do not need it."),
    };
    Some(Draft { subject: &server.name, summary, remedy, ..draft })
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
