//! Limiting what a process can write and read.

#[cfg(target_os = "linux")]
mod mounts;
#[cfg_attr(target_os = "linux", path = "landlock.rs")]
#[cfg_attr(not(target_os = "linux"), path = "sandbox_exec.rs")]
mod system;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::ProcessError;

/// What may be done with a file, or with a folder and all below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Hidden,
    Readable,
    Writable,
}

/// Allows writes only to `/dev` and the given paths, and reads of all but the hidden ones. The
/// network stays open.
///
/// The rule nearest to a file decides whether it can be read. A path that does not exist when it
/// is given is passed over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confinement {
    /// By real path, so that a folder comes before all that is in it.
    rules: BTreeMap<PathBuf, Access>,
    locks: Vec<PathBuf>,
}

impl Confinement {
    /// Each path is a file, or a folder with all below it.
    pub fn writing_to(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let none = Self { rules: BTreeMap::new(), locks: Vec::new() };
        none.and_writing_to(["/dev"]).and_writing_to(paths)
    }

    /// Allows writes to more paths.
    #[must_use]
    pub fn and_writing_to(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.with(Access::Writable, paths)
    }

    /// Keeps the files at and below `paths` from being read.
    #[must_use]
    pub fn hiding(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.with(Access::Hidden, paths)
    }

    /// Allows reads of `paths`, although they lie in hidden folders.
    #[must_use]
    pub fn and_reading(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.with(Access::Readable, paths)
    }

    /// Also allows rewriting `file`, given by its real path, and locking it by making the folder
    /// `FILE.lock`. Landlock cannot name a folder yet to be made, so there any empty folder may be
    /// made or removed beside the file.
    #[must_use]
    pub fn and_locked_file(mut self, file: &Path) -> Self {
        self.locks.push(file.with_added_extension("lock"));
        self.and_writing_to([file])
    }

    /// Whether the file with the real path `path` cannot be read.
    pub fn hides(&self, path: &Path) -> bool {
        path.ancestors().find_map(|path| self.rules.get(path)) == Some(&Access::Hidden)
    }

    /// The name of the mechanism that this system confines with, or why it has none.
    pub fn mechanism() -> Result<&'static str, ProcessError> {
        system::mechanism().map_err(ProcessError::Confine)
    }

    /// Whether a confined process is also kept from changing the modes and times of what it cannot
    /// write. On Linux that takes a mount namespace, which some systems refuse.
    pub fn covers_modes() -> bool {
        system::covers_modes()
    }

    /// A command for `program`, inside a wrapper on systems that confine with one.
    pub(super) fn command(&self, program: &OsStr) -> Result<Command, ProcessError> {
        system::command(self, program).map_err(ProcessError::Confine)
    }

    /// Makes `command` confine itself, on systems where a process can.
    pub(super) fn restrict(&self, command: &mut Command) -> Result<(), ProcessError> {
        system::restrict(self, command).map_err(ProcessError::Confine)
    }

    /// Of two rules for one path, the more open stands.
    fn with(mut self, access: Access, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        for path in paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()) {
            let rule = self.rules.entry(path).or_insert(access);
            *rule = access.max(*rule);
        }
        self
    }
}
