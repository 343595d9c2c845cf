//! Money.

use ab_harness::stored::CostBasis;
use ab_harness::stored::RunOutcome::{Pass, Stopped};
use session_model::{Host, Usage};
use stub_provider::{Reply, Request};

use crate::lab::{Lab, cents, runs, shell, usd};

/// Never finishes, at 5 cents a response. Past 20 cents it stalls, so that only the cap can end it.
pub(crate) fn runaway(request: &Request) -> Reply {
    match request.turn() {
        turn @ ..4 => shell(request, &format!("echo {turn}")).usage(cents(5)),
        _ => Reply::new().usage(Usage::default()).stall(),
    }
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

#[test]
#[ignore = "needs Pi"]
fn a_runaway_run_is_stopped_at_the_cap() {
    let lab = Lab::paid(Host::Pi, runaway);
    lab.run("--repeat 2 --max-cost 0.17").exits(1).says("the cap was reached");
    assert_eq!((lab.outcomes(), lab.results().spent()), (vec![Stopped], usd(20)));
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
fn a_cost_that_cannot_be_known_is_charged_as_the_dearest_run() {
    let lab = Lab::paid(Host::Pi, |request| match request.index {
        ..2 => runs("touch done")(request),
        _ => Reply::new().text("No tokens to report.").usage(Usage::default()),
    });
    lab.run("--repeat 2").exits(0).says("$0.11 assumed");
    let second = &lab.records()[1];
    assert_eq!((second.cost, second.measured_cost()), (usd(11), None));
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
