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
    /// How to tell such a request, if the host sends it beside the next one.
    pub(crate) is_summary_alongside: Option<fn(&Request) -> bool>,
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
    is_summary_alongside: None,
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
    is_summary_alongside: None,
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
    is_summary_alongside: None,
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
            ("GOOGLE_GEMINI_BASE_URL", url),
            ("GEMINI_API_KEY", "dummy"),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ];
        in_scratch("gemini", folders)
            .args(["--model", "gemini-2.5-pro", "--yolo", "--prompt", prompt])
            .args(args)
            .envs(variables)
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
    is_summary_alongside: None,
    logs_summaries: false,
};

pub(crate) const OPENCODE: Row = Row {
    launch: |folders, url, prompt, args| {
        let models =
            json!({"claude-sonnet-4-5": {"limit": {"context": 200_000, "output": 32_000}}});
        let options = json!({"baseURL": format!("{url}/v1"), "apiKey": "dummy"});
        let settings = json!({
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": options, "models": models}},
            "compaction": {"tail_turns": 0},
            // It keeps no record of the request for a title.
            "agent": {"title": {"disable": true}},
        });
        let variables = [
            ("OPENCODE_CONFIG_CONTENT", &*settings.to_string()),
            ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ];
        in_scratch("opencode", folders).args(["run"]).args(args).args([prompt]).envs(variables)
    },
    resume: &["--continue"],
    shell: described_shell,
    delegate: || {
        let task = json!({"description": "Count", "prompt": SUBTASK, "subagent_type": "general"});
        vec![ToolCall::function("task", task)]
    },
    is_subagent: |request| !request.declares("task") && request.declares("bash"),
    full_context: Tokens(190_000),
    summaries: 1,
    is_summary_alongside: None,
    logs_summaries: true,
};

pub(crate) const COPILOT_CLI: Row = Row {
    launch: |folders, url, prompt, args| {
        let variables = [
            ("COPILOT_OFFLINE", "true"),
            ("COPILOT_PROVIDER_BASE_URL", url),
            ("COPILOT_PROVIDER_TYPE", "anthropic"),
            ("COPILOT_PROVIDER_API_KEY", "dummy"),
            ("COPILOT_MODEL", "claude-sonnet-4-6"),
        ];
        in_scratch("copilot", folders)
            .args(["--allow-all-tools", "--prompt", prompt])
            .args(args)
            .envs(variables)
    },
    resume: &["--continue"],
    shell: described_shell,
    delegate: || {
        let task = json!({
            "name": "count",
            "description": "Count",
            "prompt": SUBTASK,
            "agent_type": "general-purpose",
            "mode": "sync",
        });
        vec![ToolCall::function("task", task)]
    },
    is_subagent: |request| request.body["messages"][0].to_string().contains(SUBTASK),
    full_context: Tokens(120_000),
    summaries: 1,
    is_summary_alongside: Some(|request| {
        let last = request.body["messages"].as_array().and_then(|messages| messages.last());
        last.is_some_and(|message| message.to_string().contains("create a detailed summary"))
    }),
    logs_summaries: true,
};

fn described_shell(command: &str) -> ToolCall {
    ToolCall::function("bash", json!({"command": command, "description": "Look"}))
}

/// A host that has no `Profile`.
fn in_scratch(program: &str, folders: &Folders) -> Process {
    let variables = [
        ("PATH", &*std::env::var("PATH").unwrap()),
        ("HOME", folders.home.to_str().unwrap()),
        ("TMPDIR", folders.temp.to_str().unwrap()),
    ];
    Process::new(program).envs(variables).current_dir(&folders.workspace)
}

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
