//! Pi.

mod keys;

use std::path::Path;
use std::{env, fs};

use serde::Deserialize;
use serde_json::{Value, json};
use session_model::Host;
use stub_provider::{Request, ToolCall};

use super::{Context, DUMMY_KEY, Driver, HasProgram, server_entry, table};
use crate::folders::write;
use crate::process::Output;
use crate::{
    Action, Capture, Error, Folders, Launch, Logging, Profile, Provider, RegisteredTool, Scope,
    Setup, Stream, StreamState, Tools,
};

/// A provider that exists only at the stub. Its models get Pi's plain declarations.
const STUB_PROVIDER: &str = "stub";
const STUB_MODEL: &str = "stub/stub-1";

/// Pi reads an account id out of an `openai-codex` key. This unsigned token's is `dummy`.
const DUMMY_CHATGPT_TOKEN: &str =
    "e30.eyJodHRwczovL2FwaS5vcGVuYWkuY29tL2F1dGgiOnsiY2hhdGdwdF9hY2NvdW50X2lkIjoiZHVtbXkifX0=.x";

const DESCRIBE: &str = include_str!("describe.mjs");
const PROBE: &str = include_str!("probe.mjs");
const PROBE_REPORT: &str = "probe.json";

#[derive(Deserialize)]
struct ProbeReport {
    version: Option<String>,
    tools: Vec<RegisteredTool>,
}

pub(super) static PROFILE: Profile = Profile {
    host: Host::Pi,
    package: "@earendil-works/pi-coding-agent",
    tested_version: "1.11.0",
    folder: ".pi/agent",
    folder_variable: "PI_CODING_AGENT_DIR",
    instructions: "AGENTS.md",
    sessions: "sessions",
    sign_in: Some("auth.json"),
    logging: Logging { stream: true, sessions: false, session_endings: &[".jsonl"], cost: true },
    context_names: &[".agents", "AGENTS.md", "AGENTS.override.md", "CLAUDE.md"],
    home_files: &[],
    takes_family_names: false,
    example_model: "anthropic/claude-sonnet-5-5",
    tools: Tools {
        loads_extensions: true,
        takes_descriptions: true,
        extension_marker: None,
        extension_parts: &["index.ts", "index.js", "extensions", "skills", "prompts", "themes"],
        exposures: &["direct", "codemode", "deferred"],
        search: &["grep", "find", "ls"],
        dispensable: &["ls", "find"],
        depend_on_provider: false,
        defers_whole_servers: false,
        checks_exclusions: false,
    },
    driver: &Pi,
};

#[derive(Debug)]
struct Pi;

impl Driver for Pi {
    fn key_variables(&self, model: Option<&str>) -> Vec<String> {
        provider_of(model).map(keys::key_variables).unwrap_or_default()
    }

