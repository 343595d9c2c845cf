//! Reading the MCP servers out of a host's or an editor's settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::entry::Entry;
use crate::{Error, McpServer};

/// Folders that hold a project's settings, whose paths start from the project.
const SETTINGS_FOLDERS: [&str; 6] = [".codex", ".cursor", ".gemini", ".pi", ".roo", ".vscode"];

/// The MCP servers that a file lists.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct McpConfig {
    /// The folder that the file's relative paths start from.
    pub folder: PathBuf,
    /// Those that are not switched off, by name. Their variables are filled in, and the files that
    /// their commands name are given in full. One that names no folder of its own has an empty one.
    pub servers: Vec<McpServer>,
}

type Entries = BTreeMap<String, Entry>;

#[derive(Deserialize)]
#[serde(expecting = "an object that lists MCP servers")]
struct Usual {
    #[serde(rename = "mcpServers", alias = "servers", alias = "mcp_servers")]
    servers: Option<Entries>,
}

/// Other programs keep other things under this key, so it is read only where no other is.
#[derive(Deserialize)]
struct OpenCode {
    mcp: Option<Entries>,
}

impl McpConfig {
    /// Reads an `.mcp.json`, or the like of it: JSON, with or without comments, or a `.toml` file.
    ///
    /// # Errors
    /// When it cannot be read, lists no servers, or asks for something that would be lost.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = fs::read(path).map_err(Error::io("read", path))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let file = File { path, text: &text };
        let folder = file.folder()?;
        let fill =
            |text: &str| if file.is_toml() { Ok(text.into()) } else { expand(text, &folder) };
        let entries = file.entries()?.into_iter().filter(|(_, entry)| entry.is_on());
        let servers = entries.map(|(name, entry)| {
            let server = entry.into_server(&name, &folder, &fill);
            server.map_err(|problem| file.bad(None, format!("the server `{name}` {problem}")))
        });
        Ok(Self { servers: servers.collect::<Result<_, _>>()?, folder })
    }
}

struct File<'a> {
    path: &'a Path,
    text: &'a str,
}

impl File<'_> {
    fn is_toml(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
    }

    fn folder(&self) -> Result<PathBuf, Error> {
        let mut folder = std::path::absolute(self.path).map_err(Error::io("find", self.path))?;
        folder.pop();
        if SETTINGS_FOLDERS.iter().any(|name| folder.ends_with(name)) {
            folder.pop();
        }
        Ok(folder)
    }

    fn entries(&self) -> Result<Entries, Error> {
        if let Some(entries) = self.parse::<Usual>()?.servers {
            return Ok(entries);
        }
        if let Some(entries) = self.parse::<OpenCode>()?.mcp {
            return Ok(entries);
        }
        // A plugin's file may hold the servers and nothing around them.
        let bare = self.parse::<Entries>().ok().filter(|entries| !entries.is_empty());
        bare.ok_or_else(|| {
            self.bad(None, "it has no `mcpServers`, `servers`, `mcp_servers` or `mcp`".into())
        })
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        if self.is_toml() {
            return toml::from_str(self.text).map_err(|error| {
                let before = error.span().and_then(|span| self.text.get(..span.start));
                self.bad(before.map(|text| text.split('\n').count()), error.message().into())
            });
        }
        serde_json_lenient::from_str_lenient(self.text).map_err(|error| {
            let message = error.to_string();
            let problem = message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start);
            let opening = if error.is_data() { "" } else { "it is not valid JSON: " };
            self.bad(Some(error.line()), [opening, problem].concat())
        })
    }

    fn bad(&self, line: Option<usize>, problem: String) -> Error {
        Error::BadMcpConfig { path: self.path.into(), line, problem }
    }
}

/// Fills in each `${NAME}`, `${NAME:-DEFAULT}`, `${env:NAME}` and `{env:NAME}`.
fn expand(text: &str, folder: &Path) -> Result<String, String> {
    let text = text.replace("${env:", "${").replace("{env:", "${");
    let (mut done, mut rest) = (String::new(), &*text);
    while let Some((before, inside)) = rest.split_once("${")
        && let Some((inside, after)) = inside.split_once('}')
    {
        let (name, default) = inside.split_once(":-").unzip();
        done += before;
        done += &match name.unwrap_or(inside) {
            "workspaceFolder" | "CLAUDE_PLUGIN_ROOT" => folder.to_string_lossy().into_owned(),
            "userHome" => variable("HOME")?,
            name if name.starts_with("input:") => {
                return Err(format!(
                    "asks an editor for `${{{name}}}`; use a variable in its place"
                ));
            }
            name => variable(name).or_else(|unset| default.map(Into::into).ok_or(unset))?,
        };
        rest = after;
    }
    Ok(done + rest)
}

pub(super) fn variable(name: &str) -> Result<String, String> {
    let value = env::var(name).ok().filter(|value| !value.is_empty());
    value.ok_or_else(|| format!("needs the variable {name}, which is not set"))
}
