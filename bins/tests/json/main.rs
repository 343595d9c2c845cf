//! Holds the manual's JSON keys to what the programs print, in both directions.
#![cfg(unix)]
#![cfg(test)]

mod inputs;
mod page;
#[path = "../verdicts/samples.rs"]
mod samples;

use std::path::{Path, PathBuf};
use std::{env, fs};

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

use crate::page::{Page, tables};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// A home folder with the sample data and a finished experiment, and what has been printed there.
struct Reader {
    home: TempDir,
    page: Page,
}

impl Reader {
    fn new() -> Self {
        let home = samples::experiment();
        let testdata = home.path().join("testdata");
        std::os::unix::fs::symlink(repository().join("testdata"), testdata).unwrap();
        inputs::write(home.path());
        Self { home, page: Page::read() }
    }

    fn sh(&self, script: &str) -> Vec<u8> {
        let programs = Path::new(env!("CARGO_BIN_EXE_tool-cost")).parent().unwrap();
        let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.home).env_clear();
        shell.env("HOME", self.home.path()).env("PATH", path);
        shell.assert().success().get_output().stdout.clone()
    }

    /// Runs `command`, and compares what it prints with the page's table for it.
    fn run(&mut self, command: &str, arguments: &str) {
        let printed = self.sh(&format!("{command} {arguments} --json"));
        let mut printed: Value = serde_json::from_slice(&printed).unwrap();
        assert_eq!(printed.as_object_mut().unwrap().remove("schema"), Some(1.into()));
        self.page.compare(&command.replace("tool-ab run", "tool-ab report"), &printed);
    }

    /// Nothing that was printed is missing from the page, and each of the keys `due` was printed.
    #[track_caller]
    fn assert_agrees(&self, due: impl Fn(&str) -> bool) {
        let undocumented = &self.page.undocumented;
        let unprinted: Vec<_> = self.page.unprinted().filter(|key| due(key)).collect();
        assert!(
            undocumented.is_empty() && unprinted.is_empty(),
            "docs/json.md lacks {undocumented:#?}\nand nothing printed its {unprinted:#?}"
        );
    }
}

fn needs_a_host(key: &str) -> bool {
    key.starts_with("tool-ab check.") || key == "tool-cost.declarations_by_host"
}

#[test]
fn the_page_lists_exactly_the_keys_that_are_printed() {
    let mut reader = Reader::new();
    for flags in ["-v", "--by host", "--list errors", "--list misses"] {
        reader.run("tool-cost", &format!("testdata/sessions logs {flags}"));
    }

    let notes = "--declarations --from testdata/declarations/notes-tools.json";
    reader.sh(&format!("tool-cost {notes} -o baseline.json"));
    let gates = "--baseline baseline.json --exclude-tools list_notes --max-tokens 999 --max-growth";
    reader.run("tool-cost", &format!("{notes} {gates} 5% --tool open_note"));
    reader.run("tool-cost", &format!("{notes} {gates} 50 --model claude-sonnet-4-6"));
    reader.run("tool-cost", "--declarations --from flawed.json --sessions testdata/sessions");

    for by in "session prompt model host version project hour day week month command".split(' ') {
        reader.run("active-time", &format!("logs --by {by} --gaps 3 --quote"));
    }
    reader.run("active-time", "testdata/pairs/a --phase green=^/green");
    reader.run("active-time", "all --by arm");
    reader.run("active-time pairs", "--manifest pairs.csv");

    reader.run("tool-ab report", "all");
    reader.run("tool-ab report", "testdata/ab/runs.csv");
    reader.run("tool-ab review", "all");
    reader.run("tool-ab review", "all --reveal");
    reader.run("tool-ab init", "experiment");
    reader.sh("git init -q; git config user.name A; git config user.email a@example.org
        echo false >lib.sh; git add lib.sh; git commit -qm Start
        mkdir tests; echo true >lib.sh; echo '. ./lib.sh' >tests/a.sh
        git add lib.sh tests; git commit -qm Fix");
    reader.run("tool-ab tasks", "--from-git --test 'sh {files}'");

    reader.assert_agrees(|key| !needs_a_host(key));
}

#[test]
#[ignore = "needs Pi and Codex"]
fn so_it_does_for_the_commands_that_start_a_host() {
    let mut reader = Reader::new();
    reader.run("tool-cost", "--declarations --host pi,codex");
    reader.sh("tool-ab init --host codex");
    reader.run("tool-ab check", "--models gpt-5.5");
    reader.run("tool-ab run", "--rehearse --tasks edit --repeat 1");
    reader.assert_agrees(needs_a_host);
}

/// They give keys in columns headed "in JSON", and in sentences that begin with "In JSON".
#[test]
fn other_pages_give_only_keys_of_that_page() {
    let (page, mut given) = (Page::read(), 0);
    for file in fs::read_dir(repository().join("docs")).unwrap() {
        let path = file.unwrap().path();
        let Ok(text) = fs::read_to_string(&path) else { continue };
        let sentences = text.split("In JSON").skip(1);
        let mut places: Vec<_> =
            sentences.filter_map(|rest| rest.split(". ").next()?.split(".\n").next()).collect();
        for table in tables(&text) {
            let column = table[0].iter().position(|heading| heading.starts_with("in JSON"));
            places.extend(table.iter().filter_map(|row| row.get(column?)));
        }
        for key in places.iter().flat_map(|place| place.split('`').skip(1).step_by(2)) {
            assert!(key.split('.').all(|name| page.lists(name)), "{}: {key}", path.display());
            given += 1;
        }
    }
    assert_ne!(given, 0);
}
