//! Reports on results folders.

use std::fs;

use serde_json::json;

use crate::samples::{experiment, rewrite, write_shard};
use crate::{assert_has, assert_refused, json, words};

#[test]
fn the_first_finding_names_the_tool_and_the_price() {
    let report = words(experiment().path(), "report all");
    assert_has(
        &report,
        "spent • With grep (with-search against bare-shell), sonnet costs 51% more (",
    );
    assert_has(&report, "t2 sonnet bare-shell 1 the limit is still 5");
}

#[test]
fn shards_merge_into_the_whole_and_a_missing_one_is_named() {
    let scratch = experiment();
    let home = scratch.path();
    write_shard(&home.join("one"), 1, 2);
    write_shard(&home.join("two"), 2, 2);
    let (whole, merged) = (json(home, "report all"), json(home, "report two one"));
    for key in ["spent", "cells", "comparisons", "errors_by_tool", "caveats"] {
        assert_eq!(merged[key], whole[key], "{key}");
    }
    assert_has(&words(home, "report one"), "! This covers 1 of 2 shards.");
    assert_refused(
        home,
        "report all one",
        "one/results.jsonl (run t1-with-search) repeats all/results.jsonl",
    );

    rewrite(&home.join("two/run.json"), |text| text.replace("1.0.0", "2.0.0"));
    assert_refused(
        home,
        "report one two",
        "two holds another experiment than one: the host changed",
    );
}

#[test]
fn a_torn_last_line_is_passed_over_with_a_note_and_unpairs_one_run() {
    let scratch = experiment();
    rewrite(&scratch.path().join("all/results.jsonl"), |text| text[..text.len() - 40].into());
    let report = words(scratch.path(), "report all/results.jsonl");
    assert_has(&report, "all/results.jsonl:16 is half-written and was passed over.");
    assert_has(&report, "results for 15 of 16 planned runs");
    assert_has(&report, "leaves out 1 run with no matching run in the other arm.");
}

