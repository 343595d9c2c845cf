//! How long shell commands took.

use active_time::CommandTimes;
use log_builder::{Answer, Call, HOSTS, Session, at, lines};
use serde_json::{Value, json};

use crate::with_analysis;

fn commands(logs: &[&str]) -> Vec<CommandTimes> {
    with_analysis(logs, |analysis| analysis.durations().1)
}

#[test]
fn commands_are_named_by_their_program_and_count_once_in_copies() {
    for host in HOSTS {
        let mut session = Session::new(host, "s");
        session.prompt("Go");
        for (command, millis) in
            [("cd app && cargo test -q", 9000), ("ls", 1000), ("cargo test", 5000)]
        {
            session.call(Call::shell(command).taking(millis));
        }
        session.call(Call::edit("a", "")).answer(Answer::saying("Done"));
        let found = commands(&[session.text(), session.text()]);
        let found =
            found.iter().map(|it| (&*it.name, it.durations.calls, it.durations.sum.unwrap().0));
        assert_eq!(Vec::from_iter(found), [("cargo test", 2, 14_000), ("ls", 1, 1000)], "{host}");
    }
}

#[test]
fn a_commands_polls_are_part_of_its_run() {
    let line = |second: i64, kind, payload| json!({"timestamp": at(second * 1000), "type": kind, "payload": payload});
    let call = |second, seconds: i64, name, arguments: Value, state| {
        let id = format!("call{second}");
        let output =
            format!("Chunk ID: 1\nWall time: {seconds} seconds\nProcess {state}\nOutput:\n");
        let call = json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()});
        let result = json!({"type": "function_call_output", "call_id": id, "output": output});
        [line(second, "response_item", call), line(second + seconds, "response_item", result)]
    };
    let (running, poll) = ("running with session ID 7", || json!({"session_id": 7, "chars": ""}));
    let calls = [
        call(1, 10, "exec_command", json!({"cmd": "make all"}), running),
        call(12, 30, "write_stdin", poll(), running),
        call(43, 5, "write_stdin", poll(), "exited with code 0"),
        call(50, 2, "exec_command", json!({"cmd": "make clean"}), "exited with code 0"),
    ];
    let header = line(0, "session_meta", json!({"id": "s", "cwd": "/"}));
    let [make] = &commands(&[&lines([header].into_iter().chain(calls.concat()))])[..] else {
        panic!()
    };
    assert_eq!((&*make.name, make.durations.calls, make.polls), ("make", 2, 2));
    assert_eq!(
        [make.durations.percentiles.p99, make.durations.sum].map(|it| it.unwrap().0),
        [45_000, 47_000]
    );
}
