//! The headings of the full report, which findings name as their [`Evidence`](crate::Evidence).

pub(super) const PARTS: &str = "Parts";
pub(super) const TOOLS: &str = "Tools";
pub(super) const COMMANDS: &str = "Shell commands";
pub(super) const MISSES: &str = "Cache misses";
pub(super) const TOOL_USE: &str = "Tool use";
pub(super) const SIZES: &str = "Result sizes";
