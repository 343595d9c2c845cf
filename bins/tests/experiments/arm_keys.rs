//! That each key of an arm has its effect, in the request or the workspace.

use std::io::{BufRead, BufReader};

use ab_harness::stored::RunOutcome::Pass;
use session_model::Host;

use crate::checks::write_program;
use crate::lab::{Lab, runs, usd};

on_every_host!(
    files_instructions_skills_and_path_reach_only_their_arm,
    model_thinking_and_settings_reach_only_their_arm,
    a_server_from_a_config_is_loaded_at_a_revision_and_described,
);

/// Lists two tools, over standard input or, given `http`, over HTTP.
const SERVER: &str = r#"
const inputSchema = { type: "object", properties: {} };
const tools = [{ name: "find", description: "Finds." }, { name: "count", description: "Counts as of old." }];
function answer(text) {
  const { id, method, params } = JSON.parse(text);
  const serverInfo = { name: "kit", version: "1" };
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
    "tools/list": { tools: tools.map((tool) => ({ ...tool, inputSchema })) },
  }[method];
  const body = result ? { result } : { error: { code: -32601, message: "unknown" } };
  return id === undefined ? "" : JSON.stringify({ jsonrpc: "2.0", id, ...body }) + "\n";
}
if (process.argv[2] === "http") {
  const server = require("http").createServer(async (request, response) => {
    const text = answer(await require("stream/consumers").text(request));
    const status = request.headers["x-team"] !== "blue" ? 401 : text ? 200 : 202;
    response.writeHead(status, { "content-type": "text/event-stream" }).end(text && `data: ${text}\n`);
  });
  server.listen(0, "127.0.0.1", () => console.log(server.address().port));
} else {
  require("readline").createInterface(process.stdin).on("line", (line) => process.stdout.write(answer(line)));
}"#;

/// The first request of each run, in the order of the arms.
fn first_requests(lab: &Lab) -> Vec<String> {
    let first = lab.requests().into_iter().filter(|request| request.turn() == 0);
    first.map(|request| request.body.to_string()).collect()
}

#[track_caller]
fn assert_only_the_second_arm_sends(lab: &Lab, texts: &[&str]) {
    let requests = first_requests(lab);
    for text in texts {
        let sends: Vec<_> = requests.iter().map(|request| request.contains(text)).collect();
        assert_eq!(sends, [false, true], "{text}");
    }
}

