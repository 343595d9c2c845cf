//! What a scripted model does, in terms that fit every host.

/// One step of a scripted model, which [`Agent::tool_call`](crate::Agent::tool_call) turns into
/// the host's own tool call. Paths are relative to the workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Runs a shell command.
    Shell {
        /// The command line.
        command: String,
    },
    /// Lists the workspace.
    List,
    /// Searches the workspace.
    Search {
        /// What to look for, letter for letter.
        text: String,
    },
    /// Reads a file. Claude Code changes no file that it has not read.
    Read {
        /// The file.
        path: String,
    },
    /// Replaces whole lines that occur once in a file.
    Edit {
        /// The file.
        path: String,
        /// The lines as they are.
        old: String,
        /// The lines as they will be.
        new: String,
    },
    /// Creates or replaces a file. Under Codex it always ends with a newline.
    Write {
        /// The file.
        path: String,
        /// Its contents.
        content: String,
    },
}

/// How a host's output stream says that its run ended. Exit codes do not tell: Pi exits with 0
/// after a provider error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StreamState {
    /// The model finished its turn.
    Completed,
    /// The provider failed, with this message, and no later response made up for it.
    ProviderError(String),
    /// The stream stops before any ending.
    Unfinished,
}

/// A host's closing account of one model, which includes calls that its logs leave out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelTotal {
    /// The model's id.
    pub model: String,
    /// The tokens that it used.
    pub usage: session_model::Usage,
    /// What the host takes them to cost, in US dollars.
    pub cost_usd: Option<f64>,
}
