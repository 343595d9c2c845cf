//! The sources that run something: a host, or MCP servers alone.

use std::env;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use agent_host::process::Cancel;
use agent_host::{Agent, McpServer, Setup, ToolChoice, Transport, Variables, WaitLimit};
use anyhow::{Context, bail, ensure};
use clap::{Args, value_parser};
use declaration_cost::Inventory;
use signal_hook::consts::TERM_SIGNALS;
use toolgauge::{Output, loaded};

use super::{HEADING, Subject};

#[derive(Debug, Args)]
#[group(requires = "declarations")]
pub(super) struct LiveFlags {
    /// Load a Pi extension or a Claude Code plugin
    #[arg(short, long, value_name = "PATH", help_heading = HEADING)]
    extension: Vec<PathBuf>,

    /// An MCP server, as one quoted command or a URL. Without a host it is measured alone
    #[arg(long, value_name = "[NAME=]COMMAND|URL", help_heading = HEADING)]
    mcp: Vec<String>,

    /// Pass a variable to the servers and the host, which get no others
    #[arg(long, value_name = "NAME[=VALUE]", help_heading = HEADING)]
    env: Vec<String>,

    /// Send the HTTP servers a header whose value is in a variable
    #[arg(long, value_name = "[NAME:]HEADER=VAR", help_heading = HEADING, requires = "mcp")]
    header_env: Vec<String>,

    /// How Pi offers the servers' tools [default: Pi's own]
    #[arg(long, value_name = "HOW", help_heading = HEADING, requires = "mcp")]
    #[arg(value_parser = ["codemode", "deferred", "direct"])]
    mcp_exposure: Option<String>,

    /// Give up on a host or a server after this long [default: 60]
    #[arg(long, value_name = "SECONDS", help_heading = HEADING)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
}

impl LiveFlags {
    pub(super) fn inventory(
        &self,
        subject: Subject<'_>,
        exclude: Vec<String>,
        host_args: &[String],
        output: &Output,
    ) -> anyhow::Result<Inventory> {
        let env: Variables =
            self.env.iter().map(|given| variable(given)).collect::<Result<_, _>>()?;
        let mcp_servers = self.servers(&env)?;
        loaded::spare_servers(output, &mcp_servers)?;
        let words = host_args.iter().chain(env.values()).map(Path::new);
        loaded::spare(output, Path::new(""), words.chain(self.extension.iter().map(Path::new)))?;
        let interruption = Interruption::catch()?;
        let mut wait_limit =
            WaitLimit { cancel: interruption.cancel.clone(), ..WaitLimit::default() };
        if let Some(seconds) = self.timeout {
            wait_limit.timeout = Duration::from_secs(seconds.into());
        }

        let implies_host = subject.host.is_some()
            || self.mcp_exposure.is_some()
            || !(self.extension.is_empty() && host_args.is_empty());
        if !implies_host && !mcp_servers.is_empty() {
            return Ok(subject.apply(Inventory::list(&mcp_servers, &wait_limit)?, &exclude));
        }

        let host = subject.host.unwrap_or(agent_host::Profile::DEFAULT.host);
        let has_exposures = !agent_host::Profile::of(host)?.tools.exposures.is_empty();
        ensure!(has_exposures || self.mcp_exposure.is_none(), "{host} takes no --mcp-exposure");
        let setup = Setup {
            model: subject.model.map(Into::into),
            extensions: self
                .extension
                .iter()
                .map(|path| extension(path))
                .collect::<Result<_, _>>()?,
            mcp_servers,
            tools: ToolChoice { exclude, ..ToolChoice::default() },
            args: host_args.to_vec(),
            env,
            ..Setup::default()
        };
        let agent = match Agent::find(host) {
            Err(error) if subject.host.is_none() => bail!("{error}, or choose another with --host"),
            found => found?,
        };
        Ok(Inventory::capture(&agent, &setup, &wait_limit)?)
    }

    fn servers(&self, variables: &Variables) -> anyhow::Result<Vec<McpServer>> {
        let folder = env::current_dir().context("cannot find the current folder")?;
        let mut servers = Vec::new();
        for text in &self.mcp {
            let mut server = McpServer::parse(text, &folder)?;
            server.exposure.clone_from(&self.mcp_exposure);
            if let Transport::Stdio { env, .. } = &mut server.transport {
                env.clone_from(variables);
            }
            servers.push(server);
        }
        McpServer::number_namesakes(&mut servers);
        for given in &self.header_env {
            add_header(&mut servers, given)?;
        }
        Ok(servers)
    }
}

fn variable(given: &str) -> anyhow::Result<(String, String)> {
    Ok(match given.split_once('=') {
        Some((name, value)) => (name.into(), value.into()),
        None => (
            given.into(),
            env::var(given).with_context(|| format!("cannot pass on --env {given}"))?,
        ),
    })
}

fn add_header(servers: &mut [McpServer], given: &str) -> anyhow::Result<()> {
    // A mistaken value may be the key itself, so no message repeats it.
    let (target, variable) = given.split_once('=').context("write --header-env as HEADER=VAR")?;
    let (only, header) =
        target.split_once(':').map_or((None, target), |(name, header)| (Some(name), header));
    let value = env::var(variable).ok();
    let value = value
        .with_context(|| format!("the variable that --header-env names for {header} is not set"))?;

    let chosen = servers.iter_mut().filter(|server| only.is_none_or(|name| name == server.name));
    let chosen: Vec<_> = chosen.filter(|server| server.transport.domain().is_some()).collect();
    ensure!(!chosen.is_empty(), "--header-env {target} is for no HTTP server given with --mcp");
    ensure!(
        chosen.iter().all(|server| server.transport.domain() == chosen[0].transport.domain()),
        "--header-env would send {header} to several sites; say whose it is, as NAME:{header}=VAR"
    );
    for server in chosen {
        if let Transport::Http { headers, .. } = &mut server.transport {
            headers.insert(header.into(), value.clone());
        }
    }
    Ok(())
}

/// The host runs in another folder. Pi also takes names such as `builtin:codemode`.
fn extension(given: &Path) -> std::io::Result<PathBuf> {
    let is_name = !given.exists() && given.to_string_lossy().contains(':');
    if is_name { Ok(given.into()) } else { path::absolute(given) }
}

/// While it lives, Ctrl-C cancels the work, which then removes its scratch folders.
struct Interruption {
    cancel: Cancel,
    is_over: Arc<AtomicBool>,
}

impl Interruption {
    fn catch() -> std::io::Result<Self> {
        let (is_caught, is_over) = (Arc::new(AtomicBool::new(false)), Arc::default());
        for &signal in TERM_SIGNALS {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_over))?;
            signal_hook::flag::register(signal, Arc::clone(&is_caught))?;
        }
        Ok(Self { cancel: is_caught.into(), is_over })
    }
}

impl Drop for Interruption {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::SeqCst);
    }
}
