use active_time::{Grouping, Scope, Settings};
use log_builder::lines;
use serde_json::json;
use session_model::Filter;

use crate::entry::{call, prompt, result, text, with};
use crate::{analysed, buckets, total, with_analysis};

/// Works from second 2 to 12: 2 s unsplit, 3 s generating, 4 s in a tool and 1 s unsplit.
fn subagent(id: &str) -> String {
    let (first, second) = (format!("{id}-1"), format!("{id}-2"));
    let entries = [
        prompt(2, "Look"),
        text(4, &first),
        call(7, &first, "Bash"),
        result(11, "Bash"),
        text(12, &second),
    ];
    lines(entries.map(|entry| with(entry, json!({"isSidechain": true, "agentId": id}))))
}

fn foreground() -> String {
    lines([prompt(0, "Go"), call(1, "m", "Agent"), result(13, "Agent"), text(14, "n")])
}

#[test]
fn a_waiting_parent_takes_its_subagents_buckets_and_the_total_adds_them_once() {
    let found = total(&[&foreground(), &subagent("a"), &subagent("b")]);
    assert_eq!((buckets(&found), found.requests, found.calls()), ([3000, 4000, 0, 7000, 0], 6, 3));

    let rows = with_analysis(&[&subagent("a"), &foreground()], |analysis| {
        analysis.rows(&Grouping::Session)
    });
    let rows: Vec<_> = rows.iter().map(|row| (row.nested, row.figures.times.total().0)).collect();
    assert_eq!(rows, [(false, 14_000), (true, 10_000)]);
}

#[test]
fn a_subagent_with_no_log_is_unsplit_and_one_with_no_parent_counts_itself() {
    assert_eq!(buckets(&total(&[&foreground()])), [0, 0, 0, 14_000, 0]);
    assert_eq!(buckets(&total(&[&subagent("a")])), [3000, 4000, 0, 3000, 0]);
}

#[test]
fn waiting_for_a_subagent_in_the_background_is_not_the_persons_time() {
    let reminder = with(prompt(13, "<system-reminder>"), json!({"isMeta": true}));
    let report = prompt(13, "<task-notification><tool-use-id>Agent</tool-use-id>");
    let parent = lines([
        prompt(0, "Go"),
        call(1, "m", "Agent"),
        result(1, "Agent"),
        text(5, "n"),
        reminder,
        report,
        text(14, "o"),
    ]);
    assert_eq!(buckets(&total(&[&parent, &subagent("a")])), [2000, 4000, 0, 8000, 0]);
}

#[test]
fn a_fork_that_wins_the_shared_history_still_finds_the_originals_subagents() {
    let original = foreground() + &lines([prompt(900, "Later"), text(901, "late")]);
    let fork = foreground().replace(r#""sessionId":"s""#, r#""sessionId":"fork""#);
    let [with_fork, without] =
        [&fork, ""].map(|fork| buckets(&total(&[&original, fork, &subagent("a")])));
    assert_eq!(with_fork, without);
}

#[test]
fn a_subagent_counts_for_its_own_model_when_the_wait_for_it_is_filtered_out() {
    let small = |log: String| log.replace(r#""model":"m""#, r#""model":"small""#);
    let parent = foreground() + &small(lines([prompt(20, "More"), text(25, "o")]));
    let scope =
        Scope { filter: Filter { model: Some("small".into()), ..Filter::default() }, phase: None };
    let found =
        analysed(&[&parent, &small(subagent("a"))], &Settings::default(), scope, |analysis| {
            analysis.total()
        });
    assert_eq!(found.unwrap().times.total().0, 15_000);
}

#[test]
fn a_wait_is_for_an_unlogged_subagent_only_where_no_log_covers_it() {
    let parts = |logs: &[&str]| {
        let times = total(logs).times;
        [times.model(), times.tool, times.subagents(), times.other()].map(|time| time.0 / 1000)
    };
    assert_eq!(parts(&[&foreground()]), [2, 0, 12, 0]);
    // The second before and after the subagent's own log is the host's.
    assert_eq!(parts(&[&foreground(), &subagent("a")]), [8, 4, 0, 2]);
}
