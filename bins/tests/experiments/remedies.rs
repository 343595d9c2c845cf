//! That each setting which `tool-cost` advises does on the real host what the advice says.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use advice::{Arm, Finding};
use agent_host::{Action, Agent, McpServer, Provider, Scratch, Setup};
use log_builder::{Call, Planted, folder};
use serde_json::{Value, json};
use session_model::{Host, Tokens, Usage};
use stub_provider::{Reply, Request, Script, StubProvider, ToolCall};

on_every_host!(
    a_long_context_is_compacted_sooner,
    idle_tools_are_no_longer_declared,
    an_idle_server_is_no_longer_declared,
);

/// Its one tool returns 30 kB.
const SERVER: &str = r#"
require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "kit", version: "1" } },
    "tools/list": { tools: [{ name: "dump", description: "Dumps the ledger.", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: require("fs").readFileSync("long.txt", "utf8") }] },
  }[method];
  const body = result ? { result } : { error: { code: -32601, message: "unknown" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
});"#;

const MIDDLE_OF_LONG_TEXT: &str = "line 400 of";

fn finding(planted: &Planted) -> Finding {
    advice::of([&folder([planted.session.text()]).unwrap()]).unwrap().findings.remove(0)
}

/// A real host in a workspace that holds `long.txt`.
struct Trial {
    agent: Agent,
    setup: Setup,
}

impl Trial {
    fn new(host: Host) -> Self {
        let model = match host {
            Host::Pi => "anthropic/claude-sonnet-5-5",
            Host::Claude => "opus",
            _ => "gpt-5.5",
        };
        let setup = Setup { model: Some(model.into()), unattended: true, ..Setup::default() };
        Self { agent: Agent::find(host).unwrap(), setup }
    }

    fn with_server(mut self) -> Self {
        let mut server = McpServer::parse("kit=node server.js", ".".as_ref()).unwrap();
        server.exposure = self.agent.profile().tools.exposures.first().map(|&it| it.into());
        self.setup.mcp_servers.push(server);
        self.setup.env.insert("ENABLE_TOOL_SEARCH".into(), "false".into());
        self
    }

    fn apply(&mut self, Arm { settings, env, exclude_tools, .. }: Arm) {
        self.setup.settings.extend(settings);
        self.setup.env.extend(env);
        self.setup.tools.exclude = exclude_tools;
    }

    /// Applies `settings`, once sure that the `remedy` has these `words` for them.
    #[track_caller]
    fn follow(&mut self, remedy: &str, words: &[&str], settings: Value) {
        assert!(words.iter().all(|word| remedy.contains(word)), "{remedy}");
        self.setup.settings.extend(settings.as_object().unwrap().clone());
    }

    /// The body of each request, while `reply` answers them.
    fn requests(
        &self,
        reply: impl Fn(&Request, &dyn Fn(Action) -> ToolCall) -> Option<Reply> + Send + Sync + 'static,
    ) -> Vec<String> {
        let scratch = Scratch::new().unwrap();
        let (agent, workspace) =
            (self.agent.clone(), Arc::new(scratch.folders().workspace.clone()));
        let lines = (0..800).map(|line| format!("line {line} of some ordinary text here\n"));
        fs::write(workspace.join("long.txt"), lines.collect::<String>()).unwrap();
        fs::write(workspace.join("server.js"), SERVER).unwrap();
        let stub = StubProvider::start(Script::from_fn(move |request| {
            let call = |action| agent.tool_call(&action, request, &workspace);
            reply(request, &call).unwrap_or_else(|| Reply::new().text("Done."))
        }))
        .unwrap();
        let (mut setup, provider) = (self.setup.clone(), Provider::Stub { url: stub.url() });
        setup.stay_offline(&stub.url());
        let launch = self.agent.prepare(&setup, &provider, scratch.folders(), "Begin.").unwrap();
        let output = launch.process().timeout(Duration::from_secs(120)).run().unwrap();
        assert!(!stub.requests().is_empty(), "{}", output.stderr);
        stub.requests().iter().map(|request| request.body.to_string()).collect()
    }

    fn first_request(&self) -> String {
        self.requests(|_, _| None).remove(0)
    }
}

fn cat() -> Action {
    Action::Shell { command: "cat long.txt".into() }
}

/// The arm for results like those of `planted` keeps the middle of `long.txt` from the model.
#[track_caller]
fn assert_limited(
    mut trial: Trial,
    planted: fn(usize) -> Call,
    call: fn(&dyn Fn(Action) -> ToolCall) -> ToolCall,
) {
    let shows_all = |trial: &Trial| {
        let requests = trial.requests(move |request, spell| {
            (request.index == 0).then(|| Reply::new().call(call(spell)))
        });
        requests[1].contains(MIDDLE_OF_LONG_TEXT)
    };
    assert!(shows_all(&trial));
    trial.apply(finding(&Planted::large_results(trial.agent.host(), planted)).arm.unwrap());
    assert!(!shows_all(&trial));
}

