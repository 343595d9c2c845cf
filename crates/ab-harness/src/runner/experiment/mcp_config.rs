//! Reading the servers of an `.mcp.json`.

use std::collections::BTreeMap;
use std::path::Path;

use agent_host::Variables;
use serde::Deserialize;

use super::spec::ServerSpec;
use crate::runner::error::{Error, Result};
use crate::runner::files;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    #[serde(rename = "mcpServers")]
    servers: BTreeMap<String, Server>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Server {
    #[serde(rename = "type")]
    _kind: Option<Kind>,
    command: Option<String>,
    args: Vec<String>,
    env: Variables,
    cwd: Option<String>,
    url: Option<String>,
    headers: Variables,
    exposure: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Stdio,
    Http,
    StreamableHttp,
}

/// The servers in `file`, with variables filled in and with paths that hold from any folder.
pub(super) fn read(file: &Path) -> Result<BTreeMap<String, ServerSpec>> {
    let config: Config = serde_json::from_str(&files::read_text(file)?).map_err(|error| {
        Error::Invalid { path: file.into(), line: Some(error.line()), problem: error.to_string() }
    })?;
    let folder = file.parent().unwrap_or(file);
    let word = |word: &String| {
        let word = expand(word)?;
        let path = folder.join(&word);
        let is_ours = path.is_file() || (path.is_dir() && word.contains('/') && word != "./");
        Ok(if is_ours { path.to_string_lossy().into_owned() } else { word })
    };
    let values = |table: Variables| -> Result<Variables> {
        table.into_iter().map(|(name, value)| Ok((name, expand(&value)?))).collect()
    };
    let spec = |server: Server| -> Result<ServerSpec> {
        let cwd = server.cwd.as_deref().filter(|cwd| *cwd != ".").map(expand).transpose()?;
        Ok(ServerSpec {
            command: server.command.iter().chain(&server.args).map(word).collect::<Result<_>>()?,
            url: server.url.as_deref().map(expand).transpose()?,
            folder: cwd.map(|cwd| folder.join(cwd).to_string_lossy().into_owned()),
            env: values(server.env)?,
            headers: values(server.headers)?,
            exposure: server.exposure,
            ..ServerSpec::default()
        })
    };
    config.servers.into_iter().map(|(name, server)| Ok((name, spec(server)?))).collect()
}

/// Fills in each `${NAME}` and `${NAME:-DEFAULT}`.
fn expand(text: &str) -> Result<String> {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, inside)) = rest.split_once("${")
        && let Some((inside, after)) = inside.split_once('}')
    {
        let (name, default) = inside.split_once(":-").unzip();
        let name = name.unwrap_or(inside);
        let value = std::env::var(name).ok().filter(|value| !value.is_empty());
        done += before;
        done += value.as_deref().or(default).ok_or_else(|| Error::UnsetVariable(name.into()))?;
        rest = after;
    }
    Ok(done + rest)
}
