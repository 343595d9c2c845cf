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
