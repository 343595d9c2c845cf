//! The headings of the full report, which findings name as their [`Evidence`](crate::Evidence).
//! Each comment says which cells pick out its rows. A host's cell is its id.

pub(super) const PARTS: &str = "The bill";
/// The host.
pub(super) const SESSIONS: &str = "Sessions";
/// The host and the tool.
pub(super) const TOOLS: &str = "Tools";
/// The command.
pub(super) const COMMANDS: &str = "Shell commands";
/// The cause, in words.
pub(super) const MISSES: &str = "Cache misses";
/// The host, the tool and the kind.
pub(super) const ERRORS: &str = "Errors";
/// The host and the tool.
pub(super) const TOOL_USE: &str = "Tool use";
pub(super) const SIZES: &str = "Result sizes";
