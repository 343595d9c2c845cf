//! Supervision and confinement, with real processes.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic)]

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use agent_host::process::{
    Cancel, Confinement, Ending, Process, ProcessError, ProcessEvent, Running,
};

fn shell(script: &str) -> Process {
    Process::new("sh").args(["-c", script]).env("PATH", env::var_os("PATH").unwrap())
}

fn next_line(running: &mut Running) -> String {
    match running.next_event(Duration::from_secs(60)) {
        ProcessEvent::Line(line) => line.text,
        other => panic!("expected a line, got {other:?}"),
    }
}

fn is_alive(pid: &str) -> bool {
    shell(&format!("kill -0 {pid}")).run().unwrap().ending.is_success()
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "never saw that {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Prints the id of an orphan in its own session that ignores `SIGTERM`.
const ESCAPE: &str = if cfg!(target_os = "linux") {
    r#"(setsid env -i /bin/sh -c 'trap "" TERM; echo $$; exec sleep 600' &)"#
} else {
    r#"(set -m; /bin/sh -c 'trap "" TERM; echo $$; exec sleep 600' &)"#
};

#[test]
fn a_process_gets_only_what_it_is_given() {
    let script = r#"echo "${HOME-unset} $GIVEN $(cat)"; echo oops >&2; exit 3"#;
    let output = shell(script).env("GIVEN", "yes").input("fed").run().unwrap();
    assert_eq!(output.ending, Ending::Exited(3));
    assert_eq!((&*output.stdout, &*output.stderr), ("unset yes fed\n", "oops\n"));
}

#[test]
fn a_missing_program_is_not_found() {
    let error = Process::new("/no/such/program").run().unwrap_err();
    assert!(
        matches!(error, ProcessError::Start { source, .. } if source.kind() == io::ErrorKind::NotFound)
    );
}

#[test]
fn a_signal_shows_in_the_code() {
    assert_eq!(shell("kill -9 $$").run().unwrap().ending, Ending::Exited(137));
}

#[test]
fn a_timeout_ends_a_flood_of_output() {
    let output = shell("yes").timeout(Duration::from_millis(200)).run().unwrap();
    assert_eq!(output.ending, Ending::TimedOut);
}

#[test]
fn a_cancelled_process_gets_to_say_goodbye() {
    let cancel = Cancel::default();
    let script = "trap 'echo bye; exit' TERM; echo ready; while :; do sleep 0.05; done";
    let mut running =
        shell(script).cancel_on(&cancel).grace(Duration::from_secs(60)).spawn().unwrap();
    assert_eq!(next_line(&mut running), "ready");
    cancel.cancel();
    let output = running.finish();
    assert_eq!((output.ending, &*output.stdout), (Ending::Stopped, "bye\n"));
}

#[test]
fn an_escaped_descendant_ends_with_the_process() {
    let process = shell(&format!("{ESCAPE}; sleep 600")).grace(Duration::from_millis(100));
    let mut running = process.spawn().unwrap();
    let orphan = next_line(&mut running);
    assert!(is_alive(&orphan));
    drop(running);
    eventually("the orphan is gone", || !is_alive(&orphan));
}

#[test]
fn a_background_job_does_not_outlive_a_clean_exit() {
    let output = shell("sleep 600 & echo $!").run().unwrap();
    assert_eq!(output.ending, Ending::Exited(0));
    eventually("the job is gone", || !is_alive(output.stdout.trim()));
}

/// Runs again as the victim, which the variable tells apart.
#[test]
fn descendants_end_when_the_supervising_program_is_killed() {
    if let Some(pid_file) = env::var_os("VICTIM_PID_FILE") {
        let script = format!(r#"{ESCAPE} >"$OUT"; sleep 600"#);
        shell(&script).env("OUT", pid_file).grace(Duration::from_millis(100)).run().unwrap();
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let pid_file = folder.path().join("pid");
    let mut victim = Command::new(env::current_exe().unwrap())
        .arg("descendants_end_when_the_supervising_program_is_killed")
        .env("VICTIM_PID_FILE", &pid_file)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let orphan = || fs::read_to_string(&pid_file).unwrap_or_default();
    eventually("the orphan started", || orphan().ends_with('\n'));
    assert!(is_alive(orphan().trim()));
    victim.kill().unwrap();
    victim.wait().unwrap();
    eventually("the orphan is gone", || !is_alive(orphan().trim()));
}

#[test]
#[ignore = "needs Landlock or sandbox-exec"]
fn a_confined_process_writes_only_where_allowed() {
    let [inside, outside] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [kept, shared] = ["kept", "shared"].map(|name| outside.path().join(name));
    fs::write(&kept, "old\n").unwrap();
    fs::write(&shared, "old\n").unwrap();
    let script = r#"cat "$OUT/kept" >copy; mkdir d; mv copy d/; echo new >"$OUT/shared"
        echo x >/dev/null; echo new >"$OUT/kept"; rm "$OUT/kept"; mkdir "$OUT/made""#;
    shell(script)
        .env("OUT", outside.path())
        .current_dir(inside.path())
        .confine(Confinement::writing_to([inside.path(), &shared]))
        .run()
        .unwrap();
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    assert_eq!(
        [&inside.path().join("d/copy"), &kept, &shared].map(|p| read(p)),
        ["old\n", "old\n", "new\n"]
    );
    assert!(!outside.path().join("made").exists());
}

/// The supervisor of other systems, which can be tried wherever there is `ps`.
#[test]
#[ignore = "needs ps"]
fn the_watchdog_script_ends_marked_processes_only() {
    let mark = format!("test{}", std::process::id());
    let sleeper =
        |mark: &str| Command::new("sleep").arg("600").env("TOOLGAUGE_TREE", mark).spawn().unwrap();
    let (mut marked, mut other) = (sleeper(&mark), sleeper("other"));
    let script = include_str!("../src/process/watchdog.sh");
    Command::new("sh")
        .args(["-c", script, "sh", &mark, "5"])
        .stdin(Stdio::null())
        .status()
        .unwrap();
    let ended = [marked.try_wait().unwrap().is_some(), other.try_wait().unwrap().is_some()];
    for mut sleeper in [marked, other] {
        sleeper.kill().unwrap();
        sleeper.wait().unwrap();
    }
    assert_eq!(ended, [true, false]);
}

#[test]
#[ignore = "needs ps"]
fn the_watchdog_script_ends_them_when_its_owner_is_suspended() {
    let mark = format!("suspended{}", std::process::id());
    let sleeper =
        |mark: &str| Command::new("sleep").arg("600").env("TOOLGAUGE_TREE", mark).spawn().unwrap();
    let (mut marked, owner) = (sleeper(&mark), sleeper("owner"));
    let (script, id) = (include_str!("../src/process/watchdog.sh"), owner.id().to_string());
    let (lifeline, _held_open) = io::pipe().unwrap();
    shell(&format!("kill -STOP {id}")).run().unwrap();
    let said =
        Command::new("sh").args(["-c", script, "sh", &mark, "5", &id]).stdin(lifeline).output();
    let has_ended = marked.try_wait().unwrap().is_some();
    for mut sleeper in [marked, owner] {
        sleeper.kill().unwrap();
        sleeper.wait().unwrap();
    }
    assert_eq!((has_ended, &*said.unwrap().stdout), (true, &b"\n"[..]));
}

#[test]
#[ignore = "needs Landlock or sandbox-exec"]
fn the_nearest_rule_says_what_a_confined_process_reads() {
    let root = tempfile::tempdir().unwrap();
    let files = [
        "open",
        "alone",
        "hidden/a",
        "hidden/shown/b",
        "hidden/shown/inner/c",
        "hidden/own/d",
        "hidden/e",
    ];
    for name in files {
        fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
        fs::write(root.path().join(name), format!("{name} ")).unwrap();
    }
    let at = |names: &[&str]| names.iter().map(|name| root.path().join(name)).collect::<Vec<_>>();
    let limits = Confinement::writing_to(at(&["hidden/own"]))
        .hiding(at(&["alone", "hidden", "hidden/shown/inner"]))
        .and_reading(at(&["hidden/shown", "hidden/e"]));
    let output =
        shell(&format!("cat {}", files.join(" "))).current_dir(root.path()).confine(limits).run();
    assert_eq!(output.unwrap().stdout, "open hidden/shown/b hidden/own/d hidden/e \n");
}

#[test]
#[ignore = "needs Landlock and mount namespaces, or sandbox-exec"]
fn a_new_file_beside_a_hidden_one_can_be_read() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("hidden"), "old\n").unwrap();
    let limits = Confinement::writing_to([&root]).hiding([root.path().join("hidden")]);
    let process = shell("echo new >made; cat hidden made").current_dir(root.path()).confine(limits);
    assert_eq!(process.run().unwrap().stdout, "new\n");
}
