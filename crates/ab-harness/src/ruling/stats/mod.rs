//! The statistics behind a verdict, as pure functions of figures.
//!
//! [`judge`] asks whether a gap between two arms would hold on other tasks like these. It reduces
//! each task to one difference per measure, and compares the mean difference with what swapping
//! the arms of whole tasks gives by chance. All measures share the swaps and are held to the
//! largest chance result among them (max-T), so that between identical arms the risk of *any* false
//! call is 5%, however many measures there are and however they correlate.
//!
//! ```
//! use ab_harness::stats::{Measure, TaskRuns, Verdict, judge};
//!
//! // The cost of two repeats of eight tasks, with a tool (a) and without (b).
//! let tasks = (1..=8).map(f64::from).map(|size| TaskRuns {
//!     a: vec![1.3 * size, 1.4 * size + 0.1],
//!     b: vec![size, 1.1 * size],
//! });
//! let rulings = judge(&[Measure::ratio(tasks.collect())]);
//!
//! assert_eq!(rulings[0].verdict, Verdict::BWins);
//! let [low, high] = rulings[0].interval.unwrap().map(f64::exp);
//! assert!(1.2 < low && high < 1.4);
//! ```

mod gaps;
mod outlook;
mod ruling;
mod spread;
mod swaps;

pub use gaps::{Better, Measure, Scale, TaskRuns};
pub use outlook::Outlook;
pub use ruling::{MIN_TASKS, Ruling, Verdict, judge};
pub use spread::{Level, SpreadVerdict, spread_verdict};

/// The mean of `values`, if there are any.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0_u64), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / count as f64)
}

/// The sample variance of `values`, if there are two or more.
fn variance(values: &[f64]) -> Option<f64> {
    let mean = mean(values.iter().copied())?;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (values.len() > 1).then(|| squares / (values.len() - 1) as f64)
}
