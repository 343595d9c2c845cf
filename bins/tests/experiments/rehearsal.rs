//! From nothing to a rehearsed experiment.

use std::collections::BTreeSet;

use ab_harness::stored::{ResultsFolder, RunOutcome};
use session_model::{Event, EventKind, Host, Roles, read_file};

use crate::lab::Lab;

/// Asserts that every run passed, and returns how many there were.
#[track_caller]
fn assert_all_pass(lab: &Lab) -> usize {
    let records = lab.records();
    assert!(
        records.iter().all(|run| run.outcome == RunOutcome::Pass && run.rehearsal),
        "{records:#?}"
    );
    records.len()
}

/// The tools that each arm's traces declare, which must agree with its capture.
fn declared(folder: &ResultsFolder) -> BTreeSet<(String, String)> {
    let mut arms = BTreeSet::new();
    for run in &folder.records {
        let mut tools = Vec::new();
        let note = |event: &Event<'_>| {
            if let EventKind::Toolset(Some(set)) = event.kind {
                tools = set.tools.iter().map(|tool| tool.name.to_string()).collect();
            }
        };
        read_file(folder.layout.trace(&run.id).join("stream.jsonl"), &Roles::new(), note).unwrap();
        let captured = folder.manifest.design.arms.iter().find(|arm| arm.name == run.key.arm);
        assert_eq!(tools, captured.unwrap().tools);
        tools.sort();
        arms.insert((run.key.arm.clone(), tools.join(" ")));
    }
    arms
}

fn arms<const N: usize>(arms: [(&str, &str); N]) -> BTreeSet<(String, String)> {
    arms.map(|(arm, tools)| (arm.into(), tools.into())).into()
}

#[test]
#[ignore = "needs Pi"]
fn a_rehearsal_of_the_starter_tasks_passes_them_all() {
    let lab = Lab::new();
    lab.tool_ab("init").exits(0);
    lab.tool_ab("run --rehearse --repeat 1 --out out").exits(0).says("This is a rehearsal");
    assert_eq!(assert_all_pass(&lab), 17 * 3);

    let folder = lab.results();
    let expected = [
        ("stock", "bash edit read write"),
        ("search-tools", "bash edit find grep ls read write"),
        ("no-ls-find", "bash edit grep read write"),
    ];
    assert_eq!(declared(&folder), arms(expected));
    let scores = || folder.records.iter().map(|run| run.score.as_ref().unwrap());
    assert!(scores().all(|score| score.errors == Some(0) && score.calls_before_touch.is_some()));
    let calls = scores().map(|score| score.tool_calls).sum::<u64>();
    assert_eq!(confusion::score([lab.path("out")]).unwrap().calls, calls);
    for report in ["summary.md", "verdict.md", "report.html"] {
        assert!(lab.read(&format!("out/{report}")).contains("rehearsal"));
    }
}

#[test]
#[ignore = "needs Pi"]
fn an_extension_gets_the_four_classic_arms() {
    let lab = Lab::new();
    // Its `edit` takes other arguments than Pi's, so the script must fall back on the shell.
    lab.write("index.ts", r#"export default (pi) => ["outline", "edit"].forEach((name) => pi.registerTool({
        name, label: name, description: "Use grep first.", execute: async () => ({ content: [] }),
        parameters: { type: "object", properties: { anchor: { type: "string" } }, required: ["anchor"] } }));"#);
    lab.tool_ab("init experiment -e index.ts").exits(0);
    lab.tool_ab("run -f experiment --rehearse --repeat 1 --tasks due-on-sunday --out out")
        .exits(0)
        .says("Arm no-ls-find-grep excludes find, grep and ls, which its other tools still name");
    assert_eq!(assert_all_pass(&lab), 4);
    let expected = [
        ("stock", "bash edit read write"),
        ("extension", "bash edit find grep ls outline read write"),
        ("no-ls-find", "bash edit grep outline read write"),
        ("no-ls-find-grep", "bash edit outline read write"),
    ];
    assert_eq!(declared(&lab.results()), arms(expected));
}

