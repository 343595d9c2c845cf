mod copies;
mod totals;

use log_builder::{Call, Session, at, lines};
use serde_json::{Value, json};
use session_model::{EventKind, Host, Outcome};

use crate::{calls, corpus, described, outcomes, prompts, results, tokens};

fn with(mut entry: Value, fields: Value) -> Value {
    entry.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    entry
}

fn block(message: &str, output: u64, block: Value) -> Value {
    let usage = json!({"input_tokens": 10, "output_tokens": output});
    let message = json!({"id": message, "model": "m", "content": [block], "usage": usage});
    json!({"message": message, "requestId": "req", "sessionId": "s", "type": "assistant"})
}

fn call(message: &str, id: &str) -> Value {
    block(message, 5, json!({"type": "tool_use", "id": id, "name": "Read", "input": {}}))
}

fn user(content: Value) -> Value {
    json!({"type": "user", "sessionId": "s", "message": {"role": "user", "content": content}})
}

fn result(id: &str, content: Value) -> Value {
    user(json!([{"type": "tool_result", "tool_use_id": id, "content": content}]))
}

fn conversations(log: &str) -> Vec<String> {
    described(log, |event| {
        let name = event.conversation.subagent.as_deref().unwrap_or("main");
        matches!(event.kind, EventKind::Call(_)).then(|| name.to_owned())
    })
}

#[test]
fn an_answer_split_over_lines_counts_once_at_its_final_figure() {
    let text = |output| block("m", output, json!({"type": "text", "text": "…"}));
    let log = lines([text(2), call("m", "a"), result("a", "ok".into()), call("m", "b"), text(150)]);
    assert_eq!(calls(&log), ["Read", "0 success", "Read"]);
    assert_eq!(tokens(&[&log]), [Some(10), Some(150), Some(0), Some(0)]);
}

#[test]
fn the_result_is_the_models_copy_and_not_the_hosts() {
    let blocks =
        json!([{"type": "text", "text": "seen"}, {"type": "image"}, {"type": "tool_reference"}]);
    for copy in [json!({"stdout": "a longer copy"}), json!("text"), json!([1])] {
        let log = lines([
            call("m", "a"),
            with(result("a", blocks.clone()), json!({"toolUseResult": copy})),
        ]);
        assert_eq!(results(log), ["seen"]);
    }
}

#[test]
fn a_result_written_before_its_call_is_held_back_and_keeps_its_line() {
    let log = lines([result("a", "early".into()), result("orphan", "".into()), call("m", "a")]);
    assert_eq!(calls(&log), ["Read", "0 success"]);
    let line = described(&log, |event| {
        matches!(event.kind, EventKind::Result(_)).then_some(event.origin.line)
    });
    assert_eq!(line, [1]);
}

#[test]
fn an_echoed_subagent_counts_once_with_or_without_its_own_file() {
    let data = json!({"type": "agent_progress", "agentId": "a1", "message": call("inner", "x")});
    let parent =
        lines([call("outer", "t"), json!({"type": "progress", "sessionId": "s", "data": data})]);
    let own = lines([with(call("inner", "x"), json!({"isSidechain": true, "agentId": "a1"}))]);
    assert_eq!(conversations(&parent), ["main", "a1"]);
    assert_eq!((tokens(&[&parent])[0], tokens(&[&parent, &own])[0]), (Some(20), Some(20)));
}

#[test]
fn inline_subagents_without_ids_are_told_apart_by_their_parents() {
    let side = |id: &str, parent: Value| {
        with(call(id, id), json!({"isSidechain": true, "uuid": id, "parentUuid": parent}))
    };
    let log = lines([
        side("a", Value::Null),
        side("b", Value::Null),
        side("a2", "a".into()),
        call("m", "t"),
    ]);
    assert_eq!(conversations(&log), ["line-1", "line-2", "line-1", "main"]);
}

#[test]
fn a_resumed_file_repeats_entries_under_a_new_session_id() {
    let resumed = lines(
        [call("m", "a"), call("n", "b")].map(|entry| with(entry, json!({"sessionId": "new"}))),
    );
    assert_eq!(tokens(&[&resumed, &lines([call("m", "a")])])[0], Some(20));
}