fn files_instructions_skills_and_path_reach_only_their_arm(host: Host) {
    let lab = Lab::paid(
        host,
        runs("test -z \"$(git status --short)\" && git show HEAD:AGENTS.md && finish"),
    );
    for name in ["AGENTS.md", "CLAUDE.md"] {
        lab.write(&format!("extra/{name}"), "Prefer small steps.\n");
    }
    let (settings, text) = match host {
        Host::Pi => (".pi/APPEND_SYSTEM.md", "Trusted folder."),
        Host::Claude => (".claude/settings.json", r#"{"language": "Trusted folder."}"#),
        _ => (".codex/config.toml", "developer_instructions = 'Trusted folder.'"),
    };
    lab.write(&format!("extra/{settings}"), text);
    lab.write(
        "skills/tidy/SKILL.md",
        "---\nname: tidy\ndescription: Sweeps the floor.\n---\nSweep.\n",
    );
    write_program(&lab.path("bin/finish"), "touch done");
    // The arm's own files do not count against an expected tree.
    lab.sh("cd tasks/first; rm check.sh solution.sh; cp -r tree expected; touch expected/done");
    lab.extend(
        "[[arm]]\nname = 'rich'\nfiles = 'extra'\ninstructions = 'Run finish to end.'\n\
         skills = ['skills']\npath = ['bin']",
    );

    lab.tool_ab(&format!("check --models {}", lab.model))
        .exits(0)
        .says("+ request: Run finish to end.")
        .says("+ file: AGENTS.md")
        .says(&format!("+ program: finish is {}", lab.path("bin/finish").display()));
    lab.run("--concurrency 1").exits(0);
    let passed: Vec<_> = lab.outcomes().iter().map(|&outcome| outcome == Pass).collect();
    assert_eq!(passed, [false, true]);
    let skill = if host == Host::Codex { "tidy/SKILL.md" } else { "Sweeps the floor." };
    assert_only_the_second_arm_sends(
        &lab,
        &["Prefer small steps.", "Trusted folder.", "Run finish to end.", skill],
    );
    lab.write("extra/AGENTS.md", "Prefer leaps.\n");
    lab.run("--resume").exits(2).says("extra/AGENTS.md");
}

fn model_thinking_and_settings_reach_only_their_arm(host: Host) {
    let lab = Lab::paid(host, runs("touch done"));
    let (model, settings, sent) = match host {
        Host::Pi => ("mock/small", "defaultTools = ['bash', 'ls']", r#""name":"ls""#),
        Host::Claude => ("claude-opus-4-6", "language = 'Frisian'", "Frisian"),
        _ => ("gpt-5.4", "developer_instructions = 'Frisian'", "Frisian"),
    };
    if host == Host::Pi {
        lab.replace(
            "tool-ab.toml",
            r#"{ id = "unpriced" }"#,
            r#"{ id = "small", reasoning = true }"#,
        );
    }
    lab.extend(&format!(
        "[[arm]]\nname = 'other'\nmodel = '{model}'\nthinking = 'low'\nsettings.{settings}\n\
         [prices.'{model}']\ninput = 3\noutput = 0"
    ));
    lab.run("--concurrency 1").exits(0);

    let id = format!(r#""model":"{}""#, model.trim_start_matches("mock/"));
    let thinking = if host == Host::Pi { r#""budget_tokens":2048"# } else { r#""effort":"low""# };
    assert_only_the_second_arm_sends(&lab, &[&id, thinking, sent]);
    let records = lab.records();
    assert_eq!([records[0].cost, records[1].cost], [usd(11), usd(33)]);
    assert_eq!(records[0].key.model, records[1].key.model, "they are compared");
}

fn a_server_from_a_config_is_loaded_at_a_revision_and_described(host: Host) {
    let mut lab = Lab::paid(host, runs("touch done"));
    if host == Host::Codex {
        // A model that it does not know gets no deferred tools.
        lab.replace("tool-ab.toml", "gpt-5.5", "plain");
        lab.model = "plain";
    }
    lab.write("kit/server.js", SERVER);
    lab.write(
        "kit/.mcp.json",
        r#"{"mcpServers": {"kit": {"command": "${RUNTIME:-node}", "args": ["server.js"], "exposure": "direct"}}}"#,
    );
    lab.sh("git add . && git -c user.name=t -c user.email=t@localhost commit -qm Start");
    lab.replace("kit/server.js", "as of old", "as of today");
    let shared = "mcp_config = 'kit/.mcp.json'\nenv.ENABLE_TOOL_SEARCH = 'false'";
    lab.extend(&format!(
        "{shared}\n[[arm]]\nname = 'old'\n{shared}\nrevision = 'HEAD'\n\
         describe.mcp__kit__find = 'Looks high and low.'"
    ));
    lab.run("--concurrency 1").exits(0);
    assert_only_the_second_arm_sends(&lab, &["Counts as of old.", "Looks high and low."]);
    assert!(first_requests(&lab)[0].contains("Counts as of today."));

    lab.replace("tool-ab.toml", "mcp__kit__find", "mcp__kit__fnid");
    lab.tool_ab(&format!("check --models {}", lab.model))
        .exits(1)
        .says("did you mean `mcp__kit__find`?");
}

#[test]
#[ignore = "needs Pi"]
fn pis_own_tool_and_that_of_a_server_at_an_address_are_described() {
    let lab = Lab::paid(Host::Pi, runs("touch done"));
    lab.write("server.js", SERVER);
    let mut server = lab.program("node").args(["server.js", "http"]).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let entry = format!(r#""url": "http://127.0.0.1:{port}", "headers": {{"x-team": "blue"}}"#);
    lab.write(
        "mcp.json",
        &format!(r#"{{"mcpServers": {{"kit": {{{entry}, "exposure": "direct"}}}}}}"#),
    );
    lab.extend(
        "[[arm]]\nname = 'worded'\nmcp_config = 'mcp.json'\n\
         describe = { read = 'Opens a page.', mcp__kit__find = 'Looks high and low.' }",
    );
    let ran = lab.run("--concurrency 1");
    server.kill().unwrap();
    server.wait().unwrap();
    ran.exits(0);
    assert_only_the_second_arm_sends(&lab, &["Opens a page.", "Looks high and low."]);
}

#[test]
#[ignore = "needs Pi and Claude Code"]
fn what_a_host_cannot_do_or_passes_over_is_refused_by_name() {
    let lab = Lab::paid(Host::Claude, runs("true"));
    lab.extend("describe.Read = 'Opens a page.'");
    lab.tool_ab("check").exits(1).says("cannot be given another description of `Read`");

    let lab = Lab::paid(Host::Pi, runs("true"));
    lab.write("tidy/SKILL.md", "Sweep.\n");
    lab.extend("skills = ['tidy']");
    lab.tool_ab("check").exits(1).says("without the skill `tidy`");
}

#[test]
fn a_mistyped_path_or_revision_is_named() {
    for (entry, says) in [
        (
            "files = 'extar'",
            "arm stock: `files` names extar, which does not exist; did you mean `extra`?",
        ),
        ("files = 'extra/note'", "`files` takes a folder, and extra/note is a file"),
        ("skills = ['extra/nte/x']", "did you mean `note`?"),
        ("skills = ['extra']", "there is no SKILL.md in extra"),
        ("path = ['bim']", "`path` names bim, which does not exist"),
        ("path = ['extra']", "holds no executable file"),
        ("extensions = ['extar']", "did you mean `extra`?"),
        ("mcp_config = 'mcp.jsno'", "did you mean `mcp.json`?"),
        ("mcp_config = 'mcp.json'", "mcp.json:1: unknown variant `sse`"),
        ("extensions = ['extra']\nrevision = 'mian'", "the revision `mian` cannot be read"),
        ("revision = 'main'", "loads no extension or server from git"),
    ] {
        let lab = Lab::paid(Host::Pi, runs("true"));
        lab.write("extra/note", "");
        lab.write("mcp.json", r#"{"mcpServers": {"a": {"type": "sse"}}}"#);
        lab.extend(entry);
        lab.tool_ab("check --unconfined").exits(2).says(says);
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn the_forecast_goes_from_assumptions_to_results_and_the_bill_follows_an_alias() {
    let lab = Lab::paid(Host::Claude, runs("touch done"));
    lab.extend("[[arm]]\nname = 'told'\ninstructions = 'Be brief.'");
    lab.tool_ab("check").exits(0).says("A forecast of the cost needs --models");
    lab.run("")
        .exits(0)
        .says("2 runs should cost about")
        .says("assuming 12 cached")
        .says(" to come");
    lab.tool_ab("check --models sonnet --repeat 5")
        .exits(0)
        .says("10 runs should cost about $1.")
        .says("going by 2 earlier runs.");

    let report = lab.tool_ab("report out --json").exits(0).stdout;
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["arms"][1]["about"], "instructions");
    let parts = report["comparisons"][0]["causes"]["parts"].as_array().unwrap();
    assert!(!parts.is_empty() && parts.iter().all(|part| part["name"] != "other"), "{parts:?}");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_workspaces_settings_cannot_send_a_check_to_the_provider() {
    let lab = Lab::paid(Host::Claude, runs("true"));
    let file = lab.read("tool-ab.toml");
    let (_, url) = file.lines().find_map(|line| line.split_once("ANTHROPIC_BASE_URL = ")).unwrap();
    lab.write(
        "extra/.claude/settings.json",
        &format!(r#"{{"env": {{"ANTHROPIC_BASE_URL": {url}}}}}"#),
    );
    lab.extend("files = 'extra'");
    lab.tool_ab("check").exits(0);
    assert!(lab.requests().is_empty());
}
