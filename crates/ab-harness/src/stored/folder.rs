//! Where things lie in a results folder, and reading it back.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::{FORMAT, Manifest, RunRecord};
use crate::Usd;

/// The paths inside a results folder, or inside a Harbor job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    root: PathBuf,
    is_job: bool,
}

impl Layout {
    /// The layout of the folder at `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), is_job: false }
    }

    /// The layout of the Harbor job at `root`, whose attempts are its trials.
    pub(crate) fn of_job(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), is_job: true }
    }

    pub(crate) fn is_job(&self) -> bool {
        self.is_job
    }

    /// The folder itself.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `run.json`.
    pub fn manifest(&self) -> PathBuf {
        self.root.join("run.json")
    }

    /// `results.jsonl`.
    pub fn results(&self) -> PathBuf {
        self.root.join("results.jsonl")
    }

    /// The roles and rules that its traces are scored by, where these are not the defaults.
    pub fn rules(&self) -> PathBuf {
        self.root.join("rules.toml")
    }

    /// The hash and path of each file that the arms load, if they load any.
    pub fn loaded(&self) -> PathBuf {
        self.root.join("loaded.txt")
    }

    /// What Harbor's driver holds, so that a resume waits until a killed session's trials have ended.
    pub fn harbor_lock(&self) -> PathBuf {
        self.root.join(".harbor-lock")
    }

    /// Whether an experiment has claimed the folder.
    pub fn is_in_use(&self) -> bool {
        let is_unstarted = || self.results().metadata().is_ok_and(|file| file.len() == 0);
        (self.manifest().is_file() && (self.results().is_file() || self.runs().is_dir()))
            || is_unstarted()
    }

    /// The folder of all attempts.
    pub fn runs(&self) -> PathBuf {
        if self.is_job { self.root.clone() } else { self.root.join("runs") }
    }

    /// The folder of the attempt `id`.
    pub fn run(&self, id: &str) -> PathBuf {
        self.runs().join(id)
    }

    /// The folder of its logs: `stream.jsonl`, and the host's session files under `sessions/`.
    pub fn trace(&self, id: &str) -> PathBuf {
        let run = self.run(id);
        if !self.is_job {
            return run.join("trace");
        }
        Some(run.join("steps")).filter(|steps| steps.is_dir()).unwrap_or_else(|| run.join("agent"))
    }

    /// What it changed in its workspace.
    pub fn diff(&self, id: &str) -> PathBuf {
        self.run(id).join("diff.patch")
    }

    /// What its checker printed.
    pub fn checker_output(&self, id: &str) -> PathBuf {
        self.run(id).join(if self.is_job { "verifier/test-stdout.txt" } else { "checker.txt" })
    }
}

/// A results folder, read into memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ResultsFolder {
    /// Where its files lie.
    pub layout: Layout,
    /// Its `run.json`.
    pub manifest: Manifest,
    /// Every attempt, in the order they ended.
    pub records: Vec<RunRecord>,
    /// The number of a half-written last line of `results.jsonl`, which was passed over.
    pub torn_line: Option<usize>,
}

/// Why a results folder could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The folder has no `run.json`.
    #[error("{} is no results folder: it has no run.json", .0.display())]
    NoManifest(PathBuf),
    /// A file could not be read.
    #[error("cannot read {}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// A file does not hold what it should.
    #[error("{}:{line} is damaged", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// The cause.
        source: serde_json::Error,
    },
    /// A later release wrote the folder.
    #[error("{} has format {format}, and this release reads up to {FORMAT}: upgrade tool-ab", path.display())]
    NewerFormat {
        /// The manifest.
        path: PathBuf,
        /// Its format version.
        format: u32,
    },
}

impl ResultsFolder {
    /// Reads the folder at `root`. It may still be being written.
    pub fn open(root: impl Into<PathBuf>) -> Result<Self, ReadError> {
        let layout = Layout::new(root);
        let manifest = read_manifest(&layout)?;
        let (records, torn_line) = read_records(&layout.results())?;
        Ok(Self { layout, manifest, records, torn_line })
    }

    /// The rules to score its traces by.
    pub fn rules(&self) -> Result<confusion::Rules, ReadError> {
        let path = self.layout.rules();
        let invalid = |error| io::Error::new(io::ErrorKind::InvalidData, error);
        let text = read_text(&path)?.unwrap_or_default();
        text.parse().map_err(|error| ReadError::Io { path, source: invalid(error) })
    }

    /// What all attempts were charged, results or not.
    pub fn spent(&self) -> Usd {
        self.records.iter().map(|record| record.cost).sum()
    }
}

fn read_manifest(layout: &Layout) -> Result<Manifest, ReadError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    let path = layout.manifest();
    let text = read_text(&path)?.ok_or_else(|| ReadError::NoManifest(layout.root.clone()))?;
    let damaged = |source: serde_json::Error| ReadError::Damaged {
        path: path.clone(),
        line: source.line(),
        source,
    };
    let Versioned { format } = serde_json::from_str(&text).map_err(damaged)?;
    if format > FORMAT {
        return Err(ReadError::NewerFormat { path, format });
    }
    serde_json::from_str(&text).map_err(damaged)
}

fn read_records(path: &Path) -> Result<(Vec<RunRecord>, Option<usize>), ReadError> {
    let text = read_text(path)?.unwrap_or_default();
    let mut records = Vec::new();
    // After a power cut, a file can end in zeros.
    let mut lines = (1..)
        .zip(text.trim_end_matches('\0').lines())
        .filter(|(_, text)| !text.trim().is_empty())
        .peekable();
    while let Some((line, text)) = lines.next() {
        match serde_json::from_str(text) {
            Ok(record) => records.push(record),
            Err(error) if error.is_eof() && lines.peek().is_none() => {
                return Ok((records, Some(line)));
            }
            Err(source) => return Err(ReadError::Damaged { path: path.to_owned(), line, source }),
        }
    }
    Ok((records, None))
}

/// The file's text, or `None` if there is no such file.
pub(crate) fn read_text(path: &Path) -> Result<Option<String>, ReadError> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(source) => Err(ReadError::Io { path: path.to_owned(), source }),
    }
}
