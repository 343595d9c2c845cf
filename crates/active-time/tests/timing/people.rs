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

#[test]
fn a_hooks_refusal_and_an_interrupted_command_are_tool_time() {
    for tool in ["Bash", "Edit"] {
        assert_eq!(held(tool, failure(41, tool, "PreToolUse:Edit hook error: not here")), [40, 0]);
    }
    assert_eq!(held("Bash", failure(41, "Bash", "[Request interrupted by user]")), [40, 0]);
}

/// The tool and human seconds of one call in Pi that takes `seconds`, with more fields in its result.
fn held_in_pi(name: &str, seconds: i64, result: Value) -> [u64; 2] {
    let entry = |second: i64, message| json!({"type": "message", "timestamp": at(second * 1000), "message": message});
    let call = json!({"type": "toolCall", "id": "c", "name": name, "arguments": {}});
    let log = lines([
        json!({"type": "session", "version": 3, "id": "s", "cwd": "/"}),
        entry(0, json!({"role": "user", "content": "Go"})),
        entry(1, json!({"role": "assistant", "content": [call], "stopReason": "toolUse"})),
        entry(1 + seconds, with(json!({"role": "toolResult", "toolCallId": "c"}), result)),
    ]);
    let [_, tool, _, _, human] = buckets(&total(&[&log]));
    [tool / 1000, human / 1000]
}

#[test]
fn a_call_held_in_pi_is_an_extensions_time_unless_it_says_that_a_person_refused() {
    let refused = |text| json!({"isError": true, "content": [{"type": "text", "text": text}]});
    assert_eq!(held_in_pi("edit", 40, json!({})), [40, 0]);
    assert_eq!(held_in_pi("edit", 40, json!({"durationMs": 1000})), [40, 0]);
    assert_eq!(held_in_pi("edit", 40, refused("Blocked: write a test first")), [40, 0]);
    assert_eq!(held_in_pi("bash", 40, refused("Blocked by user")), [0, 40]);
    assert_eq!(held_in_pi("ask_user", 40, json!({})), [0, 40]);
}

#[test]
fn a_very_long_call_that_ends_normally_is_tool_time_where_nobody_is_asked() {
    let never_asks = |entry| with(entry, json!({"permissionMode": "bypassPermissions"}));
    assert_eq!(held("Bash", never_asks(result(2701, "Bash"))), [2700, 0]);
    assert_eq!(held("mcp__slow", never_asks(result(2701, "mcp__slow"))), [2700, 0]);
    assert_eq!(held_in_pi("bash", 2700, json!({})), [2700, 0]);

    // No read takes so long, a time-out comes sooner, and an extension's tool may be a question.
    assert_eq!(held("Read", never_asks(result(2701, "Read"))), [0, 2700]);
    assert_eq!(held("Bash", never_asks(failure(2701, "Bash", "Command timed out"))), [0, 2700]);
    assert_eq!(held_in_pi("interview", 2700, json!({})), [0, 2700]);
    assert_eq!(held("Bash", result(2701, "Bash")), [0, 2700]);

    assert_eq!(held("Agent", result(2701, "Agent")), [0, 2700]);
    let log = lines([prompt(0, "Go"), call(1, "m", "Agent"), never_asks(result(2701, "Agent"))]);
    assert_eq!(total(&[&log]).times.subagents().0, 2_700_000);
}
