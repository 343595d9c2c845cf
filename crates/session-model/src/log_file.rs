//! What is known of one file once it is read.

use std::num::NonZeroU32;
use std::path::PathBuf;

use compact_str::CompactString;

use crate::{Bytes, Host, LineFault, Location, Origin, Timestamp};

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
    /// The names behind [`ToolId`]s.
    pub tools: Vec<CompactString>,
    /// The names behind [`ModelId`]s.
    pub models: Vec<CompactString>,
    /// How many lines were passed over.
    pub skipped_line_count: u64,
    /// The first [`Self::LOCATED_LINES`] of those.
    pub skipped_lines: Vec<SkippedLine>,
    /// The types of entry that its reader does not know, where a host newer than any tested wrote them.
    pub unknown_entries: Vec<CompactString>,
    /// The first and the last time logged.
    pub span: Option<(Timestamp, Timestamp)>,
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

    /// A line of this file.
    pub fn location(&self, line: u32) -> Location {
        Location { path: self.path.to_string_lossy().into_owned(), line }
    }

    /// The name of a tool called in this file.
    pub fn tool(&self, tool: ToolId) -> &str {
        &self.tools[tool.index()]
    }
}

/// A line that could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// The folder it started in.
    pub project: Option<CompactString>,
    /// The folder it works in now.
    pub cwd: Option<CompactString>,
    /// Whether the host may stop to ask a person for permission.
    pub attended: bool,
}

/// A conversation's place in [`LogFile::conversations`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConversationId(pub(crate) u32);

/// A tool's place in [`LogFile::tools`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ToolId(pub(crate) u32);

/// A model's place in [`LogFile::models`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModelId(NonZeroU32);

impl ConversationId {
    /// The place, from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl ToolId {
    /// The place, from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl ModelId {
    pub(crate) fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// The place, from 0.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}
