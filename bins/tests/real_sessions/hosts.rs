//! What differs among the hosts: one row each.

use std::fs;
use std::path::Path;

use agent_host::process::Process;
use agent_host::{Agent, Folders, Provider, Setup};
use serde_json::{Value, json};
use session_model::{Host, Tokens};
use stub_provider::{Request, ToolCall};

use crate::script::SUBTASK;

pub(crate) struct Row {
    /// Runs a prompt against the stub at a URL, with further arguments.
    pub(crate) launch: fn(&Folders, &str, &str, &[&str]) -> Process,
    /// The arguments that resume the last session.
    pub(crate) resume: &'static [&'static str],
    pub(crate) shell: fn(&str) -> ToolCall,
    /// The calls that start a subagent and wait for it, a response each.
    pub(crate) delegate: fn() -> Vec<ToolCall>,
    pub(crate) is_subagent: fn(&Request) -> bool,
    /// The tokens of input at which it compacts.
    pub(crate) full_context: Tokens,
    /// How many requests a compaction takes.
    pub(crate) summaries: usize,
    /// Whether its logs hold their usage.
    pub(crate) logs_summaries: bool,
}

pub(crate) const PI: Row = Row {
    launch: |folders, url, prompt, args| {
        let extension =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/real_sessions/subagent.mjs");
        let settings =
            json!({"compaction": {"keepRecentTokens": 10}, "retry": {"baseDelayMs": 10}});
        let setup = Setup { extensions: vec![extension], ..setup(args, settings) };
        prepare(Host::Pi, &setup, folders, url, prompt)
    },
    resume: &["--continue"],
    shell: |command| ToolCall::function("bash", json!({"command": command})),
    delegate: || vec![ToolCall::function("subagent", json!({"agent": "worker", "task": SUBTASK}))],
    is_subagent: |request| !request.declares("subagent") && request.declares("bash"),
    full_context: Tokens(120_000),
    summaries: 1,
    logs_summaries: true,
};

pub(crate) const CLAUDE_CODE: Row = Row {
    launch: |folders, url, prompt, args| {
        let setup = setup(args, json!({"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "150000"}}));
        prepare(Host::Claude, &setup, folders, url, prompt)
    },
    resume: &["--continue"],
    shell: |command| ToolCall::function("Bash", json!({"command": command})),
    delegate: || {
        let task = json!({"description": "Count", "prompt": SUBTASK, "run_in_background": false});
        vec![ToolCall::function("Agent", task)]
    },
    is_subagent: |request| request.body["messages"][0].to_string().contains(SUBTASK),
    full_context: Tokens(140_000),
    summaries: 1,
    logs_summaries: true,
};

pub(crate) const CODEX: Row = Row {
    launch: |folders, url, prompt, args| {
        let setup = setup(args, json!({"model_auto_compact_token_limit": 100_000}));
        prepare(Host::Codex, &setup, folders, url, prompt)
    },
    resume: &["resume", "--last"],
    shell: |command| {
        ToolCall::freeform(
            "exec",
            format!("text(await tools.exec_command({}));", json!({"cmd": command})),
        )
    },
    delegate: || {
        let spawn =
            ToolCall::function("spawn_agent", json!({"task_name": "count", "message": SUBTASK}));
        let wait = ToolCall::function("wait_agent", json!({"timeout_ms": 60_000}));
        [spawn, wait].map(|call| call.in_namespace("collaboration")).into()
    },
    is_subagent: |request| request.header("x-openai-subagent") == Some("collab_spawn"),
    full_context: Tokens(120_000),
    summaries: 1,
    logs_summaries: true,
};

pub(crate) const GEMINI_CLI: Row = Row {
    launch: |folders, url, prompt, args| {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false},
        });
        fs::create_dir_all(folders.home.join(".gemini")).unwrap();
        fs::write(folders.home.join(".gemini/settings.json"), settings.to_string()).unwrap();
        let variables = [
            ("PATH", &*std::env::var("PATH").unwrap()),
            ("HOME", folders.home.to_str().unwrap()),
            ("TMPDIR", folders.temp.to_str().unwrap()),
            ("GOOGLE_GEMINI_BASE_URL", url),
            ("GEMINI_API_KEY", "dummy"),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ];
        Process::new("gemini")
            .args(["--model", "gemini-2.5-pro", "--yolo", "--prompt", prompt])
            .args(args)
            .envs(variables)
            .current_dir(&folders.workspace)
    },
    resume: &["--resume", "latest"],
    shell: |command| ToolCall::function("run_shell_command", json!({"command": command})),
    delegate: || {
        vec![ToolCall::function(
            "invoke_agent",
            json!({"agent_name": "generalist", "prompt": SUBTASK}),
        )]
    },
    is_subagent: |request| request.declares("complete_task"),
    full_context: Tokens(600_000),
    summaries: 2,
    logs_summaries: false,
};

fn setup(args: &[&str], settings: Value) -> Setup {
    Setup {
        args: args.iter().map(|&arg| arg.into()).collect(),
        settings: serde_json::from_value(settings).unwrap(),
        unattended: true,
        ..Setup::default()
    }
}

fn prepare(host: Host, setup: &Setup, folders: &Folders, url: &str, prompt: &str) -> Process {
    let provider = Provider::Stub { url: url.into() };
    Agent::find(host).unwrap().prepare(setup, &provider, folders, prompt).unwrap().process()
}
