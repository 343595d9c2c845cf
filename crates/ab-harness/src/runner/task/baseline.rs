//! A starting tree as a commit, kept outside the workspace.
//!
//! The workspace gets a copy as its `.git`. Diffs use the original, since the model may commit,
//! reset or configure its own as it likes.

use std::fs;
use std::path::{Path, PathBuf};

use agent_host::process::Process;

use super::Shell;
use crate::runner::error::{Attempting, Result};
use crate::runner::files;

/// Fixed, so that the same tree always gives the same commit.
const AUTHOR: [(&str, &str); 6] = [
    ("GIT_AUTHOR_NAME", "tool-ab"),
    ("GIT_AUTHOR_EMAIL", "tool-ab@localhost"),
    ("GIT_AUTHOR_DATE", "2020-01-01T00:00:00Z"),
    ("GIT_COMMITTER_NAME", "tool-ab"),
    ("GIT_COMMITTER_EMAIL", "tool-ab@localhost"),
    ("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z"),
];

/// One pack copies much faster than a file for each object.
const COMMIT: &str = r#"git init --quiet --template= --initial-branch=main &&
    git config --unset core.worktree &&
    git add --all &&
    git -c core.logAllRefUpdates=false -c maintenance.auto=false commit --quiet --allow-empty --message='Initial commit' &&
    git repack -adqn"#;

#[derive(Clone, Debug)]
pub(super) struct Baseline {
    repository: PathBuf,
}

impl Baseline {
    /// Commits `tree` into the new git folder `repository`.
    pub(super) fn commit(tree: &Path, repository: &Path, shell: &Shell) -> Result<Self> {
        fs::create_dir_all(repository).trying_to("create", repository)?;
        let baseline = Self { repository: repository.to_owned() };
        let commit = shell.process("/bin/sh", tree, [repository]).args(["-c", COMMIT]).envs(AUTHOR);
        shell
            .succeed("git could not commit the starting tree", baseline.pointed_at(tree, commit))?;
        Ok(baseline)
    }

    /// Makes `workspace` a repository with this one commit.
    pub(super) fn plant(&self, workspace: &Path) -> Result<()> {
        files::copy_tree(&self.repository, &workspace.join(".git"), |_| true)
    }

    /// How `workspace` differs from the commit, as a patch. `scratch` is an empty folder.
    /// Without `new_files`, one call of git is enough.
    pub(super) fn diff(
        &self,
        workspace: &Path,
        new_files: bool,
        scratch: &Path,
        shell: &Shell,
    ) -> Result<String> {
        let index = scratch.join("index");
        fs::copy(self.repository.join("index"), &index).trying_to("write", &index)?;
        let git = |args: &[&str]| {
            let git = shell.process("git", workspace, [scratch]).args(args);
            let git = git.env("GIT_INDEX_FILE", &index).env("GIT_OBJECT_DIRECTORY", scratch);
            let objects = self.repository.join("objects");
            self.pointed_at(workspace, git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", objects))
        };
        // What git cannot add, such as an empty nested repository, is only missing from the patch.
        if new_files {
            git(&["add", "--intent-to-add", "--ignore-errors", "--ignore-removal", "."]).run()?;
        }
        shell.succeed(
            "git could not compare the workspace",
            git(&["-c", "core.quotePath=false", "diff"]),
        )
    }

    fn pointed_at(&self, tree: &Path, git: Process) -> Process {
        git.env("GIT_DIR", &self.repository)
            .env("GIT_WORK_TREE", tree)
            .env("GIT_CONFIG_NOSYSTEM", "1")
    }
}
