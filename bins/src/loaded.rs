//! The files that a host or an MCP server is given to load, so that no output replaces them.

use std::path::Path;

use agent_host::{McpServer, Transport};

use crate::Output;

/// What hosts load from the folder of an extension or a plugin. The rest of it is often a whole
/// project, in which a report may well replace the last one.
const FILES: [&str; 6] =
    ["package.json", "index.ts", "index.js", "settings.json", ".mcp.json", ".lsp.json"];
const FOLDERS: [&str; 8] =
    [".claude-plugin", "agents", "commands", "extensions", "hooks", "prompts", "skills", "themes"];

/// Spares the extensions, plugins and other files that `words` name, whole or after a `=`.
pub fn spare(
    output: &Output,
    folder: &Path,
    words: impl IntoIterator<Item = impl AsRef<Path>>,
) -> anyhow::Result<()> {
    for word in words {
        let word = word.as_ref();
        let value = word.to_str().and_then(|word| Some(Path::new(word.split_once('=')?.1)));
        for path in [word].into_iter().chain(value).map(|path| folder.join(path)) {
            output.spare_folders(FOLDERS.map(|name| path.join(name)))?;
            let files = FILES.map(|name| path.join(name));
            output.spare(files.into_iter().chain([path]).filter(|file| file.is_file()))?;
        }
    }
    Ok(())
}

/// Spares the files that the commands of `servers` name.
pub fn spare_servers(output: &Output, servers: &[McpServer]) -> anyhow::Result<()> {
    servers.iter().try_for_each(|server| match &server.transport {
        Transport::Stdio { command, folder, .. } => spare(output, folder, command),
        Transport::Http { .. } => Ok(()),
    })
}
