use log_builder::lines;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use session_model::EventKind;

use super::{call, completed, line, output, work};
use crate::described;

const PATCH: &str = r#""*** Begin Patch\n*** Update File: a.txt\n*** End Patch""#;

fn script(source: &str) -> Value {
    line(
        "response_item",
        json!({"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": source}),
    )
}

/// The end of a script that printed these.
fn done(printed: &[&str]) -> Value {
    let blocks = ["Script completed\nOutput:\n"].iter().chain(printed);
    let mut result = output("");
    result["payload"]["output"] = blocks.map(|text| json!({"text": text})).collect();
    result
}

fn threw(error: &str) -> Value {
    output(&format!("Script failed\nOutput:\nScript error:\n{error}"))
}

fn ran(command: &str, exit_code: i32) -> Value {
    completed(json!({
        "type": "CommandExecution", "id": format!("exec-{command}"), "process_id": "7",
        "command": ["sh", "-lc", command], "exit_code": exit_code,
    }))
}

#[test]
fn a_call_with_an_event_counts_once() {
    let source = "await tools.exec_command({cmd: 'false'}); await tools.view_image({path: 'a'})";
    let viewed = completed(json!({"type": "ImageView", "id": "exec-2", "path": "a"}));
    assert_eq!(
        work([script(source), ran("false", 1), viewed, done(&[])]),
        ["exec", "exec_command in 0", "1 failed", "view_image in 0", "2 success", "0 success"]
    );
}

#[test]
fn a_call_without_an_event_is_read_from_the_source() {
    let source = r#"// tools.comment()
        const said = "tools.text()", pattern = /['"]/;
        await tools.update_plan({}); text(await tools["exec_command"]({cmd: `ls`}));"#;
    let found = |printed| work([script(source), done(printed)]);
    let expected =
        ["exec", "update_plan in 0", "1 success", "exec_command in 0", "2 failed", "0 success"];
    assert_eq!(found(&[r#"{"chunk_id":"a","exit_code":2,"output":""}"#]), expected);
    assert_eq!(found(&["only its output"])[4..], ["2 unknown", "0 success, hiding calls"]);
}

#[test]
fn the_call_that_threw_has_the_error_and_later_ones_never_ran() {
    let cases = [
        (
            format!("const p = {PATCH}; await tools.apply_patch(p)"),
            "apply_patch verification failed",
            "apply_patch",
            "failed",
        ),
        (
            "await tools.view_image({})".into(),
            "unable to locate image at `a`",
            "view_image",
            "failed",
        ),
        (
            "await tools.paint()".into(),
            "TypeError: tools.paint is not a function\n    at 1",
            "paint",
            "rejected",
        ),
    ];
    for (source, error, tool, outcome) in cases {
        assert_eq!(
            work([script(&format!("{source}; await tools.update_plan({{}})")), threw(error)]),
            ["exec".into(), format!("{tool} in 0"), format!("1 {outcome}"), format!("0 {outcome}")]
        );
    }
    let refused = threw("Command blocked by PreToolUse hook: no");
    assert_eq!(work([script("await tools.exec_command({cmd})"), refused])[2], "1 denied");
    assert_eq!(work([script("tools.a(); let = ;"), threw("SyntaxError: =")]), ["exec", "0 failed"]);
}

#[test]
fn a_script_whose_calls_cannot_be_told_hides_them() {
    let sources = [
        "for (const cmd of all) await tools.exec_command({cmd})",
        "if (ready) await tools.update_plan({})",
        "await tools[name]({})",
        "const {apply_patch} = tools",
        "try { await tools.apply_patch(patch) } catch {}",
        "text(`${await tools.update_plan({})}`)",
    ];
    for source in sources {
        assert_eq!(
            work([script(source), done(&[])]),
            ["exec", "0 success, hiding calls"],
            "{source}"
        );
    }
    let with_events = work([script(sources[0]), ran("a", 0), ran("b", 0), done(&[])]);
    assert_eq!((with_events.len(), &*with_events[5]), (6, "0 success"));
}

#[test]
fn a_command_that_outlives_its_script_ends_late() {
    for printed in [r#"{"chunk_id":"a","session_id":7,"output":""}"#, ""] {
        let mut ended = ran("make", 2);
        ended["payload"]["item"]["duration"] = json!({"secs": 30, "nanos": 0});
        let found = work([
            script("text(await tools.exec_command({cmd: 'make'}))"),
            done(&[printed]),
            script("await tools.write_stdin({session_id: 7})"),
            ended,
            done(&[]),
        ]);
        let polled = if printed.is_empty() { "" } else { " for 1" };
        let poll = format!("write_stdin in 2{polled}");
        assert_eq!(
            found[4..],
            [&format!("exec{polled}"), "1 later failed", &poll, "3 success", "2 success"]
        );
    }
}

#[test]
fn a_script_that_fails_during_a_wait_has_the_failure() {
    let found = work([
        script("await tools.exec_command({cmd: 'make'}); null.x"),
        output("Script running with cell ID 4\nOutput:\n"),
        call("wait", json!({"cell_id": "4"})),
        ran("make", 0),
        threw("TypeError\n    at 1"),
    ]);
    assert_eq!(
        found[2..],
        ["wait for 0", "exec_command in 0", "2 success", "0 later failed", "1 success"]
    );
}

#[test]
fn equal_commands_in_one_folder_have_equal_arguments() {
    let in_folder = |cwd: &str| {
        let mut event = ran("rg x", 0);
        event["payload"]["item"]["cwd"] = cwd.into();
        event
    };
    let log = lines([
        line("session_meta", json!({"id": "a", "cwd": "/my work"})),
        script("await tools.exec_command({cmd: 'rg x', yield_time_ms: 1})"),
        done(&[]),
        script("for (;;) await tools.exec_command({cmd: 'rg x'})"),
        in_folder("file:///my%20work"),
        in_folder("file:///lib"),
    ]);
    let arguments = described(log, |event| match event.kind {
        EventKind::Call(call) => call.parent.map(|_| call.arguments.to_string()),
        _ => None,
    });
    assert_eq!(
        arguments,
        [r#"{"cmd":"rg x"}"#, r#"{"cmd":"rg x"}"#, r#"{"cmd":"rg x","workdir":"/lib"}"#]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_source_gives_each_call_one_result(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "tools.", "tools.exec_command(", "tools.apply_patch(", "{cmd:", PATCH, "(", ")", "}", "'", "\"",
            "`", "${", "\\", "/", "/*", "//", "\n", "é", " for ", "[", "]",
        ]), 0..24),
        error in prop::option::of("apply_patch verification failed|Error"),
    ) {
        let found = work([script(&pieces.concat()), error.map_or(done(&[]), |error| threw(&error))]);
        let results = found.iter().filter(|entry| entry.starts_with(|c: char| c.is_ascii_digit()));
        prop_assert_eq!(results.count() * 2, found.len());
    }
}
