//! Running a host against the stub just until it sends its first request.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use stub_provider::{Reply, Script, StubProvider};

use crate::folders::write;
use crate::process::{self, Cancel, Output};
use crate::{Agent, Error, Folders, Launch, Provider, Scratch, Setup, Stream, StreamState};

const PROMPT: &str = "Say hi.";

/// Stands for the scratch folder in a captured request, so that no figure depends on its name.
const SCRATCH_ALIAS: &str = "/tmp/toolgauge";

/// Nothing of a capture is worth keeping, but an MCP server may have a container to stop.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

/// Which tools a capture makes the host declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Those that the setup gives.
    AsConfigured,
    /// Also those that are excluded, deferred, or added by an extension but off by default, as far
    /// as the host can be made to.
    Everything,
}

/// When to give up on a host or a server.
#[derive(Clone, Debug)]
pub struct WaitLimit {
    /// How long it may take. The default is a minute.
    pub timeout: Duration,
    /// Stops it early.
    pub cancel: Cancel,
}

impl Default for WaitLimit {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(60), cancel: Cancel::default() }
    }
}

/// A host's first request, and what the host says about itself.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Capture {
    /// The request's body, with the scratch folder's path replaced by a fixed one.
    pub request: Value,
    /// The host's version.
    pub version: Option<String>,
    /// The tools that the host has, declared or not. Only Pi tells.
    pub registered: Vec<RegisteredTool>,
}

/// A tool as its host knows it.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct RegisteredTool {
    /// Its name.
    pub name: String,
    /// The rules that it adds to the system prompt while it is declared.
    pub guidelines: Vec<String>,
    /// Whether an extension or an MCP server brought it.
    pub added: bool,
    /// Whether the model can reach it without a declaration, by a search or a script.
    pub deferred: bool,
    /// The group it belongs to, such as `mcp__files`.
    pub namespace: Option<String>,
}

impl Agent {
    /// Runs the host in scratch folders against a stub provider, and gives its first request.
    /// It costs nothing, works offline and leaves no file or process behind.
    ///
    /// # Errors
    /// When the host, an extension or an MCP server fails, or no request comes in time.
    pub fn capture(
        &self,
        setup: &Setup,
        scope: Scope,
        wait_limit: &WaitLimit,
    ) -> Result<Capture, Error> {
        for path in setup.extensions.iter().filter(|path| path.is_absolute()) {
            path.metadata().map_err(Error::io("find the extension", path))?;
        }
        let scratch = Scratch::new()?;
        let mut folders = scratch.folders().clone();
        match &setup.capture_in {
            Some(workspace) => folders.workspace.clone_from(workspace),
            None => make_repository(&folders.workspace)?,
        }
        let folders = &folders;
        let stub = StubProvider::start(Script::always(Reply::new().stall()))
            .map_err(Error::io("listen on", Path::new("127.0.0.1")))?;

        let mut setup = setup.clone();
        if scope == Scope::Everything {
            setup.tools = Default::default();
        }
        self.profile().driver.adapt_for_capture(&mut setup, scope, folders, &stub.url())?;
        let launch = self.prepare(&setup, &Provider::Stub { url: stub.url() }, folders, PROMPT)?;
        let is_done = || !stub.requests().is_empty();
        let output = match &self.place {
            Some(place) => place.run_until(&launch, folders, &stub.url(), wait_limit, &is_done)?,
            None => run_until(&launch, wait_limit, is_done)?,
        };

        let Some(request) = stub.requests().into_iter().next() else {
            return Err(self.explain_silence(&setup, folders, &output, wait_limit));
        };
        let mut capture = self.profile().driver.inspect(&setup, folders, &output, &request)?;
        if self.place.is_none() {
            capture.version = capture.version.or_else(|| self.version().ok());
        }
        capture.request = request.body;
        alias_scratch(&mut capture.request, folders);
        Ok(capture)
    }

    /// Whether [`Scope::Everything`] can show anything that [`Scope::AsConfigured`] does not.
    #[doc(hidden)]
    pub fn may_hold_back_tools(&self, setup: &Setup) -> bool {
        setup.tools.names().next().is_some() || self.profile().driver.may_hold_back_tools(setup)
    }

    fn explain_silence(
        &self,
        setup: &Setup,
        folders: &Folders,
        output: &Output,
        wait_limit: &WaitLimit,
    ) -> Error {
        let host = self.host();
        let what = match output.ending {
            process::Ending::Stopped => return Error::Cancelled,
            process::Ending::TimedOut => {
                let names: Vec<_> = setup.mcp_servers.iter().map(|server| &*server.name).collect();
                let waiting = match names.join(", ") {
                    none if none.is_empty() => none,
                    names => format!("; it may be waiting for an MCP server ({names})"),
                };
                format!(
                    "{host} sent no request within {} s{waiting}",
                    wait_limit.timeout.as_secs_f64()
                )
            }
            ending => format!("{host} sent no request and {ending}"),
        };
        let prose = output.stdout.split_inclusive('\n').filter(|line| !line.starts_with('{'));
        let mut text = prose.collect::<String>() + &output.stderr;
        if let StreamState::ProviderError(message) =
            Stream::of(self.profile(), &output.stdout).state()
        {
            text += &format!("{message}\nOnly Anthropic's and OpenAI's APIs can be captured.\n");
        }
        for server in &setup.mcp_servers {
            for line in server.error_output(folders).lines() {
                text += &format!("{}: {line}\n", server.name);
            }
        }
        Error::failed(what, &text)
    }
}

/// Makes an empty git repository. Hosts look for skills, agents and settings in every folder up to
/// a repository's root, and the temporary folder may lie inside the user's home or checkout.
fn make_repository(workspace: &Path) -> Result<(), Error> {
    let git = workspace.join(".git");
    write(&git.join("HEAD"), "ref: refs/heads/main\n")?;
    ["objects", "refs"]
        .iter()
        .try_for_each(|name| fs::create_dir(git.join(name)))
        .map_err(Error::io("write in", &git))
}

fn run_until(
    launch: &Launch,
    limit: &WaitLimit,
    is_done: impl Fn() -> bool,
) -> Result<Output, Error> {
    let process = launch.process().timeout(limit.timeout).cancel_on(&limit.cancel);
    let mut running = process.grace(GRACE).spawn()?;
    Ok(Output::collect(|| {
        if is_done() {
            running.stop();
        }
        running.next_event(POLL)
    }))
}

fn alias_scratch(request: &mut Value, folders: &Folders) {
    let root = folders.home.parent().unwrap_or(&folders.home).to_string_lossy();
    // Claude Code also names a folder after the path.
    let slug = |path: &str| path.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let (workspace, its_alias) =
        (folders.workspace.to_string_lossy(), format!("{SCRATCH_ALIAS}/work"));
    let aliases = [(&*workspace, &*its_alias), (&*root, SCRATCH_ALIAS)]
        .map(|(path, alias)| [(path.to_owned(), alias.to_owned()), (slug(path), slug(alias))])
        .concat();
    let mut pending = vec![request];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => {
                for (path, alias) in &aliases {
                    *text = text.replace(path, alias);
                }
            }
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values_mut()),
            _ => {}
        }
    }
}
