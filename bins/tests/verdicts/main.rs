//! `tool-ab report` and `tool-ab review`, as a user runs them.
#![cfg(test)]

mod causes;
mod folders;
mod jobs;
mod review;
mod samples;
mod tables;

use std::path::Path;

use assert_cmd::Command;
use serde_json::Value;

/// `tool-ab` with `arguments`, in `folder`, which is also its home.
fn tool_ab(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tool-ab"));
    command.env_clear().env("HOME", folder).current_dir(folder).args(arguments.split(' '));
    command
}

/// What the command prints, with wrapped lines joined.
fn words(folder: &Path, arguments: &str) -> String {
    let stdout = tool_ab(folder, arguments).assert().success().get_output().stdout.clone();
    String::from_utf8(stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_slice(
        &tool_ab(folder, arguments).arg("--json").assert().success().get_output().stdout,
    )
    .unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in: {text}");
}

#[track_caller]
fn assert_refused(folder: &Path, arguments: &str, message: &str) {
    tool_ab(folder, arguments)
        .assert()
        .code(2)
        .stdout("")
        .stderr(predicates::str::contains(message));
}
