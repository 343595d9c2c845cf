//! A fresh copy of a task's tree, with its setup, its solution and its checker.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_host::process::{Cancel, Confinement, Ending};
use agent_host::{Folders, Variables};
use phrase::first_few;
use walkdir::{DirEntry, FileType, WalkDir};

use super::baseline::Baseline;
use super::commands::{Remote, in_shell};
use super::frozen::SOLUTION_SCRIPT;
use super::install::{Installed, toolchains};
use super::{CHECK_SCRIPT, Checker, CommandResult, FrozenTask, Shell, copies};
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::files;
use crate::runner::overlay::Overlay;
use crate::runner::scratch::ScratchFolder;

/// The folders of one run, removed on drop.
#[derive(Debug)]
pub(crate) struct Workspace<'a> {
    pub(crate) folders: Folders,
    pub(super) task: &'a FrozenTask,
    pub(super) shell: &'a Shell,
    /// Where its commands run, if not here. The tree here follows the one there.
    pub(super) remote: Option<Arc<dyn Remote>>,
    /// Whether the tree here has changes that the one there lacks.
    pub(super) has_unsent: Cell<bool>,
    baseline: Baseline,
    installed: Option<Installed>,
    root: ScratchFolder,
    overlay: Overlay,
}

impl<'a> Workspace<'a> {
    /// Lays out the task's starting tree in a new folder inside `parent`, and runs its setup.
    pub(crate) fn create(
        task: &'a FrozenTask,
        shell: &'a Shell,
        parent: &ScratchFolder,
        cancel: &Cancel,
    ) -> Result<Self> {
        Self::create_with(task, shell, parent, None, cancel)
    }

    /// The same, with its commands run on `remote`, if there is one.
    pub(crate) fn create_with(
        task: &'a FrozenTask,
        shell: &'a Shell,
        parent: &ScratchFolder,
        remote: Option<Arc<dyn Remote>>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let root = parent.subfolder()?;
        let folders = Folders::create(root.path())?;
        files::copy_tree(&task.tree.files, &folders.workspace, |_| true)?;
        let install = |command| Installed::once(command, &task.tree.files, shell, cancel);
        let installed =
            task.task.install.as_deref().filter(|_| remote.is_none()).map(install).transpose()?;
        installed.iter().try_for_each(|installed| installed.link_into(&folders))?;
        let mut workspace = Self {
            folders,
            task,
            shell,
            remote,
            has_unsent: true.into(),
            baseline: task.tree.baseline.clone(),
            installed,
            root,
            overlay: Overlay::default(),
        };

        let tree = &workspace.folders.workspace;
        if let Some(command) = task.task.install.as_ref().filter(|_| workspace.remote.is_some()) {
            workspace.change(&format!("`{command}` failed"), &in_shell(command), cancel)?;
        }
        if let Some(setup) = &task.task.setup {
            let what = format!("the setup command of `{}` failed", task.task.id);
            workspace.change(&what, &in_shell(setup), cancel)?;
            // Committed afterwards, or `git diff` would show the model a fault that setup planted.
            workspace.baseline = Baseline::commit(tree, &workspace.root.path().join("git"), shell)?;
        }
        if task.task.git && !tree.join(".git").exists() {
            workspace.baseline.plant(tree)?;
            workspace.has_unsent.set(true);
        }
        Ok(workspace)
    }

    /// Lays an arm's `files` over the tree, as part of its one commit.
    pub(crate) fn lay_over(&mut self, files: &Path) -> Result<()> {
        let tree = &self.folders.workspace;
        let is_planted = self.baseline.is_planted_in(tree);
        self.overlay = Overlay::lay(files, tree)?;
        self.has_unsent.set(true);
        self.baseline = Baseline::commit(tree, &self.root.path().join("arm-git"), self.shell)?;
        if is_planted {
            files::remove_tree(&tree.join(".git"));
            self.baseline.plant(tree)?;
        }
        Ok(())
    }

    /// The task's variables, for the host as for the checker.
    pub(crate) fn variables(&self) -> Variables {
        let tree = self.folders.workspace.to_string_lossy();
        let own = self.task.task.env.iter();
        let own = own.map(|(name, value)| (name.clone(), value.replace("$WORKSPACE", &tree)));
        self.installed.iter().filter_map(|_| toolchains()).chain(own).collect()
    }

    /// `limits`, and no reading of installed copies of the project, which may hold the answer.
    pub(crate) fn hiding_later_versions(&self, limits: Confinement) -> Confinement {
        let installed = self.installed.as_ref();
        limits
            .hiding(copies::elsewhere(self.task, installed))
            .and_reading(installed.map(|it| &it.root))
    }

