//! The promises that depend on the host, for Claude Code and Codex.

use ab_harness::stored::RunOutcome::{Pass, ProviderError, Stopped, Timeout};
use serde_json::json;
use session_model::{Host, Usage};
use stub_provider::{Reply, Request, ToolCall};

use crate::lab::{Lab, cents, shell, usd};
use crate::{cap, endings, rehearsal, resume, safety};

fn assert_rehearses(host: Host) {
    let lab = Lab::new();
    lab.tool_ab(&format!("init --host {}", host.id())).exits(0);
    lab.tool_ab("run --rehearse --repeat 1 --tasks edit,garbled-credit --out out").exits(0);
    assert_eq!(rehearsal::assert_all_pass(&lab), 8);
    let records = lab.records();
    let scores = || records.iter().map(|run| run.score.as_ref().unwrap());
    assert!(scores().all(|score| score.errors == 0 && score.calls_before_touch.is_some()));
    // The script gives each response 50 tokens of output: no log is counted twice.
    assert!(scores().all(|score| score.tokens.output.0 == 50 * (score.tool_calls + 1)));
}

fn assert_stops_at_the_cap(host: Host) {
    let lab = Lab::paid(host, cap::runaway);
    lab.run("--max-cost 0.17").exits(1).says("the cap was reached");
    assert_eq!((lab.outcomes(), lab.results().spent()), (vec![Stopped], usd(20)));
}

fn assert_sees_a_provider_error(host: Host) {
    let lab = Lab::paid(host, |_| Reply::error(500, "the mock is down"));
    lab.run("").exits(1).says("The provider failed on the rest");
    assert_eq!(lab.outcomes(), [ProviderError; 2]);
}

/// The script calls a server's tool to make `done`, which only works if the host permits it.
fn assert_calls_a_server(lab: &Lab) {
    lab.run("").exits(0);
    assert_eq!(lab.outcomes(), [Pass], "{}", lab.requests().last().unwrap().body);
}

fn calls_the_server(request: &Request) -> Reply {
    let arguments = json!({"path": "done", "content": ""});
    let call = ["mcp__fs__write_file", "mcp__plugin_files_fs__write_file"]
        .into_iter()
        .find(|name| request.body.to_string().contains(name))
        .map_or(
            ToolCall::function("write_file", arguments.clone()).in_namespace("mcp__fs"),
            |name| ToolCall::function(name, arguments),
        );
    if request.turn() == 0 { Reply::new().call(call) } else { Reply::new().text("Done.") }
}

#[test]
#[ignore = "needs all three hosts and mcp-server-filesystem"]
fn a_servers_tools_act_on_the_workspace() {
    for host in [Host::Pi, Host::Claude, Host::Codex] {
        let lab = Lab::paid(host, calls_the_server);
        lab.extend("env.ENABLE_TOOL_SEARCH = 'false'");
        lab.extend("mcp.fs = { command = ['mcp-server-filesystem', '.'], exposure = 'direct' }");
        assert_calls_a_server(&lab);
    }
}

#[test]
#[ignore = "needs Claude Code and mcp-server-filesystem"]
fn so_do_those_of_a_plugins_server() {
    let lab = Lab::paid(Host::Claude, calls_the_server);
    lab.write("plugin/.claude-plugin/plugin.json", r#"{"name": "files"}"#);
    lab.write(
        "plugin/.mcp.json",
        r#"{"mcpServers": {"fs": {"command": "mcp-server-filesystem", "args": ["."]}}}"#,
    );
    lab.extend("env.ENABLE_TOOL_SEARCH = 'false'\nextensions = ['plugin']");
    assert_calls_a_server(&lab);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_compaction_that_only_the_closing_totals_show_is_charged() {
    // A context this full makes the host ask for a summary before it goes on.
    let lab = Lab::paid(Host::Claude, |request| match request.index {
        ..4 => shell(request, "touch done").usage(cents(if request.index == 3 { 99 } else { 1 })),
        _ => Reply::new().text("<summary>Made the file.</summary>").usage(cents(1)),
    });
    lab.run("").exits(0);
    assert!(lab.results_hold("compact_boundary"));
    assert_eq!(lab.results().spent(), usd(98 + lab.requests().len()));
}

macro_rules! for_both_hosts {
    ($($name:ident: $assert:expr;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            #[ignore = "needs Claude Code"]
            fn claude() {
                $assert(Host::Claude);
            }

            #[test]
            #[ignore = "needs Codex"]
            fn codex() {
                $assert(Host::Codex);
            }
        }
    )*};
}

for_both_hosts! {
    a_rehearsal_passes: assert_rehearses;
    a_runaway_run_is_stopped_at_the_cap: assert_stops_at_the_cap;
    a_lasting_500_is_a_provider_error: assert_sees_a_provider_error;
    a_write_to_the_checkout_is_refused: safety::assert_confined;
    unconfined_it_is_caught: safety::assert_caught_unconfined;
    a_key_stays_out_of_the_results: safety::assert_key_stays_out;
    spending_is_recovered_after_kill_9: |host| resume::assert_survives(host, "KILL", 2);
}

#[test]
#[ignore = "needs Claude Code"]
fn active_time_finds_the_true_wait_in_claude_codes_trace() {
    endings::assert_finds_the_true_wait(Host::Claude);
}

#[test]
#[ignore = "needs Claude Code and setsid"]
fn a_stalled_claude_code_times_out_and_leaves_no_process() {
    let lab = Lab::paid(Host::Claude, endings::escapes_then_stalls);
    lab.run("--timeout 20").exits(0);
    assert_eq!(lab.outcomes(), [Timeout]);
    endings::assert_nothing_survives(&lab);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_subagents_spending_counts_while_it_runs() {
    let lab = Lab::paid(Host::Claude, |request| {
        let is_subagent = request.body["messages"][0].to_string().contains("Spend away");
        let task =
            json!({"description": "Spend", "prompt": "Spend away.", "run_in_background": false});
        match (is_subagent, request.turn()) {
            (false, 0) => Reply::new().call(ToolCall::function("Agent", task)).usage(cents(1)),
            (true, 0) => shell(request, "true").usage(cents(10)),
            _ => Reply::new().usage(Usage::default()).stall(),
        }
    });
    lab.run("--max-cost 0.05").exits(1).says("the cap was reached");
    assert_eq!(lab.results().spent(), usd(11));
}
