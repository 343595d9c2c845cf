//! Claude Code.

mod events;

use std::path::Path;

use serde_json::{Value, json};
use session_model::Host;
use stub_provider::{Request, ToolCall};

use super::{Context, DUMMY_KEY, Driver, server_entry, table};
use crate::folders::write;
use crate::process::Output;
use crate::{
    Action, Capture, Error, Folders, Launch, Logging, Profile, Provider, Scope, Setup, Stream,
    Tools, Transport,
};

/// The default tools that ask before they run. Permitting Grep or Glob would also declare them.
const ASKING_TOOLS: &[&str] = &[
    "Agent",
    "Bash",
    "Edit",
    "Monitor",
    "NotebookEdit",
    "Read",
    "Skill",
    "WebFetch",
    "WebSearch",
    "Write",
];

const KEY_VARIABLES: [&str; 3] =
    ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];

pub(super) static PROFILE: Profile = Profile {
    host: Host::Claude,
    package: "@anthropic-ai/claude-code",
    tested_version: "2.1.358",
    folder: ".claude",
    folder_variable: "CLAUDE_CONFIG_DIR",
    instructions: "CLAUDE.md",
    sessions: "projects",
    // On macOS it is in the keychain, and elsewhere nothing promises that a refresh goes
    // through a link. `claude setup-token` gives a subscriber a key variable.
    sign_in: None,
    logging: Logging {
        stream: true,
        sessions: true,
        // A `.record` holds side calls, such as compactions.
        session_endings: &[".jsonl", ".jsonl.record", ".meta.json"],
        cost: false,
    },
    context_names: &[".claude", "CLAUDE.md", "CLAUDE.local.md"],
    home_files: &[".claude.json"],
    takes_family_names: true,
    example_model: "sonnet",
    tools: Tools {
        loads_extensions: true,
        takes_descriptions: false,
        extension_marker: Some(".claude-plugin"),
        extension_parts: &[
            ".claude-plugin",
            ".mcp.json",
            ".lsp.json",
            "settings.json",
            "agents",
            "bin",
            "commands",
            "hooks",
            "monitors",
            "output-styles",
            "skills",
            "SKILL.md",
        ],
        exposures: &[],
        search: &["Grep", "Glob"],
        dispensable: &[],
        depend_on_provider: false,
        defers_whole_servers: false,
        checks_exclusions: false,
    },
    driver: &Claude,
};

#[derive(Debug)]
struct Claude;

impl Driver for Claude {
    fn key_variables(&self, _: Option<&str>) -> Vec<String> {
        KEY_VARIABLES.map(Into::into).into()
    }

    fn configure(&self, context: &Context<'_>, launch: &mut Launch) -> Result<(), Error> {
        let setup = context.setup;
        let mut settings = Value::from(setup.settings.clone());
        if let Provider::Stub { url } = context.provider {
            redirect(&mut settings, launch, url);
        }
        write(&context.config.join("settings.json"), &settings.to_string())?;

        launch.set("DISABLE_AUTOUPDATER", "1");
        launch.set("CLAUDE_CODE_TMPDIR", context.folders.temp.to_string_lossy());
        launch.args(["--print", "--output-format", "stream-json", "--verbose"]);
        launch.args(["--include-partial-messages"]);
        launch.option("--model", &setup.model);
        PROFILE.check_thinking(
            setup.thinking.as_deref(),
            &["low", "medium", "high", "xhigh", "max"],
        )?;
        launch.option("--effort", &setup.thinking);
        launch.option("--plugin-dir", &setup.extensions);
        if !setup.mcp_servers.is_empty() {
            let file = context.config.join("mcp-servers.json");
            write(&file, &mcp_config(context)?.to_string())?;
            launch.option("--mcp-config", [file]);
        }
        // The strict flag would also drop the servers that plugins bring.
        if setup.extensions.is_empty() {
            launch.args(["--strict-mcp-config"]);
        }
        if setup.unattended {
            // Every other mode refuses writes to `.npmrc`, `.vscode` and the like, even in the
            // workspace. Root may use this one only if told that something else confines it.
            launch.args(["--permission-mode", "bypassPermissions"]);
            launch.set("IS_SANDBOX", "1");
        }
        launch.option("--tools", setup.tools.replacement());
        launch.option("--allowedTools", permitted(setup));
        launch.option("--disallowedTools", &setup.tools.exclude);
        Ok(())
    }

    fn follow(&self, event: &Value, stream: &mut Stream) {
        events::follow(event, stream);
    }

