use std::fs;
use std::path::Path;

use active_time::pairs::{Difference, Error, Measure, Plan, RangeChart, Reading, Runs, Study};
use active_time::{Scope, Settings};
use log_builder::{Answer, Call, Session};
use session_model::{Host, Millis, Roles};

use crate::entry::{call, prompt, result};

/// Saves a run that waits and works for so many seconds, and outputs so many tokens.
fn run(folder: &Path, host: Host, name: &str, [wait, work, output]: [u64; 3]) {
    let answer = Answer::calling([Call::shell("make").taking(work * 1000)])
        .after(wait * 1000)
        .tokens([1, 1, output]);
    Session::new(host, name).prompt("Go").answer(answer).save(folder).unwrap();
}

fn study(plan: Result<Plan, Error>) -> Result<Study, Error> {
    plan?.measure(&Settings::default(), &Roles::new(), &Scope::default(), |_| {})?.study(&[])
}

fn manifest(folder: &Path, text: &str) -> Result<Study, Error> {
    fs::write(folder.join("runs.csv"), text).unwrap();
    study(Plan::from_manifest(
        &folder.join("runs.csv"),
        &"2026-06-01T00:00+02:00[+02:00]".parse().unwrap(),
    ))
}

fn chart(ranges: &[u64], leave_out: &[String]) -> RangeChart {
    let pairs = ["p", "q", "r", "s"]
        .into_iter()
        .zip(ranges)
        .map(|(name, &range)| (name, [Millis(100), Millis(100 + range)]));
    RangeChart::of(Measure::Value, pairs, leave_out)
}

#[test]
fn the_limit_is_the_mean_range_plus_2_66_mean_moving_ranges() {
    let all = chart(&[10, 20, 100, 10], &[]);
    assert_eq!((all.mean_range_ms, all.limit_ms), (Some(35.0), Some(35.0 + 2.66 * 60.0)));
    assert_eq!(Vec::from_iter(all.pairs.iter().map(|pair| pair.rank)), [3, 2, 1, 3]);
    assert_eq!(chart(&[10], &[]).pairs[0].beyond_limit, None);
}

#[test]
fn a_pair_left_out_of_the_limit_is_still_ranked_and_held_to_it() {
    let without = chart(&[10, 20, 100, 30], &["r".to_owned()]);
    assert_eq!(without.limit_ms, Some(20.0 + 2.66 * 10.0));
    assert_eq!((without.pairs[2].rank, without.pairs[2].beyond_limit), (1, Some(true)));
}

#[test]
fn each_pair_is_read_as_work_latency_or_undecided() {
    let root = tempfile::tempdir().unwrap();
    let cases = [
        ("1-waited", Host::Claude, [70, 5, 900], Reading::Latency),
        ("2-unsplit-level", Host::Pi, [70, 5, 105], Reading::Latency),
        ("3-unsplit-thinking", Host::Pi, [70, 5, 900], Reading::Undecided),
        ("4-worked", Host::Claude, [10, 35, 100], Reading::Work),
        ("5-same", Host::Claude, [11, 5, 100], Reading::Ordinary),
    ];
    let [a, b] = ["a", "b"].map(|name| root.path().join(name));
    for (name, host, second, _) in cases {
        run(&a, host, name, [10, 5, 100]);
        run(&b, host, name, second);
    }
    run(&a, Host::Pi, "alone", [1, 1, 1]);
    run(&a, Host::Pi, "empty", [1, 1, 1]);
    fs::write(b.join("empty.jsonl"), "").unwrap();
    let study = study(Plan::from_folders(&a, &b)).unwrap();
    assert_eq!(
        Vec::from_iter(study.readings.iter().map(|pair| pair.reading)),
        cases.map(|case| case.3)
    );
    assert_eq!(study.unpaired[0].to_string(), "alone has 1 run");
    assert!(
        study.unpaired[1].to_string().ends_with("it holds no messages)"),
        "{}",
        study.unpaired[1]
    );
}

#[test]
fn a_pair_is_work_only_with_a_difference_to_show_and_ordinary_only_if_no_chart_has_it_wide() {
    let root = tempfile::tempdir().unwrap();
    let cases = [
        ("1-longer-tool", [10, 60, 100], Reading::Work, &[Difference::ToolTime][..]),
        ("2-slightly-longer", [10, 54, 100], Reading::Undecided, &[]),
        ("3-more-output", [10, 54, 200], Reading::Work, &[Difference::OutputTokens]),
        ("4-also-waited", [90, 60, 100], Reading::Mixed, &[Difference::ToolTime]),
    ];
    let [a, b] = ["a", "b"].map(|name| root.path().join(name));
    let same = (0..6).map(|index| (format!("5-same-{index}"), [10, 50, 100]));
    for (name, second) in cases.map(|case| (case.0.to_owned(), case.1)).into_iter().chain(same) {
        run(&a, Host::Claude, &name, [10, 50, 100]);
        run(&b, Host::Claude, &name, second);
    }
    let study = study(Plan::from_folders(&a, &b)).unwrap();
    for (pair, (name, _, reading, differences)) in study.readings.iter().zip(cases) {
        assert_eq!((pair.reading, &pair.differences[..]), (reading, differences), "{name}");
    }
    for (index, pair) in study.readings.iter().enumerate() {
        let is_wide = study.charts.iter().any(|chart| chart.pairs[index].wide);
        assert_eq!(pair.reading != Reading::Ordinary, is_wide, "{}", pair.scenario);
    }
}

