//! Scores how well a model uses its tools, from session logs.
//!
//! [`score`] is the short way: paths in, a [`Summary`] out, with a [`ToolRow`] for each tool that
//! counts its errors by [kind](ErrorKind), repeated searches, shell calls that did a dedicated tool's job, and result
//! sizes.
//!
//! ```no_run
//! let summary = confusion::score(["logs"])?;
//! for tool in &summary.tools {
//!     println!("{}: {} calls, {} repeated", tool.name, tool.calls, tool.redundant);
//! }
//! # Ok::<(), session_model::Error>(())
//! ```
//!
//! The long way runs the [`Scorer`] fold itself, perhaps beside other folds and with [`Rules`] for
//! an extension's tools. [`ToolUse`] then sets a [`CallScore`] beside each call of the history,
//! to be summed, [grouped](ToolUse::grouped), [clustered](ToolUse::clusters) or [listed](ToolUse::list).
//!
//! ```
//! use confusion::{Rules, Scorer, ToolUse};
//! use session_model::{Filter, Logs};
//!
//! # let folder = tempfile::tempdir()?;
//! # std::fs::write(folder.path().join("a.jsonl"), r#"{"type":"session","version":3,"id":"s","cwd":"/"}
//! # {"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","id":"1","name":"seek"},{"type":"toolCall","id":"2","name":"seek"}]}}
//! # {"type":"message","message":{"role":"toolResult","toolCallId":"1","content":"a"}}
//! # {"type":"message","message":{"role":"toolResult","toolCallId":"2","content":"a"}}"#)?;
//! let rules: Rules = "tools.seek.role = 'search'".parse()?;
//! let logs = rules.teach(Logs::find([&folder])?);
//! let (corpus, records) = logs.read(|| Scorer::new(&rules))?;
//! let summary = ToolUse::new(&corpus, records, &rules, &Filter::default()).summary();
//! assert_eq!(summary.tools[0].redundant, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod errors;
mod excerpt;
mod grouping;
mod list;
mod picks;
mod repeats;
mod rules;
mod score;
mod scorer;
mod stand_in;
mod summary;
mod tool_row;
mod tool_use;
mod touch;
pub mod trace;

use std::path::Path;

use session_model::{Filter, Logs};

pub use errors::Cluster;
pub use excerpt::{Excerpt, Excerpts};
pub use grouping::Group;
pub use list::{ListedCall, Signal};
pub use rules::{Rules, RulesError};
pub use score::{CallScore, FirstTouch, Pick, TargetId};
pub use scorer::{FileScores, Scorer};
pub use session_model::{
    Bytes, Error, ErrorGroup, ErrorKind, Grouping, Host, Location, Metered, Outcome, Percentiles,
    Role, Timestamp, Tokens,
};
pub use summary::{Summary, TouchFigures, Touches};
pub use tool_row::{Sizes, ToolRow};
pub use tool_use::ToolUse;
#[doc(hidden)]
pub use touch::FileNames;

/// Scores every log under `paths` by the default rules.
pub fn score(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Summary, Error> {
    let rules = Rules::default();
    let (corpus, records) = Logs::find(paths)?.read(|| Scorer::new(&rules))?;
    Ok(ToolUse::new(&corpus, records, &rules, &Filter::default()).summary())
}
