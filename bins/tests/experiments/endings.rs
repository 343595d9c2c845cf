//! How runs end, and what they leave behind.

use ab_harness::stored::RunOutcome::{Fail, Pass, ProviderError, Timeout};
use serde_json::json;
use session_model::{Host, Millis};
use stub_provider::{Reply, Request, ToolCall};

use crate::lab::{Lab, cents, comes_true, runs, shell, shell_call};

on_every_host!(
    a_lasting_500_is_a_provider_error,
    a_silent_provider_is_a_provider_error_and_leaves_no_process,
    a_hanging_tool_is_the_arms_timeout,
    outgrowing_the_context_is_the_arms_failure,
    so_is_outgrowing_the_output_limit,
);

/// Starts a process in a session of its own, and notes it and the shell's parent.
const ESCAPE: &str = r#"setsid sleep 600 >/dev/null 2>&1 & echo $! $PPID >>"$NOTES/pids""#;

fn escapes_then_stalls(request: &Request) -> Reply {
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

/// The waits are long so that a busy machine's delays stay within the 5%.
fn assert_finds_the_true_wait(host: Host) {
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

#[test]
#[ignore = "needs Claude Code"]
fn active_time_finds_the_true_wait_in_claude_codes_trace() {
    assert_finds_the_true_wait(Host::Claude);
}

fn a_lasting_500_is_a_provider_error(host: Host) {
    let lab = Lab::paid(host, |_| Reply::error(500, "the mock is down"));
    lab.run("").exits(1).says("The provider failed on the rest");
    assert_eq!(lab.outcomes(), [ProviderError; 2]);
}

fn a_silent_provider_is_a_provider_error_and_leaves_no_process(host: Host) {
    // Only the first attempt's second request stalls.
    let lab = Lab::paid(host, |request| match request.index {
        ..2 => escapes_then_stalls(request),
        _ => runs("touch done")(request),
    });
    lab.run("--timeout 20").exits(0).says("the provider was silent");
    assert_eq!(lab.outcomes(), [ProviderError, Pass]);
    assert_nothing_survives(&lab);
}

fn a_hanging_tool_is_the_arms_timeout(host: Host) {
    let lab = Lab::paid(host, |request| match request.declares("exec_command") {
        // Codex would go on after 10 s, and leave the command running.
        true => Reply::new().call(ToolCall::function(
            "exec_command",
            json!({"cmd": "sleep 600", "yield_time_ms": 30_000}),
        )),
        false => shell(request, "tail -f README"),
    });
    lab.run("--timeout 20").exits(0).says("still running after 20 s");
    assert_eq!(lab.outcomes(), [Timeout]);
}

fn so_is_outgrowing_the_output_limit(host: Host) {
    let lab = Lab::paid(host, |request| match request.index {
        0 => shell(request, "true").usage(cents(1)),
        _ => Reply::new().text("And so on, and").usage(cents(1)).cut_off(),
    });
    lab.run("").exits(0);
    let run = lab.records().remove(0);
    assert!(run.outcome == Fail && run.reason.as_ref().unwrap().contains("output"), "{run:?}");
    // Pi then asks for a summary, and logs no usage for one that is cut off too.
    assert!(run.measured_cost().is_none_or(|cost| cost == lab.billed()), "{run:?}");
}

fn outgrowing_the_context_is_the_arms_failure(host: Host) {
    let lab = Lab::paid(host, move |request| match (request.index, host) {
        (0, _) => shell(request, "true"),
        (_, Host::Codex) => {
            Reply::error(400, "Your input exceeds the context window of this model.")
        }
        _ => Reply::error(400, "prompt is too long: 250000 tokens > 200000 maximum"),
    });
    lab.run("").exits(0);
    assert_eq!(lab.outcomes(), [Fail]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_command_left_in_the_background_neither_holds_nor_fails_a_solved_run() {
    let lab = Lab::paid(Host::Claude, |request| match request.turn() {
        0 => Reply::new().call(ToolCall::function(
            "Bash",
            json!({"command": "touch done; sleep 600", "run_in_background": true}),
        )),
        _ => Reply::new().text("Done."),
    });
    lab.run("--timeout 40").exits(0);
    let run = lab.records().remove(0);
    assert!(run.outcome == Pass && run.wall_ms < Some(Millis(40_000)), "{run:?}");
}

#[test]
#[ignore = "needs Pi"]
fn large_files_and_pipes_neither_hide_the_edit_nor_hang_the_diff() {
    const LITTER: &str =
        "echo edited >>README; seq 3000000 >A-log; for n in $(seq 30); do seq 140000 >B$n; done
        rm tracked; mkfifo tracked .gitignore done";
    let lab = Lab::paid(Host::Pi, runs(LITTER));
    lab.write("tasks/first/tree/tracked", "A file.\n");
    lab.write("tasks/first/check.sh", "test -e done");
    lab.run("").exits(0);
    assert_eq!(lab.outcomes(), [Pass]);
    let diff = lab.read(&format!("out/runs/{}/diff.patch", lab.records()[0].id));
    assert!(
        diff.starts_with("diff --git a/README")
            && diff.contains("\n+edited\n")
            && diff.contains("b/A-log differ")
    );
    assert!(diff.ends_with("too long to keep.\n") && diff.len() < 17 << 20);
}
