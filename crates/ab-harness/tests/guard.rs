//! Noticing changes to protected trees.
#![cfg(all(feature = "runner", unix))]
#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::process::Command;

use ab_harness::runner::Guard;

fn sh(folder: &Path, script: &str) {
    let mut sh = Command::new("sh");
    sh.args(["-ec", script])
        .current_dir(folder)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    assert!(sh.status().unwrap().success(), "{script}");
}

/// Runs each script in turn, and gives what the guard saw after it.
fn seen<const N: usize>(setup: &str, scripts: [&str; N]) -> [String; N] {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    sh(&root, setup);
    let mut guard = Guard::new(vec![root.clone()], vec![root.join("out")]).unwrap();
    scripts.map(|script| {
        sh(&root, script);
        let changes = guard.changes().unwrap();
        let names: Vec<_> = changes
            .iter()
            .map(|path| path.strip_prefix(&root).unwrap().to_str().unwrap())
            .collect();
        names.join(" ")
    })
}

const CHECKOUT: &str = "git init -q; echo built >.gitignore; echo one >a; echo two >b; git add .";

#[test]
fn it_sees_what_git_tracks_or_would_add() {
    let scripts = [
        "echo uno >a",
        "mkdir d; touch d/new",
        "rm b",
        "chmod +x a",
        "ln -s a link",
        "ln -sf d/new link",
    ];
    assert_eq!(seen(CHECKOUT, scripts), ["a", "d/new", "b", "a", "link", "link"]);
}

#[test]
fn it_passes_over_the_ignored_the_excluded_and_the_merely_touched() {
    let scripts = [
        "touch built",
        "mkdir out; touch out/result",
        "touch a; echo two >b",
        "git rm -q --cached a",
    ];
    assert_eq!(seen(CHECKOUT, scripts), [""; 4]);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let setup = format!("{CHECKOUT}; touch -t 202001010000 a; sleep 3.1");
    assert_eq!(seen(&setup, ["true", "echo uno >a; touch -t 202001010000 a"]), ["", "a"]);
}

#[test]
fn it_looks_into_nested_repositories() {
    let setup = format!("{CHECKOUT}; git init -q inner; echo one >inner/a");
    assert_eq!(seen(&setup, ["echo uno >inner/a"]), ["inner/a"]);
}

#[test]
fn a_submodule_that_was_never_fetched_is_empty() {
    let link =
        "git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,module";
    assert_eq!(seen(&format!("{CHECKOUT}; mkdir module; {link}"), ["echo uno >a"]), ["a"]);
}

#[test]
fn outside_git_every_file_counts() {
    assert_eq!(seen("mkdir d; echo one >d/a", ["echo uno >d/a; mkfifo pipe"]), ["d/a pipe"]);
}
