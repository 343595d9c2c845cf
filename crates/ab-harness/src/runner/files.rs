//! Walking, copying and hashing trees of files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use session_model::Cache;
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::runner::error::{Attempting, Error, Result};

/// What a file holds, as far as git would tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Content {
    pub(crate) hash: u128,
    pub(crate) executable: bool,
}

impl Content {
    /// Of the file that `path` leads to.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        path.metadata().and_then(|metadata| Self::of(path, &metadata)).trying_to("read", path)
    }

    /// Of a link, its target's name. Pipes and the like count as empty, and are never opened.
    pub(crate) fn of(path: &Path, metadata: &fs::Metadata) -> io::Result<Self> {
        let hash = if metadata.is_symlink() {
            !xxh3_128(fs::read_link(path)?.as_os_str().as_encoded_bytes())
        } else if metadata.is_file() {
            let mut hasher = Xxh3::new();
            io::copy(&mut File::open(path)?, &mut hasher)?;
            hasher.digest128()
        } else {
            0
        };
        let executable = metadata.is_file() && metadata.permissions().mode() & 0o100 != 0;
        Ok(Self { hash, executable })
    }
}

/// Everything below `root` that `keep` accepts, parents first, each with its relative path.
/// Links are not followed, and git's own folders are left out.
pub(crate) fn walk(
    root: &Path,
    mut keep: impl FnMut(&DirEntry) -> bool,
) -> Result<Vec<(PathBuf, DirEntry)>> {
    let entries = WalkDir::new(root).min_depth(1).into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != ".git" && keep(entry));
    entries
        .map(|entry| {
            let entry = entry.trying_to("read", root)?;
            Ok((entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned(), entry))
        })
        .collect()
}

/// What lies directly in `folder`; nothing if it cannot be read.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// This program's folder in the user's cache.
pub(crate) fn cache_folder() -> Result<PathBuf> {
    Cache::default_folder().ok_or(Error::UnsetVariable("HOME".into()))
}

/// The files below `root`, by relative path.
pub(crate) fn list(root: &Path, keep: impl FnMut(&DirEntry) -> bool) -> Result<Vec<PathBuf>> {
    let files = walk(root, keep)?.into_iter().filter(|(_, entry)| !entry.file_type().is_dir());
    Ok(files.map(|(relative, _)| relative).collect())
}

/// Copies what `keep` accepts below `from` into `to`, over anything already there.
pub(crate) fn copy_tree(from: &Path, to: &Path, keep: impl FnMut(&DirEntry) -> bool) -> Result<()> {
    copy_entries(&walk(from, keep)?, from, to)
}

/// Copies the result of a [`walk`] of `from` into `to`.
pub(crate) fn copy_entries(entries: &[(PathBuf, DirEntry)], from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to).trying_to("create", to)?;
    entries.iter().try_for_each(|(relative, entry)| {
        let (source, target) = (entry.path(), to.join(relative));
        if entry.file_type().is_dir() {
            fs::create_dir_all(&target)
        } else if entry.file_type().is_symlink() {
            // An absolute link into the tree would lead from the copy back to the original.
            fs::read_link(source).and_then(|link| match link.strip_prefix(from) {
                Ok(inside) => symlink(to.join(inside), &target),
                Err(_) => symlink(link, &target),
            })
        } else if entry.file_type().is_file() {
            fs::copy(source, &target).map(drop)
        } else {
            Ok(())
        }
        .trying_to("write", &target)
    })
}

/// The content of each of `files` below `root` that exists.
pub(crate) fn contents(root: &Path, files: Vec<PathBuf>) -> Result<BTreeMap<PathBuf, Content>> {
    let existing = files.into_par_iter().filter_map(|relative| {
        let path = root.join(&relative);
        let content = Content::of(&path, &path.symlink_metadata().ok()?).trying_to("read", &path);
        Some(content.map(|content| (relative, content)))
    });
    existing.collect()
}

/// The content of every file below `root`.
pub(crate) fn all_contents(root: &Path) -> Result<BTreeMap<PathBuf, Content>> {
    contents(root, list(root, |_| true)?)
}

/// A hash of names and bytes that is the same on every machine.
pub(crate) fn digest_of(files: &BTreeMap<PathBuf, Content>) -> String {
    digest(files.iter().map(|(path, file)| format!("{} {:x}", path.display(), file.hash)))
}

/// A hash of a sequence of texts.
pub(crate) fn digest(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut hasher = Xxh3::new();
    for part in parts {
        hasher.update(part.as_ref().as_bytes());
        hasher.update(&[0]);
    }
    format!("{:016x}", hasher.digest())
}

/// A file that a person wrote, in the encoding that its BOM names, with plain line ends.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).trying_to("read", path)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"))
}

/// Writes a file, and the folders above it. A script is made executable.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let contents = contents.as_ref();
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, contents)?;
        if contents.starts_with(b"#!") {
            fs::set_permissions(path, fs::Permissions::from_mode(0o755))?;
        }
        io::Result::Ok(())
    };
    write().trying_to("write", path)
}

/// Removes a tree if it can, even one with read-only folders, as Go's module cache has.
pub(crate) fn remove_tree(root: &Path) {
    fn unlock(folder: &Path) {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o700)).ok();
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.for_each(|entry| unlock(&entry.path()));
    }
    if fs::remove_dir_all(root).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    {
        unlock(root);
        fs::remove_dir_all(root).ok();
    }
}
