//! Times as people type them, and as spreadsheets save them.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, ZonedDateTime};

use crate::Timestamp;

/// Which end of a window a time is. A bare date as an end includes that day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The start.
    Start,
    /// The end.
    End,
}

/// Why a typed time cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TimeError {
    /// It is no time.
    #[error(
        "{0:?} is not a time: write 2026-05-31, 2026-05-31 14:30, 2026-05-31T14:30:05Z, or an age \
         such as 7d"
    )]
    Unreadable(String),
    /// Its day and month could be either way round.
    #[error("{0:?} could be day first or month first: write the date as YYYY-MM-DD")]
    Ambiguous(String),
}

impl Timestamp {
    /// Reads a time with a zone or without (then that of `now`), a date, or an age such as `7d`.
    ///
    /// ```
    /// use session_model::{Edge, Timestamp};
    ///
    /// let now = "2026-06-07T12:00+02:00[+02:00]".parse()?;
    /// let read = |text| Timestamp::parse_typed(text, Edge::Start, &now).ok();
    /// for text in ["2026-05-31 12:00", "5/31/2026 12:00:00 PM", "31 May 2026 12:00", "7d"] {
    ///     assert_eq!(read(text), Timestamp::parse("2026-05-31T10:00:00Z"));
    /// }
    /// assert_eq!(read("1/2/2026"), None);
    /// # Ok::<(), jiff::Error>(())
    /// ```
    pub fn parse_typed(text: &str, edge: Edge, now: &ZonedDateTime) -> Result<Self, TimeError> {
        let text = text.trim();
        let by_age = || now.checked_sub(text.parse::<Span>().ok()?.abs()).ok();
        if let Some(at) = Self::parse(text).or_else(|| Some(by_age()?.timestamp().into())) {
            return Ok(at);
        }
        let unreadable = || TimeError::Unreadable(text.to_owned());
        let (local, zone) = match text.strip_suffix("UTC") {
            Some(local) => (local.trim_end(), TimeZone::UTC),
            None => (text, now.time_zone().clone()),
        };
        let hour = local.find(':').and_then(|colon| local[..colon].rfind([' ', 'T', 't']));
        let (day, time) = hour.map_or((local, ""), |gap| (&local[..gap], &local[gap + 1..]));
        let day = match readings(day.trim_end_matches([',', ' ']))[..] {
            [day] => day,
            [] => return Err(unreadable()),
            _ => return Err(TimeError::Ambiguous(text.to_owned())),
        };
        if let Some(at) = Self::parse(&format!("{day}T{}", time.replace(' ', ""))) {
            return Ok(at);
        }
        let moment = match (time.trim(), edge) {
            ("", Edge::Start) => Some(day.into()),
            ("", Edge::End) => day.tomorrow().ok().map(DateTime::from),
            (time, _) => time_of_day(time).map(|time| day.to_datetime(time)),
        };
        moment
            .and_then(|moment| zone.to_timestamp(moment).ok())
            .map(Self::from)
            .ok_or_else(unreadable)
    }
}

/// The different dates that `text` could be.
fn readings(text: &str) -> Vec<Date> {
    const SPELLINGS: [&str; 13] = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d-%m-%Y",
        "%m-%d-%Y",
        "%d-%b-%Y",
        "%d %b %Y",
        "%d %B %Y",
        "%b %d, %Y",
        "%B %d, %Y",
    ];
    let dates = SPELLINGS.iter().filter_map(|spelling| Date::strptime(spelling, text).ok());
    let mut dates: Vec<_> = dates.filter(|date| date.year() >= 1970).collect();
    dates.dedup();
    dates
}

fn time_of_day(text: &str) -> Option<Time> {
    ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"]
        .iter()
        .find_map(|spelling| Time::strptime(spelling, text).ok())
}
