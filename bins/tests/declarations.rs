//! `tool-cost --declarations` and the ledger, as a user runs them.
#![cfg(test)]

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};
use tempfile::TempDir;

const NOTES: &str = "testdata/declarations/notes-tools.json";
const EXTENSION: &str = "testdata/declarations/outline-extension.ts";

/// A home and a temporary folder of the test's own.
struct User(TempDir);

impl User {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("tmp")).unwrap();
        Self(folder)
    }

    fn tool_cost(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tool-cost"));
        command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).args(args);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", self.0.path()).env("TMPDIR", self.0.path().join("tmp"));
        command
    }

    fn declarations(&self, args: &[&str]) -> Command {
        self.tool_cost(&[&["--declarations"], args].concat())
    }

    fn write(&self, name: &str, text: &str) -> String {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().into()
    }

    fn assert_nothing_left(&self) {
        assert_eq!(fs::read_dir(self.0.path().join("tmp")).unwrap().count(), 0);
    }
}

fn json_of(command: &mut Command) -> Value {
    serde_json::from_slice(&command.arg("--json").assert().success().get_output().stdout).unwrap()
}

fn row<'a>(rows: &'a Value, name: &str) -> &'a Value {
    rows.as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
}

#[test]
fn the_manuals_first_example_is_real_output() {
    let user = User::new();
    let mut command = user.declarations(&["--from", NOTES, "--exclude-tools", "list_notes"]);
    let output = command.env("COLUMNS", "100").assert().success().get_output().stdout.clone();
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/declarations.md");
    let output = String::from_utf8(output).unwrap();
    assert!(fs::read_to_string(manual).unwrap().contains(&output), "{output}");
}

