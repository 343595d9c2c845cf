//! The promises that depend on the host, for Claude Code and Codex.

use ab_harness::stored::Outcome::{ProviderError, Stopped, Timeout};
use serde_json::json;
use session_model::{Host, Usage};
use stub_provider::{Reply, ToolCall};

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
