//! Reads coding agents' session logs into one event model, in parallel.
//!
//! [`Logs`] finds the files under some paths and tells their format from their content. A reader
//! for that format turns each line into [`Event`]s, which borrow from the line and use no vendor's
//! names. A measurement is a [`Fold`]: it observes one file's events and finishes into small
//! records. Folds in a tuple share one parse. The [`Corpus`] that comes back with the records says
//! which files they are from, and drops history that was [copied](Corpus::count_once) into forks.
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
//! For one file and a callback, there are [`read_file`] and [`read_events`].

mod corpus;
mod discover;
mod error;
mod event;
mod filter;
mod fold;
mod host;
mod identity;
mod input;
mod json;
mod log_file;
mod logs;
mod merge;
mod percentiles;
mod readers;
mod responses;
mod result_text;
mod scan;
mod source;
mod tool;
mod typed_time;
mod units;
mod usage;

pub use corpus::{Corpus, Intake, Location, SkippedFile};
pub use discover::{default_folders, log_stem};
pub use error::{Error, LineFault, NotASession};
pub use event::{
    Call, CallId, Event, EventKind, Origin, Outcome, Output, OutputKind, Prompt, PromptKind,
    Provenance, Response, ToolResult, Total,
};
pub use filter::Filter;
pub use fold::Fold;
pub use host::{Habits, Host};
pub use identity::Identity;
pub use json::Json;
pub use log_file::{Conversation, ConversationId, LogFile, ModelId, SkippedLine, ToolId};
pub use logs::Logs;
pub use merge::{Copied, Record};
pub use percentiles::Percentiles;
pub use responses::{ResponseRecord, Responses};
pub use result_text::ResultText;
pub use scan::{read_events, read_file};
pub use tool::{Declaration, Role, Roles, ToolKind, Toolset};
pub use typed_time::{Edge, TimeError};
pub use units::{Bytes, Millis, Timestamp, Tokens};
pub use usage::{Metered, Usage};
