//! Gemini CLI's chats, and ATIF trajectories.

use log_builder::{at, lines};
use serde_json::{Value, json};
use session_model::EventKind;

use crate::{calls, described, results, tokens};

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

fn trajectory(steps: Value) -> String {
    format!(
        "{:#}",
        json!({"schema_version": "ATIF-v1.6", "session_id": "s", "agent": {"name": "a"}, "steps": steps})
    )
}

fn step(message: &str, ids: &[&str], results: Value) -> Value {
    let calls: Value =
        ids.iter().map(|id| json!({"tool_call_id": id, "function_name": "bash_command"})).collect();
    let metrics = json!({"prompt_tokens": 100, "completion_tokens": 5});
    json!({"source": "agent", "message": message, "tool_calls": calls, "observation": {"results": results}, "metrics": metrics})
}

#[test]
fn what_a_trajectory_does_not_record_is_unknown() {
    let log =
        trajectory(json!([step("", &["1"], json!([{"source_call_id": "1", "content": "out"}]))]));
    assert_eq!(calls(&log), ["bash_command", "0 unknown"]);
    assert_eq!(tokens(&[&log]), [Some(100), Some(5), None, None]);
}

#[test]
fn results_that_name_no_call_go_in_order_or_to_the_last() {
    let unnamed = |texts: &[&str]| texts.iter().map(|text| json!({"content": text})).collect();
    let log = trajectory(json!([
        step("", &["1", "2"], unnamed(&["a", "b"])),
        step("", &["3", "4"], unnamed(&["c"]))
    ]));
    let answered: Vec<_> =
        calls(&log).into_iter().filter(|text| text.ends_with("unknown")).collect();
    assert_eq!(answered, ["0 unknown", "1 unknown", "3 unknown"]);
}

#[test]
fn ids_recur_across_trajectories_and_copied_context_is_not_counted_again() {
    let first = trajectory(json!([step("one", &["1"], json!([]))]));
    let mut copy = step("one", &["1"], json!([]));
    copy["is_copied_context"] = true.into();
    let second = trajectory(json!([copy, step("two", &["1"], json!([]))]));
    assert_eq!(tokens(&[&first, &second, &first])[0], Some(200));
}
