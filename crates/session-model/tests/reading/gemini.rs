use log_builder::{at, lines};
use serde_json::{Value, json};
use session_model::{EventKind, Roles, read_events};

use crate::{calls, conversations, described, outcomes, prompts, requests, results, tokens};

fn gemini_answer(calls: Value) -> Value {
    let tokens = json!({"input": 100, "cached": 60, "output": 5, "thoughts": 7, "tool": 0});
    json!({"id": "m", "type": "gemini", "timestamp": at(0), "content": "", "tokens": tokens, "toolCalls": calls})
}

fn gemini_calls() -> Value {
    let call = |id, status, response| json!({"id": id, "name": "read_file", "status": status, "result": [{"functionResponse": {"response": response}}], "resultDisplay": "copy"});
    json!([
        call("a", "success", json!({"output": "text"})),
        call("b", "error", json!({"error": "params must have required property 'file_path'"})),
        call("c", "cancelled", json!({"error": "Cancelled"})),
    ])
}

#[test]
fn both_gemini_layouts_give_the_same_calls_and_tokens() {
    let header = json!({"sessionId": "s", "projectHash": "p"});
    let patch = json!({"$set": {"lastUpdated": at(1)}});
    let new = lines([
        header,
        gemini_answer(json!([])),
        patch,
        gemini_answer(gemini_calls()),
        gemini_answer(gemini_calls()),
    ]);
    let old = format!(
        "{:#}",
        json!({"sessionId": "s", "projectHash": "p", "messages": [gemini_answer(gemini_calls())]})
    );
    for log in [&new, &old] {
        assert_eq!(
            calls(log),
            ["read_file", "read_file", "read_file", "0 success", "1 rejected", "2 denied"]
        );
        assert_eq!(results(log)[0], "text");
        assert_eq!(tokens(&[log]), [Some(40), Some(12), Some(60), None]);
    }
}

