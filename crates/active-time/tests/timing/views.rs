//! Rows, windows, phases and tool durations.

use active_time::{Error, Grouping, Period, Row, RowKey, Scope, Settings};
use jiff::tz::{Offset, TimeZone};
use log_builder::{Answer, START, Session, at, lines};
use serde_json::json;
use session_model::{Filter, Host, Timestamp};

use crate::entry::{call, prompt, result, text, with};
use crate::{analysed, buckets, seconds, total, with_analysis};

/// Four turns of 1.5 s, each followed by 10 s of the person's.
fn session() -> Session {
    let mut session = Session::new(Host::Claude, "s");
    for text in ["hello", "<command-name>/green</command-name>", "more", "/compact"] {
        session.prompt(text).answer(Answer::saying("Done")).pause(10_000);
    }
    session
}

fn window(from: i64, to: i64) -> Scope {
    let [since, until] = [from, to].map(|millis| Some(Timestamp::from_unix_millis(START + millis)));
    Scope { filter: Filter { since, until, ..Filter::default() }, phase: None }
}

#[test]
fn a_window_clips_intervals_at_its_edges() {
    let clipped =
        analysed(&[session().text()], &Settings::default(), window(400, 1200), |analysis| {
            analysis.total()
        });
    assert_eq!(buckets(&clipped.unwrap()), [200, 0, 600, 0, 0]);
}

#[test]
fn an_empty_window_gives_the_logs_real_span() {
    let error = analysed(&[session().text()], &Settings::default(), window(99_000, 99_500), |_| ())
        .unwrap_err();
    assert!(
        error.to_string().ends_with("from 2026-06-01T10:00:00Z to 2026-06-01T10:00:36Z"),
        "{error}"
    );
}

#[test]
fn a_phase_lasts_until_the_next_match_of_any_phase() {
    let phases = ["green=^/green", "rest=^/compact", "never=^x"]
        .map(|phase| phase.parse().unwrap())
        .to_vec();
    let settings = Settings { phases, ..Settings::default() };
    let rows = analysed(&[session().text()], &settings, Scope::default(), |analysis| {
        analysis.rows(&Grouping::Phase)
    })
    .unwrap();
    let phase = |name: Option<&str>| RowKey::Named { by: "phase", name: name.map(String::from) };
    let found: Vec<_> =
        rows.into_iter().map(|row| (row.key, row.figures.times.total().0)).collect();
    assert_eq!(
        found,
        [(phase(None), 1500), (phase(Some("green")), 3000), (phase(Some("rest")), 1500)]
    );

    let only = |name: &str| {
        analysed(
            &[session().text()],
            &settings,
            Scope { phase: Some(name.into()), ..Scope::default() },
            |analysis| analysis.total(),
        )
    };
    assert_eq!(only("green").unwrap().requests, 2);
    assert!(matches!(only("never"), Err(Error::NoSuchPhase(_))));
}

#[test]
fn a_prompts_row_has_the_time_until_the_next_and_no_text_unless_asked() {
    let rows = with_analysis(&[session().text()], |analysis| analysis.rows(&Grouping::Prompt));
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| row.figures.times.human.0)),
        [10_000, 10_000, 10_000, 0]
    );
    assert!(
        matches!(rows[1].key, RowKey::Prompt { prompt: 2, line: Some(4), text: None, .. }),
        "{:?}",
        rows[1].key
    );
}

#[test]
fn time_is_cut_at_the_local_hour() {
    let zone = TimeZone::fixed(Offset::from_seconds(3599).unwrap());
    let rows = with_analysis(&[session().text()], |analysis| analysis.rows(&Grouping::Hour(zone)));
    let found: Vec<_> =
        rows.into_iter().map(|row| (row.key, row.figures.times.total().0)).collect();
    assert_eq!(found, [(RowKey::Hour { hour: 10 }, 1000), (RowKey::Hour { hour: 11 }, 5000)]);
}

#[test]
fn a_tool_has_a_duration_only_where_the_log_can_give_one() {
    let log = lines([
        prompt(0, "Go"),
        call(1, "m", "Bash"),
        result(8, "Bash"),
        call(9, "n", "Edit"),
        result(69, "Edit"),
        call(70, "o", "Read"),
        call(70, "o", "Grep"),
        result(71, "Read"),
        result(72, "Grep"),
    ]);
    let tools = with_analysis(&[&log], |analysis| analysis.durations().0);
    let found: Vec<_> = tools
        .iter()
        .map(|tool| (tool.name.as_str(), tool.durations.percentiles.p50.map(|p50| p50.0)))
        .collect();
    assert_eq!(found, [("Bash", Some(7000)), ("Edit", None), ("Grep", None), ("Read", None)]);
}

