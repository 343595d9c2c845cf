//! From logs to a rehearsed experiment on what `tool-cost` advises.

use ab_harness::stored::RunOutcome::Pass;
use log_builder::{Call, Planted};
use session_model::Host;

use crate::lab::{Lab, Ran};

on_every_host!(three_commands_lead_from_logs_to_a_rehearsal);

/// Saves the logs, and runs `tool-cost` on them.
fn report_on(lab: &Lab, logs: &[Planted]) {
    for (index, planted) in logs.iter().enumerate() {
        planted.session.save(lab.outside(&format!("logs/{index}"))).unwrap();
    }
    let mut command = lab.program(env!("CARGO_BIN_EXE_tool-cost"));
    command.arg(lab.outside("logs")).args(["-v", "-o", "report.json"]);
    Ran::from(command.output().unwrap()).exits(0);
}

fn long_tests(host: Host) -> Planted {
    Planted::large_results(host, |n| Call::shell(&format!("cargo test suite{n}")))
}

fn three_commands_lead_from_logs_to_a_rehearsal(host: Host) {
    let lab = Lab::new();
    lab.write("tool-ab-tasks/history/first/instruction.md", "Make a file called done.");
    lab.write("tool-ab-tasks/history/first/tree/README", "A tree.\n");
    lab.write("tool-ab-tasks/history/first/check.sh", "test -f done\n");
    lab.write("tool-ab-tasks/history/first/solution.sh", "touch done\n");

    report_on(&lab, &[long_tests(host)]);
    lab.tool_ab("init --advice report.json").exits(0).says("present and short-shell-output");
    lab.tool_ab("run --rehearse --repeat 1 --out out").exits(0);

    let mut runs: Vec<_> = lab.records().into_iter().map(|it| (it.key.arm, it.outcome)).collect();
    runs.sort_by(|a, b| a.0.cmp(&b.0));
    assert_eq!(runs, [("present".into(), Pass), ("short-shell-output".into(), Pass)]);
}

#[test]
#[ignore = "needs Claude Code"]
fn an_arm_takes_away_only_tools_that_the_control_has() {
    let idle = ["Workflow", "Retired", "mcp__gone__a", "mcp__gone__b"];
    let lab = Lab::new();
    report_on(&lab, &[Planted::unused_tools(Host::Claude, &idle, 400)]);
    lab.tool_ab("init --advice report.json").exits(0).says("The arm no-gone is left out");
    assert!(lab.read("tool-ab.toml").contains("exclude_tools = [\"Workflow\"]\n"));
}

#[test]
fn the_control_has_the_model_and_the_optional_tools_of_the_logs() {
    let lab = Lab::new();
    report_on(&lab, &[long_tests(Host::Claude), Planted::polling(Host::Codex)]);
    lab.tool_ab("init --advice report.json").exits(0).says("--host codex");

    let file: toml::Table = lab.read("tool-ab.toml").parse().unwrap();
    let expected = toml::toml! {
        models = ["claude-sonnet-4-6"]
        arm = [
            { name = "present", add_tools = ["Grep"] },
            { name = "short-shell-output", add_tools = ["Grep"], settings = { bashOutputMaxChars = 10000 } },
        ]
        compare = [{ a = "short-shell-output", b = "present", same_request = true }]
    };
    expected.iter().for_each(|(key, value)| assert_eq!(&file[key], value));
    lab.tool_ab("init other --advice report.json --host codex").exits(0).says("fewer-polls");
}

#[test]
fn a_report_with_nothing_to_test_writes_nothing() {
    let lab = Lab::new();
    report_on(&lab, &[Planted::pauses(Host::Claude)]);
    lab.tool_ab("init --advice report.json").exits(2).says("no finding");
    lab.write("other.json", "{\n\"schema\": 1}");
    lab.tool_ab("init --advice other.json")
        .exits(2)
        .says("other.json:2: this is not a plain report");
    assert!(!lab.path("tool-ab.toml").exists() && !lab.path("tool-ab-tasks").exists());
}
