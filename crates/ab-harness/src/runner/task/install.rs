//! Dependencies that are installed once, and linked into every workspace that needs them.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use agent_host::Folders;
use agent_host::process::Cancel;

use super::Shell;
use crate::runner::error::{Attempting, Result};
use crate::runner::files;

/// What says which dependencies a project has, besides its lock files.
const MANIFESTS: [&str; 9] = [
    "Cargo.toml",
    "Gemfile",
    "composer.json",
    "go.mod",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
];
/// All else that an install leaves is dropped: a build of one commit may hold another's answer.
const KEPT_IN_TREE: [&str; 4] = ["node_modules", ".venv", "vendor", "Cargo.lock"];
const KEPT_IN_HOME: [&str; 3] = [".cargo", "go", ".m2"];
/// How the variables that lead a package manager to its registry begin or end, in capitals.
const REGISTRY_PREFIXES: [&str; 7] =
    ["NPM_CONFIG_", "CARGO_REGISTR", "PIP_", "UV_", "GOPRIVATE", "GOSUMDB", "SSL_CERT_"];
const REGISTRY_SUFFIXES: [&str; 3] = ["PROXY", "_CA_CERTS", "_CA_BUNDLE"];

/// What an `install` command has left in the cache.
#[derive(Debug)]
pub(super) struct Installed {
    pub(super) root: PathBuf,
    pub(super) folders: Folders,
}

impl Installed {
    /// The folder that holds every install.
    pub(super) fn store() -> Result<PathBuf> {
        Ok(files::cache_folder()?.join("installed"))
    }

    /// Runs `command` on a copy of `tree`, unless it has run on the same manifests before.
    pub(super) fn once(command: &str, tree: &Path, shell: &Shell, cancel: &Cancel) -> Result<Self> {
        let manifests = files::list(tree, |it| it.file_type().is_dir() || is_manifest(it.path()))?;
        let key = files::digest([command, &files::digest_of(&files::contents(tree, manifests)?)]);
        let root = Self::store()?.join(key);
        let (lock, done) = (root.with_extension("lock"), root.join("done"));
        files::write(&lock, "")?;
        let held = File::open(&lock).trying_to("open", &lock)?;
        held.lock().trying_to("lock", &lock)?;
        if done.exists() {
            return Ok(Self { folders: Folders::create(&root)?, root });
        }

        files::remove_tree(&root);
        let installed = Self { folders: Folders::create(&root)?, root };
        match installed.run(command, tree, shell, cancel) {
            Ok(()) => files::write(&done, "").map(|()| installed),
            Err(error) => {
                files::remove_tree(&installed.root);
                Err(error)
            }
        }
    }

    fn run(&self, command: &str, tree: &Path, shell: &Shell, cancel: &Cancel) -> Result<()> {
        let Folders { home, workspace, temp } = &self.folders;
        files::copy_tree(tree, workspace, |_| true)?;
        let registry = std::env::vars_os().filter(|(name, _)| {
            let name = name.to_string_lossy().to_uppercase();
            REGISTRY_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
                || REGISTRY_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        });
        let process = shell.process("/bin/sh", workspace, [&*self.root]).args(["-c", command]);
        let process = process.envs(registry).envs(toolchains());
        let process = process.envs([("HOME", home), ("TMPDIR", temp)]).cancel_on(cancel);
        shell.succeed(&format!("`{command}` failed"), process)?;

        files::remove_tree(temp);
        prune(home, &|path| KEPT_IN_HOME.iter().any(|name| path == home.join(name)));
        prune(workspace, &|path| {
            let is_new = |name: &Path| tree.join(name).symlink_metadata().is_err();
            is_kept(path) && path.strip_prefix(workspace).is_ok_and(is_new)
        });
        Ok(())
    }

    /// Makes the dependencies appear in the workspace and the home of `run`.
    pub(super) fn link_into(&self, run: &Folders) -> Result<()> {
        let pairs = [(&self.folders.workspace, &run.workspace), (&self.folders.home, &run.home)];
        pairs.into_iter().try_for_each(|(from, to)| link(from, to, false).trying_to("write in", to))
    }
}

/// Where toolchains live that a scratch home would lose.
pub(super) fn toolchains() -> Option<(String, String)> {
    let usual = || Some(std::env::home_dir()?.join(".rustup"));
    let rustup = std::env::var_os("RUSTUP_HOME").map(PathBuf::from).or_else(usual)?;
    rustup.is_dir().then(|| ("RUSTUP_HOME".into(), rustup.to_string_lossy().into_owned()))
}

fn is_manifest(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    MANIFESTS.contains(&&*name)
        || name.starts_with("requirements")
        || [".lock", "-lock.json", "-lock.yaml", "go.sum"].iter().any(|end| name.ends_with(end))
}

fn is_kept(path: &Path) -> bool {
    KEPT_IN_TREE.iter().any(|name| path.ends_with(name))
}

/// Removes all below `folder` but what `keep` accepts.
fn prune(folder: &Path, keep: &dyn Fn(&Path) -> bool) {
    for path in files::entries(folder).filter(|path| !keep(path)) {
        if path.is_dir() && !path.is_symlink() {
            prune(&path, keep);
            fs::remove_dir(&path).ok();
        } else {
            fs::remove_file(&path).ok();
        }
    }
}

/// Links each package by itself, so that tools can still write their caches beside them. A
/// package that is a link, as the members of an npm workspace are, then leads into the new tree.
fn link(from: &Path, to: &Path, holds_packages: bool) -> std::io::Result<()> {
    fs::create_dir_all(to)?;
    for source in files::entries(from) {
        let name = source.file_name().unwrap_or_default();
        let target = to.join(name);
        let is_scope = name.as_encoded_bytes().starts_with(b"@");
        if source.is_symlink() {
            symlink(fs::read_link(&source)?, target)?;
        } else if source.is_file() {
            fs::copy(&source, target)?;
        } else if holds_packages && !is_scope {
            symlink(&source, target)?;
        } else {
            let in_home = KEPT_IN_HOME.iter().any(|kept| name == *kept) && from.ends_with("home");
            link(&source, &target, is_scope || in_home || is_kept(&source))?;
        }
    }
    Ok(())
}
