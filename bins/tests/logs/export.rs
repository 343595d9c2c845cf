use std::fs;

use log_builder::{Call, HOSTS, Session, generated};
use predicates::str::contains;
use serde_json::Value;
use session_model::{Bytes, Host};

use crate::{User, json, repository, samples, text};

#[test]
fn there_is_one_row_for_each_call_and_each_request() {
    let user = User::new();
    let calls = json(&mut user.tool_cost(&[&samples(), "--export", "calls.jsonl"]));
    let rows = fs::read_to_string(user.path("calls.jsonl")).unwrap();
    assert_eq!(calls["sessions"]["calls"], rows.lines().count());

    let time = json(&mut user.active_time(&[&samples(), "--export", "requests.csv"]));
    let rows = fs::read_to_string(user.path("requests.csv")).unwrap();
    assert_eq!(time["total"]["requests"], rows.lines().count() - 1);
}

#[test]
fn rows_hold_no_text_of_the_logs_and_no_formula() {
    let user = User::new();
    let call = Call::named("=cmd()", serde_json::json!({"a": "PRIVATE"})).failing("PRIVATE");
    Session::new(Host::Pi, "s").prompt("PRIVATE").call(call).save(user.path("logs")).unwrap();
    user.tool_cost(&["logs", "--export", "calls.csv"]).assert().success();
    let rows = fs::read_to_string(user.path("calls.csv")).unwrap();
    assert!(!rows.contains("PRIVATE") && rows.contains(",'=cmd(),"), "{rows}");
    user.tool_cost(&["logs", "--export", "calls.xlsx"])
        .assert()
        .code(2)
        .stderr(contains(".csv or .jsonl"));
}

/// Two machines share one session, and one of them has only its first half.
#[test]
#[ignore = "needs duckdb"]
fn the_manuals_queries_reproduce_the_reports_from_pooled_exports() {
    let user = User::new();
    for (seed, host) in (0..).zip(HOSTS) {
        let shared = generated(host, seed, Bytes(200_000));
        shared.save(user.path("logs/one")).unwrap();
        generated(host, seed + 10, Bytes(100_000)).save(user.path("logs/two")).unwrap();
        let half: Vec<_> = shared.text().lines().take(shared.text().lines().count() / 2).collect();
        fs::write(user.path(&format!("logs/two/half-{seed}.jsonl")), half.join("\n")).unwrap();
    }
    let (tools, time) =
        (json(&mut user.tool_cost(&["logs"])), json(&mut user.active_time(&["logs"])));
    let manual = fs::read_to_string(repository().join("docs/export.md")).unwrap();
    let queries: Vec<_> =
        manual.split("```sql\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();

    for ending in ["parquet", "csv", "jsonl"] {
        for machine in ["one", "two"] {
            let logs = format!("logs/{machine}");
            user.tool_cost(&[&logs, "--export", &format!("calls-{machine}.{ending}")])
                .args(["--export-requests", &format!("costs-{machine}.{ending}")])
                .assert()
                .success();
            user.active_time(&[&logs, "--export", &format!("requests-{machine}.{ending}")])
                .assert()
                .success();
        }
        let rows_of = |query: &str| {
            let mut duckdb = user.command(
                "duckdb",
                &["-json", "-c", &query.replace(".parquet", &format!(".{ending}"))],
            );
            serde_json::from_str::<Vec<Value>>(&text(
                duckdb.env("PATH", std::env::var_os("PATH").unwrap()),
            ))
            .unwrap()
        };
        let (by_tool, expected) =
            (rows_of(queries[0]), tools["sessions"]["tools"].as_array().unwrap());
        assert_eq!(by_tool.len(), expected.len());
        for tool in expected {
            let same = |row: &&Value| row["host"] == tool["host"] && row["name"] == tool["name"];
            let row = by_tool.iter().find(same).unwrap();
            for key in ["calls", "errors", "rejected", "denied", "redundant", "wrong_tool_inferred"]
            {
                assert_eq!(row[key], tool[key], "{ending}: {key} of {row}");
            }
            assert_eq!(row["wrong_tool"], tool["wrong_tool"].as_u64().unwrap_or(0));
            assert_eq!(
                [&row["p90"], &row["bytes"]],
                [&tool["bytes"]["p90"], &tool["bytes"]["total"]]
            );
        }
        let bill = &tools["bill"];
        let is_close = |ours: &Value, theirs: &Value| {
            (ours.as_f64().unwrap() - theirs.as_f64().unwrap()).abs() < 1e-5
        };
        let rows = rows_of(queries[1]);
        for (kind, expected) in [("tool", "tools"), ("command", "commands"), ("miss", "misses")] {
            for item in bill[expected].as_array().unwrap() {
                let host = item.get("host").unwrap_or(&Value::Null);
                let same = |row: &&Value| {
                    row["kind"] == kind && row["host"] == *host && row["name"] == item["name"]
                };
                assert!(
                    is_close(&rows.iter().find(same).unwrap()["usd"], &item["usd"]),
                    "{ending}: {item}"
                );
            }
        }
        assert!(is_close(&rows[0]["usd"], &bill["usd"]), "{ending}");

        let total = &rows_of(queries[2])[0];
        for key in ["requests", "active_ms", "idle_ms", "unsplit_ms"] {
            assert_eq!(total[key], time["total"][key], "{ending}: {key}");
        }
    }
}
