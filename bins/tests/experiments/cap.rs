//! Money.

use std::thread;
use std::time::Duration;

use ab_harness::stored::CostBasis;
use ab_harness::stored::RunOutcome::{Pass, Stopped};
use serde_json::json;
use session_model::{Host, Millis, Usage};
use stub_provider::{Reply, Request, ToolCall};

use crate::endings::assert_nothing_survives;
use crate::lab::{Lab, Ran, cents, comes_true, runs, shell, usd};

on_every_host!(
    a_runaway_run_is_stopped_at_the_cap,
    a_provider_that_reports_no_tokens_is_stopped,
    compactions_are_charged_and_judged,
    compactions_count_against_the_cap_as_they_happen,
    suspending_the_harness_ends_its_hosts_and_their_runs_are_made_again,
);

/// Never finishes, at 5 cents a response. Past 20 cents it stalls, so that only the cap can end it.
fn runaway(request: &Request) -> Reply {
    match request.turn() {
        turn @ ..4 => shell(request, &format!("echo {turn}")).usage(cents(5)),
        _ => Reply::new().usage(Usage::default()).stall(),
    }
}

fn a_runaway_run_is_stopped_at_the_cap(host: Host) {
    let lab = Lab::paid(host, runaway);
    lab.run("--max-cost 0.17").exits(1).says("the cap was reached");
    assert_eq!(lab.outcomes(), [Stopped]);
    assert!((usd(10)..=lab.billed()).contains(&lab.results().spent()));
}

fn a_provider_that_reports_no_tokens_is_stopped(host: Host) {
    let lab = Lab::paid(host, |request| match request.turn() {
        ..4 => shell(request, "true").usage(Usage::default()),
        _ => Reply::new().usage(Usage::default()).stall(),
    });
    lab.run("--repeat 3").exits(1).says("reports no tokens");
    assert_eq!((lab.outcomes(), lab.records()[0].measured_cost()), (vec![Stopped], None));
}

fn suspending_the_harness_ends_its_hosts_and_their_runs_are_made_again(host: Host) {
    let lab = Lab::paid(host, |request| match request.index {
        0 => shell(request, r#"echo $$ $PPID >"$NOTES/pids"; sleep 600"#).usage(cents(5)),
        _ => runs("touch done")(request),
    });
    let harness = lab.start("");
    let id = harness.id().to_string();
    assert!(comes_true(|| !lab.noted_pids().is_empty()));
    // Ctrl-Z has the same effect, but only in a process group that a shell controls.
    lab.signal("STOP", &id);
    let ended =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| assert_nothing_survives(&lab)));
    thread::sleep(Duration::from_millis(300));
    let while_suspended = lab.requests().len();
    lab.signal("CONT", &id);
    Ran::from(harness.wait_with_output().unwrap()).exits(0);
    assert!(ended.is_ok() && while_suspended == 1);
    assert_eq!((lab.outcomes(), lab.results().spent()), (vec![Stopped, Pass], lab.billed()));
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

/// A model whose every fourth answer fills the context, so that the host asks for a summary, which
/// costs as much again. It ends its turn at request `last`.
fn compacting(last: usize) -> impl Fn(&Request) -> Reply {
    move |request| {
        let newest =
            ["messages", "input"].iter().find_map(|key| request.body[key].as_array()?.last());
        let is_summary =
            newest.unwrap().to_string().to_lowercase().contains("summar") && request.index % 5 == 4;
        match request.index {
            _ if is_summary || !request.body.to_string().contains("\"tools\":[{") => {
                Reply::new().text("<summary>Made the file.</summary>").usage(cents(99))
            }
            index if index >= last => Reply::new().text("Done.").usage(cents(1)),
            index => shell(request, "touch done").usage(cents(if index % 5 == 3 { 99 } else { 1 })),
        }
        .headers_after(Millis(500))
    }
}

fn compactions_are_charged_and_judged(host: Host) {
    let lab = Lab::paid(host, compacting(5));
    lab.run("").exits(0);
    let run = lab.records().remove(0);
    let judged = run.score.unwrap().tokens.total_input().0 as usize / 10_000;
    assert!(lab.billed() >= usd(2 * 99), "the host did not compact");
    assert_eq!((run.cost, usd(judged)), (lab.billed(), lab.billed()));
}

