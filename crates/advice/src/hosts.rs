//! The one table of what each host lets a person change.
//!
//! A test runs the real host with each of these settings, and holds it to what the remedy says.

use serde_json::Value;
use session_model::Host;

use crate::Arm;
use crate::finding::Remedy;

/// How one host is told to do otherwise.
pub(crate) struct Controls {
    host: Option<Host>,
    instruction_file: &'static str,
    settings_file: &'static str,
    /// What limits the output of a shell command, a file that is read, a server's tool and any other.
    pub(crate) shell_limit: Option<Setting>,
    pub(crate) read_limit: Option<Setting>,
    pub(crate) server_limit: Option<Setting>,
    pub(crate) other_limit: Option<Setting>,
    /// What makes it compact at about 100,000 tokens.
    pub(crate) early_compaction: Option<Setting>,
    pub(crate) hour_cache: Option<Setting>,
    /// The rule that stops the model from polling.
    pub(crate) waiting: &'static str,
    /// Whether a tool of no server can go, and the others still work and cost no more.
    pub(crate) can_remove: fn(&str) -> bool,
    /// How to take these tools away, and this server.
    pub(crate) remove_tools: fn(&[&str]) -> String,
    pub(crate) remove_server: fn(&str) -> String,
}

/// One of a host's settings, with the value to give it.
#[derive(Clone, Copy)]
pub(crate) enum Setting {
    /// A key of its settings file, with a value that JSON and TOML spell alike.
    Key(&'static str, &'static str),
    Variable(&'static str, &'static str),
    /// One that depends on the model, so that no arm can hold it.
    Steps(&'static str),
}

/// What a command returns only when it ends needs no polling.
const WAIT_IN_FOREGROUND: &str =
    "Run a long command in the foreground with a long timeout. Do not sleep and check on it.";

const PI: Controls = Controls {
    host: Some(Host::Pi),
    instruction_file: "AGENTS.md",
    settings_file: "settings.json",
    shell_limit: None,
    read_limit: None,
    server_limit: None,
    other_limit: None,
    // Pi compacts 16,384 tokens short of the window.
    early_compaction: Some(Setting::Steps(
        "give the model `\"contextWindow\": 116000` under `modelOverrides` in models.json",
    )),
    hour_cache: Some(Setting::Variable("PI_CACHE_RETENTION", "long")),
    waiting: WAIT_IN_FOREGROUND,
    can_remove: |tool| {
        !matches!(tool, "read" | "bash" | "edit" | "write" | "codemode" | "tool_search")
    },
    remove_tools: |tools| format!("Start Pi with `--exclude-tools {}`.", tools.join(",")),
    remove_server: |_| {
        "Remove it from mcp.json. If its tools are direct, `\"exposure\": \"deferred\"` hides them."
            .into()
    },
};

const CLAUDE: Controls = Controls {
    host: Some(Host::Claude),
    instruction_file: "CLAUDE.md",
    settings_file: "settings.json",
    shell_limit: Some(Setting::Key("bashOutputMaxChars", "10000")),
    read_limit: Some(Setting::Variable("CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS", "2500")),
    server_limit: Some(Setting::Variable("MAX_MCP_OUTPUT_TOKENS", "2500")),
    other_limit: None,
    // Claude Code compacts 33,000 tokens short of the window.
    early_compaction: Some(Setting::Key("autoCompactWindow", "133000")),
    hour_cache: Some(Setting::Key("promptCacheTtl", "\"1h\"")),
    waiting: WAIT_IN_FOREGROUND,
    // Without ToolSearch, every deferred tool is declared in full.
    can_remove: |tool| !matches!(tool, "Read" | "Bash" | "Edit" | "Write" | "ToolSearch"),
    remove_tools: |tools| {
        format!("Add `{}` to `permissions.deny` in settings.json.", Value::from(tools))
    },
    remove_server: |server| {
        format!("Remove it, or add `\"mcp__{server}\"` to `permissions.deny` in settings.json.")
    },
};

const CODEX_LIMIT: Option<Setting> = Some(Setting::Key("tool_output_token_limit", "2500"));

const CODEX: Controls = Controls {
    host: Some(Host::Codex),
    instruction_file: "AGENTS.md",
    settings_file: "config.toml",
    shell_limit: CODEX_LIMIT,
    read_limit: CODEX_LIMIT,
    server_limit: CODEX_LIMIT,
    other_limit: CODEX_LIMIT,
    early_compaction: Some(Setting::Key("model_auto_compact_token_limit", "100000")),
    hour_cache: None,
    waiting: "When you only wait for a running command or script, set yield_time_ms to 300000.",
    can_remove: |tool| tool == "view_image",
    remove_tools: |tools| match tools {
        ["view_image"] => "Set `view_image = false` under `[features]` in config.toml.".into(),
        _ => "List them in their server's `disabled_tools` in config.toml.".into(),
    },
    remove_server: |_| "Set `enabled = false` in its `[mcp_servers]` table in config.toml.".into(),
};

/// For a host that experiments cannot run, and whose settings no test holds.
const ANY: Controls = Controls {
    host: None,
    instruction_file: "the agent's instruction file",
    settings_file: "",
    shell_limit: None,
    read_limit: None,
    server_limit: None,
    other_limit: None,
    early_compaction: None,
    hour_cache: None,
    waiting: WAIT_IN_FOREGROUND,
    can_remove: |_| false,
    remove_tools: |_| "Turn them off.".into(),
    remove_server: |_| "Turn it off where you do not need it.".into(),
};

impl Controls {
    pub(crate) fn of(host: Host) -> &'static Self {
        [&PI, &CLAUDE, &CODEX].into_iter().find(|it| it.host == Some(host)).unwrap_or(&ANY)
    }

    /// `text`, with an arm if experiments can run this host.
    pub(crate) fn remedy(&self, text: String, arm: Arm) -> Remedy {
        Remedy { text, arm: self.host.and(Some(arm)) }
    }

    /// A `rule` for the model, in the arm `name`.
    pub(crate) fn instruct(&self, name: &str, rule: &str) -> Remedy {
        let arm = Arm { instructions: Some(rule.into()), ..Arm::named(name) };
        self.remedy(format!("Add to {}: \"{rule}\"", self.instruction_file), arm)
    }

    /// A `setting`, in the arm `name`. The `purpose` opens the sentence.
    pub(crate) fn set(&self, name: &str, purpose: &str, setting: Setting) -> Remedy {
        let (mut arm, file) = (Arm::named(name), self.settings_file);
        let steps = match setting {
            Setting::Key(key, value) => {
                arm.settings.insert(key.into(), value.parse().unwrap_or_default());
                match file.ends_with(".toml") {
                    true => format!("set `{key} = {value}` in {file}"),
                    false => format!("set `\"{key}\": {value}` in {file}"),
                }
            }
            Setting::Variable(variable, value) => {
                arm.env.insert(variable.into(), value.into());
                format!("set the variable `{variable}={value}`")
            }
            Setting::Steps(steps) => return Remedy::words(format!("{purpose}, {steps}.")),
        };
        self.remedy(format!("{purpose}, {steps}."), arm)
    }
}
