//! Keeping each log's records from one run to the next.
//!
//! ```text
//! entries   a log's rows and a fold's records, as bytes; decides what is fresh and what is kept
//! store     the packs of one program and one set of settings
//! pack      one file: what one run read, and an index
//! folder    who may use it, and how large and old its files may get
//! ```
//!
//! An entry holds a log as its reader left it. Copies, totals, filters and prices are applied
//! afterwards, so no entry depends on another log.

mod entries;
mod folder;
mod pack;
mod store;
mod stored_log;

use std::any::type_name;
use std::path::PathBuf;

use bitcode::{DecodeOwned, Encode};

pub(crate) use self::entries::Entries;
use self::folder::Folder;
use self::store::Store;
use crate::readers::ReadOptions;
use crate::stamp::Stamp;
use crate::{Bytes, Fold, Identity};

/// A folder in which [`Logs::read_cached`](crate::Logs::read_cached) keeps each log's records.
///
/// It may be deleted at any time, and several processes may use it at once. It is passed over if it
/// is another user's or others can write to it, and on Windows. Entries belong to the executable
/// that wrote them, so give code that is loaded at run time a folder for each of its builds.
///
/// ```
/// use session_model::{Cache, Logs};
///
/// # let (logs, folder) = (tempfile::tempdir()?, tempfile::tempdir()?);
/// # let folder = folder.path().join("cache");
/// # std::fs::write(logs.path().join("a.jsonl"), r#"{"type":"user","message":{"content":"Hi"}}"#)?;
/// let cache = Cache::new(folder);
/// let (corpus, _) = Logs::find([&logs])?.read_cached(&cache, || (), |_| {})?;
/// assert_eq!((corpus.files.len(), corpus.cached), (1, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    limit: Bytes,
}

impl Cache {
    /// A program keeps 10 MB to 30 MB for a gigabyte of logs.
    pub const DEFAULT_LIMIT: Bytes = Bytes(500_000_000);

    /// The programs' own folder in `XDG_CACHE_HOME`, or else in `~/.cache`.
    pub fn default_folder() -> Option<PathBuf> {
        let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let chosen = chosen.filter(|path| path.is_absolute());
        let cache = chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
        Some(cache.join("toolgauge"))
    }

    /// A cache in `folder`, which is made when it is first used.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), limit: Self::DEFAULT_LIMIT }
    }

    /// Sets the size past which the oldest entries are dropped.
    pub fn with_limit(self, limit: Bytes) -> Self {
        Self { limit, ..self }
    }

    /// The entries that this executable made with such a fold and such options.
    pub(crate) fn open<F: Cacheable>(&self, fold: &F, options: ReadOptions<'_>) -> Option<Store> {
        let build = Stamp::of(&std::env::current_exe().ok()?.metadata().ok()?)?;
        let key = build.identity.and(type_name::<F>()).join(fold.settings()?);
        let folder = Folder::open(&self.folder, self.limit)?;
        Some(Store::open(folder, key.and(&format!("{options:?}"))))
    }
}

/// A [`Fold`] whose records may be kept in a [`Cache`]. They derive their encoding from [`bitcode`].
///
/// A fold that keeps text of prompts or results does not implement this.
pub trait Cacheable: Fold<Records: Encode + DecodeOwned> {
    /// Stands for all that its records depend on, beside the log and the program. None if, as it is
    /// set, they must not be kept.
    fn settings(&self) -> Option<Identity>;

    /// Lets records that came from a cache share memory as those of [`Fold::finish`] do.
    fn share(&mut self, _records: &mut Self::Records) {}
}

impl Cacheable for () {
    fn settings(&self) -> Option<Identity> {
        Some(Identity::default())
    }
}

impl<A: Cacheable, B: Cacheable> Cacheable for (A, B) {
    fn settings(&self) -> Option<Identity> {
        Some(self.0.settings()?.join(self.1.settings()?))
    }

    fn share(&mut self, (a, b): &mut Self::Records) {
        self.0.share(a);
        self.1.share(b);
    }
}
