//! Where else on this machine a later version of a task's project may lie.

use std::env;
use std::path::{Path, PathBuf};

use super::install::Installed;
use super::{FrozenTask, Start};
use crate::runner::files::entries;

/// The variable that moves a package manager's folder, its usual place, and the sources in it.
const PACKAGE_CACHES: [(&str, &str, &str); 3] = [
    ("CARGO_HOME", ".cargo", "registry"),
    ("CARGO_HOME", ".cargo", "git"),
    ("GOPATH", "go", "pkg/mod"),
];

/// What a run of `task` must not read, given the dependencies that were `installed` for it.
pub(super) fn elsewhere(task: &FrozenTask, installed: Option<&Installed>) -> Vec<PathBuf> {
    let mut copies = Vec::from_iter(Installed::store());
    if !matches!(task.task.start, Start::Revision { .. }) {
        return copies;
    }
    // A task with dependencies of its own, or a Python path of its own, has no need of these.
    if installed.is_some() {
        copies.extend(PACKAGE_CACHES.iter().filter_map(|(variable, usual, sources)| {
            let moved = env::var_os(variable).map(PathBuf::from);
            Some(moved.or_else(|| Some(env::home_dir()?.join(usual)))?.join(sources))
        }));
    }
    if task.task.env.contains_key("PYTHONPATH") {
        let own = installed.map(|it| it.folders.workspace.join(".venv"));
        copies.extend(python_packages(&task.tree.files, own));
    }
    copies
}

/// The packages of `tree`, as they would be installed in `own` or for a Python on `PATH`.
fn python_packages(tree: &Path, own: Option<PathBuf>) -> Vec<PathBuf> {
    let packages = entries(tree).chain(entries(&tree.join("src")));
    let packages: Vec<_> = packages.filter(|path| path.join("__init__.py").is_file()).collect();
    let programs = env::var_os("PATH").unwrap_or_default();
    let prefixes = env::split_paths(&programs).filter_map(|bin| Some(bin.parent()?.to_owned()));
    // Beside pyenv's shims are the Pythons that they stand for.
    let prefixes = prefixes.flat_map(|prefix| entries(&prefix.join("versions")).chain([prefix]));
    let libraries = prefixes.chain(own).flat_map(|prefix| entries(&prefix.join("lib")));
    let sites = libraries.flat_map(|it| ["site-packages", "dist-packages"].map(|end| it.join(end)));
    let names = || packages.iter().filter_map(|package| package.file_name());
    sites.filter(|site| site.is_dir()).flat_map(|site| names().map(move |n| site.join(n))).collect()
}