#[cfg(unix)]
#[test]
fn the_manuals_commands_run() {
    let (user, root) = (User::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    std::os::unix::fs::symlink(root.join("testdata"), user.0.path().join("testdata")).unwrap();
    let manual = fs::read_to_string(root.join("docs/declarations.md")).unwrap();
    let blocks = manual.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let script = blocks.collect::<String>().replace("tool-cost ", "\"$0\" ");

    let mut shell = Command::new("sh");
    shell.args(["-ec", &script, env!("CARGO_BIN_EXE_tool-cost")]).current_dir(user.0.path());
    shell
        .env_clear()
        .env("HOME", user.0.path())
        .assert()
        .success()
        .stdout(contains("how much it was used"));
    assert!(
        fs::read_to_string(user.0.path().join("comment.md")).unwrap().contains("No tool changed")
    );
}

#[cfg(unix)]
#[test]
fn a_host_that_sends_nothing_is_quoted() {
    let user = User::new();
    let script = user.write("bin/script", "#!/bin/sh\necho Node is too old\nexit 7\n");
    // A file that this process wrote may still be open in another test's child, and cannot run.
    Command::new("install").arg(script).arg(user.0.path().join("bin/pi")).assert().success();
    let mut command = user.declarations(&[]);
    let assert = command.env("PATH", user.0.path().join("bin")).assert();
    assert.code(2).stderr(contains("exited with code 7").and(contains("Node is too old")));
    user.assert_nothing_left();
}

#[test]
fn a_pull_request_is_gated_and_gets_its_comment_all_the_same() {
    let user = User::new();
    let before =
        json_of(&mut user.declarations(&["--from", NOTES, "--exclude-tools", "open_note, "]));
    let baseline = user.write("old.json", &before.to_string());
    let gate = |limit| {
        user.declarations(&[
            "--from",
            NOTES,
            "--baseline",
            &baseline,
            "--max-tokens",
            limit,
            "--format",
            "markdown",
        ])
    };
    gate("190").assert().success();
    gate("189")
        .assert()
        .code(1)
        .stdout(contains("Over the limit by 1").and(contains("| is new | 0 | 46 | +46 | +204 |")));
}

#[cfg(unix)]
#[test]
fn the_servers_of_a_settings_file_are_gated_one_by_one() {
    let user = User::new();
    let script = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../crates/declaration-cost/tests/fixtures/paged-server.sh");
    user.write("project/server.sh", &fs::read_to_string(script).unwrap());
    let measure = |instructions: &str| {
        let server = |text: &str| json!({"command": "sh", "args": ["server.sh", text]});
        let servers =
            json!({"mcpServers": {"mine": server(instructions), "theirs": server("Hi.")}});
        user.declarations(&["--mcp-config", &user.write("project/.mcp.json", &servers.to_string())])
    };
    let baseline = user.write("old.json", &json_of(&mut measure("Ask.")).to_string());
    for (only, code) in [
        (&[][..], 1),
        (&["--server", "mine"], 1),
        (&["--server", "theirs"], 0),
        (&["--tool", "first"], 0),
    ] {
        let mut grown = measure("Ask me nicely.");
        grown.args(["--baseline", &baseline, "--max-growth", "1"]).args(only).assert().code(code);
    }
    let config = user.0.path().join("project/.mcp.json");
    measure("Ask.").arg("--output").arg(config).assert().code(2);
}

#[test]
#[ignore = "needs pi, claude, codex and mcp-server-filesystem"]
fn several_hosts_give_one_table_and_one_baseline() {
    let user = User::new();
    let on =
        |hosts| user.declarations(&["--host", hosts, "--mcp", "my-files=mcp-server-filesystem ."]);
    let results = json_of(&mut on("pi,claude,codex"));
    assert_eq!(results["declarations_by_host"][1], json_of(&mut on("claude"))["declarations"]);

    let baseline = user.write("old.json", &results.to_string());
    let mut gated = on("codex,claude");
    gated.args(["--baseline", &baseline, "--max-growth", "0", "--server", "my-files"]);
    let output =
        gated.args(["--format", "markdown"]).assert().success().get_output().stdout.clone();
    let table = String::from_utf8(output).unwrap().replace('\\', "");
    let rows: Vec<_> =
        table.lines().filter(|line| line.contains("mcp__my_files__move_file")).collect();
    assert_eq!(rows.len(), 1, "{table}");
    assert!(!rows[0].contains('–'), "{table}");
}

#[test]
fn tokens_and_the_gate_follow_the_model() {
    let user = User::new();
    let tokens = |of: &Value| of["tokens"].as_u64().unwrap();
    // Each count is the tokenizer's own: tiktoken's, or ctok 1.3.0's.
    for (model, count) in [("gpt-5.5", 190), ("claude-sonnet-4-6", 254), ("opus", 339)] {
        let args = ["--from", NOTES, "--model", model];
        let measured = &json_of(&mut user.declarations(&args))["declarations"];
        let total = tokens(&measured["total"]);
        assert!(total.abs_diff(count) <= count / 15, "{model}: {total}");
        assert_eq!(measured["tools"].as_array().unwrap().iter().map(tokens).sum::<u64>(), total);
        assert_eq!(measured["total"]["tokens_estimate"], 209);
        for (limit, code) in [(total, 0), (total - 1, 1)] {
            user.declarations(&args).args(["--max-tokens", &limit.to_string()]).assert().code(code);
        }
    }
}

#[test]
fn a_saved_request_is_measured_for_its_own_model_unless_another_is_named() {
    let user = User::new();
    let tools = json!([{"name": "look", "input_schema": {}}]);
    let request = json!({"model": "claude-opus-4-8", "messages": [], "tools": tools});
    let file = user.write("request.json", &request.to_string());
    let family = |more: &[&str]| {
        json_of(user.declarations(&["--from", &file]).args(more))["declarations"]["family"].take()
    };
    assert_eq!(family(&[]), "later_claude");
    assert_eq!(family(&["--model", "claude-haiku-4-5"]), "early_claude");
}

#[cfg(unix)]
#[test]
fn naming_a_model_for_a_server_starts_no_host() {
    let user = User::new();
    let server = "sh crates/declaration-cost/tests/fixtures/paged-server.sh";
    let results = json_of(&mut user.declarations(&["--mcp", server, "--model", "sonnet"]));
    let measured = &results["declarations"];
    assert_eq!([&measured["source"], &measured["family"]], ["servers", "later_claude"]);
}

#[test]
fn a_baseline_without_tokens_is_compared_in_a_unit_that_it_has() {
    let user = User::new();
    let baseline = "crates/declaration-cost/tests/fixtures/baseline-v1.json";
    let compare = || user.declarations(&["--from", NOTES, "--baseline", baseline]);
    let (same, notice) = (|| contains("is the same as"), || contains("comparison uses"));
    compare().assert().success().stdout(same().and(notice().not()));
    compare().args(["--model", "opus"]).assert().success().stdout(same().and(notice()));
}

#[test]
fn bad_input_exits_with_2_and_names_the_cause() {
    let user = User::new();
    let foreign = user.write("package.json", r#"{"name": "mine"}"#);
    for (args, cause) in [
        (&["--from", &foreign][..], "the shapes that are read"),
        (&["--from", "nowhere.json"], "cannot read nowhere.json"),
        (&["--from", NOTES, "--baseline", NOTES], "not the output of"),
        (&["--from", NOTES, "--tool", "nope"], "there are: list_notes"),
        (&["--from", NOTES, "-e", EXTENSION], "cannot be used with"),
        (&["--from", NOTES, "--server", "nope"], "no MCP server is called `nope`"),
        (&["--from", NOTES, "--max-growth", "5"], "--baseline"),
        (&["--from", NOTES, "--mcp-config", &foreign], "cannot be used with"),
        (&["--mcp-config", &foreign], "no `mcpServers`"),
        (&["--host", "pi,codex", "--model", "gpt-5.5"], "one model for each host"),
        (&["--host", "pi,codex", "--from", NOTES], "several hosts"),
        (&["--host", "pi,pi"], "twice"),
        (&["--host", "gemini"], "cannot be launched"),
        (&["--mcp", "true", "--env", "UNSET"], "--env UNSET"),
        (
            &["--mcp", "http://a.invalid", "--mcp", "http://b.invalid", "--header-env", "Key=HOME"],
            "several sites",
        ),
    ] {
        user.declarations(args).assert().code(2).stderr(contains(cause));
    }
    user.tool_cost(&["--max-tokens", "1"]).assert().code(2).stderr(contains("--declarations"));
}

#[test]
fn a_missing_host_says_how_to_install_it() {
    let user = User::new();
    let mut command = user.declarations(&["--host", "codex"]);
    command
        .env("PATH", user.0.path())
        .assert()
        .code(2)
        .stderr(contains("npm install -g @openai/codex"));
}

#[cfg(unix)]
#[test]
fn a_server_gets_only_the_variables_passed() {
    let user = User::new();
    let mut command = user.declarations(&[
        "--mcp",
        "sh -c 'echo got:$GIVEN:$WITHHELD:$SET >&2'",
        "--env",
        "GIVEN",
        "--env",
        "SET=3",
    ]);
    command.envs([("GIVEN", "1"), ("WITHHELD", "2")]).assert().code(2).stderr(contains("got:1::3"));
    user.assert_nothing_left();
}

#[cfg(unix)]
#[test]
fn an_interrupted_measurement_leaves_nothing_behind() {
    let user = User::new();
    // The shell becomes tool-cost, so the server knows whom to interrupt.
    let script = r#"exec "$0" --declarations --mcp "sh -c 'kill -TERM $$; sleep 600'""#;
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_tool-cost")]);
    command.env("HOME", user.0.path()).env("TMPDIR", user.0.path().join("tmp"));
    command.assert().code(2).stderr(contains("interrupted"));
    user.assert_nothing_left();
}

#[test]
fn the_plain_report_has_a_ledger_when_logs_record_their_tools() {
    let user = User::new();
    let at = "2027-01-01T00:00:00Z";
    let tools = json!([
        {"name": "Read", "input_schema": {}},
        {"name": "DeferredToolPlaceholder", "input_schema": {}, "defer_loading": true},
    ]);
    let deferred = json!({"type": "deferred_tools_delta", "addedNames": ["mcp__db__ab"]});
    let instructions = json!({"type": "mcp_instructions_delta", "addedNames": ["db"], "addedBlocks": ["## db\nPlan first."]});
    let answer = json!({"id": "m", "model": "m", "role": "assistant", "content": [{"type": "text", "text": "Hi."}], "usage": {"input_tokens": 80}});
    let lines = [
        json!({"type": "user", "uuid": "1", "message": {"role": "user", "content": "Hello"}}),
        json!({"type": "attachment", "uuid": "2", "attachment": deferred}),
        json!({"type": "attachment", "uuid": "4", "attachment": instructions}),
        json!({"type": "api-request-shape", "shapeHash": "h", "shape": {"tools": tools}}),
        json!({"type": "api-request", "id": "r", "shapeHash": "h"}),
        json!({"type": "assistant", "uuid": "3", "requestRef": "r", "message": answer}),
    ];
    let lines = lines.map(|mut line| {
        (line["sessionId"], line["timestamp"]) = ("s".into(), at.into());
        format!("{line}\n")
    });
    let log = user.write(".claude/projects/p/s.jsonl", &lines.concat());
    let measured = &json_of(&mut user.declarations(&["--from", &log]))["declarations"];
    assert_eq!(row(&measured["servers"], "db")["bytes"], "mcp__db__ab\n## db\nPlan first.".len());

    let results = json_of(&mut user.tool_cost(&[]));
    assert_eq!(results["ledger"].as_array().unwrap().len(), 2);
    assert_eq!(row(&results["ledger"], "Read")["declaration_tokens"], 7);
    assert_eq!(row(&results["ledger_servers"], "db")["deferred_tokens"], 6 + 6);
    user.tool_cost(&["--format", "markdown"])
        .assert()
        .stdout(contains("That is 8.8%").and(contains("server db was ever called")));
    user.tool_cost(&["--format", "html"]).assert().stdout(contains("against its use"));
}

#[test]
fn a_measurement_joined_to_logs_is_labelled_as_assumed() {
    let user = User::new();
    let call =
        json!({"type": "toolCall", "id": "1", "name": "mcp__notes__open_note", "arguments": {}});
    let answer = json!({"type": "message", "message": {"role": "assistant", "content": [call]}});
    let log = user.write(
        "old.jsonl",
        &format!("{}\n{answer}\n", json!({"type": "session", "version": 3, "id": "s", "cwd": "/"})),
    );
    let joined = || user.declarations(&["--from", NOTES, "--sessions", &log]);

    let results = json_of(&mut joined());
    let open = row(&results["ledger"], "mcp__notes__open_note");
    assert_eq!([&open["declaration_tokens"], &open["calls"]], [48, 1]);
    assert_eq!((&open["assumed"], &results["sessions"]["calls"]), (&json!(true), &json!(1)));
    joined().assert().stdout(contains("assumed for 1 request"));
    joined()
        .args(["--format", "csv"])
        .assert()
        .stdout(contains("mcp__notes__open_note,pi,1,48,,,0,1,0,0,,true,0"));
}

#[test]
#[ignore = "needs pi"]
fn a_pi_extension_is_measured_apart_from_the_users_own_settings() {
    let user = User::new();
    user.write(".pi/agent/extensions/mine.ts", "throw new Error('the user\\'s own')");
    user.write("AGENTS.md", &"Notes of the user's own.\n".repeat(100));
    let results = json_of(&mut user.declarations(&["-e", EXTENSION, "--exclude-tools", "bash"]));
    let measured = &results["declarations"];
    let figures =
        |name| ["snippet", "guidelines"].map(|key| row(&measured["tools"], name)[key].clone());

    assert_eq!(figures("outline"), ["- outline: List a file's definitions\n".len(), 51]);
    assert_eq!(figures("imports")[1], "- Use imports, not bash, to trace dependencies.\n".len());
    assert_eq!(measured["off_by_default"], json!(["authors"]));
    let bytes = |of: &Value| of["bytes"].as_u64().unwrap();
    assert_eq!(
        bytes(&measured["total"]) - bytes(&measured["default_total"]),
        bytes(row(&measured["tools"], "authors"))
    );
    let first = &measured["cross_references"][0];
    assert_eq!((&first["tool"], &first["dangling"]), (&json!("imports"), &json!(true)));
    assert!(bytes(&measured["shared"]) < 2500);
    user.assert_nothing_left();
}

#[test]
#[ignore = "needs pi, claude, codex and mcp-server-filesystem"]
fn a_baseline_does_not_move_with_the_scratch_folder_or_what_lies_above_it() {
    for host in ["pi", "claude", "codex"] {
        let user = User::new();
        let args = ["--host", host, "--mcp", "mcp-server-filesystem ."];
        let first = json_of(&mut user.declarations(&args));
        let deeper = user.0.path().join("a/much_longer.folder");
        fs::create_dir_all(&deeper).unwrap();
        user.write("a/.git/HEAD", "ref: refs/heads/main\n");
        for file in ["a/AGENTS.md", "a/.claude/skills/s/SKILL.md", "a/.agents/skills/s/SKILL.md"] {
            user.write(file, "---\nname: s\ndescription: The user's own.\n---\nDo things.\n");
        }
        assert_eq!(first, json_of(user.declarations(&args).env("TMPDIR", deeper)), "{host}");
        user.assert_nothing_left();
    }
}

#[test]
fn a_flawed_list_is_measured_and_its_flaws_are_named() {
    let user = User::new();
    let tools: Vec<_> =
        (1..=7).map(|n| json!({"name": format!("t{n}"), "inputSchema": null})).collect();
    let page = json!({"result": {"tools": tools, "nextCursor": "x"}});
    let file =
        user.write("list.json", &format!("{page}\n{}", json!({"error": {"message": "Gone"}})));

    user.declarations(&["--from", &file, "--max-tokens", "1000"]).assert().code(1).stdout(
        contains("Not known to be within the limit")
            .and(contains("Page 2: it failed (Gone)"))
            .and(contains("Page 1: inputSchema of t1 should be an object."))
            .and(contains("-v to see 2 more flaws."))
            .and(contains("The list has 7 tools")),
    );
    assert_eq!(
        json_of(&mut user.declarations(&["--from", &file]))["declarations"]["flaws"][7],
        json!({"server": null, "page": 2, "kind": "failed_page", "reason": "Gone"})
    );
}
