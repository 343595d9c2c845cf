//! Reports on a CSV from any harness.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use crate::{assert_has, assert_refused, json, words};

const HEADER: &str = "set,task,model,arm,repeat,pass,input_tokens,cost\n";

/// Eight tasks on which `new` costs a little less every time, and uses far fewer tokens on most.
fn table() -> String {
    let mut table = HEADER.to_owned();
    for (task, tokens) in (1..).zip([2000, 3000, 15_000, 2500, 16_000, 4000, 3500, 9000]) {
        for repeat in 1..=2 {
            table += &format!("s,t{task},m,new,{repeat},1,{},0.0{}\n", tokens + repeat, 80 + task);
            table += &format!("s,t{task},m,old,{repeat},1,10000,0.1\n");
        }
    }
    table
}

fn saved(table: impl AsRef<[u8]>) -> TempDir {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("runs.csv"), table).unwrap();
    scratch
}

#[test]
fn a_large_unproven_gap_is_shown_as_just_that() {
    let report = words(saved(table()).path(), "report runs.csv --margin-ratio 1.1");
    let (findings, _) = report.split_once(" new (A) against").unwrap();
    assert_has(findings, "With new rather than old, m costs 16% less (");
    assert_has(findings, "It may use 49% fewer input tokens, but that is not proven (");
    assert!(!findings.contains(" tie"));
}

#[test]
fn a_spreadsheet_copy_gives_the_same_report() {
    let european = table()
        .replace(',', ";")
        .replace('.', ",")
        .replace("10000", "10.000")
        .replace(";1;10.", ";TRUE;10.");
    let dressed =
        format!("\u{feff}Results;;\n\n{}\n;;;\n", european.replace("input_tokens", "Input Tokens"));
    assert_eq!(
        json(saved(dressed.replace('\n', "\r\n")).path(), "report runs.csv"),
        json(saved(table()).path(), "report runs.csv")
    );
}

#[test]
fn the_order_of_rows_changes_nothing() {
    let reversed: String = table()
        .lines()
        .skip(1)
        .collect::<Vec<_>>()
        .iter()
        .rev()
        .map(|row| format!("{row}\n"))
        .collect();
    let comparisons = |table: String| {
        json(saved(table).path(), "report runs.csv --compare new:old")["comparisons"].take()
    };
    assert_eq!(comparisons(HEADER.to_owned() + &reversed), comparisons(table()));
}

#[test]
fn runs_without_a_partner_are_left_out_with_a_warning() {
    let scratch = saved(table() + "s,t9,m,old,1,0,5,5\ns,t1,m,new,3,0,5,5\n");
    assert_has(&words(scratch.path(), "report runs.csv"), "! Some runs have no matching run");
    let cost = |folder: &Path| {
        json(folder, "report runs.csv")["comparisons"][0]["metrics"]["cost"]["interval"].take()
    };
    assert_eq!(cost(scratch.path()), cost(saved(table()).path()));
}

#[test]
fn a_missing_metric_is_null_and_a_misspelt_one_is_named() {
    let scratch = saved(table().replace("cost", "cots"));
    let report = json(scratch.path(), "report runs.csv");
    assert_eq!(report["spent"], json!(null));
    assert_eq!(report["comparisons"][0]["metrics"]["cost"]["estimate"], json!(null));
    assert_has(&words(scratch.path(), "report runs.csv"), "were ignored: cots.");
}

#[test]
fn excluded_tasks_leave_every_arm_but_not_the_bill() {
    let scratch = saved(table());
    let report = json(scratch.path(), "report runs.csv --exclude-task t1 --exclude-task t2,t3");
    assert_eq!([&report["cells"][0]["runs"], &report["cells"][1]["runs"]], [10, 10]);
    assert_eq!(report["comparisons"][0]["metrics"]["cost"]["verdict"], "too_few_tasks");
    assert_eq!(report["spent"], json(scratch.path(), "report runs.csv")["spent"]);
    assert_has(
        &words(scratch.path(), "report runs.csv --exclude-task t1,t2,t3"),
        "has 5 tasks, too few for any verdict",
    );
}

