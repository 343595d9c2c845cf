//! Which call a result belongs to, where ids do not tell.

use log_builder::{at, lines};
use serde_json::{Value, json};
use session_model::EventKind;

use crate::described;

/// The calls that get the results, in Pi's and Claude Code's formats. Each step is an answer with
/// so many calls, and then so many results; every call has this `id`.
fn paired(id: &Value, steps: &[(usize, usize)]) -> [Vec<usize>; 2] {
    let mut pi = vec![json!({"type": "session", "version": 3, "id": "s", "cwd": "/"})];
    let mut claude = Vec::new();
    for (step, &(calls, results)) in (0..).zip(steps) {
        let entry = |kind, message| json!({"type": kind, "sessionId": "s", "timestamp": at(step * 1000), "message": message});
        let blocks = |kind| -> Value {
            (0..calls).map(|n| json!({"type": kind, "id": id, "name": format!("t{n}")})).collect()
        };
        pi.push(entry("message", json!({"role": "assistant", "content": blocks("toolCall")})));
        let answer = json!({"id": format!("m{step}"), "content": blocks("tool_use")});
        claude.push(entry("assistant", answer));
        for n in 0..results {
            let text = format!("result {n}");
            let result = json!({"role": "toolResult", "toolCallId": id, "content": text});
            pi.push(entry("message", result));
            let result = json!({"type": "tool_result", "tool_use_id": id, "content": text});
            claude.push(entry("user", json!({"content": [result]})));
        }
    }
    [pi, claude].map(|entries| {
        described(lines(entries), |event| match event.kind {
            EventKind::Result(result) => Some(result.call.index()),
            _ => None,
        })
    })
}

#[test]
fn parallel_calls_with_one_id_or_none_get_their_results_in_order() {
    for id in [json!("call_0"), json!(""), Value::Null] {
        assert_eq!(paired(&id, &[(3, 3), (2, 2)]), [[0, 1, 2, 3, 4]; 2], "{id}");
    }
}

#[test]
fn an_earlier_answers_unanswered_call_takes_no_later_calls_result() {
    assert_eq!(paired(&json!("call_0"), &[(2, 1), (2, 2), (1, 1)]), [[0, 2, 3, 4]; 2]);
}
