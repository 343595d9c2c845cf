//! Replacing the descriptions of tools.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use crate::{Error, McpServer, Setup, Transport, launch};

const RELAY: &str = include_str!("relay.mjs");
/// Holds the relay's orders.
pub(crate) const RELAY_VARIABLE: &str = "TOOLGAUGE_RELAY";

impl Setup {
    /// Gives each tool the description under its name. A tool of one of the servers is named
    /// `mcp__SERVER__TOOL`, and that server is put behind a relay, whose folder is relative if the
    /// server had none. The other tools are left to the host.
    ///
    /// # Errors
    /// When a relay is needed and `node` is not on `PATH`.
    pub fn describe(&mut self, mut descriptions: BTreeMap<String, String>) -> Result<(), Error> {
        for server in &mut self.mcp_servers {
            let prefixes = [format!("{}__", server.namespace()), format!("mcp__{}__", server.name)];
            let mut own = BTreeMap::new();
            descriptions.retain(|name, text| {
                let tool = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
                own.extend(tool.map(|tool| (tool.to_owned(), text.clone())));
                tool.is_none()
            });
            if !own.is_empty() {
                server.transport = relayed(server, &own)?;
            }
        }
        self.descriptions.extend(descriptions);
        Ok(())
    }
}

fn relayed(
    server: &McpServer,
    descriptions: &BTreeMap<String, String>,
) -> Result<Transport, Error> {
    let node = which::which("node").map_err(|_| Error::BadServer {
        server: server.name.clone(),
        problem: "replacing a description needs `node` on PATH".into(),
    })?;
    let mut orders = json!({"descriptions": descriptions});
    let (command, mut env, folder) = match server.transport.clone() {
        Transport::Stdio { command, env, folder } => (command, env, folder),
        Transport::Http { url, headers } => {
            (orders["url"], orders["headers"]) = (url.into(), json!(headers));
            let mut env = launch::network_variables();
            env.insert("NODE_USE_ENV_PROXY".into(), "1".into());
            (Vec::new(), env, PathBuf::new())
        }
    };
    env.insert(RELAY_VARIABLE.into(), orders.to_string());
    let relay = [&node.to_string_lossy(), "--input-type=module", "--eval", RELAY, "--"];
    let command = relay.map(String::from).into_iter().chain(command).collect();
    Ok(Transport::Stdio { command, env, folder })
}