#[test]
fn a_wider_margin_closes_a_question_and_changes_no_verdict() {
    let tokens = |flags: &str| {
        json(saved(table()).path(), &format!("report runs.csv{flags}"))["comparisons"][0]["metrics"]
            ["input_tokens"]
            .take()
    };
    let (usual, wide) = (tokens(""), tokens(" --margin-ratio 9"));
    assert_eq!(
        [&usual["outlook"]["kind"], &wide["outlook"]["kind"]],
        ["needs_more", "within_margin"]
    );
    assert_eq!(usual["p"], wide["p"]);
}

#[test]
fn an_arm_may_have_a_colon_in_its_name() {
    let report =
        json(saved(table().replace("new", "v:2")).path(), "report runs.csv --compare v:2:old");
    assert_eq!(report["comparisons"][0]["a"], "v:2");
}

#[test]
fn bad_input_names_its_row() {
    for (row, message) in [
        (
            "s,t1,m,old,1,1,5,5",
            "runs.csv:34 repeats runs.csv:3: both are task `t1`, model `m`, arm `old`, repeat 1",
        ),
        ("s,t9,m,old,1,1,lots,5", "runs.csv:34: input_tokens is \"lots\", which is no number"),
        ("s,t9,m,old,1,2,5,5", "runs.csv:34: pass is \"2\""),
        ("s,t9,m,old,1,1,-1,5", "runs.csv:34: input_tokens is \"-1\", which is negative"),
        ("s,t9,m,old,1.5,1,5,5", "runs.csv:34: repeat is \"1.5\""),
        ("s,t9,m,Old,1,1,5,5", "runs.csv:34: arm is \"Old\", which is nearly \"old\" of line 3"),
        ("s,t9,m,,1,1,5,5", "runs.csv:34: arm is empty"),
    ] {
        assert_refused(saved(table() + row).path(), "report runs.csv", message);
    }
    let arms = |count: u32| {
        (0..count).fold(HEADER.to_owned(), |table, arm| format!("{table}s,t,m,a{arm},1,1,5,5\n"))
    };
    assert_refused(
        saved(arms(9)).path(),
        "report runs.csv",
        "9 arms, too many to compare every pair",
    );
    assert_refused(
        saved(arms(300)).path(),
        "report runs.csv",
        "runs.csv:258: there are over 256 arms",
    );
    assert_refused(saved(HEADER).path(), "report runs.csv", "runs.csv has no figures");
    assert_refused(
        saved("task,arm\n").path(),
        "report runs.csv",
        "no column named set or model or repeat",
    );
}

#[test]
fn bad_settings_name_what_there_is() {
    let scratch = saved(table());
    for (flags, message) in [
        ("--compare new:olde", "there is no arm named `olde`; the arms are new, old"),
        ("--compare new", "--compare takes two arms as A:B"),
        ("--compare new:new", "with itself"),
        ("--exclude-task t0", "there is no task named `t0`"),
        ("--rescore", "a CSV has no traces"),
        ("-o runs.csv", "-o would overwrite runs.csv"),
    ] {
        assert_refused(scratch.path(), &format!("report runs.csv {flags}"), message);
    }
}

/// Runs the manual's first example, and holds the manual to what it prints.
#[test]
fn the_manual_shows_real_output() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let manual = fs::read_to_string(root.join("docs/verdicts.md")).unwrap();
    let example =
        manual.split("$ tool-ab ").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let (arguments, shown) = example.split_once('\n').unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let printed = crate::tool_ab(scratch.path(), arguments.trim())
        .current_dir(root)
        .env("COLUMNS", "100")
        .output()
        .unwrap();
    assert_has(&String::from_utf8(printed.stdout).unwrap(), &shown.replace('\r', ""));
}
