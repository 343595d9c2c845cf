//! Splits an agent run's time into work and wait, from session logs.
//!
//! Every millisecond of a session falls into one of five [`Bucket`]s. [`measure`] is the short way
//! to their [`Times`]:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::fs::write(folder.path().join("a.jsonl"), r#"{"type":"user","timestamp":"2026-06-01T10:00:00Z","message":{"content":"Hi"}}
//! # {"type":"assistant","timestamp":"2026-06-01T10:00:05Z","thinkingDurationMs":2000,"message":{"id":"m","content":[{"type":"thinking"}]}}"#)?;
//! let total = active_time::measure([&folder])?;
//! assert_eq!((total.times.idle.0, total.times.active().0), (3000, 2000));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The long way runs the [`Clock`] fold, perhaps beside others. An [`Analysis`] of its records
//! then gives [rows](Analysis::rows), the longest [gaps](Analysis::gaps), the
//! [durations](Analysis::durations) of tools and commands, and an [estimate](Analysis::estimates)
//! of what the model's time went to.
//!
//! [`pairs`] compares two runs of each of several scenarios.

mod analysis;
mod bucket;
mod cause;
mod clock;
mod error;
mod fit;
pub mod pairs;
mod record;
mod settings;
mod step;
mod timeline;

use std::path::Path;

pub use analysis::{
    Analysis, Before, CallsByTool, CommandTimes, Durations, Figures, Gap, GapKind, GapPrompt,
    Grouping, Lane, ModelEstimate, ModelTime, RecurringWait, Request, Row, RowKey, Scope,
    SessionTimeline, ToolTimes,
};
pub use bucket::{Bucket, Guesses, Times};
pub use clock::Clock;
pub use error::Error;
pub use fit::{Declined, Estimate, Fit, Sample, fit};
pub use record::FileTimes;
use session_model::Logs;
pub use session_model::calendar::Period;
pub use session_model::{
    Host, Location, Metered, Millis, OutputKind, Percentiles, Timestamp, Tokens,
};
pub use settings::{Phase, PhaseError, Settings};

/// The total over every log under `paths`, with the default settings.
pub fn measure(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Figures, Error> {
    let settings = Settings::default();
    let (corpus, records) = Logs::find(paths)?.read(|| Clock::new(&settings))?;
    Ok(Analysis::new(&corpus, records, &settings, Scope::default())?.total())
}
