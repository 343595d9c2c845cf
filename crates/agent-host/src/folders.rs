//! The folders of one run.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::Error;

const PREFIX: &str = "toolgauge-";
/// Locked for as long as its folder is in use.
const MARKER: &str = ".toolgauge-scratch";

/// Where a host lives and works, by absolute path.
#[derive(Clone, Debug)]
pub struct Folders {
    /// Its `HOME`. Codex refuses one inside `temp`.
    pub home: PathBuf,
    /// Its working folder.
    pub workspace: PathBuf,
    /// Its `TMPDIR`.
    pub temp: PathBuf,
}

impl Folders {
    /// Makes `home`, `work` and `tmp` inside `root`.
    ///
    /// # Errors
    /// When a folder cannot be made.
    pub fn create(root: &Path) -> Result<Self, Error> {
        let folder = |name| {
            let path = root.join(name);
            // Hosts report their real path, and on macOS the temporary folder is behind a link.
            fs::create_dir_all(&path)
                .and_then(|()| path.canonicalize())
                .map_err(Error::io("create", &path))
        };
        Ok(Self { home: folder("home")?, workspace: folder("work")?, temp: folder("tmp")? })
    }
}

/// [`Folders`] that only this user can read, removed on drop.
#[derive(Debug)]
pub struct Scratch {
    folders: Folders,
    _root: TempDir,
    _marker: File,
}

impl Scratch {
    /// Makes the folders under the system's temporary folder.
    ///
    /// # Errors
    /// When they cannot be made.
    pub fn new() -> Result<Self, Error> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX);
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let root = builder.tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let marker = atomic::write_locked(&root.path().join(MARKER), &[])
            .map_err(Error::io("write in", root.path()))?;
        Ok(Self { folders: Folders::create(root.path())?, _root: root, _marker: marker })
    }

    /// Removes the scratch folders of programs that were killed.
    pub fn remove_abandoned() {
        let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
        {
            if File::open(entry.path().join(MARKER)).is_ok_and(|marker| marker.try_lock().is_ok()) {
                fs::remove_dir_all(entry.path()).ok();
            }
        }
    }

    /// The folders.
    pub fn folders(&self) -> &Folders {
        &self.folders
    }
}

/// Writes a file, and the folders above it.
pub(crate) fn write(path: &Path, contents: &str) -> Result<(), Error> {
    let parents = path.parent().map_or(Ok(()), fs::create_dir_all);
    parents.and_then(|()| fs::write(path, contents)).map_err(Error::io("write", path))
}

/// Makes `link` stand for `target`, and gives the target's real path.
pub(crate) fn link(target: &Path, link: &Path) -> Result<PathBuf, Error> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;

    let real = target.canonicalize().map_err(Error::io("find", target))?;
    let parents = link.parent().map_or(Ok(()), fs::create_dir_all);
    parents.and_then(|()| symlink(&real, link)).map_err(Error::io("link", link))?;
    Ok(real)
}
