//! Other programs that borrow a host's envelope and fill it their own way. Its reader would take
//! their prompts and miss their calls and tokens, so their logs are foreign.

use crate::{Host, Json};

/// The host whose format `record` only resembles.
pub(super) fn imitated(record: Json<'_>) -> Option<Host> {
    let [kind, message, messages, payload, version, call] = record.pick([
        "type",
        "message",
        "messages",
        "systemPayload",
        "qwen_code_version",
        "tool_call",
    ]);
    let is_qwen_code = message.get("parts").exists() || payload.exists() || version.exists();
    let is_cursor = kind.text() == "tool_call" && call.exists();
    if is_qwen_code || is_cursor {
        return Some(Host::Claude);
    }
    std::iter::once(record).chain(messages.items()).any(is_renamed_answer).then_some(Host::Gemini)
}

/// Forks of Gemini CLI, such as early Qwen Code, type their answers with their own name.
fn is_renamed_answer(message: Json<'_>) -> bool {
    let [kind, thoughts, tokens, calls] = message.pick(["type", "thoughts", "tokens", "toolCalls"]);
    let is_answer = thoughts.exists() || tokens.get("cached").exists() || calls.exists();
    is_answer && kind.str().is_some_and(|kind| kind != "gemini")
}
