//! What `tool-cost`, `active-time` and `tool-ab` share: flags, output and the rules of the process.
//!
//! A binary hands its parser and its work to [`run`], flattens [`CommonFlags`] into that parser,
//! and writes its results through the [`Output`] that they resolve to. To embed the measurements,
//! use the `toolgauge-*` crates instead.
//!
//! ```no_run
//! use clap::Parser;
//! use toolgauge::{CommonFlags, Exit};
//!
//! #[derive(Parser)]
//! struct Cli {
//!     #[command(flatten)]
//!     common: CommonFlags,
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     toolgauge::run(|cli: Cli| {
//!         let output = cli.common.start()?;
//!         let results = serde_json::json!({ "calls": 3 });
//!         output.emit(&results, || report::Document::new("Three calls"))?;
//!         Ok(Exit::Success)
//!     })
//! }
//! ```

mod arms;
mod claims;
mod diagnostics;
mod export;
mod file;
mod flags;
pub mod loaded;
pub mod logs;
mod output;
mod process;

pub use arms::Arms;
pub use export::Export;
pub use flags::{CommonFlags, Format};
pub use output::Output;
pub use process::{Exit, run};