    fn provider_variables(&self, model: Option<&str>) -> &'static [&'static str] {
        provider_of(model).map_or(&[], keys::provider_variables)
    }

    fn missing_programs(
        &self,
        setup: &Setup,
        has: &HasProgram<'_>,
    ) -> Vec<(&'static str, &'static str)> {
        let path = search_path(setup);
        let lacks = |name| !has(name, &path);
        let grep = lacks("rg").then_some(("grep", "rg"));
        let find = (lacks("fd") && lacks("fdfind")).then_some(("find", "fd"));
        grep.into_iter().chain(find).collect()
    }

    fn configure(&self, context: &Context<'_>, launch: &mut Launch) -> Result<(), Error> {
        let setup = context.setup;
        let mut model = setup.model.as_deref();
        let mut settings = setup.settings.clone();
        let mut models = json!({"providers": settings.shift_remove("providers")});
        table(&mut models, "providers");
        if let Provider::Stub { url } = context.provider {
            let named = model.unwrap_or(STUB_MODEL);
            let (provider, id) = named.split_once('/').ok_or_else(|| {
                let example = "such as anthropic/claude-sonnet-5-5";
                PROFILE.unsupported(format!(
                    "needs the model `{named}` written as PROVIDER/ID, {example}"
                ))
            })?;
            redirect(&mut models, provider, id, url);
            if setup.unattended {
                use_known_api(&mut models["providers"][provider], provider, id);
            }
            // Pi would otherwise look for the model under providers that are not redirected.
            launch.args(["--provider", provider]);
            model = Some(id);
            // The stub has no WebSocket, which Pi would try first for some providers.
            settings.insert("transport".into(), "sse".into());
        }
        write(&context.config.join("settings.json"), &Value::from(settings).to_string())?;
        write(&context.config.join("models.json"), &models.to_string())?;
        write(&context.config.join("mcp.json"), &mcp_config(context)?.to_string())?;

        launch.set("PI_OFFLINE", "1");
        if setup.unattended {
            launch.set("PATH", search_path(setup));
        }
        launch.args(["--mode", "json"]);
        launch.option("--model", model);
        PROFILE.check_thinking(
            setup.thinking.as_deref(),
            &["off", "minimal", "low", "medium", "high", "xhigh", "max"],
        )?;
        launch.option("--thinking", &setup.thinking);
        launch.option("--extension", &setup.extensions);
        if !setup.descriptions.is_empty() {
            let [script, texts] =
                ["describe.mjs", "describe.json"].map(|it| context.config.join(it));
            write(&script, DESCRIBE)?;
            write(&texts, &json!(setup.descriptions).to_string())?;
            launch.set("TOOLGAUGE_DESCRIPTIONS", texts.to_string_lossy());
            launch.option("--extension", [script]);
        }
        launch.args(setup.trusts_workspace.then_some("--approve"));
        match setup.tools.replacement() {
            Some(none) if none.is_empty() => launch.args(["--no-tools"]),
            Some(tools) => launch.args(["--tools", &tools]),
            None if setup.tools.add.is_empty() => {}
            None => launch.args(["--tools", &format!("+{}", setup.tools.add.join(",+"))]),
        }
        if !setup.tools.exclude.is_empty() {
            launch.args(["--exclude-tools", &setup.tools.exclude.join(",")]);
        }
        Ok(())
    }

    fn follow(&self, event: &Value, stream: &mut Stream) {
        let message = &event["message"];
        if event["type"] == "turn_start" {
            stream.reopen();
        } else if event["type"] == "compaction_end" {
            // Pi throws away a summary that reached the output limit, and its usage with it.
            let error = event["errorMessage"].as_str().unwrap_or_default();
            stream.unlogged_answers += u64::from(error.contains("hit the token cap"));
        } else if event["type"] == "message_end" && message["role"] == "assistant" {
            stream.state = match message["stopReason"].as_str() {
                Some("error") => StreamState::after_failure(&message["errorMessage"]),
                Some("length") => {
                    StreamState::TooLong("the answer reached the output limit".into())
                }
                Some("toolUse" | "aborted") | None => StreamState::Unfinished,
                Some(_) => StreamState::Completed,
            };
        }
    }

    fn tool_call(&self, action: &Action, _: &Request, _: &Path) -> ToolCall {
        let (name, arguments) = match action {
            Action::Shell { command } => ("bash", json!({"command": command})),
            Action::List => ("ls", json!({})),
            Action::Search { text } => ("grep", json!({"pattern": text, "literal": true})),
            Action::Read { path } => ("read", json!({"path": path})),
            Action::Edit { path, old, new } => {
                ("edit", json!({"path": path, "edits": [{"oldText": old, "newText": new}]}))
            }
            Action::Write { path, content } => ("write", json!({"path": path, "content": content})),
        };
        ToolCall::function(name, arguments)
    }

    fn may_hold_back_tools(&self, setup: &Setup) -> bool {
        !(setup.extensions.is_empty() && setup.mcp_servers.is_empty() && setup.args.is_empty())
    }

    fn adapt_for_capture(
        &self,
        setup: &mut Setup,
        scope: Scope,
        folders: &Folders,
        _: &str,
    ) -> Result<(), Error> {
        let probe = folders.home.join("probe.mjs");
        write(&probe, PROBE)?;
        setup.extensions.push(probe);
        let report = folders.home.join(PROBE_REPORT);
        setup.env.insert("TOOLGAUGE_PROBE_REPORT".into(), report.to_string_lossy().into());
        if scope == Scope::Everything {
            setup.env.insert("TOOLGAUGE_DECLARE_ALL".into(), "1".into());
        }
        // Pi reads AGENTS.md in every folder above the scratch one.
        if setup.capture_in.is_none() {
            setup.args.push("--no-context-files".into());
        }
        Ok(())
    }

    fn inspect(
        &self,
        setup: &Setup,
        folders: &Folders,
        output: &Output,
        _: &Request,
    ) -> Result<Capture, Error> {
        // Pi carries on when an extension's handler throws, perhaps with half of its tools.
        if output.stderr.lines().any(|line| line.starts_with("Extension error")) {
            return Err(Error::failed("an extension failed in Pi", &output.stderr));
        }
        let report = fs::read(folders.home.join(PROBE_REPORT)).unwrap_or_default();
        let ProbeReport { version, tools } = serde_json::from_slice(&report)
            .map_err(|_| Error::failed("Pi did not report its tools", &output.stderr))?;
        for server in &setup.mcp_servers {
            let namespace = server.namespace();
            // Excluded tools are not registered, so their absence proves nothing.
            let filtered = setup.tools.only.is_some()
                || setup
                    .tools
                    .exclude
                    .iter()
                    .any(|name| name.contains('*') || name.starts_with(&namespace));
            if !filtered && !tools.iter().any(|tool| tool.namespace.as_ref() == Some(&namespace)) {
                return Err(Error::server_missing(Host::Pi, server, folders));
            }
        }
        Ok(Capture { version, registered: tools, ..Capture::default() })
    }
}