fn compactions_count_against_the_cap_as_they_happen(host: Host) {
    let lab = Lab::paid(host, compacting(usize::MAX));
    lab.run("--max-cost 3.50").exits(1).says("the cap was reached");
    let (spent, billed) = (lab.results().spent(), lab.billed());
    assert!(spent + usd(99) >= billed && billed <= usd(350 + 99), "{spent} of {billed}");
}

#[test]
#[ignore = "needs Pi"]
fn no_run_starts_that_could_pass_the_cap() {
    let lab = Lab::paid(Host::Pi, runs("touch done"));
    lab.run("--repeat 5 --concurrency 4 --max-cost 0.43")
        .exits(1)
        .says("Starting 5 runs")
        .says("can pass it by one response")
        .says("Stopped after 3 of 5 runs ($0.33 of $0.43 spent): another run could pass the cap");
    let turns: Vec<_> = lab.requests().iter().map(Request::turn).collect();
    assert_eq!((turns.len(), &turns[..2]), (6, &[0, 1][..]), "the first run is alone");
    assert_eq!(lab.results().manifest.spent, usd(33));
    assert!(lab.read("out/summary.md").contains("stock"));

    // Earlier sessions count, and a run may end exactly on the cap.
    lab.tool_ab("run --resume --out out").exits(1);
    assert_eq!(lab.requests().len(), 6);
    lab.tool_ab("run --resume --out out --max-cost 0.55").exits(0);
    assert_eq!(lab.outcomes(), [Pass; 5]);
}

/// The cost of a run of 110,000 tokens of input and 10 of output, with no price in the file.
fn cost_at_list_price(host: Host, model: &str) -> f64 {
    let lab = Lab::paid(host, runs("touch done"));
    lab.replace("tool-ab.toml", &format!("{model} = {{ input = 1, output = 0 }}"), "");
    lab.run("").exits(0);
    lab.results().spent().dollars()
}

#[test]
#[ignore = "needs Claude Code and Codex"]
fn a_listed_model_is_charged_its_list_price() {
    assert_eq!(cost_at_list_price(Host::Claude, "sonnet"), 0.2201);
    assert_eq!(cost_at_list_price(Host::Codex, "\"gpt-5.5\""), 0.5503);
}

#[test]
#[ignore = "needs Pi"]
fn an_unpriced_model_stops_the_experiment_until_it_is_priced() {
    let lab = Lab::paid(Host::Pi, runs("touch done"));
    lab.run("--models mock/unpriced --repeat 2").exits(1).says("`mock/unpriced` has no price");
    assert_eq!(
        lab.records().iter().map(|run| run.cost_basis).collect::<Vec<_>>(),
        [CostBasis::Assumed]
    );

    lab.extend("[prices]\n'mock/unpriced' = { input = 0, output = 0 }");
    lab.tool_ab("run --resume --out out").exits(0).says("Finished 2 of 2");
}

#[test]
#[ignore = "needs Pi"]
fn shards_split_the_runs_and_the_cap_and_merge_again() {
    let lab = Lab::paid(Host::Pi, runs("touch done"));
    lab.add_task("second");
    lab.run("--shard 1/2 --max-cost 1 --out one").exits(0).says("The cap is $0.50");
    lab.run("--shard 2/2 --max-cost 1 --out two").exits(0).says("Finished 1 of 1");
    lab.tool_ab("report one two").exits(0).says("2 runs · 2 tasks");
    lab.run("--shard 2/2 --out one --resume").exits(2).says("the shard changed from 1/2 to 2/2");
}

#[test]
fn a_paid_run_needs_a_cap() {
    let lab = Lab::paid(Host::Pi, runs("true"));
    lab.tool_ab("run --models mock/large").exits(2).says("--max-cost");
    lab.tool_ab("run --max-cost 1").exits(2).says("--models");
    lab.run("--max-cost=-1").exits(2).says("an amount of dollars");
}
