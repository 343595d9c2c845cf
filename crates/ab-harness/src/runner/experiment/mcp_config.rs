//! The servers of an `.mcp.json`, as an arm's own.

use std::path::Path;

use agent_host::{McpConfig, McpServer, Transport};

use super::spec::ServerSpec;
use crate::runner::error::Result;

/// The servers in `file`, with variables filled in and with paths that hold from any folder.
pub(super) fn read(file: &Path) -> Result<impl Iterator<Item = (String, ServerSpec)> + use<>> {
    let named = |McpServer { name, transport, exposure }| {
        let spec = ServerSpec { exposure, ..ServerSpec::default() };
        let spec = match transport {
            Transport::Stdio { command, env, folder } => {
                let folder =
                    Some(folder.to_string_lossy().into_owned()).filter(|it| !it.is_empty());
                ServerSpec { command, env, folder, ..spec }
            }
            Transport::Http { url, headers } => ServerSpec { url: Some(url), headers, ..spec },
        };
        (name, spec)
    };
    Ok(McpConfig::read(file)?.servers.into_iter().map(named))
}
