//! Codex.

use std::path::Path;

use serde_json::{Value, json};
use session_model::Host;
use stub_provider::{Request, ToolCall};

use super::{Context, DUMMY_KEY, Driver, server_entry, table};
use crate::folders::write;
use crate::process::Output;
use crate::{
    Action, Capture, Error, Folders, Launch, Logging, Profile, Provider, Scope, Setup, Stream,
    StreamState, Tools,
};

const STUB_PROVIDER: &str = "toolgauge_stub";
const STUB_KEY_VARIABLE: &str = "TOOLGAUGE_STUB_KEY";

/// Long enough for `npx` to download a server. The caller's own timeout is the real limit.
const SERVER_STARTUP_SECONDS: u32 = 300;

pub(super) static PROFILE: Profile = Profile {
    host: Host::Codex,
    package: "@openai/codex",
    tested_version: "0.177.4",
    folder: ".codex",
    folder_variable: "CODEX_HOME",
    instructions: "AGENTS.md",
    sessions: "sessions",
    sign_in: Some("auth.json"),
    logging: Logging { stream: false, sessions: true, session_endings: &[".jsonl"], cost: false },
    context_names: &[".agents", "AGENTS.md", "AGENTS.override.md"],
    home_files: &[],
    takes_family_names: false,
    example_model: "gpt-5.5",
    tools: Tools {
        loads_extensions: false,
        takes_descriptions: false,
        extension_marker: None,
        extension_parts: &[],
        exposures: &[],
        search: &[],
        dispensable: &["view_image"],
        depend_on_provider: true,
        defers_whole_servers: true,
        checks_exclusions: true,
    },
    driver: &Codex,
};

#[derive(Debug)]
struct Codex;

impl Driver for Codex {
    fn key_variables(&self, _: Option<&str>) -> Vec<String> {
        vec!["CODEX_API_KEY".into()]
    }

    fn configure(&self, context: &Context<'_>, launch: &mut Launch) -> Result<(), Error> {
        let setup = context.setup;
        if !setup.extensions.is_empty() {
            return Err(PROFILE.unsupported("loads no extensions; give it an MCP server".into()));
        }
        let mut config = Value::from(setup.settings.clone());
        // Offline, sending analytics delays the exit by 5 s.
        table(&mut config, "analytics")["enabled"] = false.into();
        if let Provider::Stub { url } = context.provider {
            launch.set(STUB_KEY_VARIABLE, DUMMY_KEY);
            config["model_provider"] = STUB_PROVIDER.into();
            table(&mut config, "model_providers")[STUB_PROVIDER] = json!({
                "name": "stub",
                "base_url": format!("{url}/v1"),
                "env_key": STUB_KEY_VARIABLE,
                "wire_api": "responses",
            });
        }
        if let Some(level) = &setup.thinking {
            config["model_reasoning_effort"] = level.as_str().into();
        }
        if setup.trusts_workspace {
            let workspace = context.folders.workspace.to_string_lossy();
            table(&mut config, "projects")[&*workspace] = json!({"trust_level": "trusted"});
        }
        if setup.unattended {
            leave_confinement_to_caller(&mut config)?;
            keep_search_path(launch, context.folders)?;
        }
        for server in &setup.mcp_servers {
            let mut entry = server_entry(server, context.folders, "http_headers")?;
            entry["required"] = true.into();
            entry["startup_timeout_sec"] = SERVER_STARTUP_SECONDS.into();
            if setup.unattended {
                entry["default_tools_approval_mode"] = "approve".into();
            }
            table(&mut config, "mcp_servers")[&server.name] = entry;
        }
        self.choose_tools(setup, &mut config)?;
        let text = toml::to_string(&config)
            .map_err(|error| PROFILE.unsupported(format!("cannot take these settings: {error}")))?;
        write(&context.config.join("config.toml"), &text)?;

        launch.args(["exec", "--json", "--skip-git-repo-check"]);
        launch.option("--model", &setup.model);
        launch.option("--sandbox", setup.unattended.then_some("danger-full-access"));
        Ok(())
    }

    fn follow(&self, event: &Value, stream: &mut Stream) {
        stream.state = match event["type"].as_str().unwrap_or_default() {
            "turn.completed" => StreamState::Completed,
            "turn.failed" => StreamState::after_failure(&event["error"]["message"]),
            // A retry is announced as an error; the next item shows that it worked.
            "error" => StreamState::after_failure(&event["message"]),
            // A command that is cut off by the exit may be reported after the turn.
            "item.started" | "item.completed" if stream.state != StreamState::Completed => {
                StreamState::Unfinished
            }
            _ => return,
        };
    }

