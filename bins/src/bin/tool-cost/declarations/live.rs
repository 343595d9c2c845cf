//! The sources that run something: a host, or MCP servers alone.

use std::env;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use agent_host::process::Cancel;
use agent_host::{Agent, Host, Profile, Setup, ToolChoice, Variables, WaitLimit};
use anyhow::{Context, bail, ensure};
use clap::{Args, value_parser};
use declaration_cost::Inventory;
use signal_hook::consts::TERM_SIGNALS;
use toolgauge::{Output, loaded};

use super::servers::ServerFlags;
use super::{HEADING, Subject};

#[derive(Debug, Args)]
#[group(requires = "declarations")]
pub(super) struct LiveFlags {
    /// Load a Pi extension or a Claude Code plugin
    #[arg(short, long, value_name = "PATH", help_heading = HEADING)]
    extension: Vec<PathBuf>,

    /// Pass a variable to the servers and the host, which get no others
    #[arg(long, value_name = "NAME[=VALUE]", help_heading = HEADING)]
    env: Vec<String>,

    /// Give up on a host or a server after this long [default: 60]
    #[arg(long, value_name = "SECONDS", help_heading = HEADING)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
}

impl LiveFlags {
    /// One inventory for each host, or that of the servers alone.
    pub(super) fn inventories(
        &self,
        subject: Subject<'_>,
        servers: &ServerFlags,
        exclude: Vec<String>,
        host_args: &[String],
        output: &Output,
    ) -> anyhow::Result<Vec<Inventory>> {
        let env: Variables =
            self.env.iter().map(|given| variable(given)).collect::<Result<_, _>>()?;
        let mcp_servers = servers.servers(&env, output)?;
        let words = host_args.iter().chain(env.values()).map(Path::new);
        loaded::spare(output, Path::new(""), words.chain(self.extension.iter().map(Path::new)))?;
        let interruption = Interruption::catch()?;
        let mut wait_limit =
            WaitLimit { cancel: interruption.cancel.clone(), ..WaitLimit::default() };
        if let Some(seconds) = self.timeout {
            wait_limit.timeout = Duration::from_secs(seconds.into());
        }

        let implies_host = !subject.hosts.is_empty()
            || servers.mcp_exposure.is_some()
            || !(self.extension.is_empty() && host_args.is_empty());
        if !implies_host && !mcp_servers.is_empty() {
            return Ok(vec![subject.apply(Inventory::list(&mcp_servers, &wait_limit)?, &exclude)]);
        }

        let models = models(subject)?;
        let agents = agents(subject.hosts, servers.mcp_exposure.is_some())?;
        ensure!(
            agents.len() == 1 || host_args.is_empty(),
            "the arguments after -- are for one host only"
        );
        let setup = Setup {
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
        // One at a time, since a server may hold a port or a lock.
        let capture = |(agent, model): (&Agent, Option<&str>)| {
            let setup = Setup { model: model.map(Into::into), ..setup.clone() };
            Ok(Inventory::capture(agent, &setup, &wait_limit)?)
        };
        agents.iter().zip(models).map(capture).collect()
    }
}

/// The model of each host. Hosts spell models differently, so several hosts take a list.
fn models(Subject { hosts, model, .. }: Subject<'_>) -> anyhow::Result<Vec<Option<&str>>> {
    let Some(list) = model.filter(|_| hosts.len() > 1) else {
        return Ok(vec![model; hosts.len().max(1)]);
    };
    let models = list.split(',').map(|model| Some(model.trim()).filter(|model| !model.is_empty()));
    let models: Vec<_> = models.collect();
    ensure!(
        models.len() == hosts.len(),
        "give --model one model for each host, in the same order and with commas between; \
         leave one empty for that host's default"
    );
    Ok(models)
}

fn agents(hosts: &[Host], needs_exposure: bool) -> anyhow::Result<Vec<Agent>> {
    let chosen = if hosts.is_empty() { &[Profile::DEFAULT.host] } else { hosts };
    let mut takes_exposure = false;
    for (place, host) in chosen.iter().enumerate() {
        ensure!(!chosen[..place].contains(host), "--host names {host} twice");
        takes_exposure |= !Profile::of(*host)?.tools.exposures.is_empty();
    }
    ensure!(takes_exposure || !needs_exposure, "{} takes no --mcp-exposure", chosen[0]);
    match chosen.iter().map(|&host| Agent::find(host)).collect() {
        Err(error) if hosts.is_empty() => bail!("{error}, or choose another with --host"),
        found => Ok(found?),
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
