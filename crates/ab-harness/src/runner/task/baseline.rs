//! A starting tree as a commit, kept outside the workspace.
//!
//! The workspace gets a copy as its `.git`. Diffs use the original, since the model may commit,
//! reset or configure its own as it likes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_host::process::{Pipe, Process, ProcessEvent};

use super::Shell;
use super::patch::Patch;
use crate::runner::error::{Attempting, Error, Result};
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

const DIFF_TIMEOUT: Duration = Duration::from_secs(60);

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

    /// Whether `workspace` has this commit, rather than no repository or one that its setup made.
    pub(super) fn is_planted_in(&self, workspace: &Path) -> bool {
        let head = |repository: &Path| fs::read(repository.join("refs/heads/main")).ok();
        head(&workspace.join(".git")) == head(&self.repository)
    }

    /// How `workspace` differs from the commit, as a patch. `scratch` is an empty folder.
    /// Changes to the commit's own files come first, so that no new file can crowd them out.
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
            let git = shell.process("git", workspace, [scratch]).args(args).timeout(DIFF_TIMEOUT);
            let git = git.env("GIT_INDEX_FILE", &index).env("GIT_OBJECT_DIRECTORY", scratch);
            let objects = self.repository.join("objects");
            self.pointed_at(workspace, git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", objects))
        };
        let mut patch = Patch::default();
        let mut compare = |filter: &str, largest_text: &str| {
            // Git takes a larger file for binary, and then never holds it in memory.
            let threshold = format!("core.bigFileThreshold={largest_text}");
            let options = ["-c", "core.quotePath=false", "-c", &threshold];
            add_output(&mut patch, git(&options).args(["diff", "--no-renames", filter]))
        };
        compare("--diff-filter=a", "8m")?;
        if new_files {
            // What git cannot add, such as an empty nested repository, is only missing from the patch.
            git(&["add", "--intent-to-add", "--ignore-errors", "--ignore-removal", "."]).run()?;
            compare("--diff-filter=A", "1m")?;
        }
        Ok(patch.into_text())
    }

    fn pointed_at(&self, tree: &Path, git: Process) -> Process {
        git.env("GIT_DIR", &self.repository)
            .env("GIT_WORK_TREE", tree)
            .env("GIT_CONFIG_NOSYSTEM", "1")
    }
}

/// Adds what `git` prints to `patch`, line by line.
fn add_output(patch: &mut Patch, git: Process) -> Result<()> {
    let (mut git, mut complaint) = (git.spawn()?, None);
    while !patch.is_full() {
        match git.next_event(Duration::MAX) {
            ProcessEvent::Line(line) if line.pipe == Pipe::Stdout => patch.push(&line.text),
            ProcessEvent::Line(line) => complaint = Some(line.text),
            ProcessEvent::Quiet => {}
            ProcessEvent::Ended(ending) if ending.is_success() => break,
            ProcessEvent::Ended(ending) => {
                let what = "git could not compare the workspace".into();
                return Err(Error::Command {
                    what,
                    message: complaint.unwrap_or(format!("it {ending}")),
                });
            }
        }
    }
    Ok(())
}
