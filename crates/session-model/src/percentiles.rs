use serde::Serialize;

/// Exact percentiles by nearest rank: the smallest value that at least that share of values does
/// not exceed. All are unknown when there are no values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Percentiles<T> {
    /// The median.
    pub p50: Option<T>,
    /// The 90th percentile.
    pub p90: Option<T>,
    /// The 99th percentile.
    pub p99: Option<T>,
}

impl<T: Ord + Copy> Percentiles<T> {
    /// The percentiles of `values`, which it reorders.
    ///
    /// ```
    /// let found = session_model::Percentiles::of(&mut [40, 10, 30, 20]);
    /// assert_eq!((found.p50, found.p90), (Some(20), Some(40)));
    /// ```
    pub fn of(values: &mut [T]) -> Self {
        let count = values.len();
        let mut settled = 0;
        let [p50, p90, p99] = [50, 90, 99].map(|percent| {
            let index = (count * percent).div_ceil(100).checked_sub(1)?;
            let value = *values[settled..].select_nth_unstable(index - settled).1;
            settled = index;
            Some(value)
        });
        Self { p50, p90, p99 }
    }
}
