mod calls;
mod history;
mod prompts;
mod scripts;
mod usage;

use log_builder::{at, lines};
use serde_json::{Value, json};
use session_model::{EventKind, Identity, Roles, read_events};

use crate::described;

fn line(kind: &str, payload: Value) -> Value {
    json!({"timestamp": at(0), "type": kind, "payload": payload})
}

fn call(name: &str, arguments: Value) -> Value {
    line(
        "response_item",
        json!({"type": "function_call", "call_id": "c", "name": name, "arguments": arguments.to_string()}),
    )
}

fn output(text: &str) -> Value {
    line("response_item", json!({"type": "function_call_output", "call_id": "c", "output": text}))
}

fn count(total: u64, last: u64) -> Value {
    let usage =
        |input| json!({"input_tokens": input, "cached_input_tokens": 0, "output_tokens": 0});
    let info = json!({"total_token_usage": usage(total), "last_token_usage": usage(last)});
    line("event_msg", json!({"type": "token_count", "info": info}))
}

fn said() -> Value {
    line("response_item", json!({"type": "message", "role": "assistant", "content": []}))
}

fn event(payload: Value) -> Value {
    line("event_msg", payload)
}

fn completed(item: Value) -> Value {
    event(json!({"type": "item_completed", "item": item}))
}

fn header(id: &str) -> Value {
    line("session_meta", json!({"id": id}))
}

fn start(turn: &str) -> Value {
    event(json!({"type": "task_started", "turn_id": turn}))
}

fn end() -> Value {
    event(json!({"type": "task_complete"}))
}

fn user(text: &str) -> Value {
    line("response_item", json!({"type": "message", "role": "user", "content": [{"text": text}]}))
}

fn typed(text: &str) -> Value {
    event(json!({"type": "user_message", "message": text}))
}

/// Each call, result and late end in a few words.
fn work(records: impl IntoIterator<Item = Value>) -> Vec<String> {
    described(lines([said()].into_iter().chain(records)), |event| match event.kind {
        EventKind::Call(call) => {
            let parent = call.parent.map(|id| format!(" in {}", id.index()));
            let polled = call.continues.map(|id| format!(" for {}", id.index()));
            Some([call.name, &parent.unwrap_or_default(), &polled.unwrap_or_default()].concat())
        }
        EventKind::Result(result) => {
            let hides = if result.hides_calls { ", hiding calls" } else { "" };
            Some(format!("{} {}{hides}", result.call.index(), result.outcome.id()))
        }
        EventKind::LateEnd { call, outcome } => {
            Some(format!("{} later {}", call.index(), outcome.id()))
        }
        _ => None,
    })
}

/// The input tokens of each response.
fn inputs(records: impl IntoIterator<Item = Value>) -> Vec<Option<u64>> {
    described(lines(records), |event| match event.kind {
        EventKind::Response(response) => Some(response.usage.input().map(|tokens| tokens.0)),
        _ => None,
    })
}

/// The identity of each call and response.
fn identities(records: impl IntoIterator<Item = Value>) -> Vec<Identity> {
    described(lines(records), |event| match event.kind {
        EventKind::Call(call) => Some(call.identity),
        EventKind::Response(response) => Some(response.identity),
        _ => None,
    })
}

#[test]
fn a_newer_versions_unknown_types_are_named() {
    let unknown = |version| {
        let log = lines([
            line("session_meta", json!({"id": "a", "cli_version": version})),
            said(),
            line("world_state", json!({})),
            line("weather", json!({})),
            line("response_item", json!({"type": "song"})),
            event(json!({"type": "context_compacted"})),
            event(json!({"type": "tea_break"})),
            completed(json!({"type": "Doodle"})),
        ]);
        read_events(log.as_bytes(), &Roles::new(), |_| {}).unwrap().unknown_entries
    };
    assert_eq!(unknown("9.0.0"), ["weather", "song", "tea_break", "Doodle"]);
    assert!(unknown("0.100.0").is_empty());
}

#[test]
fn an_exec_stream_points_to_its_rollout() {
    let log = lines([
        json!({"type": "thread.started", "thread_id": "abc"}),
        json!({"type": "turn.started"}),
    ]);
    let message = read_events(log.as_bytes(), &Roles::new(), |_| {}).unwrap_err().to_string();
    assert!(message.contains("rollout") && message.contains("abc.jsonl"), "{message}");
}
