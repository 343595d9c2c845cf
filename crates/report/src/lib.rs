//! Renders toolgauge's results for terminals, Markdown, CSV, JSON and HTML.
//!
//! A report is laid out once, as a [`Document`]: findings in plain words, then [`Table`]s of typed
//! [`Cell`]s and [`chart`]s. Each format in [`render`] is a small function of that document, and
//! treats every string in it as plain text, so nothing read from a log needs escaping first.
//!
//! One module per measuring crate, each behind a cargo feature, turns that crate's results into a
//! document.
//!
//! ```
//! use report::{Cell, Column, Document, Table, render};
//!
//! let mut table = Table::new([
//!     Column::new("tool").essential(),
//!     Column::new("calls").define("Calls that the model issued."),
//! ]);
//! table.row([Cell::from("grep"), Cell::Count(1204)]);
//!
//! let mut document = Document::new("Tool use");
//! document.finding("grep is the only tool in use.").main_table(table);
//!
//! assert!(render::markdown(&document).contains("| grep | 1,204 |"));
//! assert_eq!(render::csv(&document)?, "tool,calls\ngrep,1204\n");
//! # Ok::<(), report::Error>(())
//! ```

mod block;
mod cell;
pub mod chart;
mod document;
mod error;
#[cfg(any(feature = "confusion", feature = "active-time"))]
mod intake;
mod recommendation;
pub mod render;
#[cfg(any(feature = "confusion", feature = "active-time"))]
mod session;
mod svg;
mod table;
pub mod text;

#[cfg(feature = "ab")]
pub mod ab;
#[cfg(feature = "declarations")]
pub mod declarations;
#[cfg(feature = "export")]
pub mod export;
#[cfg(feature = "active-time")]
pub mod time;
#[cfg(feature = "confusion")]
pub mod tool_use;

pub use cell::{Cell, Unit};
pub use document::Document;
pub use error::Error;
pub use recommendation::{Evidence, Recommendation, Statement};
pub use table::{Column, Priority, Table};
