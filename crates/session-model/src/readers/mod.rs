//! One reader for each log format. Vendors' field names, wordings and tool names stay in here.
//!
//! To add a format, write a [`Reader`], describe it with a [`Format`], and give it a [`Host`].
//! Its error messages go into a table of [`Wordings`], in a `wordings.rs` beside the reader.

pub(crate) mod atif;
pub(crate) mod claude;
pub(crate) mod codex;
mod content;
pub(crate) mod copilot;
mod dispatch;
pub(crate) mod gemini;
mod line_map;
mod look_alike;
pub(crate) mod opencode;
mod pairing;
mod patch;
pub(crate) mod pi;
mod sink;
mod wordings;

use std::path::{Path, PathBuf};

pub(crate) use claude::SIDECAR_ENDING;
pub(crate) use dispatch::Dispatch;
pub(crate) use sink::{ReadOptions, Sink};

use self::wordings::Wordings;
use crate::input::{Body, FindBody, Unread};
use crate::source::Tables;
use crate::{Habits, Host, Json, NotASession, ToolKind};

/// Looks up an environment variable that names a folder.
type Setting<'a> = &'a dyn Fn(&'static str) -> Option<PathBuf>;

/// What the rest of the crate knows about a format.
pub(crate) struct Format {
    host: Host,
    pub(crate) id: &'static str,
    pub(crate) name: &'static str,
    /// The newest version whose every type of entry the reader knows. `None` if logs name no
    /// version: any of them may then be newer.
    newest_tested: Option<&'static str>,
    pub(crate) habits: Habits,
    /// Where the host keeps its logs, given the home folder.
    pub(crate) folders: fn(&Path, Setting<'_>) -> Vec<PathBuf>,
    /// How it keeps them in a database, if it does.
    pub(crate) tables: Option<&'static Tables>,
    sniff: fn(Json<'_>) -> Sniff,
    /// Makes a reader, given the log's path if it has one: some hosts say by a log's place whose
    /// subagent it is.
    reader: fn(Option<&Path>) -> Box<dyn Reader>,
    /// Finds the parts of a line that the reader does not use, given whether a fold needs content.
    unread: Option<fn(bool) -> Unread>,
    /// Finds the part of a result that the reader only passes on.
    body: Option<FindBody>,
    /// The host's own tools.
    tool: fn(&str) -> Option<ToolKind>,
    /// Whether a call of one of them only asks after work that is under way.
    is_poll: fn(&str, Json<'_>) -> bool,
    /// The words that it puts into results.
    wordings: &'static Wordings,
    /// The arguments in which its tools take a file or folder, and a shell command.
    path_arguments: &'static [&'static str],
    command_arguments: &'static [&'static str],
}

impl Format {
    fn may_be_newer_than_tested(&self, version: Option<&str>) -> bool {
        self.newest_tested
            .is_none_or(|tested| version.is_some_and(|version| is_older(tested, version)))
    }
}

fn is_older(version: &str, other: &str) -> bool {
    fn numbers(version: &str) -> impl Iterator<Item = u64> {
        version.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).take(3)
    }
    numbers(version).lt(numbers(other))
}

/// What one record says about its file's format.
enum Sniff {
    Mine,
    NotMine,
    /// The whole file is to be left alone.
    Refuse(NotASession),
}

impl From<bool> for Sniff {
    fn from(mine: bool) -> Self {
        if mine { Self::Mine } else { Self::NotMine }
    }
}

/// Turns one file's records into events.
trait Reader {
    /// Reads a record, with any `body` that was lifted out of it. Returns `false` if its type is none
    /// that the reader uses.
    fn read(&mut self, record: Json<'_>, body: Body<'_>, sink: &mut Sink<'_>) -> bool;

    /// Emits whatever is still held back at the end of the file.
    fn finish(&mut self, _sink: &mut Sink<'_>) {}
}
