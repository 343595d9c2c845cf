use std::fmt::Write;
use std::fs;

use log_builder::{Answer, Call, Session};
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};
use session_model::Host;

use crate::{User, json, samples, text};

/// Two calls, of which the smaller result is carried longer, and then a pause that loses the cache.
fn session(id: &str) -> Session {
    let mut session = Session::new(Host::Claude, id);
    let calling =
        |call: Call, size, tokens| Answer::calling([call.giving(&"x".repeat(size))]).tokens(tokens);
    session.model("claude-sonnet-4-6").prompt("Go.");
    session.answer(calling(Call::shell("cat early.rs"), 9000, [4000, 1000, 20]));
    session.answer(Answer::saying("Hm.").tokens([3020, 5000, 5])).pause(600_000).prompt("On.");
    session.answer(calling(Call::read("late.rs"), 12_000, [8030, 0, 20]));
    session
}

fn user() -> User {
    let user = User::new();
    session("3f2a0000-1111").save(user.path("logs")).unwrap();
    session("3f9b0000-2222").save(user.path("logs")).unwrap();
    user
}

#[test]
fn the_report_has_the_bill_and_the_advice_on_its_first_screen() {
    let report = text(User::new().tool_cost(&[&samples()]).env("COLUMNS", "100"));
    assert!(report.lines().nth(3).unwrap().starts_with("• The bill is"), "{report}");
    let first_screen = Vec::from_iter(report.lines().take(35)).join("\n");
    assert!(first_screen.contains("\n1. $") && first_screen.contains("--advice"), "{report}");
    assert!(report.lines().count() <= 75 && report.matches("list prices").count() == 1, "{report}");
    assert!(text(&mut User::new().tool_cost(&[&samples(), "-v"])).contains("first touch"));
}

#[test]
fn the_groups_of_requests_add_up_to_the_bill() {
    let user = User::new();
    for by in ["host", "model", "project", "version", "day", "week", "month", "session"] {
        let found = json(&mut user.tool_cost(&[&samples(), "--by", by]));
        let groups = found["groups"].as_array().unwrap().iter();
        let sum: f64 = groups.filter_map(|group| group["bill"]["usd"].as_f64()).sum();
        assert!((sum - found["bill"]["usd"].as_f64().unwrap()).abs() < 1e-6, "{by}");
    }
}

#[test]
fn a_file_is_named_only_when_asked_for() {
    let user = user();
    assert!(!text(&mut user.tool_cost(&["logs", "-v"])).contains("early.rs"));
    assert!(text(&mut user.tool_cost(&["logs", "--by", "file"])).contains("/work/app/early.rs"));
}

#[test]
fn the_lists_say_where_the_money_went() {
    let user = user();
    let first = |list| json(&mut user.tool_cost(&["logs", "--list", list]))["list"][0].clone();
    assert_eq!([&first("dearest")["tool"], &first("largest")["tool"]], ["Bash", "Read"]);
    let miss = first("misses");
    assert_eq!((&miss["cause"], &miss["tokens"]), (&json!("pause"), &json!(8020)));
    assert!(text(&mut user.tool_cost(&["logs", "--list", "misses"])).contains("pause of 10m"));
}

#[test]
fn one_session_is_picked_by_any_part_of_its_id_and_gets_its_curve() {
    let user = user();
    let report = text(&mut user.tool_cost(&["logs", "--session", "3F2A"]));
    assert!(report.contains("3 requests") && report.contains("3 miss: pause"), "{report}");
    assert!(!text(&mut user.tool_cost(&["logs"])).contains("miss: pause"));
    assert_eq!(json(&mut user.active_time(&["logs", "--session", "2222"]))["total"]["requests"], 3);
    user.tool_cost(&["logs", "--session", "3f"]).assert().code(2).stderr(contains("3f9b0000-2222"));
    user.tool_cost(&["logs", "--session", "77"]).assert().code(2).stderr(contains("77"));
}

#[test]
fn a_prices_file_prices_an_unknown_model_and_its_mistakes_are_located() {
    let user = User::new();
    fs::write(user.path("s.jsonl"), session("s").text().replace("claude-sonnet-4-6", "own-1"))
        .unwrap();
    user.tool_cost(&["s.jsonl"])
        .assert()
        .success()
        .stdout(contains("own-1").and(contains("$").not()));

    let arguments = ["s.jsonl", "--prices", "prices.toml"];
    fs::write(
        user.path("prices.toml"),
        "[prices]\nown-1 = { input = 0, cache_read = 0, output = 1000 }\n",
    )
    .unwrap();
    assert_eq!(json(&mut user.tool_cost(&arguments))["bill"]["usd"], 0.045);
    fs::write(user.path("prices.toml"), "[prices]\nown-1 = { input = -1, output = 1 }\n").unwrap();
    user.tool_cost(&arguments)
        .assert()
        .code(2)
        .stderr(contains("prices.toml").and(contains("line 2")));
}

#[test]
#[cfg(target_os = "linux")]
fn thousands_of_changes_to_the_tools_fit_in_little_memory() {
    const CHANGES: usize = 3000;
    let mut log = Session::new(Host::Pi, "s").text().to_owned();
    for n in 0..CHANGES {
        let added =
            json!({"role": "system", "toolsAdded": [{"name": format!("t{n}"), "parameters": {}}]});
        let answer = json!({"role": "assistant", "content": [], "timestamp": n, "usage": {"input": 99 + 20 * n}});
        for message in [added, answer] {
            writeln!(log, "{}", json!({"type": "message", "message": message})).unwrap();
        }
    }
    let capped = [
        "-c",
        "ulimit -d 150000 && exec \"$0\" - --jobs 1 --json",
        env!("CARGO_BIN_EXE_tool-cost"),
    ];
    let found: Value =
        text(User::new().command("/bin/sh", &capped).write_stdin(log)).parse().unwrap();
    assert_eq!(found["ledger"][0]["declared_requests"], CHANGES);
}
