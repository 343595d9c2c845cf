//! Copies, filters, groups and lists.

use confusion::{Grouping, Rules, Signal};
use jiff::tz::TimeZone;
use log_builder::{Call, HOSTS, START, Session, generated};
use session_model::{Bytes, Filter, Host, Timestamp};

use crate::{sum, summary, task, with_calls};

#[test]
fn a_copy_changes_nothing_but_the_count_of_copies() {
    for host in HOSTS {
        let session = generated(host, 2, Bytes(50_000));
        let (mut once, twice) = (summary(&[session.text()]), summary(&[session.text(); 2]));
        once.copied_calls = once.calls;
        assert_eq!(once, twice, "{host}");
    }
}

#[test]
fn the_original_beats_a_copy_that_lost_entries_in_either_order() {
    let mut original = Session::new(Host::Claude, "old");
    original.tools(&["bash", "grep"]).prompt("Go").call(Call::shell("rg x").failing("Exit code 1"));
    let kept = original
        .text()
        .lines()
        .filter(|line| !line.contains("api-request") && !line.contains("tool_result"));
    let copy = kept.collect::<Vec<_>>().join("\n").replace("\"old\"", "\"new\"");
    for logs in [[original.text(), &copy], [&copy, original.text()]] {
        let found = summary(&logs);
        assert_eq!(
            (found.calls, found.tools[0].errors, found.tools[0].wrong_tool),
            (1, Some(1), Some(1))
        );
    }
    assert_eq!(summary(&[&copy]).calls, 1);
}

#[test]
fn a_filter_narrows_the_calls_but_keeps_their_context() {
    let mut session = task(Host::Pi, [Call::grep("x", ".")]);
    session.pause(60_000).model("Model-B").call(Call::grep("x", "."));
    let since = Some(Timestamp::from_unix_millis(START + 30_000));
    let filters = [
        (Filter { since, ..Filter::default() }, (1, 1)),
        (Filter { until: since, ..Filter::default() }, (1, 0)),
        (Filter { model: Some("l-b".into()), ..Filter::default() }, (1, 1)),
        (Filter { project: Some("work/app".into()), ..Filter::default() }, (2, 1)),
        (Filter { host: Some(Host::Codex), ..Filter::default() }, (0, 0)),
    ];
    for (filter, expected) in filters {
        let found =
            with_calls(&[session.text()], &Rules::default(), &filter, |calls| calls.summary());
        assert_eq!((found.calls, sum(&found, |tool| tool.redundant)), expected, "{filter:?}");
        assert_eq!(found.responses, found.calls);
    }
}

#[test]
fn weeks_begin_on_monday_in_the_zone_given() {
    let session = task(Host::Pi, [Call::read("a")]);
    let week = |hours| {
        let zone = TimeZone::fixed(jiff::tz::offset(hours));
        with_calls(&[session.text()], &Rules::default(), &Filter::default(), |calls| {
            calls.grouped(&Grouping::Week(zone)).remove(0).name
        })
    };
    assert_eq!([week(0), week(-11)], ["2026-06-01", "2026-05-25"].map(|day| Some(day.to_owned())));
}

#[test]
fn groups_and_lists_agree_with_the_summary() {
    let sessions: Vec<_> =
        (0..6).map(|seed| generated(HOSTS[seed % 3], seed as u64, Bytes(80_000))).collect();
    let logs: Vec<_> = sessions.iter().map(Session::text).collect();
    with_calls(&logs, &Rules::default(), &Filter::default(), |calls| {
        let all = calls.summary();
        for grouping in
            [Grouping::Host, Grouping::Model, Grouping::Project, Grouping::Week(TimeZone::UTC)]
        {
            assert_eq!(
                calls.grouped(&grouping).iter().map(|group| group.summary.calls).sum::<u64>(),
                all.calls
            );
        }
        let picks = sum(&all, |tool| tool.wrong_tool.unwrap_or(0) + tool.wrong_tool_inferred);
        for (signal, count) in
            [(Signal::Errors, sum(&all, |tool| tool.errors.unwrap())), (Signal::WrongTool, picks)]
        {
            assert!(count > 0);
            assert_eq!(calls.list(signal, usize::MAX, &[]).1.len() as u64, count);
        }
        let largest = calls.list(Signal::Largest, 1, &[]).1[0].bytes;
        assert_eq!(
            largest,
            all.tools.iter().flat_map(|tool| tool.bytes.each.iter().copied()).max()
        );
    });
}
