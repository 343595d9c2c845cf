//! A task in its started environment.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use agent_host::process::{Cancel, Ending};
use agent_host::{Folders, Variables};
use serde::de::IgnoredAny;
use serde_json::json;

use super::command::Script;
use super::environment::Environment;
use crate::runner::check::Solvable;
use crate::runner::error::{Error, Result};
use crate::runner::prepared::Prepared;
use crate::runner::scratch::ScratchFolder;
use crate::runner::task::{CommandResult, FrozenTask, Workspace};
use crate::runner::words::last_line;
use crate::runner::words::quoted;
use crate::stored::RunOutcome;

/// Dropping it stops the environment, and then removes the folders here.
pub(super) struct LaidOut<'a> {
    pub(super) environment: Arc<Environment>,
    /// The prompt, as Harbor gives it for a task of its own.
    pub(super) instruction: String,
    task: &'a FrozenTask,
    /// The name of the reward to go by.
    reward: Option<&'a str>,
    kind: Kind<'a>,
    /// Why the tree that a host left could not be fetched, once that has been tried.
    fetch_failure: OnceCell<Option<String>>,
}

enum Kind<'a> {
    /// Our own task, whose workspace lies both here and there.
    Ours(Box<Workspace<'a>>),
    /// Harbor's own, which lies in its image. There, the workspace of these folders leads to it.
    Harbors { folders: Folders, _root: ScratchFolder },
}

impl<'a> LaidOut<'a> {
    /// Lays `task` out in `environment`, with an arm's `files` over it, and ends the setup.
    pub(super) fn new(
        environment: Arc<Environment>,
        prepared: &'a Prepared<'_>,
        task: &'a FrozenTask,
        files: Option<&Path>,
        parent: &ScratchFolder,
        cancel: &Cancel,
    ) -> Result<Self> {
        let kind = if task.task.is_harbors() {
            let root = parent.subfolder()?;
            let folders = Folders::create(root.path())?;
            let [folder, link] = [root.path(), &folders.workspace].map(quoted);
            let script = Script::new(format!(r#"mkdir -p {folder} && ln -s "$PWD" {link}"#));
            environment.succeed("no scratch folder could be made", &script, cancel)?;
            files
                .iter()
                .try_for_each(|it| environment.lay_over(it, &environment.working_folder, cancel))?;
            Kind::Harbors { folders, _root: root }
        } else {
            let remote = Some(Arc::clone(&environment) as _);
            let mut workspace =
                Workspace::create_with(task, &prepared.shell, parent, remote, cancel)?;
            files.iter().try_for_each(|files| workspace.lay_over(files))?;
            workspace.send(cancel)?;
            Kind::Ours(workspace.into())
        };
        let harbors = environment.begin_work(cancel)?;
        Ok(Self {
            instruction: if task.task.is_harbors() {
                harbors
            } else {
                task.task.instruction.clone()
            },
            reward: prepared.experiment.harbor().reward.as_deref(),
            fetch_failure: OnceCell::new(),
            environment,
            task,
            kind,
        })
    }

    /// Folders that exist both here and there.
    pub(super) fn folders(&self) -> &Folders {
        match &self.kind {
            Kind::Ours(workspace) => &workspace.folders,
            Kind::Harbors { folders, .. } => folders,
        }
    }

    /// The same, with the workspace by its real path there.
    pub(super) fn real_folders(&self) -> Folders {
        let mut folders = self.folders().clone();
        if self.task.task.is_harbors() {
            folders.workspace.clone_from(&self.environment.working_folder);
        }
        folders
    }

    pub(super) fn variables(&self) -> Variables {
        self.workspace().map(Workspace::variables).unwrap_or_default()
    }

    /// What a host has changed. Harbor's own tasks have no starting tree here to compare with.
    pub(super) fn diff(&self) -> Result<String> {
        self.fetch_tree()?;
        self.workspace().map_or(Ok(String::new()), Workspace::diff)
    }

    /// Runs the checker on what a host has left.
    pub(super) fn judge_hosts_work(&self) -> Result<CommandResult> {
        if self.task.task.is_judged_by_tree() {
            self.fetch_tree()?;
        }
        self.judge(&Cancel::default())
    }

    fn fetch_tree(&self) -> Result<()> {
        let fetch = || self.workspace()?.fetch_work(&Cancel::default()).err();
        let failure = self.fetch_failure.get_or_init(|| fetch().map(|it| Error::with_causes(&it)));
        failure.clone().map_or(Ok(()), |why| Err(Error::Environment(why)))
    }

    fn workspace(&self) -> Option<&Workspace<'a>> {
        match &self.kind {
            Kind::Ours(workspace) => Some(workspace),
            Kind::Harbors { .. } => None,
        }
    }

    fn grade(&self, cancel: &Cancel) -> Result<CommandResult> {
        let (ending, mut output) = self.environment.grade(cancel)?;
        let grade = ending.grade(self.reward).map_err(|known| {
            let problem =
                format!("its rewards are {}: name one as `harbor.reward`", known.join(", "));
            Error::invalid(&self.task.task.folder, problem)
        })?;
        let reason = grade.reason.unwrap_or_default();
        if grade.reward.is_none() {
            let said = last_line(&output).map(|_| format!("\n{output}")).unwrap_or_default();
            return Err(Error::Environment(format!("it gave no reward: {reason}{said}")));
        }
        output.extend(["\n", &reason]);
        let ending = Ending::Exited(i32::from(grade.outcome != RunOutcome::Pass));
        Ok(CommandResult { reward: grade.reward, ..CommandResult::new(ending, output) })
    }
}

impl Solvable for LaidOut<'_> {
    fn solve(&self, cancel: &Cancel) -> Result<bool> {
        match self.workspace() {
            Some(workspace) => workspace.solve(cancel),
            None if self.task.harbor_solution().is_none() => Ok(false),
            None => self.environment.call::<IgnoredAny>("solve", json!({}), cancel).map(|_| true),
        }
    }

    fn judge(&self, cancel: &Cancel) -> Result<CommandResult> {
        self.workspace().map_or_else(|| self.grade(cancel), |workspace| workspace.judge(cancel))
    }

    fn tree(&self) -> Option<&Path> {
        self.workspace().map(|workspace| &*workspace.folders.workspace)
    }
}

impl Drop for LaidOut<'_> {
    fn drop(&mut self) {
        self.environment.close();
    }
}
