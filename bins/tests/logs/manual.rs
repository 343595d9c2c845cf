//! Runs the manual's examples on the sample data.
//!
//! A `sh` block that names `testdata` must succeed. If a `text` block follows it, that must be what
//! it prints at 100 columns, with a line of `…` standing for any lines left out.
#![cfg(unix)]

use std::fs;
use std::path::Path;

use crate::{User, repository, text};

const PAGES: [&str; 7] = [
    "README.md",
    "docs/advice.md",
    "docs/bill.md",
    "docs/tool-use.md",
    "docs/time.md",
    "docs/pairs.md",
    "docs/export.md",
];

#[test]
fn the_examples_run_and_print_what_is_shown() {
    let programs = Path::new(env!("CARGO_BIN_EXE_tool-cost")).parent().unwrap();
    let path = format!("{}:/usr/bin:/bin", programs.display());
    for page in PAGES {
        let user = User::new();
        std::os::unix::fs::symlink(repository().join("testdata"), user.path("testdata")).unwrap();
        let manual = fs::read_to_string(repository().join(page)).unwrap();
        let blocks = manual.split("```sh\n").skip(1).filter_map(|rest| rest.split_once("```\n"));
        let examples: Vec<_> = blocks.filter(|(script, _)| script.contains("testdata/")).collect();
        assert!(!examples.is_empty(), "{page}");

        for (script, after) in examples {
            let script = script.replace("cargo run --release --bin tool-cost --", "tool-cost");
            let printed = text(
                user.command("/bin/sh", &["-ec", &script]).env("PATH", &path).env("COLUMNS", "100"),
            );
            let shown = after.strip_prefix("\n```text\n").and_then(|rest| rest.split("```").next());
            for part in shown.unwrap_or_default().split("…\n") {
                assert!(
                    printed.contains(part),
                    "{page} shows\n{part}\nbut {script} prints\n{printed}"
                );
            }
        }
    }
}