#[test]
fn an_attempt_without_a_result_is_spending_and_no_failure() {
    let scratch = experiment();
    let before = json(scratch.path(), "report all");
    rewrite(&scratch.path().join("all/results.jsonl"), |text| {
        let attempt = text
            .lines()
            .nth(1)
            .unwrap()
            .replace(r#""outcome":"pass""#, r#""outcome":"provider-error""#);
        format!("{attempt}\n{text}")
    });
    let after = json(scratch.path(), "report all");
    assert_eq!(after["comparisons"], before["comparisons"]);
    assert!(
        (after["spent"].as_f64().unwrap() - before["spent"].as_f64().unwrap() - 0.01).abs() < 1e-9
    );
}

#[test]
fn a_rehearsal_and_a_second_look_are_labelled_in_every_file() {
    let scratch = experiment();
    let home = scratch.path();
    rewrite(&home.join("all/run.json"), |text| text.replace(":false", ":true"));
    assert_has(&words(home, "report all --write out"), "! This is a second look");
    let files: Vec<_> =
        fs::read_dir(home.join("out")).unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(files.len(), 6);
    for file in files {
        assert_has(&fs::read_to_string(file).unwrap(), "rehearsal");
    }
}

#[test]
fn errors_are_split_by_tool_with_like_messages_counted_together() {
    let report = json(experiment().path(), "report all");
    let rows = report["errors_by_tool"].as_array().unwrap();
    let messages = |tool: &str| {
        &rows.iter().find(|row| row["arm"] == "with-search" && row["tool"] == tool).unwrap()["messages"]
    };
    assert_eq!(
        *messages("read"),
        json!([{ "kind": "missing_path", "message": "ENOENT: no such file 'PATH'", "count": 8 }])
    );
    assert_eq!(
        *messages("bash"),
        json!([{ "kind": "check_failed", "message": "npm test", "count": 8 }])
    );
    assert_eq!(*messages("grep"), json!([]));
}

#[test]
fn edits_are_split_by_what_the_model_had_seen() {
    let report = json(experiment().path(), "report all");
    let figures = |arm: usize| {
        let keys = ["edits", "after_read", "after_search", "after_shell", "unseen", "anchors"];
        json!(keys.map(|key| &report["edits_by_source"][arm][key]))
    };
    assert_eq!(figures(0), json!([8, 0, 8, 0, 0, { "grep": 8 }]));
    assert_eq!(figures(1), json!([24, 8, 0, 8, 8, {}]));
}

#[test]
fn rescoring_reads_the_traces_and_a_lost_trace_is_owned_up_to() {
    let scratch = experiment();
    let home = scratch.path();
    fs::remove_dir_all(home.join("all/runs/t3-with-search")).unwrap();
    assert_eq!(json(home, "report all")["cells"][0]["metrics"]["errors"]["mean"], json!(null));
    let rescored = json(home, "report all --rescore");
    assert_eq!(
        rescored["cells"][0]["metrics"]["errors"],
        json!({ "mean": 2.0, "spread": null, "runs": 7 })
    );
    assert_eq!(rescored["cells"][1]["metrics"]["input_tokens"]["mean"], 600.0);
    assert_eq!(rescored["runs_without_trace"], 1);
    assert_eq!(rescored["caveats"], json!([{ "kind": "rescored", "changed": 15 }]));
}

#[test]
fn the_table_of_runs_reads_back_to_the_same_verdicts() {
    let scratch = experiment();
    let mut from_folder = json(scratch.path(), "report all --rescore --write out");
    let from_table = json(scratch.path(), "report out/runs.csv --compare with-search:bare-shell");
    // Only traces tell the causes.
    from_folder["comparisons"][0]["causes"] = from_table["comparisons"][0]["causes"].clone();
    assert_eq!(from_table["comparisons"], from_folder["comparisons"]);
}

#[test]
fn no_results_yet_is_a_report_and_no_folder_is_an_error() {
    let scratch = experiment();
    fs::write(scratch.path().join("all/results.jsonl"), "").unwrap();
    assert_has(&words(scratch.path(), "report all"), "No run has a result");
    assert_refused(scratch.path(), "report all/runs", "all/runs is no results folder");
    assert_refused(scratch.path(), "report all typo", "cannot read typo");
    assert_refused(scratch.path(), "report all -o all/run.json", "-o would overwrite");
}

/// Adds, before the cheap arm's result on each of `tasks`, an attempt that ended in a provider error.
fn lose_attempts(home: &std::path::Path, tasks: &[&str], cost: f64) {
    rewrite(&home.join("all/results.jsonl"), |text| {
        let records =
            text.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        let lost = records
            .filter(|it| it["arm"] == "bare-shell" && tasks.iter().any(|task| it["task"] == *task));
        let lost = lost.map(|mut record| {
            (record["outcome"], record["cost"]) = ("provider-error".into(), cost.into());
            format!("{record}\n")
        });
        lost.collect::<String>() + &text
    });
}

#[test]
fn a_win_that_attempts_without_a_result_could_explain_is_withheld() {
    let scratch = experiment();
    let home = scratch.path();
    let verdict =
        || json(home, "report all")["comparisons"][0]["metrics"]["cost"]["verdict"].clone();
    lose_attempts(home, &["t1"], 0.001);
    lose_attempts(home, &["t2", "t3", "t4"], 0.0);
    assert_eq!(verdict(), "b_wins");

    lose_attempts(home, &["t5", "t6"], 3.0);
    assert_eq!(verdict(), "withheld");
    assert_has(&words(home, "report all --write out"), "A win for bare-shell on cost is withheld");
    for file in ["verdict.md", "summary.md", "report.html"] {
        let text = fs::read_to_string(home.join("out").join(file)).unwrap();
        assert_has(&text, "6.00 on 6 such attempts, and ");
    }
    assert_has(&words(home, "report all --format csv"), ",false,0,6.001");

    // The same where those tasks never got a result.
    rewrite(&home.join("all/results.jsonl"), |text| {
        let is_rerun = |line: &&str| {
            ["t5-bare", "t6-bare"].iter().any(|id| line.contains(id)) && line.contains("\"pass\"")
        };
        text.lines().filter(|line| !is_rerun(line)).map(|line| format!("{line}\n")).collect()
    });
    assert_eq!(verdict(), "withheld");
}

#[test]
fn a_run_that_reported_no_tokens_is_unknown_and_changes_no_scale() {
    let scratch = experiment();
    let home = scratch.path();
    rewrite(&home.join("all/runs/t1-with-search/trace/session.jsonl"), |text| {
        text.replace(r#""input":100"#, r#""input":0"#)
    });
    rewrite(&home.join("all/results.jsonl"), |text| {
        text.replacen(r#""cost":0.01,"#, r#""cost":0,"#, 1)
    });
    let report = json(home, "report all --rescore");
    assert_eq!(report["cells"][0]["metrics"]["input_tokens"]["mean"], 400.0);
    for metric in ["input_tokens", "cost"] {
        let ruling = &report["comparisons"][0]["metrics"][metric];
        assert_eq!((&ruling["scale"], &ruling["tasks"]), (&json!("log"), &json!(7)));
    }
}

#[test]
fn a_trace_that_cannot_be_scored_is_told_from_a_missing_one() {
    let scratch = experiment();
    let home = scratch.path();
    let trace = |run: &str| home.join(format!("all/runs/{run}-with-search/trace/session.jsonl"));
    fs::remove_file(trace("t1")).unwrap();
    rewrite(&trace("t2"), |_| r#"{"another": "format"}"#.into());
    rewrite(&trace("t3"), |text| text.replacen("toolUse", "\n", 1));
    let report = json(home, "report all --rescore");
    let unscored = report["unscored"].as_array().unwrap();
    assert_eq!(Vec::from_iter(unscored.iter().map(|run| &run["task"])), ["t2", "t3"]);
    assert_has(unscored[1]["reason"].as_str().unwrap(), "session.jsonl:3: the line is torn");
    assert_has(&words(home, "report all --rescore"), "! The trace of 2 runs could not be scored.");
}
