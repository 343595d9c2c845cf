//! Two runs of each scenario: which pairs differ more than the rest, and whether in work or in wait.
//!
//! A [`Plan`] says which logs make each run, and [`Plan::measure`] gives the [`Runs`]; or
//! [`Runs::from_table`] takes ready figures. [`Runs::study`] then charts each pair's range against
//! an XmR limit.
//!
//! ```
//! use active_time::pairs::RangeChart;
//! use session_model::Millis;
//!
//! let pairs = [("login", 50, 53), ("search", 61, 60), ("export", 40, 45)];
//! let pairs = pairs.map(|(name, a, b)| (name, [Millis::from_secs(a), Millis::from_secs(b)]));
//! let chart = RangeChart::of(active_time::pairs::Measure::Value, pairs, &[]);
//! assert_eq!(chart.mean_range_ms, Some(3000.0));
//! assert_eq!(chart.pairs[2].rank, 1);
//! ```

mod chart;
mod folders;
mod plan;
mod reading;
mod study;

use std::path::PathBuf;

pub use self::chart::{Measure, Pair, RangeChart};
pub use self::plan::Plan;
pub use self::reading::{Difference, Reading};
pub use self::study::{Comparison, Runs, Study, Unpaired};

/// Why pairs cannot be studied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A manifest or table cannot be read, or has a bad cell.
    #[error(transparent)]
    Sheet(#[from] sheet::Error),
    /// A folder of runs cannot be listed.
    #[error("cannot list {}", path.display())]
    Folder {
        /// The folder.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// One run cannot be measured.
    #[error("cannot measure {run}")]
    Run {
        /// The run, and where it was named.
        run: String,
        /// Why not.
        source: crate::Error,
    },
    /// No scenario has exactly two runs.
    #[error("no scenario has exactly two runs{}", unpaired.iter().take(5).map(|one| format!("; {one}")).collect::<String>())]
    NoPairs {
        /// The scenarios that were left out.
        unpaired: Vec<Unpaired>,
    },
    /// A scenario to leave out of the limit is not among the pairs.
    #[error("there is no pair named {0:?} to leave out")]
    NoSuchPair(String),
}
