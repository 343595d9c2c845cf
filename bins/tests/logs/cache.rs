//! Second runs.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use log_builder::{Answer, Call, HOSTS, Session, generated};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use session_model::Bytes;

use crate::{User, samples};

const COST: &str = env!("CARGO_BIN_EXE_tool-cost");
const TIME: &str = env!("CARGO_BIN_EXE_active-time");

impl User {
    /// What a command prints, and how many files it took from the cache.
    fn traced(&self, program: &str, arguments: &str) -> (Vec<u8>, usize) {
        let mut command = self.command(program, &Vec::from_iter(arguments.split_whitespace()));
        let output = command.arg("-vv").assert().success().get_output().clone();
        let trace = String::from_utf8(output.stderr).unwrap();
        let (_, rest) = trace.split_once("files from the cache: ").unwrap();
        (output.stdout, rest.lines().next().unwrap().parse().unwrap())
    }

    fn hits(&self, program: &str, arguments: &str) -> usize {
        self.traced(program, arguments).1
    }

    /// The content of each file in the cache.
    fn cache(&self) -> Vec<Vec<u8>> {
        let files = fs::read_dir(self.path(".cache/toolgauge")).into_iter().flatten();
        files.map(|file| fs::read(file.unwrap().path()).unwrap()).collect()
    }

    fn with_samples() -> Self {
        let user = Self::new();
        std::os::unix::fs::symlink(samples(), user.path("logs")).unwrap();
        user
    }
}

#[test]
fn reports_share_entries_unless_they_read_logs_otherwise() {
    let user = User::with_samples();
    fs::write(user.path("rules.toml"), "search_commands = ['cargo']").unwrap();
    let cost =
        ["--by day", "", "--format html", "--list misses", "--host pi", "--rules rules.toml"];
    assert_eq!(cost.map(|flags| user.hits(COST, &format!("logs {flags}"))), [0, 6, 6, 6, 6, 0]);
    fs::write(user.path("rules.toml"), "search_commands = ['rustc']").unwrap();
    assert_eq!(user.hits(COST, "logs --rules rules.toml"), 0);

    let time = ["", "--by model", "--away-after 1m", "--phase a=The", "--phase a=wrong"];
    assert_eq!(time.map(|flags| user.hits(TIME, &format!("logs {flags}"))), [0, 6, 0, 0, 0]);
}

#[test]
fn another_build_uses_no_entry_of_this_one() {
    let user = User::with_samples();
    let copy = user.path("active-time");
    // Another thread's child could inherit a handle that this process wrote through.
    assert!(Command::new("cp").arg(TIME).arg(&copy).status().unwrap().success());
    let runs = [TIME, copy.to_str().unwrap(), TIME];
    assert_eq!(runs.map(|program| user.hits(program, "logs")), [0, 0, 6]);
}

#[test]
fn nothing_is_kept_of_a_run_that_quotes_or_reads_standard_input_or_skips_the_cache() {
    let user = User::with_samples();
    for flags in ["--no-cache", "--list errors", "--quote --format html"] {
        user.hits(COST, &format!("logs {flags}"));
    }
    for flags in ["--no-cache", "--quote --by prompt"] {
        user.hits(TIME, &format!("logs {flags}"));
    }
    assert!(!user.path(".cache").exists());
    fs::write(user.path("-"), "").unwrap();
    let log = fs::read(user.path("logs/pi/pi-2.jsonl")).unwrap();
    user.tool_cost(&["-"]).write_stdin(log).assert().success();
    assert!(user.cache().is_empty());
}

#[test]
fn it_holds_no_text_of_prompts_answers_arguments_or_results() {
    let user = User::new();
    for host in HOSTS {
        let mut session = Session::new(host, host.id());
        session.tools(&["bash", "read"]).prompt("zebra").prompt("/zebra now");
        session.call(Call::shell("make zebra").failing("zebra: no such rule"));
        session.call(Call::grep("zebra", "src").giving("zebra"));
        session.call(Call::edit("a.rs", "zebra").failing("zebra"));
        session.compact("zebra").answer(Answer::saying("zebra").thinking("zebra"));
        session.save(user.path("logs")).unwrap();
    }
    assert_eq!([COST, TIME, COST, TIME].map(|program| user.hits(program, "logs")), [0, 0, 3, 3]);
    for pack in user.cache() {
        let text = String::from_utf8_lossy(&pack);
        assert!(text.contains("make") && !text.contains("zebra"));
    }
}

#[test]
fn the_variable_moves_it_and_a_place_that_cannot_be_written_is_no_error() {
    let user = User::with_samples();
    fs::write(user.path("file"), "").unwrap();
    for place in ["moved", "file"] {
        let mut command = user.active_time(&["logs"]);
        command.env("XDG_CACHE_HOME", user.path(place)).assert().success().stderr("");
    }
    assert!(user.path("moved/toolgauge").exists() && !user.path(".cache").exists());
}

#[test]
fn runs_at_once_and_runs_that_are_killed_leave_it_sound() {
    let user = User::with_samples();
    let start = |_| {
        let mut command = Command::new(COST);
        command.args(["logs", "--json", "-v"]).current_dir(user.path("")).env_clear();
        command.env("HOME", user.path("")).stdout(Stdio::piped()).spawn().unwrap()
    };
    let (expected, _) = user.traced(COST, "logs --json --no-cache");
    let survivors = [0; 3].map(start);
    for mut victim in [0; 4].map(start) {
        std::thread::sleep(Duration::from_millis(10));
        victim.kill().and_then(|()| victim.wait()).unwrap();
    }
    for survivor in survivors {
        assert!(survivor.wait_with_output().unwrap().stdout == expected);
    }
    assert!(user.traced(COST, "logs --json") == (expected, 6));
    let mut names = fs::read_dir(user.path(".cache/toolgauge")).unwrap().flatten();
    assert!(names.all(|file| file.path().extension().unwrap() == "pack"));
}

const REPORTS: [(&str, &str); 8] = [
    (COST, "--json"),
    (COST, "--format html"),
    (COST, "--by file --format csv"),
    (COST, "--list misses --json"),
    (TIME, "--json --gaps 20"),
    (TIME, "--format html"),
    (TIME, "--by command --json"),
    (TIME, "--phase a=wrong --json"),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_report_is_the_same_bytes_with_and_without_it(seeds in [0..1000u64, 0..1000, 0..1000], forked in select(&[0, 1, 2][..])) {
        let user = User::new();
        let sessions = [0, 1, 2].map(|at| generated(HOSTS[at], seeds[at], Bytes(30_000)));
        for session in &sessions {
            session.save(user.path("logs")).unwrap();
        }
        for (program, flags) in REPORTS {
            user.hits(program, &format!("logs {flags}"));
        }
        // A new log that repeats a cached one.
        sessions[forked].fork("fork").prompt("Again").call(Call::read("a.rs")).save(user.path("logs")).unwrap();
        for (program, flags) in REPORTS {
            let (cached, hits) = user.traced(program, &format!("logs {flags}"));
            let (fresh, _) = user.traced(program, &format!("logs {flags} --no-cache"));
            prop_assert!(hits >= 3 && cached == fresh, "{program} {flags}: {hits} hits");
        }
    }
}
