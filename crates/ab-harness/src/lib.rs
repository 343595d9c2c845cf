//! Runs cost-capped A/B experiments on agent tools and rules on them.
//!
//! An experiment runs the same tasks through a real host under several *arms*, each a set of tools.
//!
//! - `runner` checks and runs experiments. It needs the cargo feature of that name, and Linux or
//!   macOS. Everything else launches nothing and works anywhere.
//! - [`plan`] orders the runs and keeps them within the cap.
//! - [`score`] measures one run's trace, and [`stored`] is the folder that keeps the results.
//! - [`analysis`] summarises them and rules on each pair of arms, with the pure functions of
//!   [`stats`]. [`review`] draws transcripts to be read blind.
//!
//! ```
//! use ab_harness::Usd;
//! use ab_harness::plan::Scheduler;
//! use ab_harness::stored::RunKey;
//!
//! let run = |arm: &str| RunKey {
//!     set: "locate".into(),
//!     task: "leap-day".into(),
//!     model: "sonnet".into(),
//!     arm: arm.into(),
//!     repeat: 1,
//! };
//! let cap = Usd::from_dollars(5.0);
//! let mut scheduler = Scheduler::new(vec![run("stock"), run("grep")], &[], cap, 4);
//!
//! // Until one run has shown what a run can cost, it runs alone.
//! assert_eq!(scheduler.start().map(|(_, key)| key.arm), Some("stock".into()));
//! assert_eq!(scheduler.start(), None);
//! ```

pub mod analysis;
mod money;
pub mod plan;
pub mod review;
#[cfg(all(feature = "runner", unix))]
pub mod runner;
pub mod score;
pub mod stats;
pub mod stored;
mod words;

pub use money::{Price, Usd};