    /// Applies the task's solution. Returns whether it has one.
    pub(crate) fn solve(&self, cancel: &Cancel) -> Result<bool> {
        let (material, tree) = (&self.task.material, &self.folders.workspace);
        let script = if material.join(SOLUTION_SCRIPT).is_file() {
            self.script(SOLUTION_SCRIPT)?
        } else if material.join("solution.patch").is_file() {
            in_shell(r#"git apply "$TASK_DIR/solution.patch""#)
        } else if material.join("solution").is_dir() {
            self.has_unsent.set(true);
            return Overlay::lay(&material.join("solution"), tree).map(|_| true);
        } else if self.task.task.is_judged_by_tree() {
            for file in files::list(tree, |_| true)? {
                fs::remove_file(tree.join(file)).trying_to("clear", tree)?;
            }
            return files::copy_tree(&self.task.expected(), tree, |_| true).map(|()| true);
        } else {
            return Ok(false);
        };
        self.change("the solution failed", &script, cancel).map(|()| true)
    }

    /// Runs the checker.
    pub(crate) fn judge(&self, cancel: &Cancel) -> Result<CommandResult> {
        // A model can remove its own workspace, which is a failure like any other.
        fs::create_dir_all(&self.folders.workspace).trying_to("create", &self.folders.workspace)?;
        if let Some(link) = self.link_to_answer() {
            let output = format!("{} is a link to the task's own files", link.display());
            return Ok(CommandResult::new(Ending::Exited(1), output));
        }
        let checker = match &self.task.task.checker {
            Checker::Command(command) => in_shell(command),
            Checker::Script => self.script(CHECK_SCRIPT)?,
            Checker::ExpectedTree => return self.compare_with_expected(),
            Checker::Harbor(_) => return Err(Error::NeedsHarbor(self.task.task.folder.clone())),
        };
        self.run(&checker, self.task.task.check_timeout, cancel)
    }

    /// What has changed since the start, as a patch.
    pub(crate) fn diff(&self) -> Result<String> {
        let scratch = self.root.subfolder()?;
        let (tree, entries) = (&self.folders.workspace, self.entries());
        let is_new = |name: &PathBuf| self.task.tree.files.join(name).symlink_metadata().is_err();
        let new_files =
            self.task.task.setup.is_some() || entries.iter().any(|(name, _)| is_new(name));

        // Git would wait for ever on a named pipe, and the checker may want it back.
        let is_special = |kind: &FileType| !(kind.is_file() || kind.is_dir() || kind.is_symlink());
        let pipes = entries.iter().filter(|(_, kind)| is_special(kind)).enumerate();
        let moves =
            pipes.map(|(n, (name, _))| (tree.join(name), scratch.path().join(format!("pipe-{n}"))));
        let moved: Vec<_> = moves.filter(|(pipe, aside)| fs::rename(pipe, aside).is_ok()).collect();
        let diff = self.baseline.diff(tree, new_files, scratch.path(), self.shell);
        for (pipe, aside) in moved {
            fs::rename(aside, &pipe).trying_to("restore", &pipe)?;
        }
        diff
    }

    /// All in the workspace that can be listed, by relative path.
    fn entries(&self) -> Vec<(PathBuf, FileType)> {
        let tree = &self.folders.workspace;
        let entries =
            WalkDir::new(tree).min_depth(1).into_iter().filter_entry(|it| it.file_name() != ".git");
        let relative =
            |it: DirEntry| Some((it.path().strip_prefix(tree).ok()?.into(), it.file_type()));
        entries.flatten().filter_map(relative).collect()
    }

    /// A link in the workspace that would show the checker the task's own files.
    fn link_to_answer(&self) -> Option<PathBuf> {
        let answers = [&self.task.material, &self.task.task.folder];
        let links = self.entries().into_iter().filter(|(_, kind)| kind.is_symlink());
        links.map(|(name, _)| name).chain([".".into()]).find(|name| {
            let target = self.folders.workspace.join(name).canonicalize();
            target.is_ok_and(|target| answers.iter().any(|answer| target.starts_with(answer)))
        })
    }

    fn compare_with_expected(&self) -> Result<CommandResult> {
        let expected = files::all_contents(&self.task.expected())?;
        let found = match files::all_contents(&self.folders.workspace) {
            Ok(found) => self.overlay.undo(found),
            Err(error) => {
                return Ok(CommandResult::new(Ending::Exited(1), Error::with_causes(&error)));
            }
        };
        let names: BTreeSet<_> = expected.keys().chain(found.keys()).collect();
        let fault = |name: &PathBuf| match (expected.get(name), found.get(name)) {
            (Some(_), None) => Some(format!("{} is missing", name.display())),
            (None, Some(_)) => Some(format!("{} should not be there", name.display())),
            (Some(want), Some(got)) if want.hash != got.hash => {
                Some(format!("{} differs", name.display()))
            }
            _ => None,
        };
        let faults: Vec<_> = names.into_iter().filter_map(fault).collect();
        Ok(CommandResult::new(Ending::Exited(i32::from(!faults.is_empty())), first_few(&faults)))
    }
}