fn provider_of(model: Option<&str>) -> Option<&str> {
    Some(model?.split_once('/')?.0)
}

/// Sends the provider `name` to the stub. A built-in model keeps everything else, since that
/// decides how its tools are declared.
fn redirect(models: &mut Value, name: &str, id: &str, url: &str) {
    let provider = table(table(models, "providers"), name);
    if name == STUB_PROVIDER && provider.get("models").is_none() {
        provider["api"] = "anthropic-messages".into();
        provider["models"] = json!([{"id": id, "reasoning": true}]);
    }
    provider["baseUrl"] = url.into();
    provider["apiKey"] =
        if name == "openai-codex" { DUMMY_CHATGPT_TOKEN } else { DUMMY_KEY }.into();
    // Headers may name key variables that a stub run does not have.
    provider["headers"] = json!({});
    let listed = provider.get_mut("models").and_then(Value::as_array_mut);
    for model in listed.into_iter().flatten().filter_map(Value::as_object_mut) {
        model.retain(|key, _| key != "baseUrl" && key != "headers");
    }
}

/// Lets an experiment be checked and rehearsed for a provider whose own API cannot be captured.
/// The tools are the same, though not spelled as that provider would get them.
fn use_known_api(provider: &mut Value, name: &str, id: &str) {
    const OTHER_APIS: [&str; 4] = ["bedrock", "google", "mistral", "radius"];
    let api = provider.get("api").and_then(Value::as_str).unwrap_or(name);
    let is_relayed_gemini = name.starts_with("opencode") && id.starts_with("gemini");
    if is_relayed_gemini || OTHER_APIS.iter().any(|other| api.contains(other)) {
        provider["api"] = "anthropic-messages".into();
        provider["models"] = json!([{"id": id, "api": "anthropic-messages", "reasoning": true}]);
    }
}

fn mcp_config(context: &Context<'_>) -> Result<Value, Error> {
    let mut config = json!({"mcpServers": {}});
    for server in &context.setup.mcp_servers {
        let mut entry = server_entry(server, context.folders, "headers")?;
        let headers = entry.get_mut("headers").and_then(Value::as_object_mut);
        for (_, value) in headers.into_iter().flatten() {
            // Pi would expand `$NAME`, and run a value that starts with `!`.
            *value = value.as_str().map(|text| text.replace('$', "$$").replace('!', "$!")).into();
        }
        if let Some(exposure) = &server.exposure {
            entry["exposure"] = exposure.as_str().into();
        }
        config["mcpServers"][&server.name] = entry;
    }
    Ok(config)
}

/// `PATH`, and the folder into which the user's own Pi has downloaded `rg` and `fd`. Offline and
/// in a scratch home, it can neither find nor fetch them.
fn search_path(setup: &Setup) -> String {
    let downloads = PROFILE.users_folder().map(|folder| folder.join("bin"));
    let path = setup.env.get("PATH").map(Into::into).or(env::var_os("PATH")).unwrap_or_default();
    let folders = env::split_paths(&path).chain(downloads.filter(|folder| folder.is_dir()));
    env::join_paths(folders).unwrap_or(path.clone()).to_string_lossy().into_owned()
}