    fn tool_call(&self, action: &Action, _: &Request, workspace: &Path) -> ToolCall {
        let absolute = |path| workspace.join(path).to_string_lossy().into_owned();
        let (name, arguments) = match action {
            Action::Shell { command } => ("Bash", json!({"command": command})),
            Action::List => ("Glob", json!({"pattern": "*"})),
            Action::Search { text } => {
                let escape = |c: char| r"\.+*?()|[]{}^$".contains(c).then_some('\\');
                let pattern: String =
                    text.chars().flat_map(|c| [escape(c), Some(c)]).flatten().collect();
                ("Grep", json!({"pattern": pattern, "output_mode": "content"}))
            }
            Action::Read { path } => ("Read", json!({"file_path": absolute(path)})),
            Action::Edit { path, old, new } => {
                ("Edit", json!({"file_path": absolute(path), "old_string": old, "new_string": new}))
            }
            Action::Write { path, content } => {
                ("Write", json!({"file_path": absolute(path), "content": content}))
            }
        };
        ToolCall::function(name, arguments)
    }

    fn may_hold_back_tools(&self, _: &Setup) -> bool {
        true
    }

    fn adapt_for_capture(
        &self,
        setup: &mut Setup,
        scope: Scope,
        _: &Folders,
        stub_url: &str,
    ) -> Result<(), Error> {
        setup.stay_offline(stub_url);
        if scope == Scope::Everything {
            setup.env.insert("ENABLE_TOOL_SEARCH".into(), "false".into());
            setup.tools.add = vec!["Glob".into(), "Grep".into()];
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
        let mut events =
            output.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let init = events.find(|event| event["subtype"] == "init").unwrap_or_default();
        let list = |key: &str| init[key].as_array().into_iter().flatten();

        let errors: Vec<_> =
            list("plugin_errors").filter_map(|error| error["message"].as_str()).collect();
        if !errors.is_empty() {
            return Err(Error::failed("a plugin failed in Claude Code", &errors.join("\n")));
        }
        let is_connected = |name: &str| {
            list("mcp_servers")
                .any(|server| server["name"] == name && server["status"] == "connected")
        };
        if let Some(server) = setup.mcp_servers.iter().find(|server| !is_connected(&server.name)) {
            return Err(Error::server_missing(Host::Claude, server, folders));
        }
        // What is left are the servers that plugins bring.
        let mut names = list("mcp_servers").filter_map(|server| server["name"].as_str());
        if let Some(name) = names.find(|name| !is_connected(name)) {
            let what = format!("Claude Code could not connect to the MCP server `{name}`");
            return Err(Error::failed(what, &output.stderr));
        }
        let version = init["claude_code_version"].as_str().map(Into::into);
        Ok(Capture { version, ..Capture::default() })
    }
}

/// Sends every request to the stub, whatever provider or key the settings or variables name.
fn redirect(settings: &mut Value, launch: &mut Launch, url: &str) {
    let clouds = ["BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS"]
        .map(|cloud| format!("CLAUDE_CODE_USE_{cloud}"));
    let picks_provider = |name: &str| {
        KEY_VARIABLES.contains(&name)
            || name == "ANTHROPIC_BASE_URL"
            || clouds.iter().any(|cloud| cloud == name)
    };
    if let Some(variables) = table(settings, "env").as_object_mut() {
        variables.retain(|name, _| !picks_provider(name));
    }
    if let Some(settings) = settings.as_object_mut() {
        settings.shift_remove("apiKeyHelper");
    }
    launch.env.retain(|name, _| !picks_provider(name));
    launch.set("ANTHROPIC_BASE_URL", url);
    launch.set("ANTHROPIC_API_KEY", DUMMY_KEY);
    // The workspace's own settings outrank both of those, and only this flag outranks them.
    let mut pinned = json!({"ANTHROPIC_BASE_URL": url});
    clouds.iter().for_each(|cloud| pinned[cloud] = "".into());
    launch.option("--settings", [json!({"env": pinned}).to_string()]);
}

/// The tools to permit, which still matters where a policy forbids bypassing permissions.
/// Permitting a tool that is off by default turns it on.
fn permitted(setup: &Setup) -> Vec<String> {
    let mut tools = setup.tools.add.clone();
    if setup.unattended {
        tools.extend(ASKING_TOOLS.iter().map(|&name| name.into()));
        tools.extend(setup.permitted.iter().cloned());
        tools.extend(setup.tools.only.iter().flatten().cloned());
        tools.extend(setup.mcp_servers.iter().map(|server| format!("mcp__{}", server.name)));
    }
    tools
}

fn mcp_config(context: &Context<'_>) -> Result<Value, Error> {
    let mut config = json!({"mcpServers": {}});
    for server in &context.setup.mcp_servers {
        let mut entry = server_entry(server, context.folders, "headers")?;
        if let Transport::Http { .. } = server.transport {
            entry["type"] = "http".into();
        }
        config["mcpServers"][&server.name] = entry;
    }
    Ok(config)
}