#[test]
#[ignore = "needs Pi and mcp-server-filesystem"]
fn a_server_that_no_run_calls_is_pointed_out() {
    let lab = Lab::new();
    let init = lab
        .program(crate::lab::PROGRAM)
        .args(["init", "--mcp", "fs=mcp-server-filesystem ."])
        .output();
    crate::lab::Ran::from(init.unwrap()).exits(0);
    lab.tool_ab("run --rehearse --repeat 1 --tasks replace-a-block --out out")
        .exits(0)
        .says("Never called: the tools that set mcp apart from stock")
        .says("mcp__fs__");
    assert_eq!(assert_all_pass(&lab), 2);
    assert!(declared(&lab.results()).iter().any(|(_, tools)| tools.contains("mcp__fs__read_file")));
}

#[test]
#[ignore = "needs Pi"]
fn a_revision_comes_without_its_tasks_and_with_its_setup() {
    let lab = Lab::new();
    lab.write("tool-ab.toml", "tasks = ['tasks']\nhost.name = 'pi'\n[[arm]]\nname = 'stock'");
    lab.write("old.txt", "committed\n");
    lab.write("tasks/tidy/instruction.md", "Tidy up.");
    lab.write("tasks/tidy/task.toml", "revision = 'HEAD'\nsetup = 'echo made >setup.txt'");
    lab.write("tasks/tidy/solution.sh", r"mkdir new; printf '\0\1' >new/blob; rm setup.txt");
    let holds_only =
        r#"[ "$(git ls-files | xargs)" = "old.txt setup.txt" ] && grep -q committed old.txt"#;
    lab.write(
        "tasks/tidy/check.sh",
        &format!("{holds_only} &&\r\n[ -s new/blob ] && [ ! -e setup.txt ]\r\n"),
    );
    let commit = "git add . && git -c user.name=t -c user.email=t@localhost commit -qm first";
    assert!(lab.program("sh").args(["-c", commit]).status().unwrap().success());
    lab.write("old.txt", "edited since\n");
    lab.tool_ab("run --rehearse --repeat 1 --out out").exits(0);
    assert_eq!(assert_all_pass(&lab), 1);
}

#[test]
#[ignore = "needs Pi and mcp-server-filesystem"]
fn the_manuals_experiment_runs_in_shards() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/experiments.md"))
            .unwrap();
    let last_block =
        |kind| manual.rsplit_once(&format!("```{kind}\n")).unwrap().1.split("```").next().unwrap();
    let lab = Lab::new();
    lab.tool_ab("init").exits(0);
    // A test cannot count on npm's registry.
    let experiment = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    lab.write("tool-ab.toml", &experiment.replace("version =", "# version ="));
    let mut commands = last_block("sh").lines().map(|line| line.strip_prefix("tool-ab").unwrap());
    let report = commands.next_back().unwrap();
    commands.for_each(|run| drop(lab.tool_ab(run).exits(0).says("a pretend $")));
    lab.tool_ab(report).exits(0).says("6 runs · 3 tasks · 2 arms");
}

fn assert_rehearses(host: Host) {
    let lab = Lab::new();
    lab.tool_ab(&format!("init --host {}", host.id())).exits(0);
    lab.tool_ab("run --rehearse --repeat 1 --tasks edit,garbled-credit --out out").exits(0);
    assert_eq!(assert_all_pass(&lab), 8);
    let records = lab.records();
    let scores = || records.iter().map(|run| run.score.as_ref().unwrap());
    assert!(scores().all(|score| score.errors == Some(0) && score.calls_before_touch.is_some()));
    // The script gives each response 50 tokens of output: no log is counted twice.
    assert!(scores().all(|score| score.tokens.output.0 == 50 * (score.tool_calls + 1)));
}

#[test]
#[ignore = "needs Claude Code"]
fn a_rehearsal_passes_on_claude_code() {
    assert_rehearses(Host::Claude);
}

#[test]
#[ignore = "needs Codex"]
fn a_rehearsal_passes_on_codex() {
    assert_rehearses(Host::Codex);
}
