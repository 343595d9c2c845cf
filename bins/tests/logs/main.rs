//! `tool-cost --sessions` and `active-time`, as a user runs them.
#![allow(clippy::unwrap_used)]

mod active_time;
mod bill;
#[cfg(unix)]
mod cache;
mod export;
mod manual;
mod tool_cost;

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn samples() -> String {
    repository().join("testdata/sessions").display().to_string()
}

/// Someone with an empty home folder, who works in it.
struct User(TempDir);

impl User {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.0.path()).env_clear();
        command.env("HOME", self.0.path()).env("USERPROFILE", self.0.path()).env("TZ", "UTC");
        command
    }

    fn tool_cost(&self, arguments: &[&str]) -> Command {
        self.command(env!("CARGO_BIN_EXE_tool-cost"), arguments)
    }

    fn active_time(&self, arguments: &[&str]) -> Command {
        self.command(env!("CARGO_BIN_EXE_active-time"), arguments)
    }
}

fn text(command: &mut Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
}

fn json(command: &mut Command) -> Value {
    text(command.arg("--json")).parse().unwrap()
}