    fn tool_call(&self, action: &Action, request: &Request, _: &Path) -> ToolCall {
        let quote = |text| shlex::try_quote(text).unwrap_or_default();
        let change = match action {
            Action::Shell { command } => return shell(command, request),
            Action::List => return shell("ls", request),
            Action::Search { text } => {
                return shell(&format!("grep -rnF -e {} -- *", quote(text)), request);
            }
            Action::Read { path } => return shell(&format!("cat {}", quote(path)), request),
            Action::Edit { path, old, new } => {
                format!("*** Update File: {path}\n@@\n{}{}", marked('-', old), marked('+', new))
            }
            Action::Write { path, content } => {
                format!("*** Add File: {path}\n{}", marked('+', content))
            }
        };
        let patch = format!("*** Begin Patch\n{change}*** End Patch\n");
        let mut declared = request.body["tools"].as_array().into_iter().flatten();
        if in_code_mode(request) {
            script("apply_patch", &patch.into())
        } else if declared.any(|tool| tool["name"] == "apply_patch") {
            ToolCall::freeform("apply_patch", patch)
        } else {
            shell(&format!("apply_patch <<'PATCH'\n{patch}PATCH\n"), request)
        }
    }

    /// Codex defers tools, but has no switch that declares them.
    fn may_hold_back_tools(&self, _: &Setup) -> bool {
        false
    }

    fn adapt_for_capture(
        &self,
        setup: &mut Setup,
        _: Scope,
        _: &Folders,
        stub_url: &str,
    ) -> Result<(), Error> {
        setup.stay_offline(stub_url);
        Ok(())
    }

    /// Every server is required, so a request proves that they all connected.
    fn inspect(
        &self,
        _: &Setup,
        _: &Folders,
        _: &Output,
        request: &Request,
    ) -> Result<Capture, Error> {
        // As in `codex_exec/1.2.3 (Debian 12; x86_64)`.
        let version = request.header("user-agent").and_then(|agent| agent.split(['/', ' ']).nth(1));
        Ok(Capture { version: version.map(Into::into), ..Capture::default() })
    }
}

impl Codex {
    /// Codex has no list of allowed or denied tools, only a switch for some of them.
    fn choose_tools(&self, setup: &Setup, config: &mut Value) -> Result<(), Error> {
        if setup.tools.only.is_some() || !setup.tools.add.is_empty() {
            return Err(
                PROFILE.unsupported("cannot be given a list of tools, only exclusions".into())
            );
        }
        for name in &setup.tools.exclude {
            let of_server = setup.mcp_servers.iter().find_map(|server| {
                Some((&server.name, name.strip_prefix(&server.namespace())?.strip_prefix("__")?))
            });
            match (name.as_str(), of_server) {
                (_, Some((server, tool))) => {
                    match &mut config["mcp_servers"][server]["disabled_tools"] {
                        Value::Array(disabled) => disabled.push(tool.into()),
                        none => *none = json!([tool]),
                    }
                }
                ("exec_command" | "write_stdin", _) => {
                    table(config, "features")["shell_tool"] = false.into();
                }
                ("view_image", _) => table(config, "features")["view_image"] = false.into(),
                ("web_search", _) => config["web_search"] = "disabled".into(),
                _ => {
                    return Err(PROFILE.unsupported(format!(
                        "cannot exclude `{name}`; it can exclude exec_command with write_stdin, \
                         view_image, web_search, and an MCP tool written mcp__SERVER__TOOL"
                    )));
                }
            }
        }
        Ok(())
    }
}

/// Codex's own sandbox cannot start inside ours, and leaves out reads and MCP servers.
fn leave_confinement_to_caller(config: &mut Value) -> Result<(), Error> {
    if config.pointer("/sandbox_workspace_write/network_access") == Some(&false.into()) {
        let problem = "runs without its own sandbox here, so `network_access = false` cannot hold";
        return Err(PROFILE.unsupported(problem.into()));
    }
    config["approval_policy"] = "never".into();
    // Without its sandbox it would switch to live search.
    if config.get("web_search").is_none() {
        config["web_search"] = "cached".into();
    }
    Ok(())
}

/// Codex runs commands in a login shell, and the system's profile may replace `PATH` there.
fn keep_search_path(launch: &Launch, folders: &Folders) -> Result<(), Error> {
    let Some(Ok(path)) = launch.env.get("PATH").map(|path| shlex::try_quote(path)) else {
        return Ok(());
    };
    let line = format!("export PATH={path}:\"$PATH\"\n");
    [".profile", ".zprofile"].iter().try_for_each(|name| write(&folders.home.join(name), &line))
}

/// Most models reach their tools only from JavaScript, through the one tool `exec`.
fn in_code_mode(request: &Request) -> bool {
    request.body["input"][0]["type"] == "additional_tools"
}

fn script(tool: &str, input: &Value) -> ToolCall {
    ToolCall::freeform("exec", format!("text(await tools.{tool}({input}));"))
}

fn shell(command: &str, request: &Request) -> ToolCall {
    let arguments = json!({"cmd": command});
    if in_code_mode(request) {
        script("exec_command", &arguments)
    } else {
        ToolCall::function("exec_command", arguments)
    }
}

fn marked(mark: char, lines: &str) -> String {
    lines.lines().map(|line| format!("{mark}{line}\n")).collect()
}
