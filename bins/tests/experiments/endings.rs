//! How runs end, and what they leave behind.

use ab_harness::stored::RunOutcome::{Fail, Pass, ProviderError, Timeout};
use session_model::{Host, Millis};
use stub_provider::{Reply, Request};

use crate::lab::{Lab, comes_true, runs, shell, shell_call, usd};

/// Starts a process in a session of its own, and notes it and the shell's parent.
const ESCAPE: &str = r#"setsid sleep 600 >/dev/null 2>&1 & echo $! $PPID >>"$NOTES/pids""#;

pub(crate) fn escapes_then_stalls(request: &Request) -> Reply {
    match request.turn() {
        0 => shell(request, ESCAPE),
        _ => Reply::new().text("Thinking it over").stall(),
    }
}

#[track_caller]
pub(crate) fn assert_nothing_survives(lab: &Lab) {
    let pids = lab.noted_pids();
    assert!(!pids.is_empty(), "no process was started");
    assert!(comes_true(|| !pids.iter().any(|pid| lab.signal("0", pid))), "{pids:?} live on");
}

#[test]
#[ignore = "needs Pi"]
fn a_wrong_edit_fails_with_its_diff_and_the_checkers_words() {
    let lab = Lab::paid(Host::Pi, runs("sed -i.old s/%03d/%04d/ lib/store/sequence.sh"));
    lab.tool_ab("init starter").exits(0);
    lab.replace("tool-ab.toml", r#"["tasks"]"#, r#"["starter/tool-ab-tasks"]"#);
    lab.run("--tasks longer-invoice-numbers,replace-a-block").exits(0);

    let mut records = lab.records();
    records.sort_by_key(|run| run.key.task.clone());
    let [locate, edit] = &records[..] else { panic!("{records:?}") };
    assert_eq!((locate.outcome, edit.outcome), (Fail, Fail));
    assert!(locate.reason.as_ref().unwrap().ends_with("should show: Invoice: INV-00001"));
    assert_eq!(edit.reason.as_deref(), Some("routes.ini differs"));
    let diff = lab.read(&format!("out/runs/{}/diff.patch", locate.id));
    assert!(
        diff.contains("+    printf '%s-%04d") && diff.contains("+++ b/lib/store/sequence.sh.old")
    );
    assert!(lab.read(&format!("out/runs/{}/checker.txt", locate.id)).contains("INV-0001"));
}

#[test]
#[ignore = "needs Pi and setsid"]
fn a_stalled_provider_times_out_and_leaves_no_process() {
    let lab = Lab::paid(Host::Pi, escapes_then_stalls);
    lab.run("--timeout 25").exits(0).says("still running after 25 s");
    assert_eq!(lab.outcomes(), [Timeout]);
    assert_nothing_survives(&lab);
}

#[test]
#[ignore = "needs Pi and setsid"]
fn a_hanging_checker_times_out_and_leaves_no_process() {
    let lab = Lab::paid(Host::Pi, runs("touch hang"));
    lab.write("tasks/first/task.toml", "check_timeout = 5");
    lab.write(
        "tasks/first/check.sh",
        &format!("if [ -f hang ]; then {ESCAPE}; sleep 600; fi; test -f done"),
    );
    lab.run("").exits(0).says("the checker timed out");
    assert_eq!(lab.outcomes(), [Timeout]);
    assert_nothing_survives(&lab);
}

#[test]
#[ignore = "needs Pi and setsid"]
fn killing_the_harness_ends_the_host_and_its_descendants() {
    let lab = Lab::paid(Host::Pi, escapes_then_stalls);
    let mut harness = lab.start("");
    let has_stalled = comes_true(|| lab.requests().len() == 2);
    let were_alive = lab.noted_pids().iter().all(|pid| lab.signal("0", pid));
    harness.kill().unwrap();
    harness.wait().unwrap();
    assert!(has_stalled && were_alive);
    assert_nothing_survives(&lab);
}

#[test]
#[ignore = "needs Pi"]
fn a_lasting_500_is_a_provider_error_and_ends_the_experiment() {
    let lab = Lab::paid(Host::Pi, |_| Reply::error(500, "the mock is down"));
    lab.run("--repeat 4").exits(1).says("the provider keeps failing").says("the mock is down");
    let repeats: Vec<_> = lab.records().iter().map(|run| (run.key.repeat, run.outcome)).collect();
    assert_eq!(repeats, [(1, ProviderError), (1, ProviderError), (2, ProviderError)]);
    assert_eq!(lab.results().spent(), usd(0));
}

#[test]
#[ignore = "needs Pi"]
fn a_provider_error_is_run_again_and_still_charged() {
    let lab = Lab::paid(Host::Pi, |request| match request.index {
        1 => Reply::error(400, "just this once"),
        _ => runs("touch done")(request),
    });
    lab.run("").exits(0);
    assert_eq!((lab.outcomes(), lab.results().spent()), (vec![ProviderError, Pass], usd(21)));
}

/// The waits are long so that a busy machine's delays stay within the 5%.
pub(crate) fn assert_finds_the_true_wait(host: Host) {
    let lab = Lab::paid(host, |request| {
        let waited = |wait| Reply::new().pause(Millis(wait));
        match request.turn() {
            0 => waited(12_000)
                .text("Let me see.")
                .lasting(Millis(2000))
                .call(shell_call(request, "sleep 2; touch done")),
            _ => waited(18_000).text("It is done.").lasting(Millis(2000)),
        }
    });
    lab.run("").exits(0);
    let times = active_time::measure([lab.path("out/runs")]).unwrap().times;
    assert!(times.idle.0.abs_diff(30_000) <= 1500, "{times:?}");
    let score = lab.records().remove(0).score.unwrap();
    assert_eq!((score.active_ms, score.total_ms), (Some(times.active()), Some(times.total())));
    assert!(times.active() > Millis(5000), "{times:?}");
}

#[test]
#[ignore = "needs Pi"]
fn active_time_finds_the_true_wait_in_a_trace() {
    assert_finds_the_true_wait(Host::Pi);
}
