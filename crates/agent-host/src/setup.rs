//! What to run, in terms that fit every host.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::McpServer;
use crate::process::Confinement;

/// Environment variables, by name.
pub type Variables = BTreeMap<String, String>;

/// How a host is configured for one run. The default is the host as it comes.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The model, as the host's own `--model` takes it; for Pi, `PROVIDER/ID`.
    pub model: Option<String>,
    /// The thinking level or effort, in the host's own words.
    pub thinking: Option<String>,
    /// The host's own provider settings: the contents of Claude Code's `settings.json`, of Codex's
    /// `config.toml`, or of Pi's `settings.json` with the `providers` of its `models.json`.
    pub settings: Map<String, Value>,
    /// Pi extensions or Claude Code plugins, by absolute path.
    pub extensions: Vec<PathBuf>,
    /// The only MCP servers that the host connects to.
    pub mcp_servers: Vec<McpServer>,
    /// Which tools the model gets.
    pub tools: ToolChoice,
    /// New descriptions for the host's own tools and its extensions', by name. Only Pi takes
    /// them; [`Self::describe`] also reaches the MCP servers' tools.
    pub descriptions: BTreeMap<String, String>,
    /// The text of the user's own instruction file: `AGENTS.md`, or Claude Code's `CLAUDE.md`.
    pub instructions: Option<String>,
    /// The user's own skills: folders that hold a `SKILL.md`, by absolute path.
    pub skills: Vec<PathBuf>,
    /// Whether the host follows the settings that it finds in the workspace.
    pub trusts_workspace: bool,
    /// The workspace of a capture, whose instruction files then count. The default is an empty one.
    pub capture_in: Option<PathBuf>,
    /// Whether the model may run commands and change the workspace without asking. Only
    /// `confinement` then limits it.
    pub unattended: bool,
    /// More tools that it may then use, for a host that must be told each: those of a plugin, say.
    pub permitted: Vec<String>,
    /// What confines the host and all that it starts. Its own folders are added.
    pub confinement: Option<Confinement>,
    /// More arguments for the host.
    pub args: Vec<String>,
    /// More variables for the host, such as a provider's key. It inherits few: `PATH`, `LANG`,
    /// and in a real run those for proxies and certificates.
    pub env: Variables,
}

impl Setup {
    /// Makes the stub the proxy for every address but the MCP servers'. It relays nothing, so the
    /// host sends no telemetry and fetches no feature flags, and acts the same online and offline.
    pub fn stay_offline(&mut self, stub_url: &str) {
        let servers = self.mcp_servers.iter().filter_map(|server| server.transport.domain());
        let direct: Vec<_> =
            ["127.0.0.1", "localhost"].map(String::from).into_iter().chain(servers).collect();
        self.env.entry("NO_PROXY".into()).or_insert(direct.join(","));
        self.env.entry("HTTPS_PROXY".into()).or_insert(stub_url.into());
    }
}

/// Changes to a host's default set of tools.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolChoice {
    /// Replaces the default set. MCP tools stay.
    pub only: Option<Vec<String>>,
    /// Turns on tools that are off by default.
    pub add: Vec<String>,
    /// Takes tools away.
    pub exclude: Vec<String>,
}

impl ToolChoice {
    /// Every name that the choice mentions.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.only.iter().flatten().chain(&self.add).chain(&self.exclude).map(String::as_str)
    }

    /// The whole set, as a comma-separated list, when the default one is replaced.
    pub(crate) fn replacement(&self) -> Option<String> {
        self.only.as_ref().map(|only| [&only[..], &self.add].concat().join(","))
    }
}

/// Who answers the host's requests.
#[derive(Clone, Debug)]
pub enum Provider {
    /// A `stub-provider`, with a dummy key. It overrides any provider in the settings.
    Stub {
        /// Its base URL.
        url: String,
    },
    /// The host's usual provider, or the one in the settings. The caller's proxy and certificate
    /// variables are passed on; keys come from [`Setup::env`].
    Real {
        /// The user's sign-in file, which is linked into the scratch home. A copy would sign the
        /// user out when the host refreshed its token.
        sign_in: Option<PathBuf>,
    },
}
