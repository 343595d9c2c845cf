//! The host in an environment: finding or installing it, and capturing its first request there.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use agent_host::process::{Cancel, Ending, Output, ProcessEvent};
use agent_host::{Agent, Folders, Launch, Place, Profile, WaitLimit};
use serde_json::json;

use super::command::Script;
use super::environment::Environment;
use super::keeper::Keeper;
use super::orders::Orders;
use crate::runner::error::{Error, Result};
use crate::runner::task::Remote;
use crate::runner::words::quoted;

/// The oldest Node that every host runs on.
const OLDEST_NODE: [u32; 2] = [22, 19];
/// Where a host is installed that the image lacks. Hosts name their own folder in their prompt.
const PREFIX: &str = "/tmp/toolgauge-host";
const PATIENCE: Duration = Duration::from_millis(10);

/// Which host an environment must have.
#[derive(Clone, Debug)]
pub(super) struct WantedHost {
    pub(super) profile: &'static Profile,
    /// The program, if the experiment names one. Nothing is then installed in its place.
    pub(super) command: Option<PathBuf>,
    /// None takes the one that is there, or else the one that is tested.
    pub(super) version: Option<String>,
}

/// An environment that has the host.
#[derive(Debug)]
pub(super) struct Installed {
    pub(super) environment: Arc<Environment>,
    search_path: String,
    node: PathBuf,
    program: PathBuf,
    pub(super) version: String,
}

/// What an environment has on its `PATH`.
struct Found {
    search_path: String,
    node: Option<(PathBuf, Vec<u32>)>,
    host: Option<(PathBuf, String)>,
}

impl Installed {
    pub(super) fn ensure(
        environment: &Arc<Environment>,
        wanted: &WantedHost,
        cancel: &Cancel,
    ) -> Result<Self> {
        let WantedHost { profile, command, version } = wanted;
        let program = command.as_deref().unwrap_or(profile.host.id().as_ref());
        let is_right = |found: &Found| {
            let had = found.host.as_ref().map(|(_, had)| had);
            had.is_some_and(|had| version.as_ref().is_none_or(|version| version == had))
        };
        let mut found = look(environment, "true", program, cancel)?;
        let needs_host = !is_right(&found) && command.is_none();
        if found.node.as_ref().is_none_or(|(_, had)| needs_host && had[..] < OLDEST_NODE[..]) {
            let installer: String = environment.call("node_installer", json!({}), cancel)?;
            found = look(environment, &installer, program, cancel)?;
        }
        if needs_host {
            let version = version.as_deref().unwrap_or(profile.tested_version);
            let install = format!(
                "PATH={} && npm install --no-audit --no-fund --loglevel=error --prefix {PREFIX} {} && \
                 PATH={PREFIX}/node_modules/.bin:$PATH",
                quoted(&found.search_path),
                quoted(format!("{}@{version}", profile.package))
            );
            found = look(environment, &install, program, cancel)?;
        }
        match (is_right(&found), found) {
            (
                true,
                Found { search_path, node: Some((node, _)), host: Some((program, version)) },
            ) => Ok(Self {
                environment: Arc::clone(environment),
                search_path,
                node,
                program,
                version,
            }),
            _ => {
                let version = version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
                let program = program.display();
                Err(Error::Environment(format!(
                    "it has no `{program}`{version} that starts, or no `node`"
                )))
            }
        }
    }

    pub(super) fn agent(self: &Arc<Self>, profile: &'static Profile) -> Agent {
        Agent::elsewhere(profile, self.program.clone(), Arc::clone(self) as _)
    }

    fn capture(
        &self,
        orders: &Orders<'_>,
        WaitLimit { timeout, cancel }: &WaitLimit,
        is_done: &dyn Fn() -> bool,
    ) -> Result<Output> {
        let mut keeper = Keeper::send(&self.environment, orders, cancel)?;
        keeper.start();
        let (mut failure, mut is_late) = (None, false);
        let mut output = Output::collect(|| {
            is_late |= keeper.elapsed() > *timeout;
            if is_late || is_done() || cancel.is_cancelled() {
                keeper.stop();
            }
            keeper.next_event(PATIENCE).unwrap_or_else(|error| {
                failure = Some(error);
                ProcessEvent::Ended(Ending::Stopped)
            })
        });
        failure.map_or(Ok(()), Err)?;
        if is_late {
            output.ending = Ending::TimedOut;
        }
        self.environment.fetch(&orders.folders.home, &[], cancel).map(|()| output)
    }
}

impl Place for Installed {
    fn search_path(&self) -> &str {
        &self.search_path
    }

    fn node(&self) -> &Path {
        &self.node
    }

    fn has_program(&self, name: &str, search_path: &str) -> bool {
        let script =
            Script::new(format!("PATH={}; command -v {}", quoted(search_path), quoted(name)));
        self.environment.exec(&script, &Cancel::default()).is_ok_and(|it| it.ending.is_success())
    }

    fn run_until(
        &self,
        launch: &Launch,
        folders: &Folders,
        stub_url: &str,
        wait_limit: &WaitLimit,
        is_done: &dyn Fn() -> bool,
    ) -> std::result::Result<Output, agent_host::Error> {
        let orders = Orders {
            node: &self.node,
            session_endings: &[],
            stub_url: Some(stub_url),
            ends_descendants: true,
            limit: wait_limit.timeout,
            launch,
            folders,
        };
        self.capture(&orders, wait_limit, is_done).map_err(|error| match error {
            Error::Interrupted => agent_host::Error::Cancelled,
            error => agent_host::Error::failed(Error::with_causes(&error), ""),
        })
    }
}

/// Runs the commands `first`, which may change `PATH`, and looks for Node and `program` there.
fn look(environment: &Environment, first: &str, program: &Path, cancel: &Cancel) -> Result<Found> {
    let script = Script::new(format!(
        r#"{{ {first}; }} || exit
           printf '\n%s\n' "$PATH"
           for program in node {}; do
             echo "$(command -v "$program")"; echo $("$program" --version 2>/dev/null) .
           done"#,
        quoted(program)
    ));
    let output = environment.succeed("the host could not be installed", &script, cancel)?;
    let mut lines = output.lines().rev();
    let [host_says, host, node_says, node, search_path] =
        [(); 5].map(|()| lines.next().unwrap_or_default());
    let numbers = |version: &str| version.split('.').map_while(|it| it.parse().ok()).collect();
    let node_version = Agent::version_in(node_says.trim_start_matches('v'));
    Ok(Found {
        search_path: search_path.into(),
        node: node_version.map(|version| (node.into(), numbers(version))),
        host: Agent::version_in(host_says).map(|version| (host.into(), version.into())),
    })
}
