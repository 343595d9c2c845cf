use log_builder::{Answer, Session, at, lines};
use serde_json::{Value, json};
use session_model::{EventKind, Host, Roles, read_events};

use crate::{calls, described, outcomes, prompts, tokens};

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
fn a_scripts_commands_are_nested_calls() {
    let script = line(
        "response_item",
        json!({"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": "…"}),
    );
    let item = json!({"type": "CommandExecution", "id": "exec-1", "command": ["sh", "-lc", "false"], "status": "failed"});
    let log = lines([
        script,
        line("event_msg", json!({"type": "item_completed", "item": item})),
        output("Script completed"),
    ]);
    assert_eq!(calls(log), ["exec", "nested exec_command", "1 failed", "0 success"]);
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
fn a_count_that_did_not_move_adds_nothing() {
    let empty = line("event_msg", json!({"type": "token_count", "info": null}));
    assert_eq!(
        tokens(&[&lines([empty, said(), count(10, 10), count(10, 10), said(), count(30, 20)])])[0],
        Some(30)
    );
}

#[test]
fn usage_records_replace_counts_and_include_compactions() {
    let usage = json!({"input_tokens": 100, "cached_input_tokens": 60, "cache_write_input_tokens": 30, "output_tokens": 5});
    let record = |id| line("token_usage_record", json!({"response_id": id, "usage": usage}));
    let log = lines([said(), record("answer"), count(100, 100), record("compaction")]);
    assert_eq!(tokens(&[&log]), [20, 10, 120, 60].map(Some));
}

#[test]
fn a_fork_replays_its_parent_under_new_times() {
    let mut parent = Session::new(Host::Codex, "parent");
    parent.prompt("Go").answer(Answer::saying("Done"));
    let header = lines([line("session_meta", json!({"id": "fork"}))]);
    let fork = header + &parent.text().replace("2026-06-01", "2026-07-01");
    assert_eq!(tokens(&[&fork, parent.text()])[0], Some(100));
}

#[test]
fn a_fork_that_continues_its_parents_total_counts_only_its_own() {
    let header = line("session_meta", json!({"id": "fork", "forked_from_id": "parent"}));
    assert_eq!(tokens(&[&lines([header, count(900, 400), said(), count(950, 50)])])[0], Some(50));
}

#[test]
fn a_prompt_counts_once_however_it_is_logged() {
    let item = |text| {
        line(
            "response_item",
            json!({"type": "message", "role": "user", "content": [{"text": text}]}),
        )
    };
    let event = |text| line("event_msg", json!({"type": "user_message", "message": text}));
    let log = [
        item("<environment_context>"),
        item("# AGENTS.md"),
        item("One"),
        event("One"),
        said(),
        item("A warning"),
        item("Two"),
        event("Two"),
    ];
    assert_eq!(prompts(lines(log)), ["Typed One", "Typed Two"]);
    assert_eq!(prompts(lines([item("Only an item")])), ["Typed Only an item"]);
}

#[test]
fn a_subagent_names_the_thread_that_spawned_it() {
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}});
    let log = lines([line("session_meta", json!({"id": "child", "source": source})), said()]);
    let conversation =
        read_events(log.as_bytes(), &Roles::new(), |_| {}).unwrap().conversations.remove(0);
    assert_eq!(
        (conversation.session.as_str(), conversation.subagent.as_deref()),
        ("parent", Some("child"))
    );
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
