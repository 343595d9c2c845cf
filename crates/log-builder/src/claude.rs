use serde_json::{Value, json};

use crate::script::{declaration, signature};
use crate::{Answer, Session};

/// Writes `fields` inside the envelope that every entry of a conversation has.
pub(crate) fn entry(session: &mut Session, fields: Value) {
    let uuid = session.new_id("00000000-0000-4000-");
    let mut entry = json!({
        "parentUuid": session.last_entry.replace(uuid.clone()),
        "isSidechain": false,
        "userType": "external",
        "cwd": session.cwd,
        "sessionId": session.id,
        "version": "2.1.358",
        "gitBranch": "main",
        "entrypoint": "cli",
        "uuid": uuid,
        "timestamp": session.stamp(),
    });
    if let (Some(entry), Value::Object(fields)) = (entry.as_object_mut(), fields) {
        entry.extend(fields);
    }
    session.line(entry);
}

pub(crate) fn tools(session: &mut Session, names: &[&str]) {
    let declare = |name: &&str| {
        let name = match *name {
            "find" => "Glob".to_owned(),
            "read" | "bash" | "edit" | "write" | "grep" => name[..1].to_uppercase() + &name[1..],
            other => other.to_owned(),
        };
        let (description, schema) = declaration(&name);
        json!({"name": name, "description": description, "input_schema": schema})
    };
    let hash = session.new_id("");
    let tools: Value = names.iter().map(declare).collect();
    let shape =
        json!({"system": [{"type": "text", "text": "Help with the code."}], "tools": tools});
    session.line(json!({"type": "api-request-shape", "sessionId": session.id, "shapeHash": hash, "shape": shape}));
    session.shape = Some(hash);
}

pub(crate) fn prompt(session: &mut Session, text: &str) {
    entry(session, json!({"type": "user", "message": {"role": "user", "content": text}}));
}

pub(crate) fn compact(session: &mut Session, summary: &str) {
    let before = session.last_entry.take();
    entry(
        session,
        json!({"type": "system", "subtype": "compact_boundary", "logicalParentUuid": before}),
    );
    entry(
        session,
        json!({"type": "user", "isCompactSummary": true, "message": {"role": "user", "content": summary}}),
    );
}

pub(crate) fn answer(session: &mut Session, answer: &Answer) {
    let (message, request) = (session.new_id("msg_"), session.new_id("req_"));
    if let Some(hash) = session.shape.clone() {
        session.line(json!({"type": "api-request", "sessionId": session.id, "id": request, "shapeHash": hash}));
    }
    session.pause(answer.wait + answer.streaming);

    let thinking = json!({"type": "thinking", "thinking": answer.thinking, "signature": signature(&answer.thinking)});
    let mut blocks = vec![thinking];
    if !answer.text.is_empty() {
        blocks.push(json!({"type": "text", "text": answer.text}));
    }
    let mut calls = Vec::new();
    for call in &answer.calls {
        let (id, (name, input)) =
            (session.new_id("toolu_"), call.spelled(session.host, &session.cwd));
        blocks.push(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
        calls.push((call, id));
    }
    let [input, cached, output] = answer.tokens;
    let (input, written) = session.split_input(input);
    for (index, block) in blocks.into_iter().enumerate() {
        let message = json!({
            "id": message, "type": "message", "role": "assistant", "model": session.model,
            "content": [block],
            "stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" },
            "usage": {
                "input_tokens": input, "cache_creation_input_tokens": written, "cache_read_input_tokens": cached,
                "cache_creation": {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0},
                "output_tokens": output, "service_tier": "standard",
            },
        });
        let mut fields = json!({"message": message, "requestId": request, "requestRef": request, "type": "assistant"});
        if index == 0 {
            fields["thinkingDurationMs"] = answer.streaming.into();
        }
        entry(session, fields);
    }

    calls.sort_by_key(|(call, _)| call.takes);
    let mut elapsed = 0;
    for (call, id) in calls {
        session.pause(call.takes - std::mem::replace(&mut elapsed, call.takes));
        let block = json!({"tool_use_id": id, "type": "tool_result", "content": call.result, "is_error": call.failed});
        let copy =
            json!({"stdout": call.result, "originalFile": call.result, "interrupted": false});
        entry(
            session,
            json!({"type": "user", "message": {"role": "user", "content": [block]}, "toolUseResult": copy}),
        );
    }
}
