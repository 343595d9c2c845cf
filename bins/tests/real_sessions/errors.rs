//! Each real host is made to fail in many ways, and must be understood in its own words.

use std::fs;
use std::time::Duration;

use agent_host::Scratch;
use confusion::ErrorKind::{self, *};
use confusion::{Rules, Scorer, ToolUse};
use serde_json::{Value, json};
use session_model::{Filter, Logs};
use stub_provider::{Reply, Script, StubProvider, ToolCall};

use crate::hosts::{self, Row};

/// The hooks refuse any call that has this word.
const FORBIDDEN: &str = "pantry";

/// What a call comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Fails(ErrorKind),
    Lacks(&'static str),
    IsCutShort,
}

use Fate::*;

fn call(name: &str, arguments: Value) -> ToolCall {
    ToolCall::function(name, arguments)
}

#[test]
#[ignore = "needs pi"]
fn pi() {
    let edit = |old| json!({"path": "a.txt", "edits": [{"oldText": old, "newText": "fork"}]});
    let extension = format!(
        "export default (pi) => pi.on('tool_call', (call) => \
         JSON.stringify(call.input).includes('{FORBIDDEN}') ? {{block: true, reason: 'Not there.'}} : undefined);"
    );
    let calls = vec![
        (call("read", json!({"path": "b.txt"})), Fails(MissingPath)),
        (call("read", json!({"offset": 1})), Lacks("path")),
        (call("read", json!({"path": "a.txt", "offset": 99})), Fails(BadArguments)),
        (call("read", json!({"path": "long.txt"})), IsCutShort),
        (call("edit", edit("ladle")), Fails(EditMismatch)),
        (call("edit", edit("spoon")), Fails(EditMismatch)),
        (call("bash", json!({"command": "sleep 9", "timeout": 1})), Fails(Timeout)),
        (call("bash", json!({"command": "grep ladle a.txt"})), Fails(NoMatch)),
        (call("write", json!({"path": FORBIDDEN, "content": ""})), Fails(Blocked)),
    ];
    check(&hosts::PI, ("guard.mjs", extension), &["--extension", "./guard.mjs"], calls);
}

#[test]
#[ignore = "needs claude"]
fn claude_code() {
    let edit = |old| json!({"file_path": "a.txt", "old_string": old, "new_string": "fork"});
    let refusal = json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "Not there.",
    }});
    let hook = |tool: &str, then: &str| {
        let command = format!("if grep -q {FORBIDDEN}; then {then}; fi");
        json!({"matcher": tool, "hooks": [{"type": "command", "command": command}]})
    };
    let hooks = [hook("Write", "echo No. >&2; exit 2"), hook("Bash", &format!("echo '{refusal}'"))];
    let settings = json!({"hooks": {"PreToolUse": hooks}}).to_string();
    let calls = vec![
        (call("Read", json!({"file_path": "b.txt"})), Fails(MissingPath)),
        (call("Read", json!({"offset": 1})), Lacks("file_path")),
        (call("Read", json!({"file_path": "long.txt"})), Fails(TooLarge)),
        (call("Edit", edit("ladle")), Fails(EditMismatch)),
        (call("Edit", edit("spoon")), Fails(EditMismatch)),
        (call("Write", json!({"file_path": FORBIDDEN, "content": ""})), Fails(Blocked)),
        (call("Bash", json!({"command": format!("ls {FORBIDDEN}")})), Fails(Blocked)),
    ];
    check(&hosts::CLAUDE_CODE, ("hooks.json", settings), &["--settings", "hooks.json"], calls);
}

#[test]
#[ignore = "needs codex"]
fn codex() {
    let script = |source: String| ToolCall::freeform("exec", source);
    let patch = |file: &str| {
        let patch =
            format!("*** Begin Patch\n*** Update File: {file}\n@@\n-ladle\n+fork\n*** End Patch");
        script(format!("await tools.apply_patch({});", json!(patch)))
    };
    let calls = vec![
        (patch("a.txt"), Fails(EditMismatch)),
        (patch("b.txt"), Fails(MissingPath)),
        (script("await tools.exec_command({});".into()), Lacks("cmd")),
        (script("await tools.write_stdin({session_id: 1});".into()), Fails(Precondition)),
        ((hosts::CODEX.shell)("grep ladle a.txt"), Fails(NoMatch)),
    ];
    check(&hosts::CODEX, ("unused", String::new()), &[], calls);
}

