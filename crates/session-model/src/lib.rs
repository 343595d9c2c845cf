//! Reads coding agents' session logs into one event model, in parallel.
//!
//! [`Logs`] finds the files under some paths and tells their format from their content. A reader
//! for that format turns each line into [`Event`]s, which borrow from the line and use no vendor's
//! names. A measurement is a [`Fold`]: it observes one file's events and finishes into small
//! records. Folds in a tuple share one parse. The [`Corpus`] that comes back with the records has
//! the [`History`]: every request and call, with what forks and streams repeat counted once. A
//! fold's own records can be [counted once](Corpus::count_once) in the same way.
//!
//! ```
//! use session_model::{Event, EventKind, Fold, Logs};
//!
//! #[derive(Default)]
//! struct ToolNames(Vec<String>);
//!
//! impl Fold for ToolNames {
//!     type Records = Vec<String>;
//!
//!     fn observe(&mut self, event: &Event<'_>) {
//!         if let EventKind::Call(call) = &event.kind {
//!             self.0.push(call.name.to_owned());
//!         }
//!     }
//!
//!     fn finish(&mut self) -> Vec<String> {
//!         std::mem::take(&mut self.0)
//!     }
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # std::fs::write(folder.path().join("a.jsonl"), r#"{"type":"session","version":3,"id":"s","cwd":"/"}
//! # {"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","id":"1","name":"ls"}]}}"#)?;
//! let (corpus, names) = Logs::find([&folder])?.read(ToolNames::default)?;
//! assert_eq!(corpus.files.len(), 1);
//! assert_eq!(names[0], ["ls"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For one file and a callback, there are [`read_file`] and [`read_events`]. With a [`Cache`], only
//! the logs that are new or changed are read.

mod cache;
pub mod calendar;
mod corpus;
mod discover;
mod error;
mod error_kind;
mod event;
mod filter;
mod fold;
mod grouping;
mod history;
mod host;
mod identity;
mod ids;
mod input;
mod json;
mod log_file;
mod logs;
mod merge;
pub mod path;
mod percentiles;
mod readers;
mod result_text;
mod scan;
pub mod shell;
mod sidecars;
mod source;
mod stamp;
mod tool;
mod trail;
mod typed_time;
mod units;
mod usage;

pub use cache::{Cache, Cacheable};
pub use corpus::{Corpus, Intake, Location, SkippedFile};
pub use discover::{default_folders, log_stem};
pub use error::{Error, LineFault, NotASession};
pub use error_kind::{ErrorGroup, ErrorKind};
pub use event::{
    Call, Covers, Event, EventKind, Kept, Label, MissReason, Origin, Outcome, Output, OutputKind,
    Prompt, PromptKind, Provenance, Response, ToolResult, Total,
};
pub use filter::Filter;
pub use fold::Fold;
pub use grouping::{GroupKey, Grouper, Grouping};
pub use history::{
    CallRow, Counted, Disagreement, History, Located, LocatedCall, LocatedRequest, OutputCount,
    RequestKind, RequestRow, ResultRow,
};
pub use host::{Habits, Host};
pub use identity::{Aliases, Identity};
pub use ids::{CallId, CommandId, ConversationId, ModelId, PathId, RequestId, ToolId};
pub use json::Json;
pub use log_file::{Conversation, LogFile, SkippedLine};
pub use logs::Logs;
pub use merge::{Copied, Record};
pub use percentiles::Percentiles;
pub use result_text::ResultText;
pub use scan::{read_events, read_file};
pub use tool::{
    Declaration, Instructions, Role, Roles, ToolKind, ToolsChange, Toolset, name_in_tools,
};
pub use trail::Trail;
pub use typed_time::{Edge, TimeError};
pub use units::{Bytes, Millis, Timestamp, Tokens};
pub use usage::{Metered, Service, Terms, Usage};
