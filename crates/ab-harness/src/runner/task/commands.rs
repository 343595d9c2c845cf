//! Running a task's own commands on its workspace, here or on another machine.

use std::ffi::OsString;
use std::fmt::Debug;
use std::path::Path;
use std::time::Duration;

use agent_host::process::Cancel;
use agent_host::{Folders, Variables};

use super::shell::HELPER_TIMEOUT;
use super::{CommandResult, Workspace};
use crate::runner::error::Result;
use crate::runner::files;

/// What installs and builds leave. It stays on the other machine, unless the starting tree has it.
const BULK: [&str; 4] = ["node_modules", ".venv", "__pycache__", "target"];

/// Another machine, which has a copy of a workspace at the same path.
pub(crate) trait Remote: Debug + Send + Sync {
    /// Lays the files and folders `paths` over those there.
    fn send(&self, paths: &[&Path], cancel: &Cancel) -> Result<()>;

    /// Replaces `folder` by the one there, less all that has one of the `skipped` names.
    fn fetch(&self, folder: &Path, skipped: &[&str], cancel: &Cancel) -> Result<()>;

    fn run(&self, command: &TaskCommand<'_>, cancel: &Cancel) -> Result<CommandResult>;
}

pub(crate) struct TaskCommand<'a> {
    pub(crate) words: &'a [OsString],
    pub(crate) folder: &'a Path,
    pub(crate) variables: Variables,
    /// The task's own files, which are there only while the command runs.
    pub(crate) material: &'a Path,
    pub(crate) limit: Duration,
}

pub(super) fn in_shell(command: &str) -> Vec<OsString> {
    ["/bin/sh", "-c", command].map(Into::into).into()
}

impl Workspace<'_> {
    /// Brings the other machine's copy up to date, if there is one.
    pub(crate) fn send(&self, cancel: &Cancel) -> Result<()> {
        match &self.remote {
            Some(remote) if self.has_unsent.replace(false) => {
                remote.send(&[&self.folders.workspace, &self.folders.temp], cancel)
            }
            _ => Ok(()),
        }
    }

    /// Takes over what a host has made of the other machine's copy.
    pub(crate) fn fetch_work(&self, cancel: &Cancel) -> Result<()> {
        self.fetch(Some(".git"), cancel)
    }

    fn fetch(&self, also_skipped: Option<&str>, cancel: &Cancel) -> Result<()> {
        let Some(remote) = &self.remote else { return Ok(()) };
        let start = files::walk(&self.task.tree.files, |_| true)?;
        let is_bulk = |name: &&str| {
            !self.task.task.is_judged_by_tree()
                && start.iter().all(|(path, _)| !path.ends_with(name))
        };
        let skipped: Vec<_> = BULK.into_iter().filter(is_bulk).chain(also_skipped).collect();
        remote.fetch(&self.folders.workspace, &skipped, cancel)
    }

    /// A script of the task, run by the interpreter that it names or else by `sh`.
    pub(super) fn script(&self, name: &str) -> Result<Vec<OsString>> {
        let script = self.task.material.join(name);
        let text = files::read_text(&script)?;
        let named = text.lines().next().and_then(|line| line.strip_prefix("#!"));
        let interpreter = named.filter(|it| !it.trim().is_empty()).unwrap_or("/bin/sh");
        Ok(interpreter.split_whitespace().map(Into::into).chain([script.into()]).collect())
    }

    /// Runs `words` to change the tree, or says that `what` happened.
    pub(super) fn change(&self, what: &str, words: &[OsString], cancel: &Cancel) -> Result<()> {
        self.run(words, HELPER_TIMEOUT, cancel)?.success(what)?;
        self.fetch(None, cancel)
    }

    pub(super) fn run(
        &self,
        words: &[OsString],
        limit: Duration,
        cancel: &Cancel,
    ) -> Result<CommandResult> {
        let (Folders { home, workspace, temp }, material) = (&self.folders, &self.task.material);
        let folders = [("TMPDIR", temp), ("TASK_DIR", material)];
        if let Some(remote) = &self.remote {
            self.send(cancel)?;
            let mut variables = self.shell.env.clone();
            variables.retain(|name, _| name != "PATH" && name != "LANG");
            variables.extend(self.variables());
            variables
                .extend(folders.map(|(name, path)| (name.into(), path.to_string_lossy().into())));
            return remote.run(
                &TaskCommand { words, folder: workspace, variables, material, limit },
                cancel,
            );
        }
        let program = words.first().cloned().unwrap_or_default();
        let process =
            self.shell.process(program, workspace, [workspace, home, temp].map(|it| &**it));
        let process = process.args(words.iter().skip(1)).envs(self.variables()).envs(folders);
        Ok(process.env("HOME", home).timeout(limit).cancel_on(cancel).run()?.into())
    }
}
