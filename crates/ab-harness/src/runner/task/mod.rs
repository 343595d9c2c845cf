//! Tasks: finding and reading them, and the workspaces that they run in.

mod baseline;
mod commands;
mod copies;
mod frozen;
mod harbor;
mod image;
mod install;
mod memory;
mod patch;
mod shell;
mod workspace;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_host::Variables;
pub(crate) use commands::{Remote, TaskCommand};
pub(crate) use frozen::{FrozenTask, SOLUTION_SCRIPT};
use harbor::HarborTask;
pub(crate) use image::{FrozenImage, Image};
pub(crate) use memory::ProofNote;
use serde::Deserialize;
pub(crate) use shell::{CommandResult, Shell};
pub(crate) use workspace::Workspace;

use crate::runner::error::{Error, Result};
use crate::runner::experiment::toml_file::{TomlFile, resolve};
use crate::runner::{files, git};

pub(crate) const INSTRUCTION: &str = "instruction.md";
pub(crate) const SETTINGS: &str = "task.toml";
const TREE: &str = "tree";
const EXPECTED: &str = "expected";
pub(crate) const CHECK_SCRIPT: &str = "check.sh";
const CHECK_TIMEOUT: Duration = Duration::from_secs(60);
/// Linux allows one argument 128 KiB, and the hosts take the prompt as one.
const LONGEST_INSTRUCTION: usize = 120_000;

/// The shape of `task.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct TaskSpec {
    #[serde(rename = "format")]
    _format: Option<u32>,
    set: Option<String>,
    tree: Option<PathBuf>,
    revision: Option<String>,
    repository: Option<PathBuf>,
    git: Option<bool>,
    install: Option<String>,
    #[serde(default)]
    env: Variables,
    setup: Option<String>,
    check: Option<String>,
    check_timeout: Option<u32>,
    image: Option<String>,
    dockerfile: Option<PathBuf>,
    /// A record of how the task was made.
    #[serde(rename = "from_git")]
    _from_git: Option<toml::Table>,
}

/// A task, as its folder describes it.
#[derive(Clone, Debug)]
pub(crate) struct Task {
    pub(crate) id: String,
    pub(crate) set: String,
    pub(crate) folder: PathBuf,
    pub(crate) instruction: String,
    start: Start,
    /// Whether the workspace is a git repository.
    pub(crate) git: bool,
    install: Option<String>,
    env: Variables,
    pub(crate) setup: Option<String>,
    checker: Checker,
    check_timeout: Duration,
    /// What it runs in on Harbor, if not the experiment's image.
    image: Option<Image>,
}

/// Where a starting tree comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Start {
    Folder(PathBuf),
    Revision {
        checkout: PathBuf,
        revision: String,
    },
    /// The image of a task of Harbor's has it.
    Image,
}

#[derive(Clone, Debug)]
enum Checker {
    Command(String),
    Script,
    ExpectedTree,
    /// Harbor runs the tests of a task of its own.
    Harbor(HarborTask),
}

impl Task {
    /// The tasks in and below `roots`, root by root and then by path.
    pub(crate) fn find_all(roots: &[PathBuf]) -> Result<Vec<Self>> {
        let mut tasks: Vec<Self> = Vec::new();
        let mut folder_of = BTreeMap::new();
        for root in roots {
            for folder in task_folders(root)? {
                let task = Self::read(&folder)?;
                match folder_of.insert(task.id.clone(), folder.clone()) {
                    None => tasks.push(task),
                    Some(other) if other == folder => {}
                    Some(other) => {
                        let problem = format!("{} has the same name", other.display());
                        return Err(Error::invalid(&folder, problem));
                    }
                }
            }
        }
        Ok(tasks)
    }

    /// The folder or checkout that its starting tree comes from.
    pub(crate) fn origin(&self) -> &Path {
        match &self.start {
            Start::Folder(origin) | Start::Revision { checkout: origin, .. } => origin,
            Start::Image => &self.folder,
        }
    }

