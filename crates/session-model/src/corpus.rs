use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::{Bytes, LogFile, NotASession};

/// The files that were read. A fold's records come beside it, one entry for each of [`Self::files`].
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    /// The session files, in order of path.
    pub files: Vec<LogFile>,
    /// The other files.
    pub skipped: Vec<SkippedFile>,
}

/// A file that is no session.
#[derive(Clone, Debug)]
pub struct SkippedFile {
    /// Where it is.
    pub path: PathBuf,
    /// Why it does not count.
    pub reason: NotASession,
}

impl fmt::Display for SkippedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.reason)
    }
}

/// How much was read, and how much passed over.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Intake {
    /// Session files.
    pub files: u64,
    /// Their size.
    #[serde(skip)]
    pub size: Bytes,
    /// Files that are no session.
    pub skipped_files: u64,
    /// Lines of session files that could not be read.
    pub skipped_lines: u64,
    /// Where the first [`Self::LOCATED_LINES`] of those are.
    pub skipped_lines_at: Vec<Location>,
}

impl Intake {
    /// How many skipped lines are located.
    pub const LOCATED_LINES: usize = 100;
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    /// The file.
    pub path: String,
    /// The line, from 1.
    pub line: u32,
}

/// Writes `path:line`.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

impl Corpus {
    /// How much was read, and how much passed over.
    pub fn intake(&self) -> Intake {
        let lines = self
            .files
            .iter()
            .flat_map(|file| file.skipped_lines.iter().map(|skipped| file.location(skipped.line)));
        Intake {
            skipped_lines_at: lines.take(Intake::LOCATED_LINES).collect(),
            files: self.files.len() as u64,
            size: self.files.iter().map(|file| file.size).sum(),
            skipped_files: self.skipped.len() as u64,
            skipped_lines: self.files.iter().map(|file| file.skipped_line_count).sum(),
        }
    }
}
