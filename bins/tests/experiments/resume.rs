//! Carrying on after a crash, an interrupt or a full disk.

use std::time::Duration;
use std::{fs, thread};

use ab_harness::runner::plan;
use ab_harness::stored::CostBasis;
use ab_harness::stored::RunOutcome::{Pass, Stopped};
use session_model::Host;
use stub_provider::Reply;

use crate::lab::{Lab, PROGRAM, Ran, comes_true, runs, usd};

/// Every planned run has one result, and every response that a host acted on is charged.
#[track_caller]
fn assert_whole(lab: &Lab) {
    let folder = lab.results();
    let mut planned = plan::runs(&folder.manifest.design, folder.manifest.options.repeat, None);
    let (results, _): (Vec<_>, Vec<_>) =
        folder.records.iter().partition(|run| run.outcome.counts());
    let mut done: Vec<_> = results.iter().map(|run| run.key.clone()).collect();
    planned.sort();
    done.sort();
    assert_eq!(done, planned);
    assert!(results.iter().all(|run| run.outcome == Pass), "{results:#?}");

    let sent = |turn| lab.requests().iter().filter(|request| request.turn() == turn).count();
    let measured = folder.records.iter().filter(|run| run.cost_basis != CostBasis::Assumed);
    assert!(folder.spent() >= usd(10 * sent(1) + results.len()), "{:#?}", folder.records);
    let billed = usd(10 * sent(0) + sent(1));
    assert!(measured.map(|run| run.cost).sum::<ab_harness::Usd>() <= billed, "{billed:?}");
    assert_eq!(folder.manifest.spent, folder.spent());
}

/// Ends one session after another with `signal`, each at another moment of its runs.
fn assert_survives(host: Host, signal: &str, sessions: u64) {
    const FLAGS: &str = "--repeat 8 --concurrency 2 --resume";
    let lab = Lab::paid(host, runs("sleep 0.2; touch done"));
    for session in 0..sessions {
        let (before, mut harness) = (lab.requests().len(), lab.start(FLAGS));
        let draw = (session + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let mut is_over = || harness.try_wait().unwrap().is_some();
        assert!(comes_true(|| lab.requests().len() > before + draw as usize % 3 || is_over()));
        thread::sleep(Duration::from_millis(draw % 300));
        if !is_over() {
            lab.signal(signal, &harness.id().to_string());
        }
        harness.wait().unwrap();
    }
    lab.run(FLAGS).exits(0);
    assert_whole(&lab);
    assert!(lab.outcomes().contains(&Stopped));
}

#[test]
#[ignore = "needs Pi"]
fn after_kill_9_at_any_moment_every_run_is_made_once_and_all_spending_counts() {
    assert_survives(Host::Pi, "KILL", 6);
}

#[test]
#[ignore = "needs Claude Code and Codex"]
fn the_same_on_the_other_hosts() {
    assert_survives(Host::Claude, "KILL", 2);
    assert_survives(Host::Codex, "KILL", 2);
}

#[test]
#[ignore = "needs Pi"]
fn the_same_after_ctrl_c() {
    assert_survives(Host::Pi, "INT", 4);
}

#[test]
#[ignore = "needs Pi"]
fn a_folder_is_for_one_harness_and_one_experiment() {
    let lab = Lab::paid(Host::Pi, |request| match request.index {
        1 => Reply::new().usage(Default::default()).stall(),
        _ => runs("touch done")(request),
    });
    let mut harness = lab.start("");
    let has_stalled = comes_true(|| lab.requests().len() == 2);
    let rival = lab.run("--resume");
    harness.kill().unwrap();
    harness.wait().unwrap();
    assert!(has_stalled);
    rival.exits(2).says("another tool-ab is running");

    lab.run("").exits(2).says("already holds results").says("--resume");
    lab.run("--out tasks").exits(2).says("is no results folder");
    lab.run("--resume --timeout 9 --thinking high")
        .exits(2)
        .says("`thinking` was added")
        .says("from 300 to 9");
    lab.replace("tasks/first/check.sh", "done", "./done");
    lab.run("--resume").exits(2).says("task `first` changed");
    lab.replace("tasks/first/check.sh", "./done", "done");

    lab.write("out/results.jsonl", r#"{"id":"0001-torn","se"#);
    lab.run("--resume").exits(0).says("Resuming with 1 run left ($0.10 of $100.00 spent)");
    assert_eq!((lab.outcomes(), lab.results().torn_line), (vec![Stopped, Pass], None));
    let left = fs::read_dir(lab.outside("temp")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(left.collect::<Vec<_>>(), [""; 0]);

    lab.run("--resume --repeat 2").exits(0);
    assert!(lab.results().manifest.topped_up);
}

#[test]
#[ignore = "needs Pi, and unshare to mount a small disk"]
fn a_full_disk_is_a_clear_error_and_the_folder_still_resumes() {
    const ON_SMALL_DISK: &str = r#"mkdir small && mount -t tmpfs -o size=80k tmpfs small || exit 99
        "$@"; code=$?; cp -R small/out out; exit $code"#;
    let lab = Lab::paid(Host::Pi, runs("touch done"));
    let mut unshare = lab.program("unshare");
    unshare.args(["--map-root-user", "--mount", "sh", "-c", ON_SMALL_DISK, "sh", PROGRAM]);
    let ran = unshare.args(lab.run_args("--repeat 4 --out small/out")).output().unwrap();
    Ran::from(ran).exits(2).says("No space left on device").says("can be resumed");
    assert!(lab.outcomes().contains(&Pass));

    lab.run("--repeat 4 --resume").exits(0);
    assert_whole(&lab);
}

#[test]
#[ignore = "needs Pi"]
fn a_resume_refuses_a_changed_import_even_one_that_git_ignores() {
    let lab = Lab::paid(Host::Pi, runs("touch done"));
    lab.write(".gitignore", "dist\n");
    lab.write("dist/inner.js", "export default 1;");
    lab.write("dist/index.js", "import './inner.js'; export default () => {};");
    lab.extend("extensions = ['dist/index.js']");
    lab.write(".git/info/exclude", ".gitignore\ntasks\ntool-ab.toml\n");
    lab.run("--repeat 1").exits(0);
    assert_eq!(lab.results().manifest.sources[0].dirty, Some(false));
    lab.write("dist/inner.js", "export default 2;");
    lab.run("--repeat 2 --resume").exits(2).says("dist/inner.js");
    lab.write("dist/inner.js", "export default 1;");
    lab.run("--repeat 2 --resume").exits(0);
}

#[test]
#[ignore = "needs Pi"]
fn a_resume_removes_what_a_kill_during_the_check_left() {
    let lab = Lab::paid(Host::Pi, runs("touch done"));
    lab.extend(r#"mcp.fs.command = ['sh', '-c', 'cd ../../../../notes; touch started; [ -f go ] || sleep 600; exec mcp-server-filesystem .']"#);
    let mut harness = lab.start("");
    let has_started = comes_true(|| lab.outside("notes/started").exists());
    harness.kill().unwrap();
    harness.wait().unwrap();
    let left = || fs::read_dir(lab.outside("temp")).unwrap().count();
    assert!(has_started && left() >= 3);

    lab.sh("touch ../notes/go");
    lab.run("--resume").exits(0);
    assert_eq!(left(), 0);
}
