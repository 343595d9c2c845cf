//! The MCP servers that the flags name.

use std::env;
use std::path::PathBuf;

use agent_host::{McpConfig, McpServer, Transport, Variables};
use anyhow::{Context, ensure};
use clap::{ArgGroup, Args};
use toolgauge::{Output, loaded};

use super::HEADING;

#[derive(Debug, Args)]
#[group(requires = "declarations", conflicts_with = "from")]
#[command(group = ArgGroup::new("any_server").multiple(true).args(["mcp", "mcp_config"]))]
pub(super) struct ServerFlags {
    /// An MCP server, as one quoted command or a URL. Without a host it is measured alone
    #[arg(long, value_name = "[NAME=]COMMAND|URL", help_heading = HEADING)]
    mcp: Vec<String>,

    /// Start the MCP servers of an .mcp.json, or of an editor's or a host's settings
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    mcp_config: Vec<PathBuf>,

    /// Send the HTTP servers a header whose value is in a variable
    #[arg(long, value_name = "[NAME:]HEADER=VAR", help_heading = HEADING, requires = "any_server")]
    header_env: Vec<String>,

    /// How Pi offers the servers' tools [default: Pi's own]
    #[arg(long, value_name = "HOW", help_heading = HEADING, requires = "any_server")]
    #[arg(value_parser = ["codemode", "deferred", "direct"])]
    pub(super) mcp_exposure: Option<String>,
}

impl ServerFlags {
    /// The servers, each of which gets `variables`.
    pub(super) fn servers(
        &self,
        variables: &Variables,
        output: &Output,
    ) -> anyhow::Result<Vec<McpServer>> {
        output.spare(&self.mcp_config)?;
        let mut servers = Vec::new();
        for path in &self.mcp_config {
            let McpConfig { folder: project, servers: listed, .. } = McpConfig::read(path)?;
            ensure!(!listed.is_empty(), "{} has no MCP server that is switched on", path.display());
            servers.extend(listed.into_iter().map(|mut server| {
                if let Transport::Stdio { folder, .. } = &mut server.transport {
                    *folder = project.join(&folder);
                }
                server
            }));
        }
        let folder = env::current_dir().context("cannot find the current folder")?;
        for text in &self.mcp {
            servers.push(McpServer::parse(text, &folder)?);
        }
        for server in &mut servers {
            server.exposure = self.mcp_exposure.clone().or(server.exposure.take());
            if let Transport::Stdio { env, .. } = &mut server.transport {
                env.extend(variables.clone());
            }
        }
        McpServer::number_namesakes(&mut servers);
        for given in &self.header_env {
            add_header(&mut servers, given)?;
        }
        loaded::spare_servers(output, &servers)?;
        Ok(servers)
    }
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
    ensure!(!chosen.is_empty(), "--header-env {target} is for no HTTP server");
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