#[test]
fn a_call_in_a_pretty_printed_document_has_its_own_line() {
    let log = format!(
        "\n{:#}",
        json!({"sessionId": "s\n", "projectHash": "p", "messages": [gemini_answer(gemini_calls())]})
    );
    let found = described(&log, |event| {
        matches!(event.kind, EventKind::Call(_)).then_some(event.origin.line)
    });
    let texts: Vec<_> =
        found.iter().map(|&line| log.lines().nth(line as usize - 1).unwrap().trim()).collect();
    assert_eq!(texts, [r#""id": "a","#, r#""id": "b","#, r#""id": "c","#]);
}

fn header(id: &str) -> Value {
    json!({"sessionId": id, "projectHash": "p"})
}

fn user(id: &str, millis: i64, text: &str) -> Value {
    json!({"id": id, "type": "user", "timestamp": at(millis), "content": [{"text": text}]})
}

fn answer(id: &str, millis: i64) -> Value {
    json!({"id": id, "type": "gemini", "timestamp": at(millis), "content": "Done", "model": "m", "tokens": {"input": 10}})
}

fn copied_answer(id: &str, millis: i64, text: &str) -> Value {
    json!({"id": id, "type": "gemini", "timestamp": at(millis), "content": [{"text": text}]})
}

#[test]
fn the_hosts_own_text_is_no_prompt() {
    let texts = [
        "<session_context>…",
        "<hook_context>a</hook_context>",
        "<hook_context>a</hook_context>\nGo",
        "System: Please continue.",
        "Please continue. And test it",
    ];
    let log = lines([header("s")].into_iter().chain(texts.map(|text| user(text, 0, text))));
    assert_eq!(
        prompts(log),
        [
            "Injected <session_context>…",
            "Injected <hook_context>a</hook_context>",
            "Typed Go",
            "WakeUp System: Please continue.",
            "Typed Please continue. And test it",
        ]
    );
}

#[test]
fn turns_that_a_compression_writes_again_count_once_in_either_layout() {
    let copies = [
        user("c1", 9000, "A summary"),
        copied_answer("c2", 9000, "Got it. Thanks for the additional context!"),
        user("c3", 9000, "One"),
        copied_answer("c4", 9001, "Done"),
        user("c5", 9001, "Unanswered"),
    ];
    let appended =
        copies.iter().cloned().chain([json!({"$patch": {"removeIds": ["1"]}})]).collect();
    for again in [appended, vec![json!({"$set": {"messages": copies}})]] {
        let before =
            [header("s"), user("1", 0, "One"), answer("2", 1000), user("3", 2000, "Unanswered")];
        let log = lines(
            before.into_iter().chain(again).chain([user("4", 9010, "Two"), answer("5", 9500)]),
        );
        assert_eq!(prompts(&log), ["Typed One", "Typed Unanswered", "Typed Two"]);
        let compactions =
            described(&log, |event| matches!(event.kind, EventKind::Compaction).then_some(()));
        assert_eq!((requests(&log), compactions.len()), (2, 1));
    }
}

#[test]
fn a_resume_into_a_new_file_or_after_the_same_header_adds_only_what_is_new() {
    let first = lines([header("s"), user("1", 0, "One"), answer("2", 1000)]);
    let new_ids = lines([
        header("t"),
        user("c1", 5000, "One"),
        copied_answer("c2", 5000, "Done"),
        user("3", 5010, "Two"),
        answer("4", 6000),
    ]);
    assert_eq!(
        (prompts(&new_ids), tokens(&[&first, &new_ids])[0]),
        (vec!["Typed Two".into()], Some(20))
    );
    let same_ids = first.repeat(2) + &lines([answer("4", 6000)]);
    assert_eq!(
        (prompts(&same_ids).len(), requests(&same_ids), tokens(&[&first, &same_ids])[0]),
        (1, 2, Some(20))
    );
}

#[test]
fn a_rewind_branches_before_its_message_and_what_was_used_still_counts() {
    let log = lines([
        header("s"),
        user("1", 0, "One"),
        answer("2", 1),
        user("3", 2, "Two"),
        answer("4", 3),
        json!({"$rewindTo": "3"}),
    ]);
    let branches = described(&log, |event| match event.kind {
        EventKind::Branch { from_line } => Some(from_line),
        _ => None,
    });
    assert_eq!((branches, tokens(&[&log])[0]), (vec![3], Some(20)));
}

#[test]
fn a_result_is_classed_by_its_text_as_well_as_its_status() {
    let shell = "run_shell_command";
    let cases = [
        (
            shell,
            "success",
            "<untrusted_context>\nOutput: x\nExit Code: 2\nProcess Group PGID: 1\n</untrusted_context>",
            "failed",
        ),
        (shell, "success", "Output: x\nSignal: 9\nBackground PIDs: 4", "failed"),
        (
            shell,
            "success",
            "Output: x\nError: (none)\nExit Code: 0\nSignal: (none)\nProcess Group PGID: 1",
            "success",
        ),
        (
            shell,
            "success",
            "Output: x\nExit Code: 2\nwas in the log\nProcess Group PGID: 1",
            "success",
        ),
        (shell, "success", "Command was automatically cancelled after a while", "failed"),
        (shell, "success", "Command injection detected: no", "denied"),
        ("read_file", "success", "Command rejected\nExit Code: 2", "success"),
        ("replace", "error", "Tool execution blocked: not today", "denied"),
        ("replace", "error", "Unauthorized tool call: 'replace'", "rejected"),
        (
            "invoke_agent",
            "success",
            "Subagent 'a' finished.\nTermination Reason: MAX_TURNS",
            "failed",
        ),
    ];
    for (name, status, text, expected) in cases {
        let call = json!({"id": "a", "name": name, "status": status, "result": [{"functionResponse": {"response": {"output": text}}}]});
        assert_eq!(
            outcomes(lines([header("s"), gemini_answer(json!([call]))])),
            [expected],
            "{text}"
        );
    }
}

#[test]
fn a_call_that_was_never_updated_ends_with_the_message_that_carries_its_result() {
    let result = json!({"functionResponse": {"id": "a", "response": {"error": "No such file"}}});
    let call = json!([{"id": "a", "name": "read_file", "status": "scheduled"}]);
    let log = lines([
        header("s"),
        gemini_answer(call),
        json!({"id": "u", "type": "user", "content": [result]}),
    ]);
    assert_eq!((outcomes(&log), prompts(&log)), (vec!["failed"], vec![]));
}

#[test]
fn a_chats_place_gives_its_project_and_its_parent() {
    let subagent = json!({"sessionId": "kid", "projectHash": "p", "kind": "subagent"});
    let found = conversations(&[
        ("w/.project_root", "/work\n".into()),
        ("w/chats/main/kid.jsonl", lines([subagent, answer("1", 0)])),
        ("w/chats/session-1.jsonl", lines([header("main"), answer("2", 0)])),
    ]);
    assert_eq!(found, ["main/kid in /work", "main in /work"]);
}

#[test]
fn with_no_version_to_go_by_every_unknown_entry_is_named() {
    let log = lines([
        header("s"),
        answer("1", 0),
        json!({"id": "2", "type": "info"}),
        json!({"$move": 1}),
        json!({"id": "3", "type": "plan"}),
    ]);
    assert_eq!(
        read_events(log.as_bytes(), &Roles::new(), |_| {}).unwrap().unknown_entries,
        ["$move", "plan"]
    );
}
