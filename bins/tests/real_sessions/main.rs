//! Each real host plays a session with a subagent, a compaction, a failing call, a provider error
//! and a resume. Our figures for its logs must be what the stub served.
#![cfg(test)]
#![cfg(unix)]

mod errors;
mod hosts;
mod script;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use agent_host::Scratch;
use assert_cmd::prelude::*;
use serde_json::{Value, json};
use session_model::Usage;
use stub_provider::{Served, StubProvider};

use self::hosts::Row;
use self::script::{ECHO, FAILING_CALLS, PROMPTS, REMARK, SUMMARY, script};

#[test]
#[ignore = "needs pi"]
fn pi() {
    check(&hosts::PI);
}

#[test]
#[ignore = "needs claude"]
fn claude_code() {
    check(&hosts::CLAUDE_CODE);
}

#[test]
#[ignore = "needs codex"]
fn codex() {
    check(&hosts::CODEX);
}

#[test]
#[ignore = "needs gemini"]
fn gemini_cli() {
    check(&hosts::GEMINI_CLI);
}

#[test]
#[ignore = "needs opencode"]
fn opencode() {
    check(&hosts::OPENCODE);
}

#[test]
#[ignore = "needs copilot"]
fn copilot_cli() {
    check(&hosts::COPILOT_CLI);
}

fn check(row: &'static Row) {
    let scratch = Scratch::new().unwrap();
    let mut answers = play(row, &scratch);
    answers.retain(|served| served.usage.is_some());
    let is_full = |served: &Served| served.usage.unwrap().cache_read > row.full_context;
    let after_full = answers.iter().position(is_full).unwrap() + 1;
    let summaries: Vec<_> = match row.is_summary_alongside {
        Some(is_summary) => answers.extract_if(.., |served| is_summary(&served.request)).collect(),
        None => answers.drain(after_full..after_full + row.summaries).collect(),
    };
    let logged = answers.iter().chain(summaries.iter().filter(|_| row.logs_summaries));
    let mut tokens = json!(logged.clone().filter_map(|served| served.usage).sum::<Usage>());
    // Every response writes to the cache, so none means that the API has no such figure.
    if tokens["cache_write"] == 0 {
        tokens["cache_write"] = Value::Null;
    }
    let served = json!({
        "tokens": tokens,
        "responses": logged.count(),
        "calls": answers.iter().map(|served| served.calls.len()).sum::<usize>(),
        "errors": FAILING_CALLS,
        "requests": answers.len(),
        "prompts": PROMPTS.len(),
    });

    let home = &scratch.folders().home;
    let cost = &report(env!("CARGO_BIN_EXE_tool-cost"), &[], home)["sessions"];
    let time = report(env!("CARGO_BIN_EXE_active-time"), &["--by", "prompt"], home);
    // A command that fails inside a script is a nested error.
    let tools = cost["tools"].as_array().unwrap();
    let errors =
        tools.iter().flat_map(|tool| ["errors", "nested_errors"].map(|key| tool[key].as_u64()));
    // Row 0 holds any time before the first prompt.
    let rows = time["rows"].as_array().unwrap();
    let measured = json!({
        "tokens": cost["tokens"],
        "responses": cost["responses"],
        "calls": cost["calls"],
        "errors": errors.sum::<Option<u64>>(),
        "requests": time["total"]["requests"],
        "prompts": rows.iter().filter(|row| row["nested"] != true).count(),
    });
    assert!(measured == served, "\nmeasured {measured}\n  served {served}");
}

/// Runs the prompts, and makes sure that the host followed the script.
fn play(row: &'static Row, scratch: &Scratch) -> Vec<Served> {
    let (script, expected) = script(row);
    let stub = StubProvider::start(script).unwrap();
    for (prompt, args) in PROMPTS.into_iter().zip([&[][..], row.resume, row.resume]) {
        let process = (row.launch)(scratch.folders(), &stub.url(), prompt, args);
        let output = process.timeout(Duration::from_secs(180)).run().unwrap();
        assert!(output.ending.is_success(), "{}", output.stderr);
    }
    let served = stub.served();
    assert_eq!(served.len(), expected, "the host left the script");
    let last = served[expected - 1].request.body.to_string();
    assert!(last.contains(SUMMARY) && !last.contains(REMARK), "no compacted session was resumed");
    assert!(last.contains(ECHO), "the compaction took more requests than the script allows");
    served
}

/// The JSON report of `program` on the logs that it finds under `home`.
fn report(program: &str, args: &[&str], home: &Path) -> Value {
    let mut command = Command::new(program);
    let assert = command.env_clear().env("HOME", home).args(args).arg("--json").assert().success();
    serde_json::from_slice(&assert.get_output().stdout).unwrap()
}
