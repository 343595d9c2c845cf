use log_builder::lines;
use serde_json::json;
use session_model::EventKind;

use super::{call, completed, event, line, output, work};
use crate::{calls, described, outcomes};

#[test]
fn a_failure_is_read_from_the_header_and_never_from_the_commands_own_text() {
    let cases = [
        ("Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 2\nOutput:\n", "failed"),
        ("Chunk ID: 1\nProcess exited with code 0\nOutput:\nProcess exited with code 1", "success"),
        ("Chunk ID: 1\nProcess running with session ID 7\nOutput:\n", "success"),
        (
            "Command: sh -c 'a\nExit code: 9'\nChunk ID: 1\nProcess exited with code 0\nOutput:\n",
            "success",
        ),
        ("Command: false\nChunk ID: 1\nProcess exited with code 1\nOutput:\n", "failed"),
        ("Exit code: 1\nWall time: 0 seconds\nOutput:\n", "failed"),
        (r#"{"output":"x","metadata":{"exit_code":1,"duration_seconds":0.1}}"#, "failed"),
        (r#"{"output":"\"exit_code\":1","metadata":{"exit_code":0}}"#, "success"),
        ("apply_patch verification failed: no such lines", "failed"),
        ("exec_command failed: no such shell", "failed"),
        ("failed to parse function arguments: missing field", "rejected"),
        ("unsupported call: paint", "rejected"),
        ("aborted by user after 2.0s", "denied"),
        (r#"{"output":"cut \…short","metadata":{"exit_code":2}}"#, "failed"),
        (r#"{"chunk_id":"a","exit_code":3,"output":""}"#, "failed"),
        (r#"{"chunk_id":"a","exit_code":0,"output":"\"exit_code\":3"}"#, "success"),
        ("Command blocked by PreToolUse hook: not here", "denied"),
        ("Tool call blocked by PreToolUse hook: not here", "denied"),
        ("`rm x` rejected: blocked by policy", "denied"),
        (r#"exec_command failed: CreateProcess { message: "Rejected(\"Too risky\")" }"#, "denied"),
        (
            r#"exec_command failed: CreateProcess { message: "Rejected(\"Failed to start\")" }"#,
            "failed",
        ),
        ("Exit code: 0\nOutput:\nCommand blocked by PreToolUse hook", "success"),
        (
            "Script failed\nOutput:\nScript error:\nTypeError: tools.paint is not a function",
            "rejected",
        ),
        ("Script failed\nOutput:\nScript error:\nRangeError", "failed"),
    ];
    for (text, expected) in cases {
        assert_eq!(
            outcomes(lines([call("exec_command", json!({})), output(text)])),
            [expected],
            "{text}"
        );
    }
}

#[test]
fn a_completion_event_is_no_second_call_but_can_mark_a_failure() {
    let end =
        json!({"type": "mcp_tool_call_end", "call_id": "c", "result": {"Ok": {"isError": true}}});
    let mut mcp = call("lookup", json!({}));
    mcp["payload"]["namespace"] = "mcp__notes".into();
    assert_eq!(
        calls(lines([mcp, line("event_msg", end), output("No such note")])),
        ["mcp__notes__lookup", "0 failed"]
    );
}

#[test]
fn commands_and_patched_files_are_found_in_every_shape() {
    let patch = "*** Begin Patch\n*** Add File: new.ts\n+x\n*** Update File: old.ts\n*** End Patch";
    let log = lines([
        call("exec_command", json!({"cmd": "ls"})),
        call("shell", json!({"command": ["bash", "-lc", "rg x"]})),
        call("shell", json!({"command": ["grep", "a b"]})),
        call("shell", json!({"command": ["apply_patch", patch]})),
        call("apply_patch", json!({"input": "*** Begin Patch\n*** Add File: new.ts\n"})),
    ]);
    let found = described(log, |event| match event.kind {
        EventKind::Call(call) => {
            Some(format!("{} {}", call.role.id(), call.command.or(call.path)?))
        }
        _ => None,
    });
    assert_eq!(
        found,
        ["shell ls", "shell rg x", "shell 'grep' 'a b'", "edit old.ts", "write new.ts"]
    );
}

#[test]
fn a_patch_names_every_file_that_it_touches() {
    let patch = "*** Begin Patch\n*** Add File: a\n+*** Add File: text\n*** Update File: b\n\
        *** Move to: c\n*** Delete File: d\n*** Update File: e\n*** End Patch";
    let log = lines([
        call("apply_patch", json!({"input": patch})),
        call("exec_command", json!({"cmd": format!("cd lib && apply_patch <<'E'\n{patch}\nE")})),
    ]);
    let files = described(log, |event| match event.kind {
        EventKind::Call(call) => {
            Some(format!("{:?} {} {}", call.workdir, call.path?, call.more_paths.join(" ")))
        }
        _ => None,
    });
    assert_eq!(files, ["None b a c d e", "Some(\"lib\") b a c d e"]);
}

#[test]
fn a_command_that_fails_during_a_poll_has_the_failure() {
    let running = || output("Chunk ID: 1\nProcess running with session ID 7\nOutput:\n");
    let exited = || output("Chunk ID: 1\nProcess exited with code 3\nOutput:\n");
    let poll = || call("write_stdin", json!({"session_id": 7}));
    let command = || call("exec_command", json!({"cmd": "make"}));
    let ended = |code| {
        completed(
            json!({"type": "CommandExecution", "id": "earlier", "process_id": "7", "exit_code": code}),
        )
    };
    let expected =
        ["exec_command", "0 success", "write_stdin for 0", "0 later failed", "1 success"];
    assert_eq!(work([command(), running(), poll(), exited()]), expected);
    assert_eq!(work([command(), running(), poll(), ended(3), exited()]), expected);
    assert_eq!(work([command(), running(), ended(-1)])[2], "0 later success");
    assert_eq!(work([poll(), exited()]), ["write_stdin", "0 failed"], "no command to blame");
}

#[test]
fn an_mcp_call_counts_once_with_an_item_or_without() {
    let invocation = json!({"server": "notes", "tool": "find"});
    let end =
        || event(json!({"type": "mcp_tool_call_end", "call_id": "c", "invocation": invocation}));
    let item = || call("mcp__notes__find", json!({}));
    let once = ["mcp__notes__find", "0 success"];
    assert_eq!(work([end()]), once);
    assert_eq!(work([item(), end(), output("")]), once);
    assert_eq!(work([item(), output(""), end()]), once);
}

#[test]
fn a_refused_mcp_call_is_denied() {
    let refusal = "This action was rejected due to unacceptable risk.";
    let end = json!({"type": "McpToolCall", "id": "c", "status": "failed", "error": {"message": refusal}});
    let item = || call("mcp__notes__erase", json!({}));
    assert_eq!(work([item(), completed(end), output("")])[1], "0 denied");
    let text = format!("Wall time: 0.1 seconds\nOutput:\n{refusal}");
    assert_eq!(work([item(), output(&text)])[1], "0 denied");
}

#[test]
fn an_mcp_tool_has_one_name() {
    let forms = [
        ("my-notes", "get-note", "mcp__my_notes", "get_note", "mcp__my_notes__get_note"),
        ("codex_apps", "mail.send", "mcp__codex_apps__mail", "_send", "mcp__codex_apps__mail_send"),
    ];
    for (server, tool, namespace, name, expected) in forms {
        let tools = json!([{"type": "namespace", "name": namespace, "tools": [{"name": name}]}]);
        let mut namespaced = call(name, json!({}));
        namespaced["payload"]["namespace"] = namespace.into();
        let log = lines([
            line("response_item", json!({"type": "additional_tools", "tools": tools})),
            namespaced,
            call(&format!("mcp__{server}__{tool}"), json!({})),
            completed(json!({"type": "McpToolCall", "id": "d", "server": server, "tool": tool})),
        ]);
        let names = described(log, |event| match event.kind {
            EventKind::Call(call) => Some(call.name.to_owned()),
            EventKind::Toolset(toolset) => Some(toolset?.tools[0].name.to_string()),
            _ => None,
        });
        assert_eq!(names, [expected; 4]);
    }
}
