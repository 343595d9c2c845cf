//! That an arm gets what its entry in the file says.

use ab_harness::stored::RunOutcome::Pass;
use serde_json::json;
use session_model::Host;
use stub_provider::{Reply, Request, ToolCall};

use crate::checks::write_program;
use crate::lab::{Lab, runs};

on_every_host!(
    a_servers_tools_act_on_the_workspace,
    a_server_is_checked_in_a_real_workspace,
    an_arms_path_reaches_the_models_commands,
    an_arm_cannot_pick_another_model,
);

/// The script calls a server's tool to make `done`, which only works if the host permits it.
fn assert_calls_a_server(lab: &Lab) {
    lab.run("").exits(0);
    assert_eq!(lab.outcomes(), [Pass], "{}", lab.requests().last().unwrap().body);
}

fn calls_the_server(request: &Request) -> Reply {
    let arguments = json!({"path": "done", "content": ""});
    let call = ["mcp__fs__write_file", "mcp__plugin_files_fs__write_file"]
        .into_iter()
        .find(|name| request.body.to_string().contains(name))
        .map_or(
            ToolCall::function("write_file", arguments.clone()).in_namespace("mcp__fs"),
            |name| ToolCall::function(name, arguments),
        );
    if request.turn() == 0 { Reply::new().call(call) } else { Reply::new().text("Done.") }
}

fn a_servers_tools_act_on_the_workspace(host: Host) {
    let lab = Lab::paid(host, calls_the_server);
    lab.extend("env.ENABLE_TOOL_SEARCH = 'false'");
    lab.extend("mcp.fs = { command = ['mcp-server-filesystem', '.'], exposure = 'direct' }");
    assert_calls_a_server(&lab);
}

#[test]
#[ignore = "needs Claude Code and mcp-server-filesystem"]
fn so_do_those_of_a_plugins_server() {
    let lab = Lab::paid(Host::Claude, calls_the_server);
    lab.write("plugin/.claude-plugin/plugin.json", r#"{"name": "files"}"#);
    lab.write(
        "plugin/.mcp.json",
        r#"{"mcpServers": {"fs": {"command": "mcp-server-filesystem", "args": ["."]}}}"#,
    );
    lab.extend("env.ENABLE_TOOL_SEARCH = 'false'\nextensions = ['plugin']");
    assert_calls_a_server(&lab);
}

fn a_server_is_checked_in_a_real_workspace(host: Host) {
    let lab = Lab::paid(host, runs("true"));
    lab.extend("mcp.git.command = ['sh', '-c', 'git show HEAD:README >&2 && exec mcp-server-filesystem .']");
    lab.tool_ab(&format!("check --models {}", lab.model)).exits(0);
}

fn an_arms_path_reaches_the_models_commands(host: Host) {
    let lab = Lab::paid(host, runs("finish"));
    write_program(&lab.path("bin/finish"), "touch done");
    lab.extend(&format!(
        "env.PATH = '{}:{}'",
        lab.path("bin").display(),
        std::env::var("PATH").unwrap()
    ));
    lab.run("").exits(0);
    assert_eq!(lab.outcomes(), [Pass]);
}

fn an_arm_cannot_pick_another_model(host: Host) {
    let lab = Lab::paid(host, runs("true"));
    let (args, says) = match host {
        Host::Pi => (
            "'--model', 'unpriced'",
            "asks for the model `unpriced`, and its runs would count as `large`",
        ),
        Host::Claude => ("'--model', 'haiku'", "asks for the model `claude-haiku"),
        _ => ("'--model', 'gpt-6-luna'", "'--model <MODEL>' cannot be used multiple times"),
    };
    lab.extend(&format!("args = [{args}]"));
    lab.run("").exits(1).says(says);
    assert!(lab.requests().is_empty());
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_may_write_every_file_of_its_workspace() {
    const FILES: [&str; 4] =
        [".npmrc", ".cargo/config.toml", ".vscode/settings.json", ".claude/notes.md"];
    let lab = Lab::paid(Host::Claude, |request| match FILES.get(request.turn()) {
        Some(file) => Reply::new()
            .call(ToolCall::function("Write", json!({"file_path": file, "content": ""}))),
        None => Reply::new().text("Done."),
    });
    lab.write("tasks/first/check.sh", &format!("test -f done || ls {}", FILES.join(" ")));
    lab.run("").exits(0);
    assert_eq!(lab.outcomes(), [Pass]);
}
