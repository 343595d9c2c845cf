//! Finding the files that may hold sessions.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use walkdir::WalkDir;

use crate::source::{self, Key};
use crate::{Bytes, Error, Host, NotASession, SkippedFile, readers};

/// The path that stands for standard input.
pub(crate) const STDIN: &str = "-";

/// What hosts add to `.jsonl` in the name of a log that they set aside or keep beside another. A
/// time or a number may follow.
const ADDED_ENDINGS: [&str; 6] = ["reset", "deleted", "bak", "migrated", "unreadable", "record"];

/// The folders and databases in which the hosts keep their logs, whether or not they exist.
///
/// `variable` looks up the environment: pass [`std::env::var_os`].
pub fn default_folders(
    home: &Path,
    variable: impl Fn(&'static str) -> Option<OsString>,
) -> Vec<PathBuf> {
    let setting = |name| {
        let value = variable(name).filter(|value| !value.is_empty())?;
        Some(with_home(value.as_ref(), home))
    };
    Host::ALL.iter().flat_map(|host| (host.format().folders)(home, &setting)).collect()
}

/// `path`, with `home` in place of a leading `~`.
pub(crate) fn with_home(path: &Path, home: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| path.into(), |rest| home.join(rest))
}

#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub(crate) path: PathBuf,
    /// For a log in a database, an equal part of the file's size.
    pub(crate) size: Bytes,
    /// Which log it is, if the file is a database.
    pub(crate) key: Option<Key>,
}

/// The files under some paths, each once however many ways lead to it.
#[derive(Debug, Default)]
pub(crate) struct Discovery {
    pub(crate) files: Vec<Candidate>,
    pub(crate) unreadable: Vec<SkippedFile>,
    real_paths: HashSet<PathBuf>,
}

impl Discovery {
    /// Adds a file whatever its name, or the log files in a folder.
    pub(crate) fn add(&mut self, path: &Path) -> Result<(), Error> {
        if path == Path::new(STDIN) {
            self.add_file(path.into(), path.into(), 0);
            return Ok(());
        }
        let metadata =
            fs::metadata(path).map_err(|source| Error::Path { path: path.into(), source })?;
        // A pipe has no real path.
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        if metadata.is_dir() {
            self.add_folder(path, &real);
        } else if source::is_database(path) {
            self.add_database(path, real, metadata.len());
        } else {
            self.add_file(path.into(), real, metadata.len());
        }
        Ok(())
    }

    fn add_file(&mut self, path: PathBuf, real: PathBuf, size: u64) {
        if self.real_paths.insert(real) {
            self.files.push(Candidate { path, size: Bytes(size), key: None });
        }
    }

    fn add_database(&mut self, path: &Path, real: PathBuf, size: u64) {
        if !self.real_paths.insert(real) {
            return;
        }
        match source::logs_in(path) {
            Ok(keys) => {
                let size = Bytes(size / keys.len() as u64);
                let logs = keys.into_iter().map(|key| Candidate {
                    path: path.into(),
                    size,
                    key: Some(key),
                });
                self.files.extend(logs);
            }
            Err(reason) => self.unreadable.push(SkippedFile { path: path.into(), reason }),
        }
    }

    /// Links are followed last, so a file keeps its own name, and each real folder is entered
    /// once, so loops end.
    fn add_folder(&mut self, folder: &Path, real_folder: &Path) {
        if !self.real_paths.insert(real_folder.into()) {
            return;
        }
        let mut links = Vec::new();
        let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    self.pass_over(error.path().unwrap_or(folder), &error);
                    continue;
                }
            };
            let real = real_folder.join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
            if entry.file_type().is_dir() {
                if !self.real_paths.insert(real) {
                    walk.skip_current_dir();
                }
            } else if entry.file_type().is_symlink() {
                links.push(entry.into_path());
            } else if entry.file_type().is_file() && is_log_name(entry.path()) {
                let size = entry.metadata().map_or(0, |metadata| metadata.len());
                self.add_file(entry.into_path(), real, size);
            } else if entry.file_type().is_file() && source::is_database_name(entry.path()) {
                let size = entry.metadata().map_or(0, |metadata| metadata.len());
                self.add_database(entry.path(), real, size);
            }
        }
        links.sort();
        for link in links {
            let named_as_log = is_log_name(&link) || source::is_database_name(&link);
            let followed = match fs::metadata(&link) {
                Ok(target) if target.is_dir() || (target.is_file() && named_as_log) => {
                    self.add(&link).map_err(|error| error.to_string())
                }
                Err(error) if named_as_log => Err(error.to_string()),
                _ => Ok(()),
            };
            if let Err(error) = followed {
                self.pass_over(&link, &error);
            }
        }
    }

    fn pass_over(&mut self, path: &Path, error: &dyn std::fmt::Display) {
        let reason = NotASession::Unreadable(error.to_string());
        self.unreadable.push(SkippedFile { path: path.into(), reason });
    }
}

/// A file's name without its ending, if that ending is a log's: `.jsonl`, `.ndjson` or `.json`,
/// perhaps with a host's own addition such as `.reset.TIME`, and then `.gz` or `.zst`.
pub fn log_stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    Some(&name[..stem_length(name.as_bytes())?])
}

fn is_log_name(path: &Path) -> bool {
    path.file_name().and_then(|name| stem_length(name.as_encoded_bytes())).is_some()
}

fn stem_length(name: &[u8]) -> Option<usize> {
    let without = |length: usize, endings: &[&str]| {
        let mut stems =
            endings.iter().filter_map(|ending| Some((length.checked_sub(ending.len())?, ending)));
        stems.find_map(|(stem, ending)| {
            name[stem..length].eq_ignore_ascii_case(ending.as_bytes()).then_some(stem)
        })
    };
    let length = without(name.len(), &[".gz", ".zst"]).unwrap_or(name.len());
    let is_sidecar = without(length, &[readers::SIDECAR_ENDING]).is_some();
    without(length, &[".jsonl", ".ndjson", ".json"])
        .filter(|_| !is_sidecar)
        .or_else(|| stem_before_addition(name))
}

fn stem_before_addition(name: &[u8]) -> Option<usize> {
    const ENDING: &[u8] = b".jsonl.";
    let stem = memchr::memmem::rfind(name, ENDING)?;
    let addition = name[stem + ENDING.len()..].split(|byte| b".-".contains(byte)).next()?;
    let is_known = ADDED_ENDINGS.iter().any(|known| known.as_bytes() == addition);
    (is_known && !name.ends_with(readers::SIDECAR_ENDING.as_bytes())).then_some(stem)
}
