//! Any text as a shell command, a result, and the path of the edit that follows.
#![no_main]

use confusion::{Rules, Scorer};
use serde_json::json;
use session_model::{Fold, Roles, read_events};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let call = |name, key: &str| json!({"type": "toolCall", "id": name, "name": name, "arguments": {key: text}});
    let messages = [
        json!({"role": "system", "toolsAdded": [{"name": "read"}, {"name": "grep"}, {"name": "find"}]}),
        json!({"role": "user", "content": "Go"}),
        json!({"role": "assistant", "content": [call("bash", "command"), call("edit", "path")]}),
        json!({"role": "toolResult", "toolCallId": "bash", "content": text}),
    ];
    let mut log = json!({"type": "session", "id": "s", "cwd": "/w"}).to_string();
    log.extend(
        messages.map(|message| format!("\n{}", json!({"type": "message", "message": message}))),
    );

    let rules = Rules::default();
    let mut scorer = Scorer::new(&rules);
    let file = read_events(log.as_bytes(), &Roles::new(), |event| scorer.observe(event));
    assert_eq!(file.map(|file| file.skipped_line_count), Ok(0));
    scorer.finish();
});