#[test]
#[ignore = "needs Claude Code and Codex"]
fn shell_output_is_limited() {
    for host in [Host::Claude, Host::Codex] {
        assert_limited(
            Trial::new(host),
            |n| Call::shell(&format!("make {n}")),
            |spell| spell(cat()),
        );
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn reads_are_limited() {
    let planted = |n: usize| Call::read(&n.to_string());
    assert_limited(Trial::new(Host::Claude), planted, |spell| {
        spell(Action::Read { path: "long.txt".into() })
    });
}

#[test]
#[ignore = "needs Claude Code and Codex"]
fn a_servers_results_are_limited() {
    let planted = |n: usize| Call::named("mcp__kit__dump", json!({"n": n}));
    assert_limited(Trial::new(Host::Claude).with_server(), planted, |_| {
        ToolCall::function("mcp__kit__dump", json!({}))
    });
    assert_limited(Trial::new(Host::Codex).with_server(), planted, |_| {
        ToolCall::function("dump", json!({})).in_namespace("mcp__kit")
    });
}

fn a_long_context_is_compacted_sooner(host: Host) {
    // The fifth answer counts this many tokens. A compaction is one more request.
    let compacts_at = |trial: &Trial, tokens: u64| {
        let requests = trial.requests(move |request, spell| {
            let input = Tokens(if request.index == 4 { tokens } else { 1000 });
            let usage = Usage { input, output: Tokens(5), ..Usage::default() };
            let call =
                spell(Action::Shell { command: format!("cat long.txt # {}", request.index) });
            (request.index <= 4).then(|| Reply::new().call(call).usage(usage))
        });
        requests.len() > 6
    };
    let (mut trial, found) = (Trial::new(host), finding(&Planted::long_context(host)));
    assert!(!compacts_at(&trial, 102_000));
    match found.arm {
        Some(arm) => trial.apply(arm),
        None => trial.follow(
            &found.remedy,
            &["modelOverrides", r#""contextWindow": 116000"#],
            json!({"providers": {"anthropic": {"modelOverrides": {"claude-sonnet-5-5": {"contextWindow": 116_000}}}}}),
        ),
    }
    assert!(compacts_at(&trial, 102_000));
    assert!(!compacts_at(&trial, 80_000));
}

#[test]
#[ignore = "needs Codex"]
fn one_tool_of_a_server_is_no_longer_declared() {
    let mut trial = Trial::new(Host::Codex).with_server();
    trial.setup.model = Some("other".into());
    assert!(trial.first_request().contains("Dumps the ledger."));
    let mut planted = Planted::unused_tools(Host::Codex, &["mcp__kit__dump", "mcp__kit__add"], 100);
    planted.session.call(Call::named("mcp__kit__add", json!({})));
    let found = finding(&planted);
    assert!(found.remedy.contains("`disabled_tools`"));
    // That is the setting which an arm's `exclude_tools` becomes.
    trial.apply(found.arm.unwrap());
    assert!(!trial.first_request().contains("Dumps the ledger."));
}

#[test]
#[ignore = "needs Pi and Claude Code"]
fn the_cache_lasts_an_hour() {
    let asks_for_an_hour = |trial: &Trial| trial.first_request().contains(r#""ttl":"1h""#);
    let [mut pi, mut claude] = [Host::Pi, Host::Claude].map(Trial::new);
    assert!(!asks_for_an_hour(&pi) && !asks_for_an_hour(&claude));

    assert!(finding(&Planted::pauses(Host::Pi)).remedy.contains("PI_CACHE_RETENTION=long"));
    pi.setup.env.insert("PI_CACHE_RETENTION".into(), "long".into());
    let remedy = finding(&Planted::pauses(Host::Claude)).remedy;
    claude.follow(&remedy, &[r#""promptCacheTtl": "1h""#], json!({"promptCacheTtl": "1h"}));
    assert!(asks_for_an_hour(&pi) && asks_for_an_hour(&claude));
}

fn idle_tools_are_no_longer_declared(host: Host) {
    let mut trial = Trial::new(host);
    let (tool, words, settings) = match host {
        Host::Pi => ("ls", "--exclude-tools ls", json!({})),
        Host::Claude => (
            "Workflow",
            r#"`["Workflow"]` to `permissions.deny`"#,
            json!({"permissions": {"deny": ["Workflow"]}}),
        ),
        _ => (
            "view_image",
            "`view_image = false` under `[features]`",
            json!({"features": {"view_image": false}}),
        ),
    };
    trial.setup.tools.add.extend((host == Host::Pi).then(|| tool.into()));
    let is_declared =
        |trial: &Trial| trial.first_request().contains(&format!(r#""name":"{tool}""#));
    assert!(is_declared(&trial));
    trial.follow(&finding(&Planted::unused_tools(host, &[tool], 100)).remedy, &[words], settings);
    if host == Host::Pi {
        trial.setup.args = words.split(' ').map(Into::into).collect();
    }
    assert!(!is_declared(&trial));
}

fn an_idle_server_is_no_longer_declared(host: Host) {
    let mut trial = Trial::new(host).with_server();
    // With a model that it does not know, Codex declares a server's tools in full.
    trial.setup.model = trial.setup.model.filter(|_| host != Host::Codex).or(Some("other".into()));
    let is_declared = |trial: &Trial| trial.first_request().contains("Dumps the ledger.");
    assert!(is_declared(&trial));
    let remedy = finding(&Planted::unused_tools(host, &["mcp__kit__dump"], 100)).remedy;
    match host {
        Host::Pi => {
            assert!(remedy.contains(r#""exposure": "deferred""#));
            trial.setup.mcp_servers[0].exposure = Some("deferred".into());
        }
        Host::Claude => trial.follow(
            &remedy,
            &[r#"`"mcp__kit"` to `permissions.deny`"#],
            json!({"permissions": {"deny": ["mcp__kit"]}}),
        ),
        _ => {
            assert!(remedy.contains("`enabled = false`"));
            trial.setup.args = ["-c", "mcp_servers.kit.enabled=false"].map(Into::into).into();
        }
    }
    assert!(!is_declared(&trial));
}
