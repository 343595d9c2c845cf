use serde_json::{Value, json};

use crate::script::{declaration, signature};
use crate::{Answer, Session};

fn line(session: &mut Session, kind: &str, payload: Value) {
    session.line(json!({"timestamp": session.stamp(), "type": kind, "payload": payload}));
}

pub(crate) fn header(session: &mut Session) {
    let meta =
        json!({"id": session.id, "cwd": session.cwd, "originator": "codex-tui", "source": "cli"});
    line(session, "session_meta", meta);
}

/// Only the models that call tools from scripts have them recorded.
pub(crate) fn tools(session: &mut Session, names: &[&str]) {
    let declare = |name: &&str| {
        let (description, parameters) = declaration(name);
        json!({"type": "function", "name": name, "description": description, "parameters": parameters})
    };
    let tools: Value = names.iter().map(declare).collect();
    line(session, "response_item", json!({"type": "additional_tools", "tools": tools}));
}

pub(crate) fn prompt(session: &mut Session, text: &str) {
    let turn = session.new_id("turn-");
    line(session, "event_msg", json!({"type": "task_started", "turn_id": turn}));
    let context = json!({"turn_id": turn, "cwd": session.cwd, "approval_policy": "on-request", "model": session.model});
    line(session, "turn_context", context);
    let content = json!([{"type": "input_text", "text": text}]);
    line(session, "response_item", json!({"type": "message", "role": "user", "content": content}));
    line(session, "event_msg", json!({"type": "user_message", "message": text}));
}

pub(crate) fn compact(session: &mut Session, summary: &str) {
    line(session, "compacted", json!({"message": summary}));
}

pub(crate) fn answer(session: &mut Session, answer: &Answer) {
    let started = session.pause(answer.wait).now.unix_millis();
    session.pause(answer.streaming);
    line(
        session,
        "event_msg",
        json!({"type": "item_completed", "item": {"type": "Reasoning"}, "started_at_ms": started}),
    );
    line(
        session,
        "response_item",
        json!({"type": "reasoning", "summary": [], "encrypted_content": signature(&answer.thinking)}),
    );
    if !answer.text.is_empty() {
        line(session, "event_msg", json!({"type": "agent_message", "message": answer.text}));
        let content = json!([{"type": "output_text", "text": answer.text}]);
        line(
            session,
            "response_item",
            json!({"type": "message", "role": "assistant", "content": content}),
        );
    }
    let mut outputs = Vec::new();
    for call in &answer.calls {
        let (id, (name, arguments)) =
            (session.new_id("call_"), call.spelled(session.host, &session.cwd));
        let (kind, key, value) = match arguments {
            Value::String(patch) => ("custom_tool_call", "input", patch),
            arguments => ("function_call", "arguments", arguments.to_string()),
        };
        line(
            session,
            "response_item",
            json!({"type": kind, "name": name, key: value, "call_id": id}),
        );
        let (seconds, code) = (call.takes as f64 / 1000.0, u8::from(call.failed));
        let output = match name == "apply_patch" && call.failed {
            // A patch that does not apply is refused before anything runs.
            true => call.result.clone(),
            false => format!(
                "Chunk ID: 0a1b2c\nWall time: {seconds:.4} seconds\nProcess exited with code {code}\nOutput:\n{}",
                call.result,
            ),
        };
        outputs.push(json!({"type": format!("{kind}_output"), "call_id": id, "output": output}));
    }
    session.pause(answer.slowest_call());
    for output in outputs {
        line(session, "response_item", output);
    }

    session.total = std::array::from_fn(|i| session.total[i] + answer.tokens[i]);
    let usage = |[input, cached, output]: [u64; 3]| {
        json!({
            "input_tokens": input + cached, "cached_input_tokens": cached, "output_tokens": output,
            "reasoning_output_tokens": 0, "total_tokens": input + cached + output,
        })
    };
    let info = json!({"total_token_usage": usage(session.total), "last_token_usage": usage(answer.tokens)});
    let window = json!({"used_percent": 12.0, "window_minutes": 300, "resets_at": 1_780_000_000});
    let limits =
        json!({"limit_id": "codex", "primary": window, "secondary": window, "plan_type": "pro"});
    line(session, "event_msg", json!({"type": "token_count", "info": info, "rate_limits": limits}));
    if answer.calls.is_empty() {
        line(
            session,
            "event_msg",
            json!({"type": "task_complete", "last_agent_message": answer.text}),
        );
    }
}
