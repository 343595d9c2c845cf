//! Runs cost-capped A/B experiments on agent tools and rules on them.
//!
//! An experiment runs the same tasks through a real host under several *arms*, each a set of tools.
//!
//! The crate has two jobs, which meet only in the [`stored`] results folder.
//!
//! - **Running.** `runner` checks an experiment, plans its runs and keeps them within the cap. It
//!   needs the cargo feature of that name, and Linux or macOS.
//! - **Ruling.** [`analysis`] summarises the runs and rules on each pair of arms, with the pure
//!   functions of [`stats`]. [`review`] draws transcripts to be read blind. These launch nothing
//!   and work anywhere.
//!
//! ```no_run
//! use ab_harness::analysis::{Metric, Results, Settings, analyse};
//!
//! let results = Results::load(&["tool-ab-results"])?;
//! for pair in analyse(&results, &Settings::default())?.comparisons {
//!     println!("{} against {}: {}", pair.a, pair.b, pair.metrics[&Metric::Cost].ruling.verdict);
//! }
//! # Ok::<(), ab_harness::analysis::Error>(())
//! ```

mod harbor;
mod ruling;
#[cfg(all(feature = "runner", unix))]
pub mod runner;
pub mod score;
pub mod stored;

pub use bill::{Price, Usd};
pub use ruling::{analysis, review, stats};
pub use session_model::{Host, Millis, Tokens, Usage};