    /// Its folder, and what it names outside that, but for a checkout.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Path> {
        let tree = if let Start::Folder(tree) = &self.start { Some(tree) } else { None };
        let dockerfile =
            if let Some(Image::Dockerfile(file)) = &self.image { Some(file) } else { None };
        [&self.folder].into_iter().chain(tree).chain(dockerfile).map(PathBuf::as_path)
    }

    fn harbor(&self) -> Option<&HarborTask> {
        if let Checker::Harbor(task) = &self.checker { Some(task) } else { None }
    }

    /// Whether it is in Harbor's own form.
    pub(crate) fn is_harbors(&self) -> bool {
        self.harbor().is_some()
    }

    /// How long a host may take over it, if it says so itself.
    pub(crate) fn own_limit(&self) -> Option<Duration> {
        self.harbor()?.limit
    }

    pub(crate) fn is_judged_by_tree(&self) -> bool {
        matches!(self.checker, Checker::ExpectedTree)
    }

    /// Whether its origin may hold its answer: a later revision, or the tree before a setup
    /// command planted a fault.
    pub(crate) fn differs_from_origin(&self) -> bool {
        self.setup.is_some() || matches!(self.start, Start::Revision { .. })
    }

    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let invalid = |problem: &str| Error::invalid(folder, problem);
        let settings = Some(folder.join(SETTINGS)).filter(|file| file.exists());
        let settings = settings.map(|file| TomlFile::read(&file)).transpose()?;
        let harbor =
            settings.as_ref().map(|it| HarborTask::read(folder, it)).transpose()?.flatten();
        let spec: TaskSpec = match settings {
            Some(settings) if harbor.is_none() => settings.parse()?,
            _ => TaskSpec::default(),
        };

        let instruction = files::read_text(&folder.join(INSTRUCTION))?.trim().to_owned();
        if instruction.is_empty() || instruction.len() > LONGEST_INSTRUCTION {
            return Err(invalid("instruction.md must hold some text, and at most 120 kB"));
        }
        let start = match (spec.tree, spec.revision) {
            _ if harbor.is_some() => Start::Image,
            (Some(_), Some(_)) => return Err(invalid("give a `tree` or a `revision`, not both")),
            (None, Some(revision)) => {
                let inside = resolve(folder, spec.repository.unwrap_or_default());
                let checkout = git::checkout_of(&inside).ok_or_else(|| {
                    invalid("its `revision` needs a `repository` that is a checkout")
                })?;
                Start::Revision { checkout: checkout.to_owned(), revision }
            }
            (tree, None) => match resolve(folder, tree.unwrap_or(TREE.into())) {
                tree if tree.is_dir() && tree != folder => Start::Folder(tree),
                tree if tree == folder => return Err(invalid("its `tree` would hold its answer")),
                tree => {
                    return Err(invalid(&format!("it has no starting tree at {}", tree.display())));
                }
            },
        };
        let (has_script, has_tree) =
            (folder.join(CHECK_SCRIPT).is_file(), folder.join(EXPECTED).is_dir());
        let checker = match (harbor, spec.check, has_script, has_tree) {
            (Some(task), ..) => Checker::Harbor(task),
            (_, Some(command), _, false) => Checker::Command(command),
            (_, None, true, false) => Checker::Script,
            (_, None, false, true) if spec.install.is_some() => {
                return Err(invalid(
                    "what `install` adds would not match expected/: give a checker",
                ));
            }
            (_, None, false, true) => Checker::ExpectedTree,
            _ => {
                return Err(invalid(
                    "it needs either a checker (check.sh or `check`) or expected/",
                ));
            }
        };
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            id: name(folder),
            set: spec.set.unwrap_or_else(|| name(folder.parent().unwrap_or(folder))),
            folder: folder.to_owned(),
            instruction,
            start,
            git: spec.git.unwrap_or(true),
            install: spec.install,
            env: spec.env,
            setup: spec.setup,
            checker,
            image: Image::given(spec.image.as_deref(), spec.dockerfile.as_deref(), folder)
                .map_err(|problem| invalid(&problem))?,
            check_timeout: spec
                .check_timeout
                .map_or(CHECK_TIMEOUT, |s| Duration::from_secs(s.into())),
        })
    }
}

/// Whether `folder` holds a task, and so an answer.
pub(crate) fn is_task_folder(folder: &Path) -> bool {
    folder.join(INSTRUCTION).is_file()
        && [SETTINGS, CHECK_SCRIPT, EXPECTED].iter().any(|name| folder.join(name).exists())
}

/// A folder with only part of a task counts, so that it is refused and not passed over.
fn task_folders(root: &Path) -> Result<Vec<PathBuf>> {
    let is_meant = |folder: &Path| {
        let has = |name| folder.join(name).exists();
        has(INSTRUCTION) || has(SETTINGS) || (has(TREE) && (has(CHECK_SCRIPT) || has(EXPECTED)))
    };
    let mut found = Vec::new();
    let mut walk = walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        if let Ok(entry) = entry
            && entry.file_type().is_dir()
            && is_meant(entry.path())
        {
            found.push(resolve(root, entry.path()));
            walk.skip_current_dir();
        }
    }
    if found.is_empty() {
        return Err(Error::invalid(root, "it holds no task: no folder with an instruction.md"));
    }
    Ok(found)
}
