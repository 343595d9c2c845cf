//! What tools do, and how they are declared.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use bitcode::{Decode, Encode};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// What a tool does, whatever its host calls it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reads a file.
    Read,
    /// Searches or lists files.
    Search,
    /// Runs a shell command.
    Shell,
    /// Changes part of a file.
    Edit,
    /// Writes a whole file.
    Write,
    /// Asks the user, and waits for the answer.
    Ask,
    /// Hands work to a subagent, or waits for one.
    Agent,
    /// Anything else.
    #[default]
    Other,
}

impl Role {
    /// The name used in reports and JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Search => "search",
            Self::Shell => "shell",
            Self::Edit => "edit",
            Self::Write => "write",
            Self::Ask => "ask",
            Self::Agent => "agent",
            Self::Other => "other",
        }
    }
}

/// How to understand the calls of one tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolKind {
    /// What it does.
    pub role: Role,
    /// The job for which it is the dedicated tool: `read`, `grep`, `find`, or one of your own.
    pub duty: Option<Cow<'static, str>>,
    /// The argument that holds its file or folder, if not the host's usual one.
    pub path_argument: Option<Cow<'static, str>>,
    /// The argument that holds its shell command, if not the host's usual one.
    pub command_argument: Option<Cow<'static, str>>,
}

impl ToolKind {
    pub(crate) fn dedicated(role: Role, duty: &'static str) -> Self {
        Self { duty: Some(duty.into()), ..role.into() }
    }
}

impl From<Role> for ToolKind {
    fn from(role: Role) -> Self {
        Self { role, ..Self::default() }
    }
}

/// Kinds for tools that the readers do not know, or know otherwise, by tool name.
pub type Roles = BTreeMap<String, ToolKind>;

/// The tools that a request declares, with the system prompt beside them.
#[derive(Clone, Debug, Default)]
pub struct Toolset {
    /// The tools, in the order declared.
    pub tools: Vec<Arc<Declaration>>,
    /// The parts of the system prompt, in order; empty where the log does not record it.
    pub system_prompt: Vec<Arc<str>>,
    /// Tools that the request only names, for the model to load when it needs them.
    pub deferred: Vec<CompactString>,
    /// What MCP servers tell the model, where the host sends that apart from the system prompt.
    pub instructions: Vec<Arc<Instructions>>,
}

/// What an MCP server tells the model about its tools.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instructions {
    /// The server, as the user's settings name it.
    pub server: CompactString,
    /// The text as it was sent.
    pub text: String,
}

/// One tool of a [`Toolset`].
#[derive(Clone, Debug)]
pub struct Declaration {
    /// The name that calls of it carry.
    pub name: CompactString,
    /// The job for which it is the dedicated tool.
    pub duty: Option<Cow<'static, str>>,
    /// The declaration as the log has it, in compact JSON.
    pub json: String,
}

/// How a [`Toolset`] differs from the one before. A changed declaration is removed and added.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ToolsChange<'a> {
    /// The tools that are now declared.
    pub added: &'a [Arc<Declaration>],
    /// Those that no longer are.
    pub removed: &'a [Arc<Declaration>],
    /// The tools that are now named as deferred.
    pub deferred_added: &'a [CompactString],
    /// Those that no longer are.
    pub deferred_removed: &'a [CompactString],
    /// The new parts of the system prompt.
    pub prompt_added: &'a [Arc<str>],
    /// Those that are gone.
    pub prompt_removed: &'a [Arc<str>],
    /// The servers' instructions that are now sent.
    pub instructions_added: &'a [Arc<Instructions>],
    /// Those that no longer are.
    pub instructions_removed: &'a [Arc<Instructions>],
    /// Whether any part of the system prompt came or went.
    pub prompt_changed: bool,
    /// Whether both sets are known, so that requests changed and not just what the log tells.
    pub is_between_known: bool,
}

/// An MCP server's name as it stands in its tools' names, which have only letters, digits, `_` and `-`.
pub fn name_in_tools(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
