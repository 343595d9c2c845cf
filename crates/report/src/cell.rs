//! Typed values, and how each is written for people and for programs.

use std::fmt;

use phrase::{decimals_for, grouped, money};
use session_model::{Bytes, Millis, Tokens};

/// One value in a table. Its `Display` is the rounded form for people, fit for sentences too.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// Any text, trusted or not.
    Text(String),
    /// A number of things: `1,204`.
    Count(u64),
    /// A signed difference in a count: `+1,204`.
    Change(i64),
    /// A size: `812 B`, `14.2 kB`.
    Bytes(Bytes),
    /// Model tokens: `8,120`, `1.42M`.
    Tokens(Tokens),
    /// A duration: `812 ms`, `3m 05s`. Programs get milliseconds.
    Duration(Millis),
    /// A fraction of one, shown as a percentage.
    Share(f64),
    /// US dollars.
    Money(f64),
    /// Any other figure, shown to about three digits.
    Number(f64),
    /// A figure with a wording of its own, such as a mean with its spread.
    Worded {
        /// What people read.
        text: String,
        /// What programs get, and what the column sorts by.
        value: f64,
    },
    /// A figure that cannot be known: a dash for people, empty for programs.
    Unknown,
}

/// What the figures along a chart's axis measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Things counted.
    Count,
    /// Bytes.
    Bytes,
    /// Model tokens.
    Tokens,
    /// Milliseconds.
    Duration,
    /// Fractions of one.
    Share,
    /// US dollars.
    Money,
    /// Anything else.
    Number,
}

impl Unit {
    /// `value` as a cell of this unit, rounded where the unit is whole.
    pub fn cell(self, value: f64) -> Cell {
        let whole = value.round() as u64;
        match self {
            _ if !value.is_finite() => Cell::Unknown,
            Self::Count => Cell::Count(whole),
            Self::Bytes => Cell::Bytes(Bytes(whole)),
            Self::Tokens => Cell::Tokens(Tokens(whole)),
            Self::Duration => Cell::Duration(Millis(whole)),
            Self::Share => Cell::Share(value),
            Self::Money => Cell::Money(value),
            Self::Number => Cell::Number(value),
        }
    }
}

impl Cell {
    /// Anything that can be displayed, as text.
    pub fn text(text: impl fmt::Display) -> Self {
        Self::Text(text.to_string())
    }

    /// `part` as a share of `whole`; unknown when `whole` is zero.
    pub fn share(part: u64, whole: u64) -> Self {
        Unit::Share.cell(part as f64 / whole as f64)
    }

    /// The unrounded figure, if this cell holds one.
    pub(crate) fn figure(&self) -> Option<String> {
        match *self {
            Self::Text(_) | Self::Unknown => None,
            Self::Change(n) => Some(n.to_string()),
            Self::Count(n)
            | Self::Bytes(Bytes(n))
            | Self::Tokens(Tokens(n))
            | Self::Duration(Millis(n)) => Some(n.to_string()),
            Self::Share(x) | Self::Money(x) | Self::Number(x) | Self::Worded { value: x, .. } => {
                x.is_finite().then(|| x.to_string())
            }
        }
    }

    /// Whether the cell says nothing or zero, so that it can recede.
    pub(crate) fn is_faint(&self) -> bool {
        !matches!(self, Self::Text(_) | Self::Worded { .. })
            && self.figure().is_none_or(|figure| figure == "0")
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match *self {
            Self::Text(ref text) | Self::Worded { ref text, .. } => return f.pad(text),
            Self::Share(x) | Self::Money(x) | Self::Number(x) if !x.is_finite() => "–".into(),
            Self::Unknown => "–".into(),
            Self::Count(n) | Self::Tokens(Tokens(n @ ..1_000_000)) => grouped(n),
            Self::Change(0) => "0".into(),
            Self::Change(n) => {
                format!("{}{}", if n < 0 { '-' } else { '+' }, grouped(n.unsigned_abs()))
            }
            Self::Bytes(Bytes(n @ ..1000)) => format!("{n} B"),
            Self::Bytes(Bytes(n)) => scaled(n, [" kB", " MB", " GB", " TB"]),
            Self::Tokens(Tokens(n)) => scaled(n, ["k", "M", "B", "T"]),
            Self::Duration(Millis(n)) => duration(n),
            Self::Share(x) => percent(x),
            Self::Money(x) => money(x),
            Self::Number(x) => number(x),
        })
    }
}

/// Three significant digits and the suffix for that power of a thousand.
fn scaled(n: u64, suffixes: [&str; 4]) -> String {
    let mut value = n as f64 / 1000.0;
    let mut power = 0;
    while value >= 999.5 && power + 1 < suffixes.len() {
        value /= 1000.0;
        power += 1;
    }
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}{}", suffixes[power])
}

fn duration(millis: u64) -> String {
    let seconds = millis.saturating_add(500) / 1000;
    let minutes = millis.saturating_add(30_000) / 60_000;
    match millis {
        0 => "0 s".into(),
        1..1000 => format!("{millis} ms"),
        1000..59_950 => format!("{:.1} s", millis as f64 / 1000.0),
        _ if seconds < 3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        _ => format!("{}h {:02}m", grouped(minutes / 60), minutes % 60),
    }
}

/// Rounding never turns some into none, or most into all.
fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".into(),
        0.0..0.05 => "<0.1%".into(),
        99.95..100.0 => ">99.9%".into(),
        x @ (-9.95..9.95 | 99.5..100.0) => format!("{x:.1}%"),
        x => format!("{x:.0}%"),
    }
}

fn number(value: f64) -> String {
    let sign = if value < 0.0 { "-" } else { "" };
    match value.abs() {
        0.0 => "0".into(),
        x @ ..0.01 => format!("{sign}{x:.*}", decimals_for(x, 2)),
        x @ ..9.995 => format!("{sign}{x:.2}"),
        x @ ..99.95 => format!("{sign}{x:.1}"),
        x => format!("{sign}{}", grouped(x.round() as u64)),
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<u64> for Cell {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl From<Bytes> for Cell {
    fn from(size: Bytes) -> Self {
        Self::Bytes(size)
    }
}

impl From<Tokens> for Cell {
    fn from(tokens: Tokens) -> Self {
        Self::Tokens(tokens)
    }
}

impl From<Millis> for Cell {
    fn from(duration: Millis) -> Self {
        Self::Duration(duration)
    }
}

#[cfg(any(feature = "confusion", feature = "declarations"))]
impl From<bill::Usd> for Cell {
    fn from(usd: bill::Usd) -> Self {
        Self::Money(usd.dollars())
    }
}

/// `None` is [`Cell::Unknown`].
impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, Into::into)
    }
}
