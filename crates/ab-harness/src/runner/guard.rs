//! Noticing when a protected tree changes.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashMap;
use rayon::iter::Either;
use rayon::prelude::*;

use crate::runner::error::Result;
use crate::runner::files::{self, Content};
use crate::runner::git;

/// A file changed this recently could change again under the same stamp: the coarsest file systems
/// count in steps of two seconds.
const SETTLING_SECONDS: i64 = 2;

/// Compares protected trees by content: in a checkout, what git tracks or would add.
///
/// A file is read again only if its inode or change time differs. Unlike the modification time,
/// no program can set that back.
#[derive(Debug)]
pub struct Guard {
    roots: Vec<PathBuf>,
    excluded: Vec<PathBuf>,
    /// This program's own output, which the user may have sent to a file in the checkout.
    own_output: Vec<Inode>,
    /// By path, as text: that hashes several times faster.
    seen: HashMap<OsString, Seen>,
    /// The files whose mode differed at the last look.
    new_modes: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Inode {
    device: u64,
    number: u64,
}

#[derive(Clone, Copy, Debug)]
struct Seen {
    /// Absent while the file is too fresh for its stamp to vouch for it.
    stamp: Option<(Inode, i64, i64)>,
    /// Absent if it cannot be read.
    content: Option<Content>,
    mode: u32,
}

impl Guard {
    /// Notes the present state of the files and folders `roots`, less those `excluded`.
    pub fn new(roots: Vec<PathBuf>, excluded: Vec<PathBuf>) -> Result<Self> {
        let inode = |output: BorrowedFd<'_>| {
            Some(Inode::of(&File::from(output.try_clone_to_owned().ok()?).metadata().ok()?))
        };
        let own_output = [inode(std::io::stdout().as_fd()), inode(std::io::stderr().as_fd())];
        let own_output = own_output.into_iter().flatten().collect();
        let mut guard =
            Self { roots, excluded, own_output, seen: HashMap::default(), new_modes: Vec::new() };
        guard.seen = guard.survey()?.into_iter().collect();
        Ok(guard)
    }

    /// The files that came, went or changed since the last look, in order.
    pub fn changes(&mut self) -> Result<Vec<PathBuf>> {
        let now = self.survey()?;
        let mut before = std::mem::take(&mut self.seen);
        self.seen.reserve(now.len());
        let mut changed = Vec::new();
        self.new_modes.clear();
        for (path, seen) in now {
            // Overlapping roots list a file twice.
            let old = before.remove(&path).or_else(|| self.seen.get(&path).copied());
            let has_new_mode = old.is_some_and(|old| old.mode != seen.mode);
            self.new_modes.extend(has_new_mode.then(|| PathBuf::from(&path)));
            if has_new_mode || old.is_none_or(|old| old.content != seen.content) {
                changed.push(PathBuf::from(&path));
            }
            self.seen.insert(path, seen);
        }
        changed.extend(before.into_keys().map(PathBuf::from));
        changed.sort();
        Ok(changed)
    }

    /// Those of the last changes in which a mode changed.
    pub(crate) fn new_modes(&self) -> &[PathBuf] {
        &self.new_modes
    }

    fn survey(&self) -> Result<Vec<(OsString, Seen)>> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        let mut found = Vec::new();
        let mut paths = self.roots.clone();
        while !paths.is_empty() {
            let existing = paths
                .into_par_iter()
                .filter(|path| !self.excluded.iter().any(|excluded| path.starts_with(excluded)))
                .filter_map(|path| Some((path.symlink_metadata().ok()?, path)))
                .filter(|(metadata, _)| !self.own_output.contains(&Inode::of(metadata)));
            let (folders, files): (Vec<_>, Vec<_>) = existing.partition_map(|(metadata, path)| {
                if metadata.is_dir() {
                    return Either::Left(path);
                }
                let seen = self.look_at(&path, &metadata, now);
                Either::Right((path.into_os_string(), seen))
            });
            found.extend(files);
            // Below the roots, the only folders listed are submodules and nested repositories.
            paths = Vec::new();
            for folder in folders {
                let inside = self.list(&folder)?.into_iter().map(|name| folder.join(name));
                paths.extend(inside.filter(|path| *path != folder));
            }
        }
        Ok(found)
    }

    fn list(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        if git::checkout_of(folder).is_some() {
            let visible = git::visible_files(folder)?;
            // A root that git ignores was still asked for.
            if !visible.is_empty() || !self.roots.iter().any(|root| root == folder) {
                return Ok(visible);
            }
        }
        files::list(folder, |entry| {
            !self.excluded.iter().any(|excluded| entry.path() == excluded)
                && !["node_modules", "__pycache__"].iter().any(|&cache| entry.file_name() == cache)
        })
    }

    fn look_at(&self, path: &Path, metadata: &Metadata, now: i64) -> Seen {
        let stamp = (Inode::of(metadata), metadata.ctime(), metadata.ctime_nsec());
        match self.seen.get(path.as_os_str()) {
            Some(seen) if seen.stamp == Some(stamp) => *seen,
            _ => Seen {
                stamp: (now - metadata.ctime() > SETTLING_SECONDS).then_some(stamp),
                content: Content::of(path, metadata).ok(),
                mode: metadata.mode(),
            },
        }
    }
}

impl Inode {
    fn of(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), number: metadata.ino() }
    }
}
