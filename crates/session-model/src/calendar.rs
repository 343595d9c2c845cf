//! Finding the hour, day, week or month that holds a moment.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::{Millis, Timestamp};

const HOUR: Millis = Millis::from_secs(3600);

/// A length of time on the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Period {
    /// A day.
    Day,
    /// A week, from Monday.
    Week,
    /// A month.
    Month,
}

impl Period {
    /// The name used in reports and JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
        }
    }

    /// The name of the period that begins on `first_day`: that date, or a month's `2026-03`.
    pub fn name(self, first_day: Date) -> String {
        first_day.strftime(if self == Self::Month { "%Y-%m" } else { "%F" }).to_string()
    }

    /// The period that holds `at`, with its first day.
    pub fn around(self, at: Timestamp, zone: &TimeZone) -> (Date, Range<Timestamp>) {
        let day = zone.to_datetime(at.into()).date();
        let (first, length) = match self {
            Self::Day => (day, 1.day()),
            Self::Week => {
                (day.saturating_sub(day.weekday().to_monday_zero_offset().days()), 7.days())
            }
            Self::Month => (day.first_of_month(), 1.month()),
        };
        let start = |day: Date| zone.to_timestamp(day.into()).map_or(Timestamp::MAX, Into::into);
        // A clock that is set back at midnight shows a day again after the next has begun.
        let end = Some(start(first.saturating_add(length))).filter(|&end| end > at);
        (first, start(first).min(at)..end.unwrap_or(hour_of(at, zone).1))
    }
}

/// The hour of the day at `at`, and when that hour ends.
pub fn hour_of(at: Timestamp, zone: &TimeZone) -> (u8, Timestamp) {
    let local = at.unix_millis() + i64::from(zone.to_offset(at.into()).seconds()) * 1000;
    let (hours, into_hour) = (local.div_euclid(HOUR.0 as i64), local.rem_euclid(HOUR.0 as i64));
    (hours.rem_euclid(24) as u8, at + (HOUR - Millis(into_hour as u64)))
}

/// Finds the period of one moment after another. They come in runs, and calendars are slow.
#[derive(Clone, Debug, Default)]
pub struct LastPeriod(Option<(Date, Range<Timestamp>)>);

impl LastPeriod {
    /// As [`Period::around`]. Give it the same `period` and `zone` each time.
    #[inline]
    pub fn around(
        &mut self,
        period: Period,
        at: Timestamp,
        zone: &TimeZone,
    ) -> &(Date, Range<Timestamp>) {
        self.0.take_if(|(_, span)| !span.contains(&at));
        self.0.get_or_insert_with(|| period.around(at, zone))
    }
}
