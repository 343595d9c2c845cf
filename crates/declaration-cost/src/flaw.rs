//! What can be wrong with an MCP server's list of tools.

use std::fmt;

use serde::Serialize;

/// Something wrong in a list of tools, of which the rest was measured.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Flaw {
    /// The server, unless the list was read from a file.
    pub server: Option<String>,
    /// The page of the list, from 1.
    pub page: usize,
    /// What is wrong.
    #[serde(flatten)]
    pub kind: FlawKind,
}

/// What is wrong with a page or a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum FlawKind {
    /// The page's cursor is empty, and leads to no further tool.
    EmptyCursor,
    /// The page's cursor is no string.
    MistypedCursor,
    /// The page's cursor is an earlier page's.
    RepeatedCursor,
    /// The page holds only what earlier pages held.
    RepeatedPage,
    /// The list was still going on at the limit of its length.
    Endless,
    /// The page could not be had.
    FailedPage {
        /// Why not.
        reason: String,
    },
    /// An entry has no name, and is left out.
    NamelessTool {
        /// Its place on the page, from 1.
        entry: usize,
    },
    /// A tool has the name of an earlier one, and is left out.
    DuplicateTool {
        /// The name.
        tool: String,
    },
    /// A field of a tool is not what the protocol asks for. The tool is measured as it is.
    BadField {
        /// The tool.
        tool: String,
        /// The field's path.
        field: String,
        /// What it should be.
        expected: &'static str,
    },
}

impl Flaw {
    /// Whether the end of the list is unread, so that the figures may be too low.
    pub fn cuts_list_short(&self) -> bool {
        matches!(self.kind, FlawKind::Endless | FlawKind::FailedPage { .. })
    }
}

/// Writes a sentence that says where it is, and what became of it.
impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.server {
            Some(server) => write!(f, "Server {server}, page {}: ", self.page)?,
            None => write!(f, "Page {}: ", self.page)?,
        }
        match &self.kind {
            FlawKind::EmptyCursor => {
                write!(f, "nextCursor is empty, but no tools follow. A last page should have none.")
            }
            FlawKind::MistypedCursor => write!(f, "nextCursor should be a string."),
            FlawKind::RepeatedCursor => {
                write!(f, "nextCursor repeats an earlier one. A client may loop forever.")
            }
            FlawKind::RepeatedPage => write!(f, "it only repeats earlier tools. They count once."),
            FlawKind::Endless => {
                write!(f, "the list goes on past the limit. The rest was not read.")
            }
            FlawKind::FailedPage { reason } => {
                write!(f, "it failed ({reason}). Any tools from there on are missing.")
            }
            FlawKind::NamelessTool { entry } => {
                write!(f, "entry {entry} has no name. It is left out.")
            }
            FlawKind::DuplicateTool { tool } => {
                write!(f, "{tool} is listed again. Only the first counts.")
            }
            FlawKind::BadField { tool, field, expected } => {
                write!(f, "{field} of {tool} should be {expected}.")
            }
        }
    }
}
