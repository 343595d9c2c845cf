use std::io;
use std::path::PathBuf;

use bitcode::{Decode, Encode};

use crate::SkippedFile;
use crate::input::{MAX_DEPTH, MAX_RECORD_MIB};

/// Why no logs could be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A path that was asked for does not exist, or cannot be looked at.
    #[error("cannot read {}", path.display())]
    Path {
        /// The path.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The paths hold no session.
    #[error("no session logs found in {}{}", list(looked_in), reasons(skipped))]
    NoSessions {
        /// The paths that were searched.
        looked_in: Vec<PathBuf>,
        /// The files there, and why each is no session.
        skipped: Vec<SkippedFile>,
    },
    /// A name fits no session in the logs, or several.
    #[error("{}", not_one(name, found))]
    NotOneSession {
        /// The name.
        name: String,
        /// The ids that hold it.
        found: Vec<String>,
    },
}

fn not_one(name: &str, found: &[String]) -> String {
    match found {
        [first, second, ..] => {
            format!(
                "{} sessions have {name:?} in their id, such as {first} and {second}: give more of it",
                found.len()
            )
        }
        _ => format!("no session in these logs has {name:?} in its id"),
    }
}

fn list(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}

fn reasons(skipped: &[SkippedFile]) -> String {
    const SHOWN: usize = 3;
    let mut telling: Vec<_> = skipped.iter().collect();
    telling.sort_by_key(|file| !file.reason.needs_attention());
    let mut text: String = telling.iter().take(SHOWN).map(|file| format!("; {file}")).collect();
    if skipped.len() > SHOWN {
        text += &format!("; and {} more files that are no sessions", skipped.len() - SHOWN);
    }
    text
}

/// Why a file counts as no session.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Encode, Decode)]
#[non_exhaustive]
pub enum NotASession {
    /// It holds no prompt and no answer.
    #[error("it holds no messages")]
    Empty,
    /// No reader knows it.
    #[error("it is no Pi, Claude Code, Codex, Gemini CLI, OpenCode, Copilot CLI or ATIF log")]
    Foreign,
    /// It is a database that came through a pipe or a decompressor.
    #[error("it is a database, which can be read only by its path and uncompressed")]
    StreamedDatabase,
    /// It is the output of `codex exec --json`.
    #[error(
        "it is a `codex exec --json` stream, which leaves out calls and times: read its rollout \
         instead, the file under ~/.codex/sessions whose name ends in {thread}.jsonl"
    )]
    CodexStream {
        /// The id that names the rollout.
        thread: String,
    },
    /// Nothing in it could be read.
    #[error("line {line} {fault}")]
    Damaged {
        /// The first line that could not be read.
        line: u32,
        /// What is wrong with it.
        fault: LineFault,
    },
    /// It cannot be opened.
    #[error("{0}")]
    Unreadable(String),
}

impl NotASession {
    /// Whether a session may be missing from the figures because of this.
    pub fn needs_attention(&self) -> bool {
        !matches!(self, Self::Empty | Self::Foreign)
    }
}

/// Why a line was passed over.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Encode, Decode)]
#[non_exhaustive]
pub enum LineFault {
    /// It is cut short, or is not a JSON object.
    #[error("is torn, or not a JSON object")]
    Invalid,
    /// It is past the limit on size.
    #[error("is longer than the limit of {MAX_RECORD_MIB} MiB")]
    TooLong,
    /// It is past the limit on nesting.
    #[error("is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    /// Reading stopped here.
    #[error("and what follows cannot be read: {0}")]
    Unreadable(String),
}
