use serde_json::{Value, json};

use crate::script::{declaration, signature};
use crate::{Answer, Session};

const BUILT_IN: [&str; 7] = ["read", "bash", "edit", "write", "grep", "find", "ls"];

pub(crate) fn header(session: &mut Session) {
    let (id, cwd) = (session.id.clone(), session.cwd.clone());
    session.line(json!({"type": "session", "version": 3, "id": id, "timestamp": session.stamp(), "cwd": cwd}));
}

pub(crate) fn entry(session: &mut Session, mut entry: Value) {
    let id = session.new_id("")[..8].to_owned();
    entry["parentId"] = session.last_entry.replace(id.clone()).into();
    entry["id"] = id.into();
    session.line(entry);
}

fn message(session: &mut Session, mut message: Value, at: i64) {
    message["timestamp"] = at.into();
    let stamp = session.stamp();
    entry(
        session,
        json!({"type": "message", "id": null, "parentId": null, "timestamp": stamp, "message": message}),
    );
}

pub(crate) fn compact(session: &mut Session, summary: &str) {
    entry(session, json!({"type": "compaction", "summary": summary}));
}

pub(crate) fn tools(session: &mut Session, names: &[&str]) {
    let declare = |name: &&str| {
        let (description, parameters) = declaration(name);
        json!({"name": name, "description": description, "parameters": parameters})
    };
    let removed =
        BUILT_IN.iter().filter(|name| !names.contains(name) && session.last_entry.is_some());
    let system = json!({
        "role": "system",
        "content": "",
        "sections": {"preamble": "Help with the code."},
        "toolsRemoved": removed.map(|name| json!({"name": name})).collect::<Value>(),
        "toolsAdded": names.iter().map(declare).collect::<Value>(),
    });
    message(session, system, session.now.unix_millis());
}

pub(crate) fn prompt(session: &mut Session, text: &str) {
    let user = json!({"role": "user", "content": [{"type": "text", "text": text}]});
    message(session, user, session.now.unix_millis());
}

pub(crate) fn answer(session: &mut Session, answer: &Answer) {
    let sent = session.now.unix_millis();
    session.pause(answer.wait + answer.streaming);
    let mut content = Vec::new();
    if !answer.thinking.is_empty() {
        let signature = signature(&answer.thinking);
        content.push(json!({"type": "thinking", "thinking": answer.thinking, "thinkingSignature": signature}));
    }
    if !answer.text.is_empty() {
        content.push(json!({"type": "text", "text": answer.text}));
    }
    let mut results = Vec::new();
    for call in &answer.calls {
        let (id, (name, arguments)) =
            (session.new_id("call_"), call.spelled(session.host, &session.cwd));
        let mut result = json!({
            "role": "toolResult",
            "toolCallId": id,
            "toolName": name,
            "content": [{"type": "text", "text": call.result}],
            "isError": call.failed,
            "durationMs": call.takes,
        });
        if name == "edit" {
            result["details"] = json!({"diff": arguments["edits"].to_string().repeat(3)});
        }
        results.push(result);
        content.push(json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments}));
    }
    let [input, cached, output] = answer.tokens;
    let (input, written) = session.split_input(input);
    let [a, b, c] = [input as f64 * 3e-6, output as f64 * 15e-6, cached as f64 * 3e-7];
    let d = written as f64 * 3.75e-6;
    let assistant = json!({
        "role": "assistant",
        "content": content,
        "api": "anthropic-messages",
        "provider": "example",
        "model": session.model.clone(),
        "usage": {
            "input": input, "output": output, "cacheRead": cached, "cacheWrite": written,
            "totalTokens": input + output + cached + written,
            "cost": {"input": a, "output": b, "cacheRead": c, "cacheWrite": d, "total": a + b + c + d},
        },
        "stopReason": if results.is_empty() { "stop" } else { "toolUse" },
        "responseId": session.new_id("msg_"),
        "durationMs": answer.wait + answer.streaming,
    });
    message(session, assistant, sent);
    session.pause(answer.slowest_call());
    for result in results {
        message(session, result, session.now.unix_millis());
    }
}