#[test]
fn a_wait_for_a_subagent_with_no_log_is_not_latency() {
    let root = tempfile::tempdir().unwrap();
    let [a, b] = ["a", "b"].map(|name| root.path().join(name));
    for (folder, seconds) in [(&a, 10), (&b, 90)] {
        run(folder, Host::Claude, "same", [1, 1, 1]);
        let log = [prompt(0, "Go"), call(1, "m", "Agent"), result(seconds, "Agent")];
        let counted =
            log_builder::lines(log).replace(r#""model""#, r#""usage":{"output_tokens":9},"model""#);
        fs::write(folder.join("delegates.jsonl"), counted).unwrap();
    }
    let study = study(Plan::from_folders(&a, &b)).unwrap();
    let pair = study.readings.iter().find(|pair| pair.scenario == "delegates").unwrap();
    assert_eq!((pair.reading, pair.a.tokens.output().is_some()), (Reading::Undecided, true));
}

#[test]
fn subfolders_of_one_name_pair_whatever_their_logs_are_called() {
    let root = tempfile::tempdir().unwrap();
    for (folder, log) in [
        ("a/login", "x"),
        ("b/login", "y"),
        ("a/set", "p"),
        ("a/set", "q"),
        ("b/set", "p"),
        ("b/set", "q"),
    ] {
        run(&root.path().join(folder), Host::Pi, log, [1, 1, 1]);
    }
    let study = study(Plan::from_folders(&root.path().join("a"), &root.path().join("b"))).unwrap();
    assert_eq!(
        Vec::from_iter(study.readings.iter().map(|pair| pair.scenario.as_str())),
        ["login", "set/p", "set/q"]
    );
}

#[test]
fn a_manifest_from_a_spreadsheet_gives_windows_in_local_time() {
    let root = tempfile::tempdir().unwrap();
    run(root.path(), Host::Claude, "log", [10, 5, 100]);
    let text = "\u{feff}Runs\r\n\r\nScenario;Run;Path;From;To\r\n\
        s;old;log.jsonl;;01.06.2026 12:00:04\r\ns;new;log.jsonl;2026-06-01T10:00:09Z;\r\n\
        t;old;log.jsonl;;\r\nt;new;log.jsonl;;\r\nt;third;log.jsonl;;\r\n";
    let study = manifest(root.path(), text).unwrap();
    let pair = &study.charts[0].pairs[0];
    assert_eq!((pair.a.0, pair.b.0, study.unpaired[0].runs), (4000, 6500, 3));
}

#[test]
fn a_plan_names_its_manifest_and_the_logs_of_unpaired_runs_too() {
    let root = tempfile::tempdir().unwrap();
    let paths = ["runs.csv", "x", "y", "alone"].map(|name| root.path().join(name));
    fs::write(&paths[0], "scenario,run,path\ns,a,x\ns,b,y\nt,a,alone\n").unwrap();
    let now = "2026-06-01T00:00+02:00[+02:00]".parse().unwrap();
    assert_eq!(Plan::from_manifest(&paths[0], &now).unwrap().paths(), paths);
}

#[test]
fn a_bad_row_of_a_manifest_is_named() {
    let root = tempfile::tempdir().unwrap();
    let error = |rows| {
        manifest(root.path(), &format!("scenario,run,path,from\n{rows}")).unwrap_err().to_string()
    };
    assert!(error("s,a,x,1/2/2026").contains("day first or month first"));
    assert!(error("s,a,x,\ns,b,x,").ends_with("runs.csv, line 2)"));
    assert!(error("s,a,x,").ends_with("s has 1 run"));
}

#[test]
fn a_table_leaves_out_half_pairs_and_refuses_unknown_names() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("t.csv"), "scenario,a,b\ns,100,250\nhalf,100,\nTotal,200,250\n")
        .unwrap();
    let runs = Runs::from_table(&root.path().join("t.csv")).unwrap();
    let study = runs.clone().study(&[]).unwrap();
    assert_eq!((study.charts[0].mean_range_ms, study.unpaired.len()), (Some(150.0), 1));
    assert!(matches!(runs.study(&["typo".to_owned()]), Err(Error::NoSuchPair(_))));
}