#[test]
fn without_a_request_id_a_reused_message_id_is_told_apart_by_its_time() {
    let answer = |session, time| {
        let fields = json!({"requestId": null, "sessionId": session, "timestamp": at(time)});
        lines([with(call("m", "a"), fields)])
    };
    assert_eq!(tokens(&[&answer("s", 0), &answer("fork", 0), &answer("other", 5)])[0], Some(20));
}

#[test]
fn errors_are_classed_by_their_wording_with_or_without_the_wrapper() {
    let cases = [
        ("InputValidationError: Read failed", "rejected"),
        ("Error: No such tool available: Paint", "rejected"),
        ("The user doesn't want to proceed with this tool use.", "denied"),
        ("Permission to use Write has been denied", "denied"),
        ("Sibling tool call errored", "denied"),
        ("Cancelled: parallel tool call Bash errored", "denied"),
        ("PreToolUse:Bash hook error: [lint]: run the tests first", "denied"),
        ("Hook PreToolUse:Bash denied this tool", "denied"),
        ("File has not been read yet.", "failed"),
        ("Exit code 1\nInputValidationError in the program's own output", "failed"),
    ];
    for (text, expected) in cases {
        let mut session = Session::new(Host::Claude, "s");
        session.call(Call::shell("x").failing(text));
        session.call(Call::shell("x").failing(&format!("<tool_use_error>{text}</tool_use_error>")));
        assert_eq!(outcomes(session.text()), [expected; 2], "{text}");
    }
}

#[test]
fn structured_fields_come_before_wordings() {
    let failure = user(
        json!([{"type": "tool_result", "tool_use_id": "a", "content": "InputValidationError", "is_error": true}]),
    );
    let log = lines([call("m", "a"), with(failure, json!({"toolDenialKind": "user-rejected"}))]);
    assert_eq!(outcomes(log), ["denied"]);
}

#[test]
fn only_what_a_person_typed_is_a_typed_prompt() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let queued =
        json!({"type": "queued_command", "prompt": "And the docs", "commandMode": "prompt"});
    let log = lines([
        user(json!([text("<ide_opened_file>a.ts</ide_opened_file>"), text("Fix it")])),
        user("<ide_selection>x</ide_selection> Explain".into()),
        json!({"type": "attachment", "sessionId": "s", "attachment": queued}),
        user("<command-message>m</command-message><command-name>/green</command-name><command-args>s1</command-args>".into()),
        user("<local-command-stdout>done</local-command-stdout>".into()),
        user("<bash-input>ls</bash-input>".into()),
        user("[Request interrupted by user]".into()),
        with(user("A skill's text".into()), json!({"isMeta": true})),
        with(user("Summary".into()), json!({"isCompactSummary": true})),
        with(user("Look around".into()), json!({"isSidechain": true, "agentId": "a1"})),
    ]);
    let expected = [
        "Typed Fix it",
        "Typed Explain",
        "Typed And the docs",
        "Command /green s1",
        "Injected",
        "Injected",
        "Injected A skill's text",
        "Injected Summary",
        "Brief Look around",
    ];
    assert_eq!(prompts(log), expected);
}

#[test]
fn the_hosts_synthetic_messages_are_no_responses() {
    let mut synthetic = call("n", "b");
    synthetic["message"]["model"] = "<synthetic>".into();
    assert_eq!(tokens(&[&lines([call("m", "a"), synthetic])])[0], Some(10));
}

#[test]
fn each_answer_has_the_shape_of_its_own_request() {
    let shape = |hash, tool| json!({"type": "api-request-shape", "sessionId": "s", "shapeHash": hash, "shape": {"tools": [{"name": tool}]}});
    let request =
        |id, hash| json!({"type": "api-request", "sessionId": "s", "id": id, "shapeHash": hash});
    let deferred = json!({"type": "attachment", "attachment": {"type": "deferred_tools_delta", "addedNames": ["Later"]}});
    let answer = with(call("m", "a"), json!({"requestRef": "main"}));
    let log = lines([
        shape("h", "Grep"),
        deferred,
        shape("t", "Title"),
        request("main", "h"),
        request("side", "t"),
        answer,
    ]);
    let sets = described(log, |event| match event.kind {
        EventKind::Toolset(set) => {
            set.map(|set| format!("{} {}", set.tools[0].name, set.deferred[0]))
        }
        _ => None,
    });
    assert_eq!(sets, ["Grep Later"]);
}

