//! One module for each host. A host's flags, files and event names appear only in its module.

mod claude;
mod codex;
mod pi;

use std::env;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use session_model::Host;
use stub_provider::{Request, ToolCall};

use crate::process::Output;
use crate::{
    Action, Capture, Ending, Error, Folders, Launch, Logs, McpServer, ModelTotal, Provider, Scope,
    Setup, Transport,
};

/// The key that a host is given for the stub.
const DUMMY_KEY: &str = "dummy";

pub(crate) fn driver(host: Host) -> Result<&'static dyn Driver, Error> {
    match host {
        Host::Pi => Ok(&pi::Pi),
        Host::Claude => Ok(&claude::Claude),
        Host::Codex => Ok(&codex::Codex),
        other => Err(Error::NotLaunchable(other)),
    }
}

pub(crate) struct Facts {
    pub(crate) host: Host,
    /// The npm package.
    pub(crate) package: &'static str,
    pub(crate) tested_version: &'static str,
    /// The configuration folder, under the home folder, and the variable that moves it.
    pub(crate) folder: &'static str,
    pub(crate) folder_variable: &'static str,
    /// Where session files go, under the configuration folder.
    pub(crate) sessions: &'static str,
    /// The sign-in file in that folder, if the host rewrites it in place, through a link.
    pub(crate) sign_in: Option<&'static str>,
    pub(crate) own_sandbox: bool,
    pub(crate) logs: Logs,
}

impl Facts {
    /// The user's own configuration folder.
    pub(crate) fn users_folder(&self) -> Option<PathBuf> {
        let chosen = env::var_os(self.folder_variable).filter(|folder| !folder.is_empty());
        chosen.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(self.folder)))
    }
}

/// What a host is being configured for.
pub(crate) struct Run<'a> {
    pub(crate) setup: &'a Setup,
    pub(crate) provider: &'a Provider,
    pub(crate) folders: &'a Folders,
    /// The host's configuration folder.
    pub(crate) config: &'a Path,
}

pub(crate) trait Driver: Debug + Sync {
    fn facts(&self) -> &'static Facts;

    fn key_variables(&self, model: Option<&str>) -> Vec<String>;

    /// The built-in tools that cannot work here, each with the program that it lacks.
    fn missing_programs(&self) -> Vec<(&'static str, &'static str)> {
        Vec::new()
    }

    /// Writes the configuration files, and adds every argument but the prompt.
    fn configure(&self, run: &Run<'_>, launch: &mut Launch) -> Result<(), Error>;

    /// `prompt`, spelled so that the host takes it as text and not as a file or a command.
    fn literal(&self, prompt: &str) -> String {
        if prompt.starts_with(['@', '/']) || prompt == "-" {
            format!(" {prompt}")
        } else {
            prompt.into()
        }
    }

    /// How the run would have ended, had the stream stopped at `event`; `None` if that changes nothing.
    fn ending(&self, event: &Value) -> Option<Ending>;

    /// The totals of the whole run, if `event` gives them.
    fn totals(&self, _event: &Value) -> Option<Vec<ModelTotal>> {
        None
    }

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

    /// Refuses a thinking level that the host would only warn of, and then run without.
    fn check_thinking(&self, setup: &Setup, levels: &[&str]) -> Result<(), Error> {
        match setup.thinking.as_deref().filter(|level| !levels.contains(level)) {
            Some(level) => Err(self.unsupported(format!(
                "has no thinking level `{level}`, only {}",
                levels.join(", ")
            ))),
            None => Ok(()),
        }
    }

    fn unsupported(&self, problem: String) -> Error {
        Error::Unsupported { host: self.facts().host, problem }
    }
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

fn provider_error(message: &Value) -> Ending {
    Ending::ProviderError(message.as_str().unwrap_or("the provider gave no message").into())
}
