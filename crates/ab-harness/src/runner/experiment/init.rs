//! Writing a new experiment.

use std::path::Path;

use agent_host::{McpServer, Profile, Tools, Transport};
use session_model::Host;
use toml::Value;

use super::toml_file::resolve;
use super::{Experiment, FILE_NAME, starter};
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::task::is_task_folder;
use crate::runner::{HISTORY_FOLDER, files, has_tests};

const HEAD: &str = include_str!("../../../starter/tool-ab.toml.in");
pub(super) const COMPARISONS: &str =
    "\n# The pairs to rule on. Each verdict says what `a` does better or worse than `b`.";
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
type Arm = (String, String, String);

/// Writes a commented experiment file and the starter tasks into `folder`. It replaces nothing.
/// If tasks from git are already there, they take the place of the starter tasks.
pub fn init(folder: &Path, template: &Template) -> Result<Experiment> {
    let tools = &Profile::of(template.host)?.tools;
    let arms = arms(tools, &what_to_load(folder, template, tools)?);
    let mut text =
        format!("# The first one here is the host as it comes.\n{}", arm_entry("stock", ""));
    for (name, lines, _) in &arms {
        text += &format!("\n{}", arm_entry(name, lines));
    }
    text += COMPARISONS;
    for (name, _, against) in &arms {
        // The arm that has more goes first.
        let (a, b) = if name.starts_with("no-") { (against, name) } else { (name, against) };
        text += &comparison(a, b);
    }
    write(folder, template.host, None, &text)
}

pub(super) fn arm_entry(name: &str, lines: &str) -> String {
    format!("[[arm]]\nname = {}\n{lines}", Value::from(name))
}

pub(super) fn comparison(a: &str, b: &str) -> String {
    format!("\n[[compare]]\na = {}\nb = {}\n", Value::from(a), Value::from(b))
}

/// Writes the tasks, and a file that ends with these `arms` and comparisons.
pub(super) fn write(
    folder: &Path,
    host: Host,
    model: Option<&str>,
    arms: &str,
) -> Result<Experiment> {
    let profile = Profile::of(host)?;
    let (file, tasks) = (folder.join(FILE_NAME), folder.join(TASKS_FOLDER));
    let has_own_tasks = files::entries(&folder.join(HISTORY_FOLDER)).any(|it| is_task_folder(&it));
    let mut written = [&file].into_iter().chain((!has_own_tasks).then_some(&tasks));
    if let Some(taken) = written.find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::Exists(taken.clone()));
    }
    // The whole folder takes in the tasks from git, whenever they are made.
    let sets = if has_own_tasks || has_tests(folder) { &[""][..] } else { &["/locate", "/edit"] };
    let sets: Vec<_> = sets.iter().map(|set| format!("{TASKS_FOLDER}{set}")).collect();
    let example = format!("# models = {}", list(&[profile.example_model]));
    let text = HEAD
        .replace("{host}", host.id())
        .replace("{version}", profile.tested_version)
        .replace("{model}", profile.example_model)
        .replace("{tasks}", &list(&sets).to_string())
        .replace(
            "{models}",
            &model.map_or(example, |model| format!("models = {}", list(&[model]))),
        );
    if !has_own_tasks {
        starter::write_into(&tasks)?;
    }
    files::write(&file, text + arms)?;
    Experiment::load(&file)
}

/// The arms after `stock`. `load` holds the lines that load what is to be tried.
fn arms(tools: &Tools, load: &str) -> Vec<Arm> {
    let search = format!("add_tools = {}\n", list(tools.search));
    let without = |base: &str, tools: &[&str], against: &str| {
        let name = format!("no-{}", tools.join("-").replace('_', "-"));
        (name, format!("{base}exclude_tools = {}\n", list(tools)), against.to_owned())
    };
    let against_stock = |name: &str, lines: &str| (name.into(), lines.into(), "stock".into());
    match (tools.search, tools.dispensable) {
        ([], fewer) if load.is_empty() => vec![without("", fewer, "stock")],
        (_, []) if load.is_empty() => vec![against_stock("search-tools", &search)],
        (_, fewer) if load.is_empty() => {
            vec![against_stock("search-tools", &search), without(&search, fewer, "search-tools")]
        }
        _ if !load.starts_with("extensions") => vec![against_stock("mcp", load)],
        ([], _) | (_, []) => vec![against_stock("extension", load)],
        ([text_search, ..], fewer) => {
            let base = format!("{load}{search}");
            let some = without(&base, fewer, "extension");
            let none = without(&base, &[fewer, &[text_search]].concat(), &some.0);
            let note = format!(
                "# The extension's own search tools if it has them, and otherwise the host's. To weigh\n\
                 # an extension that has none by itself, compare `{}` with `stock`.\n",
                none.0
            );
            vec![against_stock("extension", &format!("{load}{note}{search}")), some, none]
        }
    }
}

/// The lines of an arm that load the template's extensions and servers.
pub(super) fn what_to_load(folder: &Path, template: &Template, tools: &Tools) -> Result<String> {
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
    if let Some(extension) = template.extensions.first().filter(|_| !tools.loads_extensions) {
        let problem = format!("{} loads no extensions, only MCP servers", template.host);
        return Err(Error::invalid(extension.as_ref(), problem));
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
        if let [plainest, others @ ..] = tools.exposures {
            let others = others.join("\" or \"");
            lines += &format!("mcp.{name}.exposure = \"{plainest}\"   # or \"{others}\"\n");
        }
    }
    Ok(lines)
}

pub(super) fn list(items: &[impl AsRef<str>]) -> Value {
    Value::Array(items.iter().map(|item| item.as_ref().into()).collect())
}