#[test]
#[ignore = "needs gemini"]
fn gemini_cli() {
    let command = format!("if grep -q {FORBIDDEN}; then echo No. >&2; exit 2; fi");
    let hook = json!({"matcher": "write_file", "hooks": [{"type": "command", "command": command}]});
    let settings = json!({"hooks": {"BeforeTool": [hook]}}).to_string();
    let edit = json!({"file_path": "a.txt", "old_string": "ladle", "new_string": "fork", "instruction": "Swap."});
    let calls = vec![
        (call("read_file", json!({"file_path": "b.txt"})), Fails(MissingPath)),
        (call("read_file", json!({})), Lacks("file_path")),
        (call("read_file", json!({"file_path": "long.txt"})), IsCutShort),
        (call("replace", edit), Fails(EditMismatch)),
        ((hosts::GEMINI_CLI.shell)("grep ladle a.txt"), Fails(NoMatch)),
        (call("write_file", json!({"file_path": FORBIDDEN, "content": ""})), Fails(Blocked)),
    ];
    check(&hosts::GEMINI_CLI, (".gemini/settings.json", settings), &[], calls);
}

/// Runs the host's `own` calls and some common ones, in a workspace that has the file `extra`.
fn check(row: &Row, extra: (&str, String), args: &[&str], own: Vec<(ToolCall, Fate)>) {
    let common = [
        (call("whisk", json!({})), Fails(UnknownTool)),
        ((row.shell)("no-such-whisk"), Fails(MissingProgram)),
        ((row.shell)("head long.txt b.txt"), Fails(MissingPath)),
        ((row.shell)("sh test.sh"), Fails(CheckFailed)),
        ((row.shell)("cat long.txt"), IsCutShort),
    ];
    let (calls, expected): (Vec<_>, Vec<_>) = own.into_iter().chain(common).unzip();
    let scratch = Scratch::new().unwrap();
    let files = [
        ("a.txt", "spoon\nspoon\n".to_owned()),
        ("long.txt", "A drawer full of spoons.\n".repeat(20_000)),
        ("test.sh", "echo One spoon is bent.; exit 1".to_owned()),
        extra,
    ];
    for (name, text) in files {
        let path = scratch.folders().workspace.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let replies = calls.into_iter().map(|call| Reply::new().call(call));
    let script = Script::in_order(replies.chain([Reply::new().text("Done.")]));
    let stub = StubProvider::start(script).unwrap();
    let process = (row.launch)(scratch.folders(), &stub.url(), "Tidy the kitchen.", args);
    let output = process.timeout(Duration::from_secs(180)).run().unwrap();
    assert!(output.ending.is_success(), "{}", output.stderr);

    let (rules, logs) = (Rules::default(), Logs::find([&scratch.folders().home]).unwrap());
    let (corpus, scores) = logs.read(|| Scorer::new(&rules)).unwrap();
    let calls = ToolUse::new(&corpus, scores, &rules, &Filter::default());
    let clusters = calls.clusters();
    let issued = calls.calls().filter(|(call, _)| !call.is_nested());
    let found = issued.zip(&expected).map(|((call, score), &expected)| {
        let cluster = clusters.iter().find(|one| one.calls.iter().any(|own| own.id == call.id));
        // A command that fails inside a script is a nested error.
        let mut nested = call.later().filter(|nested| nested.parent == Some(call.id));
        let error = score.error.or_else(|| nested.find_map(|nested| calls.score(nested).error));
        match expected {
            Lacks(name) if cluster.is_some_and(|one| one.parameter == Some(name)) => Some(expected),
            _ => error.map(Fails).or(score.cut_short.then_some(IsCutShort)),
        }
    });
    assert_eq!(Vec::from_iter(found), Vec::from_iter(expected.iter().copied().map(Some)));
}
