//! One module for each host. A host's flags, files and event names appear only in its module.

mod claude;
mod codex;
mod pi;

use std::fmt::Debug;
use std::path::Path;

use serde_json::{Map, Value, json};
use stub_provider::{Request, ToolCall};

use crate::process::Output;
use crate::{
    Action, Capture, Error, Folders, Launch, McpServer, Profile, Provider, Scope, Setup, Stream,
    Transport,
};

/// The key that a host is given for the stub.
const DUMMY_KEY: &str = "dummy";

/// A host that is not listed cannot be launched.
pub(crate) const PROFILES: [&Profile; 3] = [&pi::PROFILE, &claude::PROFILE, &codex::PROFILE];

/// Tells whether the host's machine has the program of a name on a search path.
pub(crate) type HasProgram<'a> = dyn Fn(&str, &str) -> bool + 'a;

/// What a host is being configured for.
pub(crate) struct Context<'a> {
    pub(crate) setup: &'a Setup,
    pub(crate) provider: &'a Provider,
    pub(crate) folders: &'a Folders,
    /// The host's configuration folder.
    pub(crate) config: &'a Path,
}

/// The part of a [`Profile`] that is code.
pub(crate) trait Driver: Debug + Sync {
    fn key_variables(&self, model: Option<&str>) -> Vec<String>;

    fn provider_variables(&self, _model: Option<&str>) -> &'static [&'static str] {
        &[]
    }

    /// The built-in tools that cannot work here, each with the program that it lacks.
    fn missing_programs(
        &self,
        _setup: &Setup,
        _has: &HasProgram<'_>,
    ) -> Vec<(&'static str, &'static str)> {
        Vec::new()
    }

    /// Writes the configuration files, and adds every argument but the prompt.
    fn configure(&self, context: &Context<'_>, launch: &mut Launch) -> Result<(), Error>;

    /// Notes in `stream` what `event` says of the run.
    fn follow(&self, event: &Value, stream: &mut Stream);

    fn tool_call(&self, action: &Action, request: &Request, workspace: &Path) -> ToolCall;

    /// Whether the host, with no tools excluded, may have some that it does not declare in full
    /// and can be made to.
    fn may_hold_back_tools(&self, setup: &Setup) -> bool;

    /// Adds what a capture needs to `setup`.
    fn adapt_for_capture(
        &self,
        setup: &mut Setup,
        scope: Scope,
        folders: &Folders,
        stub_url: &str,
    ) -> Result<(), Error>;

    /// Checks that everything loaded, and reads what the host said about itself.
    fn inspect(
        &self,
        setup: &Setup,
        folders: &Folders,
        output: &Output,
        request: &Request,
    ) -> Result<Capture, Error>;
}

/// How to reach `server`, in the keys that all hosts share, with `headers` under the given key.
fn server_entry(server: &McpServer, folders: &Folders, headers_key: &str) -> Result<Value, Error> {
    if let Transport::Http { url, headers } = &server.transport {
        return Ok(json!({"url": url, headers_key: headers}));
    }
    let command = server.launcher(folders)?.unwrap_or_default();
    Ok(json!({"command": command.first(), "args": command.get(1..)}))
}

/// The table at `key`, made if it is missing or is no table.
fn table<'a>(parent: &'a mut Value, key: &str) -> &'a mut Value {
    let child = &mut parent[key];
    if !child.is_object() {
        *child = Map::new().into();
    }
    child
}
