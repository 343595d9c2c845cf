//! The time that is a person's, and the guesses that find it.

use log_builder::{Answer, Call, Session, at, lines};
use serde_json::{Value, json};
use session_model::Host;

use crate::entry::{call, failure, prompt, result, system, text, with};
use crate::{buckets, seconds, total};

/// The tool and human seconds of one call that begins at 1 s and ends with `last`.
fn held(name: &str, last: Value) -> [u64; 2] {
    let [_, tool, _, _, human] = seconds([prompt(0, "Go"), call(1, "m", name), last]);
    [tool, human]
}

#[test]
fn questions_and_denied_calls_are_a_persons() {
    assert_eq!(held("AskUserQuestion", result(2, "AskUserQuestion")), [0, 1]);
    assert_eq!(held("Bash", failure(41, "Bash", "The user doesn't want to proceed")), [0, 40]);
}

#[test]
fn a_call_denied_where_nobody_is_asked_is_no_persons() {
    let denied = |second, name, setting: &Value| {
        held(name, with(failure(second, name, "The user doesn't want to proceed"), setting.clone()))
    };
    let headless = json!({"entrypoint": "sdk-cli"});
    assert_eq!(denied(2, "Bash", &headless), [1, 0]);
    assert_eq!(denied(301, "Bash", &headless), [300, 0]);
    assert_eq!(denied(2, "AskUserQuestion", &headless), [1, 0]);

    // A mode that asks for no permission still shows a question, which a person may dismiss.
    let never_asks = json!({"permissionMode": "bypassPermissions"});
    assert_eq!(denied(41, "Bash", &never_asks), [40, 0]);
    assert_eq!(denied(41, "AskUserQuestion", &never_asks), [0, 40]);
}

#[test]
fn an_edit_held_over_two_seconds_waited_for_permission_unless_nobody_is_asked() {
    assert_eq!(held("Edit", result(3, "Edit")), [2, 0]);
    assert_eq!(held("Write", result(41, "Write")), [0, 40]);
    assert_eq!(held("Edit", with(result(41, "Edit"), json!({"entrypoint": "sdk-cli"}))), [40, 0]);
}

#[test]
fn an_edit_that_queues_behind_a_command_was_not_held() {
    let log = [
        prompt(0, "Go"),
        call(1, "m", "Bash"),
        call(1, "m", "Edit"),
        result(61, "Bash"),
        result(62, "Edit"),
    ];
    assert_eq!(seconds(log), [0, 61, 0, 1, 0]);
}

#[test]
fn a_call_cancelled_with_its_failing_sibling_takes_none_of_its_time() {
    let cancelled = failure(61, "Grep", "Sibling tool call errored");
    let log = [
        prompt(0, "Go"),
        call(1, "m", "Bash"),
        call(1, "m", "Grep"),
        failure(61, "Bash", "Exit code 1"),
        cancelled,
    ];
    assert_eq!(seconds(log), [0, 60, 0, 1, 0]);
}

#[test]
fn an_edit_stamped_with_a_slower_call_was_not_held() {
    for host in [Host::Pi, Host::Codex] {
        let mut session = Session::new(host, "s");
        session
            .prompt("Go")
            .answer(Answer::calling([Call::edit("a", ""), Call::shell("make").taking(60_000)]));
        let unrecorded =
            session.text().replace("durationMs", "other").replace("Wall time", "Other");
        for log in [session.text(), &unrecorded] {
            let [_, tool, .., human] = buckets(&total(&[log]));
            assert_eq!((tool, human), (60_000, 0), "{host}");
        }
    }
}

#[test]
fn a_shell_call_that_outlasts_its_timeout_without_timing_out_is_a_persons() {
    assert_eq!(held("Bash", result(101, "Bash")), [100, 0]);
    assert_eq!(held("Bash", result(301, "Bash")), [0, 300]);
    assert_eq!(held("Bash", failure(301, "Bash", "Command timed out")), [300, 0]);
}

#[test]
fn a_recorded_duration_is_the_tools_and_the_rest_the_persons() {
    let fetched = with(result(61, "WebFetch"), json!({"toolUseResult": {"durationMs": 5000}}));
    assert_eq!(held("WebFetch", fetched), [5, 55]);

    let data = json!({"type": "bash_progress", "elapsedTimeSeconds": 3});
    let progress = json!({"type": "progress", "sessionId": "s", "timestamp": at(54_000), "parentToolUseID": "Bash", "data": data});
    assert_eq!(
        seconds([prompt(0, "Go"), call(1, "m", "Bash"), progress, result(61, "Bash")]),
        [0, 10, 0, 1, 50]
    );
}

#[test]
fn what_a_turn_exceeds_its_recorded_duration_by_moves_from_its_longest_calls() {
    let log = lines([
        prompt(0, "Go"),
        call(1, "m", "Bash"),
        result(11, "Bash"),
        call(12, "n", "mcp__slow"),
        result(72, "mcp__slow"),
        text(73, "o"),
        system(73, "turn_duration", json!({"durationMs": 23_000})),
    ]);
    let found = total(&[&log]);
    assert_eq!(
        (buckets(&found), found.guesses.turn_excess.0),
        ([0, 20_000, 0, 3000, 50_000], 50_000)
    );
}

#[test]
fn a_long_silence_is_an_absence_unless_a_duration_covers_it() {
    assert_eq!(held("mcp__slow", result(1801, "mcp__slow")), [1800, 0]);
    assert_eq!(held("mcp__slow", result(3601, "mcp__slow")), [0, 3600]);
    assert_eq!(
        held(
            "mcp__slow",
            with(result(3601, "mcp__slow"), json!({"toolUseResult": {"durationMs": 3_600_000}}))
        ),
        [3600, 0]
    );

    let mut session = Session::new(Host::Pi, "s");
    assert_eq!(
        buckets(&total(&[session
            .prompt("Go")
            .answer(Answer::saying("Hi").after(3_599_500))
            .text()])),
        [0, 0, 0, 3_600_000, 0]
    );
}

#[test]
fn a_session_resumed_after_an_interrupt_was_the_persons_in_between() {
    let log = [
        prompt(0, "Go"),
        call(1, "m", "Bash"),
        prompt(5, "[Request interrupted by user]"),
        prompt(65, "Again"),
        text(66, "n"),
    ];
    assert_eq!(seconds(log), [0, 0, 0, 6, 60]);
}

#[test]
fn a_turn_that_the_host_begins_by_itself_follows_no_wait_for_a_person() {
    let woken_by = |entry| seconds([prompt(0, "Go"), text(1, "m"), entry, text(62, "n")]);
    let reminder = || with(prompt(61, "Carry on"), json!({"isMeta": true}));
    assert_eq!(woken_by(prompt(61, "<task-notification>")), [0, 0, 0, 62, 0]);
    assert_eq!(woken_by(reminder()), [0, 0, 0, 62, 0]);
    assert_eq!(woken_by(prompt(61, "Carry on")), [0, 0, 0, 2, 60]);

    let then_a_person =
        [prompt(0, "Go"), text(1, "m"), reminder(), prompt(61, "More"), text(62, "n")];
    assert_eq!(seconds(then_a_person), [0, 0, 0, 2, 60]);
}
