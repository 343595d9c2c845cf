//! Results folders with hand-written traces.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

pub(crate) const ARMS: [&str; 2] = ["with-search", "bare-shell"];
pub(crate) const TASKS: u32 = 8;

/// A tool, its arguments, its result and whether that is an error.
type Call = (&'static str, Value, String, bool);

/// With a search tool the model edits straight from an anchor; without, it uses the shell and reads.
fn calls(arm: &str, cwd: &str) -> Vec<Call> {
    let failing_tests = (
        "bash",
        json!({ "command": "npm test" }),
        "1 failed\n\nCommand exited with code 1".into(),
        true,
    );
    if arm == ARMS[0] {
        vec![
            (
                "grep",
                json!({ "pattern": "limit", "path": "src" }),
                "a.ts:>>12:3fa|limit = 5".into(),
                false,
            ),
            (
                "read",
                json!({ "path": "lib/gone.ts" }),
                format!("ENOENT: no such file '{cwd}/lib/gone.ts'"),
                true,
            ),
            (
                "edit",
                json!({ "path": "src/a.ts", "anchor": "12:3fa" }),
                format!("Edited, see /tmp/tool-ab-x/arms/{arm}/log"),
                false,
            ),
            failing_tests,
        ]
    } else {
        vec![
            ("bash", json!({ "command": "rg -l limit" }), "src/a.ts\nsrc/b.ts".into(), false),
            ("read", json!({ "path": format!("{cwd}/src/a.ts") }), "limit = 5".into(), false),
            ("edit", json!({ "path": "src/a.ts" }), format!("Edited under ARM={arm}"), false),
            ("edit", json!({ "path": "src/b.ts" }), "Edited".into(), false),
            ("edit", json!({ "path": "src/c.ts" }), "Edited".into(), false),
            failing_tests,
        ]
    }
}

fn session(id: &str, arm: &str) -> String {
    let cwd = format!("/tmp/tool-ab-x/{id}");
    let mut messages = vec![
        json!({ "role": "user", "content": [{ "type": "text", "text": "Raise the limit." }] }),
    ];
    for (number, (name, arguments, result, failed)) in calls(arm, &cwd).into_iter().enumerate() {
        let id = format!("call-{number}");
        let content =
            json!([{ "type": "toolCall", "id": id, "name": name, "arguments": arguments }]);
        let usage = json!({ "input": 100, "output": 10, "cacheRead": 0, "cacheWrite": 0 });
        messages.push(json!({ "role": "assistant", "content": content, "usage": usage, "stopReason": "toolUse", "timestamp": number }));
        messages.push(json!({
            "role": "toolResult", "toolCallId": id, "toolName": name, "isError": failed,
            "content": [{ "type": "text", "text": result }],
        }));
    }
    let entries = messages.iter().map(|message| json!({ "type": "message", "message": message }));
    let header = json!({ "type": "session", "version": 3, "id": id, "cwd": cwd });
    [header].into_iter().chain(entries).map(|line| format!("{line}\n")).collect()
}

/// Writes shard `index` of `count` of an experiment in which the first arm costs about half more.
pub(crate) fn write_shard(folder: &Path, index: u32, count: u32) {
    let mut records = String::new();
    for task in (1..=TASKS).filter(|task| task % count == index % count) {
        for (arm, markup) in ARMS.into_iter().zip([1.4 + f64::from(task) / 40.0, 1.0]) {
            let id = format!("t{task}-{arm}");
            let trace = folder.join("runs").join(&id).join("trace");
            fs::create_dir_all(&trace).unwrap();
            fs::write(trace.join("session.jsonl"), session(&id, arm)).unwrap();
            let failed = task == 2 && arm == ARMS[1];
            let record = json!({
                "id": id, "set": "locate", "task": format!("t{task}"), "model": "stub/sonnet", "arm": arm, "repeat": 1,
                "outcome": if failed { "fail" } else { "pass" }, "reason": failed.then_some("the limit is still 5"),
                "started": "2026-01-01T00:00:00Z", "wall_ms": 900, "cost": 0.01 * markup, "cost_basis": "host",
                "score": null, "flags": [], "rehearsal": false,
            });
            records += &format!("{record}\n");
        }
    }
    let tasks =
        (1..=TASKS).map(|task| json!({ "id": format!("t{task}"), "set": "locate", "digest": "0" }));
    let manifest = json!({
        "format": 1, "written_by": "0.1.0", "started": "2026-01-01T00:00:00Z", "rehearsal": false,
        "host": { "name": "pi", "version": "1.0.0" }, "models": ["stub/sonnet"],
        "arms": [
            { "name": ARMS[0], "digest": "1", "tools": ["read", "bash", "edit", "grep"] },
            { "name": ARMS[1], "digest": "2", "tools": ["read", "bash", "edit"] },
        ],
        "tasks": tasks.collect::<Vec<_>>(), "prices": {}, "settings": {}, "compare": [{ "a": ARMS[0], "b": ARMS[1] }],
        "options": { "repeat": 1, "concurrency": 1, "max_cost": 1, "shard": { "index": index, "count": count }, "confined": true },
        "sources": [], "planned": records.lines().count(), "spent": 0, "stopped": null, "topped_up": false,
    });
    fs::write(folder.join("run.json"), manifest.to_string()).unwrap();
    fs::write(folder.join("results.jsonl"), records).unwrap();
}

/// A scratch folder that holds the whole experiment as `all`.
pub(crate) fn experiment() -> tempfile::TempDir {
    let scratch = tempfile::tempdir().unwrap();
    write_shard(&scratch.path().join("all"), 1, 1);
    scratch
}

pub(crate) fn rewrite(path: &Path, change: impl FnOnce(String) -> String) {
    fs::write(path, change(fs::read_to_string(path).unwrap())).unwrap();
}
