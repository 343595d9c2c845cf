use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use foldhash::HashMap;
use serde::Serialize;

use crate::merge::Address;
use crate::{Bytes, CallId, ConversationId, Disagreement, Error, LogFile, NotASession};

/// The files that were read. A fold's records come beside it, one entry for each of [`Self::files`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Corpus {
    /// The session files, in order of path.
    pub files: Vec<LogFile>,
    /// The other files.
    pub skipped: Vec<SkippedFile>,
    /// How many of all those were not read, because a [`Cache`](crate::Cache) held them.
    pub cached: usize,
    /// For each copy of a request and of a call, the row that counts.
    pub(crate) originals: HashMap<Address, Address>,
    pub(crate) original_calls: HashMap<Address, Address>,
    /// For each converted conversation, the host's own log of it.
    pub(crate) retold: HashMap<(usize, ConversationId), (usize, ConversationId)>,
    /// Where a file's requests come to more than its own totals, by file.
    pub(crate) disagreements: Vec<(usize, Disagreement)>,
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
#[non_exhaustive]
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
    /// Where a log's own total is below the sum of its requests.
    pub disagreements: Vec<Disagreement>,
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
        self.intake_of(|_| true)
    }

    pub(crate) fn intake_of(&self, is_wanted: impl Fn(&LogFile) -> bool) -> Intake {
        let files: Vec<_> = self.files.iter().filter(|file| is_wanted(file)).collect();
        let lines = files
            .iter()
            .flat_map(|file| file.skipped_lines.iter().map(|skipped| file.location(skipped.line)));
        let disagreements =
            self.disagreements.iter().filter(|(file, _)| is_wanted(&self.files[*file]));
        Intake {
            skipped_lines_at: lines.take(Intake::LOCATED_LINES).collect(),
            files: files.len() as u64,
            size: files.iter().map(|file| file.size).sum(),
            skipped_files: self.skipped.len() as u64,
            skipped_lines: files.iter().map(|file| file.skipped_line_count).sum(),
            disagreements: disagreements.map(|(_, found)| found.clone()).collect(),
        }
    }

    /// The file and the row that count for a call: its own, unless it is a copy.
    pub fn original_call(&self, file: usize, call: CallId) -> (usize, CallId) {
        let at = self.original_calls.get(&Address::new(file, call.index()));
        at.map_or((file, call), |at| (at.file(), CallId::at(at.row())))
    }

    /// The id of the session or subagent that a report shows as `shown`: whole, or any part of it
    /// that no other id has, with or without an ellipsis for the rest.
    pub fn session_named(&self, shown: &str) -> Result<&str, Error> {
        let conversations = self.files.iter().flat_map(|file| &file.conversations);
        let ids =
            conversations.flat_map(|one| [Some(&one.session), one.subagent.as_ref()]).flatten();
        let (wanted, mut found) = (shown.trim().to_lowercase(), BTreeSet::new());
        for id in ids {
            let lower = id.to_lowercase();
            if lower == wanted {
                return Ok(id);
            }
            found.extend(wanted.split('…').all(|part| lower.contains(part)).then_some(id.as_str()));
        }
        match found.first() {
            Some(only) if found.len() == 1 => Ok(only),
            _ => Err(Error::NotOneSession {
                name: shown.into(),
                found: found.into_iter().map(Into::into).collect(),
            }),
        }
    }

    pub(crate) fn original_at(&self, at: Address) -> Address {
        self.originals.get(&at).copied().unwrap_or(at)
    }
}
