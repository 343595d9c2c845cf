use std::fs;

use log_builder::{Answer, Call, Session};
use predicates::str::contains;
use session_model::Host;

use crate::{User, json, repository, text};

fn user_with_log(host: Host) -> User {
    let user = User::new();
    Session::new(host, "s")
        .prompt("Go")
        .answer(Answer::saying("Done").after(60_000))
        .save(user.path("logs"))
        .unwrap();
    user
}

#[test]
fn a_time_without_a_zone_is_local() {
    let user = user_with_log(Host::Claude);
    for to in ["2026-06-01 12:00:20", "2026-06-01T10:00:20Z"] {
        let report = json(user.active_time(&["logs", "--to", to]).env("TZ", "<+02>-2"));
        assert_eq!(report["total"]["idle_ms"], 20_000, "{to}");
    }
}

#[test]
fn an_empty_window_is_an_error_that_gives_the_real_span() {
    let assert =
        user_with_log(Host::Claude).active_time(&["logs", "--from", "2026-07-01"]).assert();
    assert.code(2).stderr(contains("2026-06-01T10:00:00Z to 2026-06-01T10:01:00.5Z"));
}

#[test]
fn a_pi_session_gets_a_sentence_on_what_is_unsplit_and_a_timeline() {
    let report = text(&mut user_with_log(Host::Pi).active_time(&["logs"]));
    assert!(report.contains("Pi logs only the end") && report.contains("prompt 1"), "{report}");
}

/// A user with two sessions, each of which has a private prompt and runs a private command.
fn user_with_two_logs() -> User {
    let user = User::new();
    for (host, id) in [(Host::Claude, "first"), (Host::Codex, "second")] {
        let mut session = Session::new(host, id);
        session.prompt("My secret plan").call(Call::shell("make secret").taking(9000));
        session.answer(Answer::saying("Done").after(60_000)).save(user.path("logs")).unwrap();
    }
    user
}

#[test]
fn no_report_quotes_a_prompt_unless_asked() {
    let user = user_with_two_logs();
    for format in ["table", "markdown", "json", "html"] {
        let report = |more: &[&str]| {
            text(user.active_time(&["logs", "--gaps", "3", "--format", format]).args(more))
        };
        assert!(!report(&[]).contains("secret"), "{format}");
        assert!(report(&["--quote"]).contains("secret"), "{format}");
    }
}

#[test]
fn a_group_is_named_under_its_own_key_and_commands_can_be_the_main_table() {
    let user = user_with_two_logs();
    for (by, name) in
        [("host", "claude"), ("day", "2026-06-01"), ("week", "2026-06-01"), ("month", "2026-06")]
    {
        let report = json(user.active_time(&["logs", "--by", by]).env("TZ", "UTC"));
        assert_eq!([&report["by"], &report["rows"][0][by]], [by, name]);
    }
    let report = text(user.active_time(&["logs", "--by", "host"]).env("COLUMNS", "100"));
    assert!(report.contains("The host with the most time is claude: 1m 11s (50%)."), "{report}");
    let sheet = text(&mut user.active_time(&["logs", "--by", "command", "--format", "csv"]));
    assert!(sheet.lines().nth(1).unwrap().starts_with("make,18000,2,2,9000,"), "{sheet}");
}

#[test]
fn rules_name_commands_as_they_do_in_the_bill() {
    let user = User::new();
    let mut session = Session::new(Host::Pi, "s");
    session.prompt("Go").call(Call::shell("with-env deploy now")).save(user.path("logs")).unwrap();
    fs::write(user.path("rules.toml"), r#"wrappers = ["with-env"]"#).unwrap();
    for (flags, name) in [(&[][..], "with-env"), (&["--rules", "rules.toml"], "deploy")] {
        assert_eq!(json(user.active_time(&["logs"]).args(flags))["commands"][0]["name"], name);
    }
}

#[test]
fn one_session_has_a_timeline_and_on_a_page_each_session_opens_to_one() {
    let user = user_with_two_logs();
    let report = text(&mut user.active_time(&["logs", "--session", "sec"]));
    assert!(report.contains("in session second") && report.contains("Turn by turn"), "{report}");

    let page = text(user.active_time(&["logs", "--format", "html"]).env("TZ", "UTC"));
    assert_eq!(page.matches("<h4>Turn by turn").count(), 2);
    assert!(page.contains("1m 00s from 2026-06-01 10:00:10, in prompt 1."));
}

#[test]
fn the_widest_pair_on_total_time_dissolves_and_another_tops_active_time() {
    let user = User::new();
    let [a, b] = ["a", "b"].map(|run| repository().join("testdata/pairs").join(run));
    let study = json(user.active_time(&["pairs", "--charts", "charts"]).args([a, b]));
    let widest = |chart: usize| {
        let index = study["charts"][chart]["pairs"]
            .as_array()
            .unwrap()
            .iter()
            .position(|pair| pair["rank"] == 1);
        ["scenario", "reading"].map(|key| study["readings"][index.unwrap()][key].as_str().unwrap())
    };
    assert_eq!([widest(0), widest(1)], [["guest-checkout", "latency"], ["refund-partial", "work"]]);
    for name in ["total-range", "total-runs", "active-range", "active-runs"] {
        assert!(
            fs::read_to_string(user.path(&format!("charts/{name}.svg")))
                .unwrap()
                .contains("guest-checkout")
        );
    }
}

#[test]
fn few_pairs_get_a_note_and_a_lone_run_is_named() {
    let user = User::new();
    fs::write(user.path("t.csv"), "scenario,a,b\np,1,2\nq,5,3\nlone,4,\n").unwrap();
    let report = text(&mut user.active_time(&["pairs", "--table", "t.csv"]));
    assert!(report.contains("With only 2 pairs") && report.contains("lone has 1 run"), "{report}");
    let sheet = text(&mut user.active_time(&["pairs", "--table", "t.csv", "--format", "tsv"]));
    assert!(sheet.lines().nth(2).unwrap().starts_with("q\t5\t3\t2\t1\t"), "{sheet}");
}
