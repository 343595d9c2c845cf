//! Skipping what no reader uses changes no event. A space after each colon hides every marker that
//! skipping goes by, so the same log with spaces is parsed whole.

use std::io::{self, Read};

use log_builder::{Call, HOSTS, Session, generated, lines};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use session_model::{Bytes, Event, EventKind, Fold, Host, Logs, Roles, read_events};

/// Every event in full, and the lines that were skipped.
fn everything(log: impl Read) -> (Vec<String>, Option<u64>) {
    let mut events = Vec::new();
    let file = read_events(log, &Roles::new(), |event| {
        events.push(format!("{event:?}"));
        if let EventKind::Result(result) = event.kind {
            events.push(format!("{} B, {} long", result.text.len(), result.text.characters()));
        }
    });
    (events, file.ok().map(|file| file.skipped_line_count))
}

/// Gives one line for each read, so that no two are parsed at once.
struct LineByLine<'a>(&'a [u8]);

impl Read for LineByLine<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let line = self.0.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let length = line.len().min(buffer.len());
        self.0.read(&mut buffer[..length])
    }
}

fn spaced(record: &Value) -> String {
    format!("{record:#}").replace('\n', "")
}

/// Nested values whose strings are full of what could confuse a search for their end.
fn bulk() -> impl Strategy<Value = Value> {
    let piece = prop::sample::select(vec![
        r#"""#,
        r"\",
        "}",
        "]",
        "{",
        "é\n",
        "\u{1b}[0m",
        r"\u001b",
        r"\nOutput:",
        "\nOutput:",
        "\nExit code: 1",
        r#","toolUseResult":"#,
        "some plain words ",
    ]);
    let text = prop::collection::vec(piece, 0..80).prop_map(|pieces| Value::from(pieces.concat()));
    text.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            (inner.clone(), inner)
                .prop_map(|(a, b)| json!({"details": a, "durationMs": 7, "toolUseResult": b})),
        ]
    })
}

/// A call and its result in each host, and each kind of line that has a part to skip.
fn records(host: Host, bulk: &Value) -> Vec<Value> {
    let text = json!([{"type": "text", "text": bulk.to_string()}]);
    let body = bulk.as_str().unwrap_or("\u{1b}[0m").repeat(3) + &" and more".repeat(80);
    match host {
        Host::Pi => {
            let call = json!({"type": "toolCall", "id": "c", "name": "x", "arguments": {"list": [], "details": bulk}});
            vec![
                json!({"type": "message", "message": {"role": "assistant", "content": [call]}}),
                json!({"type": "message", "message": {"role": "toolResult", "toolCallId": "c", "content": text, "details": bulk, "isError": true}}),
                json!({"type": "turn_end", "message": bulk}),
                json!({"type": "x", "content": [{"type": "text", "text": ""}], "message": {"role": "toolResult"}, "details": body}),
                json!({"type": "message", "message": {"role": "assistant", "content": [call]}}),
                json!({"type": "message", "message": {"role": "toolResult", "toolCallId": "c", "content": [{"type": "text", "text": body}], "isError": false, "nestedCalls": {"calls": [{"name": "x"}]}}}),
            ]
        }
        Host::Claude => {
            let call = json!({"type": "tool_use", "id": "c", "name": "x", "input": {"a": 1, "toolUseResult": bulk}});
            let call = json!({"type": "assistant", "message": {"id": "m", "content": [call]}});
            let result = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": text}]});
            let result = json!({"type": "user", "message": result, "toolUseResult": bulk, "cwd": "/deep".repeat(40)});
            let echo = |entry| json!({"type": "progress", "data": {"message": entry, "normalizedMessages": [result, bulk], "type": "agent_progress", "agentId": "a"}});
            let snapshot = json!({"attachment": {"type": "prompt_snapshot", "tools": bulk}, "type": "attachment"});
            let output = |is_error: bool| {
                let block = json!({"tool_use_id": "c", "type": "tool_result", "content": body, "is_error": is_error});
                json!({"type": "user", "message": {"role": "user", "content": [block]}, "toolUseResult": bulk})
            };
            let blob = json!({"type": "api-request-blob", "message": bulk});
            let (early, failed) = (output(false), output(true));
            vec![
                echo(&call), echo(&result), echo(&call), echo(&early), call.clone(), snapshot, blob, result,
                early.clone(), call.clone(), call.clone(), early, call, failed,
            ]
        }
        _ => [
            ("response_item", json!({"type": "function_call", "call_id": "call_1", "name": "x", "arguments": bulk.to_string()})),
            ("event_msg", json!({"type": "exec_command_end", "call_id": "call_1", "stdout": bulk, "exit_code": 1, "duration": {"secs": 2, "nanos": 0}})),
            ("response_item", json!({"type": "function_call_output", "call_id": "call_1", "output": text})),
            ("response_item", json!({"type": "function_call", "call_id": "call_2", "name": "x"})),
            ("response_item", json!({"type": "function_call_output", "call_id": "call_2", "output": format!("Command: {body}\nChunk ID: 1\nExit code: 2\nOutput:\n{body}")})),
            ("response_item", json!({"type": "reasoning", "summary": text, "encrypted_content": bulk})),
            ("response_item", json!({"type": "custom_tool_call", "call_id": "call_3", "name": "exec", "input": ""})),
            ("event_msg", json!({"type": "item_completed", "item": {"type": "CommandExecution", "id": "exec-1", "command": [body], "aggregated_output": bulk, "exit_code": 1}})),
            ("event_msg", json!({"type": "item_completed", "item": {"type": "CommandExecution", "id": "exec-2", "command": [body], "status": "completed", "aggregated_output": bulk, "exit_code": 0}})),
            ("response_item", json!({"type": "agent_message", "id": "m", "author": "/root", "recipient": "/root/a", "content": text})),
            ("event_msg", json!({"type": "token_count", "info": {"last_token_usage": {"input_tokens": 7}}, "rate_limits": {"primary": {"a": bulk}, "plan": body}})),
            ("compacted", json!({"replacement_history": bulk})),
            ("event_msg", json!({"type": "task_complete", "last_agent_message": bulk, "error": bulk})),
            ("session_meta", json!({"id": "next", "base_instructions": bulk, "cwd": "/w"})),
        ]
        .map(|(kind, payload)| json!({"type": kind, "payload": payload}))
        .into_iter()
        .chain([json!({"type": "x", "output": "", "payload": {"type": "function_call_output", "stdout": body}})])
        .collect(),
    }
}

