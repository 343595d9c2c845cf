//! One server in a settings file, in any host's spelling.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::config::variable;
use crate::{McpServer, Transport, Variables};

/// Keys that change nothing in what a model is sent. Any other key that is not read might.
const HARMLESS: &[&str] = &[
    "alwaysAllow",
    "autoApprove",
    "default_tools_approval_mode",
    "dev",
    "gallery",
    "required",
    "startup_timeout_ms",
    "startup_timeout_sec",
    "timeout",
    "tool_timeout_sec",
    "trust",
    "version",
];

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an MCP server, with a `command` or a `url`")]
pub(super) struct Entry {
    #[serde(rename = "type", alias = "transport", alias = "transportType")]
    _kind: Option<Kind>,
    command: Option<Words>,
    args: Option<Vec<Word>>,
    #[serde(alias = "environment")]
    env: Option<BTreeMap<String, Word>>,
    /// Variables to pass on as they are.
    env_vars: Vec<String>,
    cwd: Option<String>,
    #[serde(alias = "httpUrl", alias = "serverUrl")]
    url: Option<String>,
    #[serde(alias = "http_headers")]
    headers: Option<BTreeMap<String, Word>>,
    /// The variable that holds each header's value.
    env_http_headers: Variables,
    bearer_token_env_var: Option<String>,
    exposure: Option<String>,
    enabled: Option<bool>,
    disabled: Option<bool>,
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    #[serde(alias = "local")]
    Stdio,
    #[serde(alias = "streamable-http", alias = "streamableHttp", alias = "remote")]
    Http,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a command is a string, or a list of strings")]
enum Words {
    Program(String),
    Line(Vec<String>),
}

/// People leave the quotes off a port or a switch.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string")]
enum Word {
    Text(String),
    Number(i64),
    Switch(bool),
}

impl From<Word> for String {
    fn from(word: Word) -> Self {
        match word {
            Word::Text(text) => text,
            Word::Number(number) => number.to_string(),
            Word::Switch(switch) => switch.to_string(),
        }
    }
}

/// Fills in the variables of a text. An error, here and below, is the end of a sentence.
type Fill<'a> = &'a dyn Fn(&str) -> Result<String, String>;

impl Entry {
    pub(super) fn is_on(&self) -> bool {
        self.enabled != Some(false) && self.disabled != Some(true)
    }

    pub(super) fn into_server(
        self,
        name: &str,
        folder: &Path,
        fill: Fill<'_>,
    ) -> Result<McpServer, String> {
        if let Some((key, _)) = self.others.iter().find(|(key, value)| !is_harmless(key, value)) {
            return Err(format!("has the key `{key}`, which cannot be passed on to every host"));
        }
        let transport = match (self.command, self.url) {
            (Some(command), None) => {
                let program = match command {
                    Words::Program(program) => vec![program],
                    Words::Line(words) => words,
                };
                let words =
                    program.into_iter().chain(self.args.into_iter().flatten().map(Into::into));
                let command = words.map(|word| Ok(in_full(fill(&word)?, folder)));
                let command: Vec<_> = command.collect::<Result<_, String>>()?;
                if command.first().is_none_or(String::is_empty) {
                    return Err("has an empty `command`".into());
                }
                let mut env = values(self.env, fill)?;
                env.extend(
                    self.env_vars
                        .iter()
                        .filter_map(|name| Some((name.clone(), variable(name).ok()?))),
                );
                let cwd = self.cwd.as_deref().filter(|cwd| *cwd != ".").map(fill).transpose()?;
                Transport::Stdio {
                    command,
                    env,
                    folder: cwd.map(|cwd| folder.join(cwd)).unwrap_or_default(),
                }
            }
            (None, Some(url)) => {
                let mut headers = values(self.headers, fill)?;
                for (header, name) in self.env_http_headers {
                    headers.insert(header, variable(&name)?);
                }
                if let Some(name) = &self.bearer_token_env_var {
                    headers.insert("Authorization".into(), format!("Bearer {}", variable(name)?));
                }
                Transport::Http { url: fill(&url)?, headers }
            }
            _ => return Err("needs either a `command` or a `url`".into()),
        };
        Ok(McpServer {
            name: session_model::name_in_tools(name),
            transport,
            exposure: self.exposure,
        })
    }
}

fn is_harmless(key: &str, value: &Value) -> bool {
    let is_empty = value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    // Copilot CLI asks for a list of the tools to use.
    HARMLESS.contains(&key) || if key == "tools" { *value == Value::from(["*"]) } else { is_empty }
}

fn values(table: Option<BTreeMap<String, Word>>, fill: Fill<'_>) -> Result<Variables, String> {
    table
        .into_iter()
        .flatten()
        .map(|(name, value)| Ok((name, fill(&String::from(value))?)))
        .collect()
}

/// The whole path, if `word` names a file in `folder`, so that it holds from any other.
fn in_full(word: String, folder: &Path) -> String {
    let path = folder.join(&word);
    let is_ours = path.is_file() || (path.is_dir() && word.contains('/') && word != "./");
    if is_ours { path.to_string_lossy().into_owned() } else { word }
}
