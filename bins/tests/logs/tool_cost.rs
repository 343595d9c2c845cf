use std::collections::BTreeSet;
use std::fs;

use log_builder::{Call, HOSTS, Session, generated};
use predicates::prelude::*;
use predicates::str::contains;
use session_model::{Bytes, Host};

use crate::{User, json, samples, text};

const FORMATS: [&str; 6] = ["table", "markdown", "json", "csv", "tsv", "html"];

fn failing_session() -> Session {
    let mut session = Session::new(Host::Claude, "s");
    session.prompt("PRIVATE prompt").call(Call::shell("make PRIVATE=1").failing("PRIVATE error"));
    session
}

#[test]
fn with_no_logs_it_says_where_it_looked_and_names_the_sample() {
    let user = User::new();
    let looked = contains(user.path(".codex").display().to_string());
    user.tool_cost(&[]).assert().code(2).stderr(looked.and(contains("testdata/sessions")));
    user.tool_cost(&["missing"]).assert().code(2).stderr(contains("cannot read missing"));
}

#[test]
fn with_no_path_it_reads_the_hosts_own_folders() {
    let user = User::new();
    failing_session().save(user.path(".claude/projects/app")).unwrap();
    generated(Host::Codex, 1, Bytes(5000)).save(user.path("elsewhere/sessions")).unwrap();
    assert_eq!(json(&mut user.tool_cost(&[]))["sessions"]["files"], 1);
    assert_eq!(
        json(user.tool_cost(&[]).env("CODEX_HOME", user.path("elsewhere")))["sessions"]["files"],
        2
    );
}

#[test]
fn a_bad_line_on_standard_input_is_counted_and_located() {
    let log = format!("{}{{\"torn", failing_session().text());
    let assert = User::new().tool_cost(&["--sessions", "-", "--json"]).write_stdin(log).assert();
    assert.success().stderr(contains("skipped -:5")).stdout(contains("\"skipped_lines\": 1,"));
}

#[test]
fn output_is_the_same_on_any_number_of_threads() {
    let user = User::new();
    for seed in 0..12 {
        let session = generated(HOSTS[seed as usize % 3], seed, Bytes(30_000));
        session.save(user.path("logs")).unwrap();
        session.save(user.path("logs/copies")).unwrap();
    }
    for format in ["json", "html"] {
        let [one, many] = ["1", "5"].map(|jobs| {
            let arguments = ["logs", "--format", format, "--jobs", jobs];
            (text(&mut user.tool_cost(&arguments)), text(&mut user.active_time(&arguments)))
        });
        assert!(one == many, "{format}");
    }
}

#[test]
fn only_a_list_quotes_the_logs() {
    let user = User::new();
    failing_session().save(user.path("logs")).unwrap();
    for format in FORMATS {
        for by in ["model", "week"] {
            assert!(
                !text(&mut user.tool_cost(&["logs", "--format", format, "--by", by]))
                    .contains("PRIVATE")
            );
        }
        assert!(!text(&mut user.tool_cost(&["logs", "--format", format])).contains("PRIVATE"));
        assert!(
            !text(
                &mut user
                    .active_time(&["logs", "--format", format, "--by", "prompt", "--gaps", "3"])
            )
            .contains("PRIVATE")
        );
    }
    let listed = text(&mut user.tool_cost(&["logs", "--list", "errors", "--tool", "bash"]));
    assert!(
        listed.contains("s.jsonl:3 Bash, check_failed, 13 B: make PRIVATE=1 → PRIVATE error"),
        "{listed}"
    );
}

#[test]
fn the_reports_fit_80_and_160_columns() {
    let user = User::new();
    for columns in [80, 160] {
        for mut command in [user.tool_cost(&[&samples()]), user.active_time(&[&samples()])] {
            let report = text(command.env("COLUMNS", columns.to_string()));
            assert!(report.lines().all(|line| line.chars().count() <= columns), "{report}");
        }
    }
}

#[test]
fn a_rules_file_is_used_and_its_mistakes_are_located() {
    let user = User::new();
    let seek = || Call::named("seek", serde_json::json!({"for": "x"}));
    Session::new(Host::Pi, "s").call(seek()).call(seek()).save(user.path("logs")).unwrap();
    fs::write(user.path("rules.toml"), "[tools.seek]\nrole = \"search\"\n").unwrap();
    let arguments = ["logs", "--rules", "rules.toml"];
    assert_eq!(json(&mut user.tool_cost(&arguments))["sessions"]["tools"][0]["redundant"], 1);

    fs::write(user.path("rules.toml"), "[tools.seek]\nroll = \"search\"\n").unwrap();
    user.tool_cost(&arguments)
        .assert()
        .code(2)
        .stderr(contains("rules.toml").and(contains("line 2")));
}

#[test]
fn a_log_is_never_written_over() {
    let user = User::new();
    let log = failing_session().save(user.path("logs")).unwrap();
    for flags in [&["--export", "logs/s.jsonl"][..], &["--json", "-o", "logs/s.jsonl"]] {
        user.tool_cost(&["logs"]).args(flags).assert().code(2).stderr(contains("would overwrite"));
    }
    assert_eq!(fs::read_to_string(log).unwrap(), failing_session().text());
}

#[test]
fn a_path_that_starts_with_a_dash_can_follow_two() {
    let user = User::new();
    failing_session().save(user.path("-work-app")).unwrap();
    assert!(text(&mut user.tool_cost(&["--", "-work-app"])).contains("1 call in 1 log"));
}

#[test]
fn a_filter_narrows_every_table_and_the_count_of_logs() {
    let user = User::new();
    let found = json(&mut user.tool_cost(&[&samples(), "--host", "pi", "--tool", "read, GREP"]));
    for rows in [&found["sessions"]["tools"], &found["ledger"]] {
        let names = rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap());
        assert_eq!(names.collect::<BTreeSet<_>>(), ["read", "grep"].into());
    }
    assert_eq!(found["sessions"]["files"], 2);
    assert_eq!(json(&mut user.active_time(&[&samples(), "--host", "pi"]))["files"], 2);
}

#[test]
fn two_hosts_piped_together_stay_apart_in_the_ledger() {
    let logs = [Host::Pi, Host::Claude].map(|host| {
        let mut session = Session::new(host, host.id());
        session.tools(&["read"]).prompt("Go").call(Call::read("a")).text().to_owned()
    });
    let found = json(User::new().tool_cost(&["-"]).write_stdin(logs.concat()));
    let rows = found["ledger"].as_array().unwrap().iter();
    let mut rows: Vec<_> =
        rows.map(|row| format!("{} {} {}", row["host"], row["name"], row["calls"])).collect();
    rows.sort();
    assert_eq!(rows, [r#""claude" "Read" 1"#, r#""pi" "read" 1"#]);
}

#[test]
fn it_tells_of_unknown_entries_and_of_totals_that_disagree() {
    let total = r#"{"type":"cost-state","modelUsage":{"m":{"inputTokens":1}}}"#;
    let log =
        failing_session().text().replace("2.1.358", "3.0.0") + total + "\n{\"type\":\"daydream\"}";
    let run = User::new().tool_cost(&["-", "-v"]).write_stdin(log).assert().success();
    run.stdout(contains("own totals are")).stderr(contains("passed over: daydream"));
}