/// Lines that are no record alone, but would be items of an array.
const STRAY: [&str; 5] = ["\r\n", "{\"a\":[{}\n{}]}\n", "{},{}\n", "{\"a\":\"}\n{\"}\n", "{\"a\":"];

#[test]
fn a_fold_that_needs_no_content_still_gets_each_call_and_its_command() {
    #[derive(Default)]
    struct Commands(Vec<(String, Option<usize>)>);
    impl Fold for Commands {
        type Records = Vec<(String, Option<usize>)>;
        const NEEDS_CONTENT: bool = false;

        fn observe(&mut self, event: &Event<'_>) {
            if let EventKind::Call(call) = &event.kind {
                self.0.push((call.name.into(), call.command.map(str::len)));
            }
        }

        fn finish(&mut self) -> Self::Records {
            std::mem::take(&mut self.0)
        }
    }

    let (long, folder) = ("\"}\n".repeat(200), tempfile::tempdir().unwrap());
    let write = || Call::named("write", json!({"path": "a", "content": long}));
    let answer = log_builder::Answer::calling([write(), Call::shell(&long), write()]);
    Session::new(Host::Pi, "s").prompt("Go").answer(answer).save(&folder).unwrap();
    let (_, records) = Logs::find([&folder]).unwrap().read(Commands::default).unwrap();
    let expected = [("write", None), ("bash", Some(long.len())), ("write", None)];
    assert_eq!(records[0], expected.map(|(name, length)| (name.to_owned(), length)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn skipping_changes_no_event(host in prop::sample::select(&HOSTS[..]), seed in 0..100u64, bulk in bulk()) {
        let session = generated(host, seed, Bytes(3000));
        let opening = session.text().lines().take(30).map(|line| line.parse().unwrap());
        let records: Vec<Value> = opening.chain(records(host, &bulk)).collect();
        let whole = records.iter().map(spaced).collect::<Vec<_>>().join("\n");
        prop_assert_eq!(everything(lines(records).as_bytes()), everything(whole.as_bytes()));
    }

    #[test]
    fn lines_that_are_parsed_at_once_give_what_each_gives_alone(
        hosts in prop::array::uniform2(prop::sample::select(&HOSTS[..])),
        changes in prop::collection::vec((any::<Index>(), prop::sample::select(&STRAY[..])), 0..4),
    ) {
        let mut log = hosts.map(|host| generated(host, 1, Bytes(20_000)).text().to_owned()).concat();
        for (place, stray) in changes {
            let starts = Vec::from_iter(log.match_indices('\n').map(|(feed, _)| feed + 1));
            log.insert_str(*place.get(&starts), stray);
        }
        prop_assert_eq!(everything(log.as_bytes()), everything(LineByLine(log.as_bytes())));
    }

    #[test]
    fn a_tear_inside_what_is_skipped_is_still_found(
        host in prop::sample::select(&HOSTS[..]),
        bulk in bulk(),
        line: Index,
        cut: Index,
    ) {
        let session = generated(host, 1, Bytes(1000));
        let line = line.get(&records(host, &bulk)).to_string();
        let log = [session.text().as_bytes(), &line.as_bytes()[..1 + cut.index(line.len() - 1)]].concat();
        prop_assert_eq!(everything(&log[..]), (everything(session.text().as_bytes()).0, Some(1)));
    }
}