#[test]
fn a_stream_has_its_output_only_once_the_result_line_gives_it() {
    let streamed = |entry| with(entry, json!({"sessionId": null, "session_id": "s"}));
    let unfinished = lines([call("m", "a"), call("n", "b")].map(streamed));
    let finished = unfinished.clone()
        + &lines([json!({"type": "result", "session_id": "s", "usage": {"output_tokens": 90}})]);
    assert_eq!(tokens(&[&unfinished])[..2], [Some(20), None]);
    assert_eq!(tokens(&[&finished])[..2], [Some(20), Some(90)]);
    assert_eq!(
        tokens(&[&finished, &lines([call("m", "a"), call("n", "b")])])[..2],
        [Some(20), Some(10)]
    );
}

#[test]
fn a_streams_subagent_lines_name_their_parent_call() {
    let line = |id, parent: Value| {
        with(
            call(id, id),
            json!({"sessionId": null, "session_id": "s", "parent_tool_use_id": parent}),
        )
    };
    assert_eq!(
        conversations(&lines([line("t", Value::Null), line("x", "t".into())])),
        ["main", "t"]
    );
}

#[test]
fn what_starts_a_turn_with_no_person_is_a_wake_up() {
    let queued = json!({"type": "queued_command", "prompt": "Status?", "origin": {"kind": "peer"}});
    let log = lines([
        user("<task-notification><summary>Background command done</summary>".into()),
        user("<task-notification><summary>Agent finished</summary>".into()),
        user("<teammate-message from=x>Ready".into()),
        with(user("Check the build".into()), json!({"origin": {"kind": "task-notification"}})),
        with(user("Go on".into()), json!({"promptSource": "system"})),
        json!({"type": "attachment", "sessionId": "s", "attachment": queued}),
        with(user("Mine".into()), json!({"origin": {"kind": "human"}})),
    ]);
    let kinds: Vec<_> =
        prompts(log).iter().map(|one| one.split(' ').next().unwrap().to_owned()).collect();
    assert_eq!(
        kinds,
        ["WakeUp", "SubagentReport", "WakeUp", "WakeUp", "WakeUp", "Injected", "Typed"]
    );
}

#[test]
fn a_command_that_fails_in_the_background_is_its_own_calls_failure() {
    let poll =
        json!({"type": "tool_use", "id": "p", "name": "TaskOutput", "input": {"task_id": "b1"}});
    let log = lines([
        call("m", "a"),
        with(result("a", "Running".into()), json!({"toolUseResult": {"backgroundTaskId": "b1"}})),
        block("n", 5, poll),
        result("p", "Still running".into()),
        user("<task-notification><task-id>b1</task-id><status>failed</status>".into()),
    ]);
    let rows = corpus(&[&log]).files.remove(0).calls;
    let found: Vec<_> =
        rows.iter().map(|row| (row.outcome(), row.continues.map(|id| id.index()))).collect();
    assert_eq!(found, [(Some(Outcome::Failed), None), (Some(Outcome::Success), Some(0))]);
}

#[test]
fn a_count_far_too_small_for_an_unfinished_answer_is_a_placeholder() {
    let answer = |id, output, stop: Value| {
        let mut entry = block(id, output, json!({"type": "text", "text": "word ".repeat(80)}));
        entry["message"]["stop_reason"] = stop;
        entry
    };
    let log = lines([
        answer("a", 2, Value::Null),
        answer("b", 90, Value::Null),
        answer("c", 2, "end_turn".into()),
    ]);
    let rows = corpus(&[&log]).files.remove(0).requests;
    assert!(rows.iter().map(|row| row.is_metered()).eq([false, true, true]));
    assert_eq!(tokens(&[&log])[1], Some(94));
}

#[test]
fn only_a_newer_versions_unknown_entries_are_named() {
    let named = |version| {
        let odd = ["daydream", "last-prompt", "daydream"].map(|kind| json!({"type": kind}));
        let log = lines([with(call("m", "a"), json!({"version": version}))]) + &lines(odd);
        corpus(&[&log]).files.remove(0).unknown_entries
    };
    assert_eq!(named("2.10.0"), ["daydream"]);
    assert!(named("2.1.99").is_empty());
}
