//! The cap, the ways in which a session can end, and keys.

use std::process::Child;
use std::thread;
use std::time::Duration;

use ab_harness::stored::RunOutcome::{Pass, Stopped};
use session_model::{Host, Millis, Usage};
use stub_provider::{Reply, Request};

use super::ENGINE;
use crate::lab::{KEY, Lab, Ran, cents, comes_true, runs, shell, usd};

on_every_host!(after_kill_9_nothing_runs_on_and_no_spending_is_forgotten);

#[test]
#[ignore = "needs Harbor and Pi"]
fn runs_that_never_finish_are_stopped_within_the_bound() {
    // The first run finishes, so that two can be in flight. A response takes a second.
    let lab = Lab::paid(Host::Pi, |request| match request.index {
        ..2 => runs("touch done")(request),
        _ => shell(request, "true").usage(cents(5)).headers_after(Millis(1000)),
    });
    let lab = lab.with_sandboxes(true);
    lab.run(&format!("--repeat 3 --max-cost 0.50 {ENGINE}")).exits(1).says("the cap was reached");
    assert_eq!((lab.outcomes(), lab.sandboxes()), (vec![Pass, Stopped, Stopped], 0));
    // For each of two agents: the response in flight, and one while the stop is on its way.
    let (spent, billed) = (lab.results().spent(), lab.billed());
    assert!(billed <= usd(50 + 2 * 2 * 5) && spent + usd(2 * 5) >= billed, "{spent} of {billed}");
}

/// The first run passes. The second prints its key, and then waits for an answer that never comes.
fn second_run_hangs(request: &Request) -> Reply {
    match request.index {
        2 => shell(request, "env | tee variables").usage(cents(7)),
        3 => Reply::new().usage(Usage::default()).stall(),
        _ => runs("env >variables; touch done")(request),
    }
}

fn with_a_hanging_run(host: Host) -> (Lab, Child) {
    let lab = Lab::paid(host, second_run_hangs).with_sandboxes(true);
    let harness = lab.start(&format!("--repeat 3 --concurrency 1 {ENGINE}"));
    assert!(comes_true(|| lab.requests().len() == 4));
    (lab, harness)
}

#[track_caller]
fn assert_resumes(lab: &Lab) {
    lab.tool_ab("run --resume --out out").exits(0).says("Resuming with 2 runs left");
    assert_eq!((lab.outcomes(), lab.requests().len()), (vec![Pass, Stopped, Pass, Pass], 8));
    assert_eq!((lab.results().spent(), lab.billed()), (usd(3 * 11 + 7), usd(3 * 11 + 7)));
    assert!(lab.results_hold("[redacted]") && !lab.results_hold(KEY));
    assert_eq!((lab.sandboxes(), lab.outside("temp").read_dir().unwrap().count()), (0, 0));
}

fn after_kill_9_nothing_runs_on_and_no_spending_is_forgotten(host: Host) {
    let (lab, mut harness) = with_a_hanging_run(host);
    harness.kill().unwrap();
    harness.wait().unwrap();
    // A resume may also come at once, and must then wait for the last logs.
    if host == Host::Pi {
        assert!(comes_true(|| lab.sandboxes() == 0));
    }
    assert_resumes(&lab);
}

#[test]
#[ignore = "needs Harbor and Pi"]
fn the_same_after_ctrl_c() {
    let (lab, harness) = with_a_hanging_run(Host::Pi);
    lab.signal("INT", &harness.id().to_string());
    Ran::from(harness.wait_with_output().unwrap()).exits(1).says("the user interrupted it");
    assert_eq!(lab.sandboxes(), 0);
    assert_resumes(&lab);
}

#[test]
#[ignore = "needs Harbor and Pi"]
fn a_host_that_nobody_looks_at_ends_by_itself() {
    let (lab, harness) = with_a_hanging_run(Host::Pi);
    let id = harness.id().to_string();
    lab.signal("STOP", &id);
    let mut find = lab.program("find");
    find.arg(lab.outside("sandboxes")).args(["-path", "*/keeper/ended"]);
    let has_ended = comes_true(|| {
        thread::sleep(Duration::from_millis(500));
        !find.output().unwrap().stdout.is_empty()
    });
    lab.signal("CONT", &id);
    Ran::from(harness.wait_with_output().unwrap()).exits(0);
    assert!(has_ended);
    assert_eq!(
        (lab.outcomes(), lab.results().spent()),
        (vec![Pass, Stopped, Pass, Pass], lab.billed())
    );
}
