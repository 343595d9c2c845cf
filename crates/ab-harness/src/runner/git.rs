//! Asking git about the user's own checkouts.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::runner::error::{Attempting, Error, Result};
use crate::runner::words::last_line;
use crate::stored::Checkout;

/// The root of the checkout that holds `path`.
pub(crate) fn checkout_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Whether `folder` holds all manner of things, and so is no project even as a checkout of dotfiles.
pub(crate) fn is_general_folder(folder: &Path) -> bool {
    let common = [std::env::home_dir(), Some(std::env::temp_dir()), Some("/tmp".into())];
    let mut common = common.into_iter().filter_map(|path| path?.canonicalize().ok());
    folder.parent().is_none() || common.any(|path| path == folder)
}

/// What git tracks or would add below `folder`, by relative path. A submodule or a nested
/// repository is one entry.
pub(crate) fn visible_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing =
        run(git(folder).args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]))?;
    let names = listing.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
}

/// The folders that hold the history of `checkout`, and its other work trees.
pub(crate) fn history_of(checkout: &Path) -> Vec<PathBuf> {
    let ask = |args: &[&str]| String::from_utf8(ask(checkout, args).ok()?).ok();
    let shared = ask(&["rev-parse", "--git-common-dir"]).unwrap_or(".git".into());
    let listing = ask(&["worktree", "list", "--porcelain"]).unwrap_or_default();
    let others =
        listing.lines().filter_map(|line| line.strip_prefix("worktree ")).map(PathBuf::from);
    let others = others.filter(|tree| tree != checkout && !is_general_folder(tree));
    others.chain([checkout.join(shared.trim_end())]).collect()
}

/// The commit and dirty state of whatever checkout holds `folder`.
pub(crate) fn describe(folder: &Path) -> Checkout {
    let ask = |args: &[&str]| ask(folder, args).ok();
    let commit = ask(&["rev-parse", "--verify", "--quiet", "HEAD"]);
    Checkout {
        path: folder.display().to_string(),
        commit: commit.map(|id| String::from_utf8_lossy(&id).trim().to_owned()),
        dirty: ask(&["status", "--porcelain"]).map(|changes| !changes.is_empty()),
    }
}

/// Writes the files of `revision` into the new folder `to`, leaving the checkout as it is.
pub(crate) fn export(checkout: &Path, revision: &str, to: &Path) -> Result<()> {
    // `git archive` would leave out what is marked `export-ignore`, which is often the tests.
    let index = to.with_added_extension("index");
    let git = || {
        let mut git = git(checkout);
        git.env("GIT_INDEX_FILE", &index).args(["-c", "core.sparseCheckout=false"]);
        git
    };
    std::fs::create_dir_all(to).trying_to("create", to)?;
    run(git().args(["read-tree", "--end-of-options", revision]))?;
    run(git().args(["checkout-index", "--all", "--prefix"]).arg(to.join(""))).map(drop)
}

/// What git prints for `args`.
pub(crate) fn ask(checkout: &Path, args: &[&str]) -> Result<Vec<u8>> {
    run(git(checkout).args(args))
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // Inside a git hook these name another repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(variable);
    }
    // In a group of its own it outlasts a Ctrl-C, after which runs are still being recorded.
    git.current_dir(folder).arg("--no-optional-locks").process_group(0);
    git
}

fn run(git: &mut Command) -> Result<Vec<u8>> {
    let folder = git.get_current_dir().map(Path::to_owned).unwrap_or_default();
    let output = git.output().trying_to("run git in", &folder)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let message = last_line(&String::from_utf8_lossy(&output.stderr)).unwrap_or_default();
    Err(Error::Command { what: format!("git failed in {}", folder.display()), message })
}