#[test]
fn start_up_before_the_first_prompt_is_no_time_and_has_no_row() {
    let gemini = |second: i64, kind, text| json!({"id": text, "timestamp": at(second * 1000), "type": kind, "content": text});
    let gemini = lines([
        json!({"sessionId": "s", "projectHash": "p", "startTime": at(0)}),
        gemini(0, "user", "<session_context>\nA folder.</session_context>"),
        gemini(5, "user", "Go"),
        gemini(7, "gemini", "Done."),
    ]);
    let hook = json!({"type": "hook_progress", "hookEvent": "SessionStart"});
    let claude = lines([
        json!({"type": "progress", "sessionId": "s", "timestamp": at(0), "data": hook}),
        with(prompt(1, "A note from the host."), json!({"isMeta": true})),
        prompt(5, "Go"),
        text(7, "m"),
    ]);
    for log in [gemini, claude] {
        let rows = with_analysis(&[&log], |analysis| analysis.rows(&Grouping::Prompt));
        let [row] = &rows[..] else { panic!("{rows:?}") };
        assert!(matches!(row.key, RowKey::Prompt { prompt: 1, .. }));
        assert_eq!(buckets(&row.figures), [0, 0, 0, 2000, 0]);
    }
}

#[test]
fn an_answer_to_the_hosts_own_opening_text_is_timed_from_it() {
    let opening = with(prompt(1, "Carry on."), json!({"isMeta": true}));
    assert_eq!(seconds([opening, text(7, "m")]), [0, 0, 0, 6, 0]);
}

/// Each row's name, with its own and its person's seconds.
fn named(logs: &[&str], grouping: &Grouping) -> Vec<(String, u64, u64)> {
    let rows = with_analysis(logs, |analysis| analysis.rows(grouping));
    let row = |Row { key, figures, .. }| match key {
        RowKey::Named { name: Some(name), .. } => {
            (name, figures.times.total().0 / 1000, figures.times.human.0 / 1000)
        }
        other => (format!("{other:?}"), 0, 0),
    };
    rows.into_iter().map(row).collect()
}

#[test]
fn time_is_cut_at_local_midnight_and_days_of_mere_waiting_get_no_row() {
    const DAY: i64 = 86_400;
    // The log begins ten seconds before Monday, 1 June.
    let zone = TimeZone::fixed(Offset::from_seconds(-36_010).unwrap());
    let log = lines([
        prompt(0, "Go"),
        text(30, "m"),
        prompt(3 * DAY + 15, "More"),
        text(3 * DAY + 20, "n"),
    ]);
    let by = |period| named(&[&log], &Grouping::Period(period, zone.clone()));
    let row = |name: &str, own, human: i64| (name.to_owned(), own, human as u64);

    let days =
        [row("2026-05-31", 10, 0), row("2026-06-01", 20, 3 * DAY - 20), row("2026-06-04", 5, 5)];
    assert_eq!(by(Period::Day), days);
    assert_eq!(by(Period::Week), [row("2026-05-25", 10, 0), row("2026-06-01", 25, 3 * DAY - 15)]);
    assert_eq!(by(Period::Month), [row("2026-05", 10, 0), row("2026-06", 25, 3 * DAY - 15)]);
}

#[test]
fn rows_by_host_and_version_add_their_sessions_up() {
    let log = |id: &str, version, seconds| {
        let fields = json!({"sessionId": id, "version": version});
        lines([prompt(0, id), text(seconds, id)].map(|entry| with(entry, fields.clone())))
    };
    let logs = [log("a", "2.0.1", 1), log("b", "2.0.1", 2), log("c", "2.1.0", 4)];
    let logs = logs.each_ref().map(String::as_str);
    assert_eq!(named(&logs, &Grouping::Host), [("claude".into(), 7, 0)]);
    assert_eq!(
        named(&logs, &Grouping::Version),
        [("claude 2.0.1".into(), 3, 0), ("claude 2.1.0".into(), 4, 0)]
    );
}

#[test]
fn a_lane_ends_with_its_turn_although_the_next_begins_before_its_prompt() {
    let mut session = Session::new(Host::Codex, "s");
    session.prompt("Go").answer(Answer::saying("Done")).pause(600_000);
    session.line(json!({"type": "event_msg", "payload": {"type": "task_started"}})).pause(50);
    session.prompt("More").answer(Answer::saying("Done"));
    let found =
        with_analysis(&[session.text()], |analysis| analysis.timelines(&["s"], 1)).remove(0);
    let lanes =
        found.lanes.iter().map(|lane| (lane.prompt, (lane.span().end - lane.span().start).0));
    assert_eq!((Vec::from_iter(lanes), found.gaps.len()), (vec![(1, 1500), (2, 1500)], 1));
}

#[test]
fn output_is_whole_only_if_every_request_has_its_count() {
    let counted = |mut entry: serde_json::Value| {
        entry["message"]["usage"] = json!({"input_tokens": 1, "output_tokens": 9});
        entry
    };
    let output = |last| {
        let found =
            total(&[&lines([prompt(0, "Go"), counted(text(1, "m")), prompt(2, "More"), last])]);
        [found.tokens.output(), found.whole_output()].map(|tokens| tokens.map(|it| it.0))
    };
    assert_eq!(output(counted(text(3, "n"))), [Some(18); 2]);
    assert_eq!(output(text(3, "n")), [Some(9), None]);
}
