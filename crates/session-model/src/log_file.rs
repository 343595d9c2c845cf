//! What is known of one file once it is read.

use std::path::PathBuf;

use bitcode::{Decode, Encode};
use compact_str::CompactString;

use crate::history::Unmerged;
use crate::sidecars::Sidecars;
use crate::{
    Bytes, CallId, CallRow, Host, Identity, LineFault, Location, Origin, PathId, RequestId,
    RequestRow, Timestamp, ToolId,
};

/// A file that holds a session.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LogFile {
    /// Where it is; `-` for standard input.
    pub path: PathBuf,
    /// How much text it holds, once decompressed.
    pub size: Bytes,
    /// Its conversations, in order of appearance.
    pub conversations: Vec<Conversation>,
    /// Its requests, copies included. A [`History`](crate::History) has those that count.
    pub requests: Vec<RequestRow>,
    /// Its calls, likewise.
    pub calls: Vec<CallRow>,
    /// The names behind [`ToolId`]s.
    pub tools: Vec<CompactString>,
    /// The names behind [`ModelId`](crate::ModelId)s.
    pub models: Vec<CompactString>,
    /// The labels behind [`CommandId`](crate::CommandId)s.
    pub commands: Vec<CompactString>,
    /// The files behind [`PathId`]s, each resolved against the folder that its call ran in.
    pub paths: Vec<Box<str>>,
    /// The files of each call, one call after another.
    pub(crate) call_paths: Vec<PathId>,
    pub(crate) unmerged: Option<Box<Unmerged>>,
    pub(crate) sidecars: Sidecars,
    /// How many lines were passed over.
    pub skipped_line_count: u64,
    /// The first [`Self::LOCATED_LINES`] of those.
    pub skipped_lines: Vec<SkippedLine>,
    /// The types of entry that its reader does not know, where a host newer than any tested wrote them.
    pub unknown_entries: Vec<CompactString>,
    /// The first and the last time logged.
    pub span: Option<(Timestamp, Timestamp)>,
    /// It is before the first time where a log has copied history, or several were joined.
    pub(crate) earliest: Option<Timestamp>,
}

impl LogFile {
    /// How many skipped lines of one file are located.
    pub const LOCATED_LINES: usize = 1000;

    /// The conversation of an event of this file.
    ///
    /// # Panics
    /// May panic on an origin from another file, as may the other lookups.
    pub fn conversation(&self, origin: &Origin) -> &Conversation {
        &self.conversations[origin.conversation.index()]
    }

    /// The model in use at an event of this file.
    pub fn model(&self, origin: &Origin) -> Option<&str> {
        origin.model.map(|model| self.models[model.index()].as_str())
    }

    /// A request of this file.
    pub fn request(&self, request: RequestId) -> &RequestRow {
        &self.requests[request.index()]
    }

    /// A line of this file.
    pub fn location(&self, line: u32) -> Location {
        Location { path: self.path.to_string_lossy().into_owned(), line }
    }

    /// The files that a call of this file reads, prints or changes.
    pub fn paths_of(&self, call: CallId) -> &[PathId] {
        let start = |index: usize| self.calls.get(index).map(|row| row.first_path as usize);
        let end = self.call_paths.len();
        &self.call_paths[start(call.index()).unwrap_or(end)..start(call.index() + 1).unwrap_or(end)]
    }

    /// The name of a tool called in this file.
    pub fn tool(&self, tool: ToolId) -> &str {
        &self.tools[tool.index()]
    }
}

/// A line that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct SkippedLine {
    /// Its number, from 1.
    pub line: u32,
    /// What is wrong with it.
    pub fault: LineFault,
}

/// One thread of prompts and answers: a session's main one, or a subagent's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conversation {
    /// The program that wrote it.
    pub host: Host,
    /// That program's version or, where it logs none, its format's.
    pub version: Option<CompactString>,
    /// The host's id for the session. For a subagent, that of the session it works for.
    pub session: CompactString,
    /// The host's id for the subagent, if this is one.
    pub subagent: Option<CompactString>,
    /// The session whose history it begins with but does not repeat; empty if that has no name.
    pub inherits: Option<CompactString>,
    /// The folder it started in.
    pub project: Option<CompactString>,
    /// The folder it works in now.
    pub cwd: Option<CompactString>,
    /// Whether the host may stop to ask a person for permission.
    pub attended: bool,
    /// The id of its first call, if that is long enough to be no other conversation's.
    pub(crate) first_call: Option<Identity>,
}
