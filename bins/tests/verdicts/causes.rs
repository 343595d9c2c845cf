//! The opening table, the bill and calls by arm, and the choice of metrics.

use assert_cmd::Command;
use serde_json::Value;

use crate::samples::{ARMS, TASKS, experiment, rewrite};
use crate::{assert_has, assert_refused, json, words};

/// Input costs $10 for a million tokens and output $100, so each response costs $0.002.
fn priced_experiment() -> tempfile::TempDir {
    let scratch = experiment();
    let prices = r#""prices":{"stub/sonnet":{"input":10,"output":100}}"#;
    rewrite(&scratch.path().join("all/run.json"), |text| text.replace(r#""prices":{}"#, prices));
    // Each run has times of its own, or it would count as a copy of another.
    for (run, minute) in std::fs::read_dir(scratch.path().join("all/runs")).unwrap().zip(10..) {
        rewrite(&run.unwrap().path().join("trace/session.jsonl"), |text| {
            let text = text.replace(r#""timestamp":"#, &format!(r#""timestamp":{minute}"#));
            let timed = text.lines().zip(10..).map(|(line, second)| {
                let time = format!(r#"{{"timestamp":"2026-01-01T00:{minute}:{second}Z","#);
                line.replacen('{', &time, 1) + "\n"
            });
            let text: String = timed.collect();
            text.replace(
                r#""role":"assistant""#,
                r#""role":"assistant","model":"claude-sonnet-4-6""#,
            )
        });
    }
    scratch
}

fn line(lines: &Value, name: &str) -> [f64; 2] {
    let line = lines.as_array().unwrap().iter().find(|line| line["name"] == name).unwrap();
    ["a", "b"].map(|arm| (line[arm].as_f64().unwrap() * 1e6).round() / 1e6)
}

#[test]
fn the_opening_table_sets_each_arm_against_the_control() {
    let report = words(experiment().path(), "report all");
    assert_has(&report, "with-search 8/8 $0.0151 $0.0151 worse: cost");
    assert_has(&report, "bare-shell 7/8 $0.0100 $0.0114 control");
    assert!(!report.contains("spread rule"));
}

#[test]
fn the_bill_adds_up_to_what_each_arm_was_charged() {
    let report = json(priced_experiment().path(), "report all");
    let (verdicts, causes) = (&report["comparisons"][0], &report["comparisons"][0]["causes"]);
    assert_eq!(causes["billed_runs"], 2 * TASKS);
    for (arm, mean) in [("a", "a_mean"), ("b", "b_mean")] {
        let parts = causes["parts"].as_array().unwrap().iter();
        let sum: f64 = parts.map(|part| part[arm].as_f64().unwrap()).sum();
        assert!((sum - verdicts["metrics"]["cost"][mean].as_f64().unwrap()).abs() < 1e-9);
    }
    // Four responses against six, at the experiment's prices.
    assert_eq!(line(&causes["parts"], "other"), [0.007_125, -0.002]);
    assert_eq!(line(&causes["tokens"], "output"), [40.0, 60.0]);
    assert_eq!(line(&causes["calls"], "grep"), [1.0, 0.0]);
    assert_eq!(line(&causes["calls"], "edit"), [1.0, 3.0]);
    assert_eq!(causes["never_called"], serde_json::json!([]));
}

#[test]
fn a_tool_or_program_that_was_never_called_stands_in_every_format() {
    for (instead, is_called) in [
        (r#","outline"]"#, false),
        (r#"],"programs":["outline"]"#, false),
        (r#"],"programs":["npm"]"#, true),
    ] {
        let scratch = experiment();
        rewrite(&scratch.path().join("all/run.json"), |text| text.replace(r#","grep"]"#, instead));
        for format in ["table", "markdown", "html", "csv"] {
            let report = words(scratch.path(), &format!("report all --format {format}"));
            let mark = if format == "csv" { "with-search: " } else { "Never called: the tools" };
            assert_eq!(report.contains(mark), !is_called, "{instead} {format}");
        }
    }
}

#[test]
fn a_replaced_tool_is_a_difference_too() {
    let scratch = experiment();
    rewrite(&scratch.path().join("all/run.json"), |text| {
        let text = text.replace(r#","grep"]"#, r#"],"tool_digests":{"write":"new"}"#);
        text.replace(r#""digest":"2""#, r#""digest":"2","tool_digests":{"write":"old"}"#)
    });
    assert_has(&words(scratch.path(), "report all"), "with-search apart from bare-shell (write)");
}

#[test]
fn only_the_chosen_metrics_are_judged() {
    let scratch = experiment();
    let report = json(scratch.path(), "report all --rescore --metrics output_tokens,wall_ms");
    let metrics = report["comparisons"][0]["metrics"].as_object().unwrap();
    assert_eq!(Vec::from_iter(metrics.keys()), ["output_tokens", "wall_ms"]);
    assert_eq!(metrics["output_tokens"]["verdict"], "a_wins");
    assert_eq!(metrics["output_tokens"]["scale"], "log");
    assert_refused(scratch.path(), "report all --metrics wrong_tool", "possible values");
}

#[test]
fn a_proven_gap_within_the_margin_is_too_small_to_matter() {
    let report = words(experiment().path(), "report all --metrics cost --margin-ratio 2");
    assert_has(&report, "The gap in cost (+51%) is proven, but too small to matter.");
    assert_has(&report, "$0.0151 too small to matter");
}

#[test]
fn a_rehearsal_names_no_winner() {
    let scratch = experiment();
    rewrite(&scratch.path().join("all/run.json"), |text| {
        text.replace(r#""rehearsal":false"#, r#""rehearsal":true"#)
    });
    for format in ["table", "json", "csv"] {
        let report = words(scratch.path(), &format!("report all -v --format {format}"));
        assert!(!report.contains("wins") && !report.contains("worse"), "{report}");
    }
}

#[test]
fn the_log_commands_group_a_results_folder_by_arm() {
    let scratch = priced_experiment();
    let commands = [
        (env!("CARGO_BIN_EXE_tool-cost"), "groups", "name", "/bill/requests"),
        (env!("CARGO_BIN_EXE_active-time"), "arms", "arm", "/requests"),
    ];
    for (program, rows, name, requests) in commands {
        let run = |path| {
            let mut command = Command::new(program);
            command.env_clear().env("HOME", scratch.path()).current_dir(&scratch);
            command.args([path, "--by", "arm", "--json"]).assert()
        };
        let report: Value =
            serde_json::from_slice(&run("all").success().get_output().stdout).unwrap();
        for (place, per_run) in [(0, 4), (1, 6)] {
            assert_eq!(report[rows][place][name], ARMS[place]);
            assert_eq!(report[rows][place].pointer(requests).unwrap(), per_run * TASKS);
        }
        run("all/runs").code(2).stderr(predicates::str::contains("takes a results folder"));
    }
}
