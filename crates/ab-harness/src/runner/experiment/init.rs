//! Writing a new experiment.

use std::path::Path;

use agent_host::{Agent, McpServer, Transport};
use session_model::Host;
use toml::Value;

use super::toml_file::resolve;
use super::{Experiment, FILE_NAME, starter};
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::files;

const HEAD: &str = include_str!("../../../starter/tool-ab.toml.in");
const TASKS_FOLDER: &str = "tool-ab-tasks";

/// What a new experiment is about.
#[derive(Clone, Debug)]
pub struct Template {
    /// The host to run.
    pub host: Host,
    /// Extensions or plugins to try, relative to the working folder.
    pub extensions: Vec<String>,
    /// MCP servers to try. Files in their commands are relative to the working folder.
    pub servers: Vec<McpServer>,
}

/// An arm's name, its lines, and the arm that it is compared with.
type Arm = (&'static str, String, &'static str);

/// Writes a commented experiment file and the starter tasks into `folder`. It replaces nothing.
pub fn init(folder: &Path, template: &Template) -> Result<Experiment> {
    let host = template.host;
    let version = Agent::tested_version(host).ok_or(agent_host::Error::NotLaunchable(host))?;
    let (file, tasks) = (folder.join(FILE_NAME), folder.join(TASKS_FOLDER));
    if let Some(taken) = [&file, &tasks].into_iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::Exists(taken.clone()));
    }
    let model = match host {
        Host::Claude => "sonnet",
        Host::Codex => "gpt-5.5",
        _ => "anthropic/claude-sonnet-5-5",
    };
    let mut text = HEAD
        .replace("{host}", host.id())
        .replace("{version}", version)
        .replace("{model}", model)
        .replace("{tasks}", TASKS_FOLDER);
    let arms = arms(host, &what_to_load(folder, template)?);
    for (name, lines, _) in &arms {
        text += &format!("\n[[arm]]\nname = \"{name}\"\n{lines}");
    }
    text += "\n# The pairs to rule on. Each verdict says what `a` does better or worse than `b`.";
    for (name, _, against) in &arms {
        // The arm that has more goes first.
        let (a, b) = if name.starts_with("no-") { (against, name) } else { (name, against) };
        text += &format!("\n[[compare]]\na = \"{a}\"\nb = \"{b}\"\n");
    }
    starter::write_into(&tasks)?;
    files::write(&file, text)?;
    Experiment::load(&file)
}

/// The arms after `stock`.
fn arms(host: Host, load: &str) -> Vec<Arm> {
    const PI_SEARCH: &str = "add_tools = [\"grep\", \"find\", \"ls\"]\n";
    const PI_NOTE: &str = "# The extension's own grep, find and ls if it has them, and otherwise Pi's. To weigh an\n\
                           # extension that has none by itself, compare `no-ls-find-grep` with `stock`.\n";
    let without = |base: &str, tools: &[&str]| format!("{base}exclude_tools = {}\n", list(tools));
    match (host, load.is_empty()) {
        (Host::Pi, true) => vec![
            ("search-tools", PI_SEARCH.into(), "stock"),
            ("no-ls-find", without(PI_SEARCH, &["ls", "find"]), "search-tools"),
        ],
        (Host::Pi, false) if load.starts_with("extensions") => {
            let base = format!("{load}{PI_SEARCH}");
            vec![
                ("extension", format!("{load}{PI_NOTE}{PI_SEARCH}"), "stock"),
                ("no-ls-find", without(&base, &["ls", "find"]), "extension"),
                ("no-ls-find-grep", without(&base, &["ls", "find", "grep"]), "no-ls-find"),
            ]
        }
        (Host::Claude, true) => {
            vec![("search-tools", format!("add_tools = {}\n", list(&["Grep", "Glob"])), "stock")]
        }
        (_, true) => vec![("no-view-image", without("", &["view_image"]), "stock")],
        _ if load.starts_with("extensions") => vec![("extension", load.into(), "stock")],
        _ => vec![("mcp", load.into(), "stock")],
    }
}

/// The lines of an arm that load the template's extensions and servers.
fn what_to_load(folder: &Path, template: &Template) -> Result<String> {
    let here = Path::new(".").canonicalize().trying_to("find", Path::new("."))?;
    let there = resolve(&here, folder);
    let respell = |word: &String| match resolve(&here, word) {
        path if there == here || word == "." || !path.exists() => word.clone(),
        path => match pathdiff::diff_paths(&path, &there) {
            Some(relative) if Path::new(word).is_relative() => match relative.starts_with("..") {
                true => relative.display().to_string(),
                false => format!("./{}", relative.display()),
            },
            _ => word.clone(),
        },
    };

    let mut lines = String::new();
    if let Some(extension) = template.extensions.first().filter(|_| template.host == Host::Codex) {
        return Err(Error::invalid(
            extension.as_ref(),
            "Codex loads no extensions, only MCP servers",
        ));
    }
    let is_missing = |name: &&String| !name.contains(':') && !resolve(&here, name).exists();
    if let Some(missing) = template.extensions.iter().find(is_missing) {
        return Err(Error::invalid(missing.as_ref(), "there is no such extension"));
    }
    if !template.extensions.is_empty() {
        let extensions: Vec<_> = template.extensions.iter().map(respell).collect();
        lines += &format!("extensions = {}\n", list(&extensions));
    }
    McpServer::check_names(&template.servers)?;
    for McpServer { name, transport, .. } in &template.servers {
        lines += &match transport {
            Transport::Http { url, .. } => format!("mcp.{name}.url = {}\n", Value::from(&**url)),
            Transport::Stdio { command, .. } => {
                let command: Vec<_> = command.iter().map(respell).collect();
                format!("mcp.{name}.command = {}\n", list(&command))
            }
        };
        if template.host == Host::Pi {
            lines +=
                &format!("mcp.{name}.exposure = \"direct\"   # or \"codemode\" or \"deferred\"\n");
        }
    }
    Ok(lines)
}

fn list(items: &[impl AsRef<str>]) -> Value {
    Value::Array(items.iter().map(|item| item.as_ref().into()).collect())
}
