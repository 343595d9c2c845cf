//! Reads a table with named columns, as spreadsheets save it.
//!
//! A [`Sheet`] finds its header by the columns it must have, whatever their case and spacing, below
//! any title rows, and separated by commas, semicolons, tabs or pipes. A [`Row`] gives its cells by
//! column name. Numbers may have a decimal comma or thousands separators; one that could be read two
//! ways is read as the rest of the file shows, or else is an [`Error`] that names its line.
//!
//! ```
//! let saved = "Timings, week 3\r\n\r\nScenario;Wall ms\r\nlogin;1.204,5\r\nsearch;2.310\r\n";
//! let sheet = sheet::Sheet::read("timings.csv", saved.as_bytes(), &["scenario"])?;
//!
//! let mut timings = Vec::new();
//! for row in sheet.rows() {
//!     timings.push((row.required("scenario")?, row.number("wall_ms")?));
//! }
//! assert_eq!(timings, [("login", Some(1204.5)), ("search", Some(2310.0))]);
//! # Ok::<(), sheet::Error>(())
//! ```

mod error;
mod layout;
mod number;
mod table;

pub use error::Error;
pub use table::{Row, Sheet};
