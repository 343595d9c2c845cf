//! Follows `docs/walkthrough.md` from its first command to its last.
//!
//! Each `sh` block must succeed. If a `text` block follows it, that must be what it prints, apart
//! from spacing and with `…` standing for anything left out.

use std::path::Path;
use std::{env, fs};

use log_builder::{Call, Planted};
use session_model::{Host, Tokens, Usage};
use stub_provider::{Reply, Request};

use crate::lab::{Lab, PROGRAM, Ran, shell};

/// The fewest that give a verdict.
const TASKS: u32 = 6;

#[test]
#[ignore = "needs Claude Code"]
fn the_walkthrough_leads_from_logs_to_a_verdict() {
    let lab = Lab::paid(Host::Claude, model);
    lab.sh("rm -r tool-ab.toml tasks");
    plant_logs(&lab);
    commit_fixes(&lab);

    let programs = Path::new(PROGRAM).parent().unwrap();
    let path = format!("{}:{}", programs.display(), env::var("PATH").unwrap());
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/walkthrough.md");
    let page = fs::read_to_string(page).unwrap();
    for (script, after) in page.split("```sh\n").skip(1).filter_map(|it| it.split_once("```\n")) {
        let mut shell = lab.program("sh");
        shell.args(["-ec", &format!("exec 2>&1\n{script}")]).env("PATH", &path);
        let printed = Ran::from(shell.env("COLUMNS", "100").output().unwrap()).exits(0).stdout;
        let shown = after.strip_prefix("\n```text\n").and_then(|rest| rest.split("```").next());
        for part in shown.unwrap_or_default().split('…') {
            let is_printed = words(&printed).contains(&words(part));
            assert!(is_printed, "the page shows\n{part}\nbut {script} prints\n{printed}");
        }
        if script.contains("tool-ab init") {
            let url = lab.stub_url().unwrap();
            lab.extend(&format!("[provider.env]\nANTHROPIC_BASE_URL = {url:?}"));
        }
    }
    assert!(lab.path("report.html").exists() && lab.path("tool-ab-results/report.html").exists());
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn plant_logs(lab: &Lab) {
    let long_tests = |n| Call::shell(&format!("npm test -- suite{n}"));
    let planted = Planted::large_results(Host::Claude, long_tests);
    planted.session.save(lab.outside("home/.claude/projects/shop")).unwrap();
}

/// A library that gains one function, with its test, in each commit.
fn commit_fixes(lab: &Lab) {
    lab.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    lab.sh(&format!(
        r#"git config user.name A; git config user.email a@example.org
        mkdir test; touch lib.js; git add .; git commit -qm Start
        for n in $(seq {TASKS}); do
            echo "exports.is$n = true" >>lib.js
            echo "require('assert')(require('../lib').is$n)" >test/$n.test.js
            git add .; git commit -qm "Add $n"
        done"#
    ));
}

/// Solves any of those tasks with one command, which prints 12 kB to 27 kB. The next request pays
/// for as much of that as the host passes on, to the nearest thousand tokens below.
fn model(request: &Request) -> Reply {
    const SOLVE: &str = r#"n=$(ls test | wc -l); echo "exports.is$n = true" >>lib.js
        yes 'PASSED' | head -c $((9000 + 3000 * n))"#;
    let lines = request.body.to_string().matches("PASSED").count() as u64;
    let input = Tokens(6_000 + 2 * lines / 1000 * 1000);
    let reply =
        if request.turn() == 0 { shell(request, SOLVE) } else { Reply::new().text("Done.") };
    reply.usage(Usage { input, output: Tokens(100), ..Usage::default() })
}
