//! Days, weeks and months along an axis.

use jiff::ToSpan;
use jiff::civil::Date;
use session_model::Grouping;

/// An axis has at most this many periods, the latest.
pub(super) const PERIODS_DRAWN: usize = 156;

/// The first day of the period that a group of `by` is named for.
pub(super) fn first_day(by: &Grouping, name: &str) -> Option<Date> {
    match by {
        Grouping::Month(_) => format!("{name}-01").parse().ok(),
        _ => name.parse().ok(),
    }
}

/// The name of every period from the first of `names` to the last, so that an empty one keeps its
/// place. A lone period is no trend, and gives none.
pub(super) fn axis<'a>(by: &Grouping, names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let days: Vec<_> = names.filter_map(|name| first_day(by, name)).collect();
    let ends = days.iter().min().zip(days.iter().max()).filter(|(first, last)| first < last);
    let Some((first, last)) = ends else { return Vec::new() };
    let (step, format) = match by {
        Grouping::Month(_) => (1.month(), "%Y-%m"),
        Grouping::Week(_) => (7.days(), "%Y-%m-%d"),
        _ => (1.day(), "%Y-%m-%d"),
    };
    let back = last.series(-step).take_while(|day| day >= first).take(PERIODS_DRAWN);
    let mut axis: Vec<_> = back.map(|day| day.strftime(format).to_string()).collect();
    axis.reverse();
    axis
}

/// What a caption must say of an `axis` that may have been cut.
pub(super) fn caveat(by: &Grouping, axis: &[String]) -> String {
    match axis.len() {
        PERIODS_DRAWN => format!(" These are the last {PERIODS_DRAWN} {}s.", by.id()),
        _ => String::new(),
    }
}
