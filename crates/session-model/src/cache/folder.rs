//! The cache's folder: who may use it, what its files are called, and when they go.
//!
//! ```text
//! KEY-NUMBER-PROCESS.pack    numbers rise among the packs of one key
//! toolgauge-RANDOM.draft     locked for as long as its writer lives
//! ```
//!
//! A file with any other name is left alone.

use std::cmp::Reverse;
use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use crate::{Bytes, Identity};

/// Entries of logs that are gone, and of earlier builds, go with their pack at this age.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

const DRAFT_PREFIX: &str = "toolgauge-";
const DRAFT_ENDING: &str = ".draft";

pub(super) struct Folder {
    path: PathBuf,
    pub(super) limit: Bytes,
}

pub(super) struct PackFile {
    pub(super) path: PathBuf,
    pub(super) size: u64,
    pub(super) written: SystemTime,
    key: u64,
    number: u64,
}

impl Folder {
    /// Makes the folder if need be. None if anyone else could put files into it.
    #[cfg(unix)]
    pub(super) fn open(path: &Path, limit: Bytes) -> Option<Self> {
        use std::os::unix::fs::{DirBuilderExt, MetadataExt};

        fs::DirBuilder::new().recursive(true).mode(0o700).create(path).ok()?;
        let found = path.metadata().ok()?;
        let is_own = found.uid() == rustix::process::geteuid().as_raw();
        (is_own && found.mode() & 0o022 == 0).then(|| Self { path: path.into(), limit })
    }

    #[cfg(not(unix))]
    pub(super) fn open(_: &Path, _: Bytes) -> Option<Self> {
        None
    }

    /// The packs of `key` that are left after tidying, in the order of their writing.
    pub(super) fn packs(&self, key: Identity) -> Vec<PackFile> {
        let mut packs = self.tidy();
        packs.retain(|pack| pack.key == key.bits());
        packs.sort_by_key(|pack| pack.number);
        packs
    }

    /// Where the pack of `key` goes that follows `last`.
    pub(super) fn path_after(&self, last: Option<&PackFile>, key: Identity) -> PathBuf {
        let number = last.map_or(0, |last| last.number.saturating_add(1));
        self.path.join(format!("{key}-{number}-{}.pack", std::process::id()))
    }

    /// An empty file that only this user can read.
    pub(super) fn new_draft(&self) -> io::Result<NamedTempFile> {
        let mut name = tempfile::Builder::new();
        let draft = name.prefix(DRAFT_PREFIX).suffix(DRAFT_ENDING).tempfile_in(&self.path)?;
        draft.as_file().try_lock()?;
        Ok(draft)
    }

    /// Removes the drafts of runs that were killed, old packs, and then the oldest until the rest
    /// fit the limit. Returns the rest.
    pub(super) fn tidy(&self) -> Vec<PackFile> {
        let mut packs = Vec::new();
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())) {
            if is_abandoned_draft(&entry) {
                _ = fs::remove_file(entry.path());
            }
            packs.extend(PackFile::of(&entry));
        }
        packs.sort_by_key(|pack| Reverse(pack.written));
        let mut room = self.limit.0;
        packs.retain(|pack| {
            let is_old = pack.written.elapsed().is_ok_and(|age| age > LIFETIME);
            let stays = !is_old && pack.size <= room;
            if stays {
                room -= pack.size
            } else {
                pack.remove()
            }
            stays
        });
        packs
    }
}

fn is_abandoned_draft(entry: &DirEntry) -> bool {
    let is_draft = |name: &str| name.starts_with(DRAFT_PREFIX) && name.ends_with(DRAFT_ENDING);
    entry.file_name().to_str().is_some_and(is_draft)
        && File::open(entry.path()).is_ok_and(|file| file.try_lock_shared().is_ok())
}

impl PackFile {
    fn of(entry: &DirEntry) -> Option<Self> {
        let name = entry.file_name();
        let (key, rest) = name.to_str()?.strip_suffix(".pack")?.split_at_checked(16)?;
        let (number, _process) = rest.strip_prefix('-')?.split_once('-')?;
        let found = entry.metadata().ok()?;
        Some(Self {
            path: entry.path(),
            size: found.len(),
            written: found.modified().ok()?,
            key: u64::from_str_radix(key, 16).ok()?,
            number: number.parse().ok()?,
        })
    }

    /// A process that has it open reads on. Another may have removed it first.
    pub(super) fn remove(&self) {
        _ = fs::remove_file(&self.path);
    }
}
