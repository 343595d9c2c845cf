//! Sizes, counts and times. Arithmetic saturates, because a log can hold any number.

use std::fmt;
use std::iter::Sum;
use std::num::NonZeroU64;
use std::ops::{Add, AddAssign, Sub};

use bitcode::{Decode, Encode};
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize, Serializer};

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
        #[derive(Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub u64);

        impl $name {
            /// None of it.
            pub const ZERO: Self = Self(0);

            /// This as a fraction of `whole`; unknown when `whole` is zero.
            pub fn share_of(self, whole: Self) -> Option<f64> {
                (whole.0 > 0).then(|| self.0 as f64 / whole.0 as f64)
            }
        }

        impl Add for $name {
            type Output = Self;
            #[inline]
            fn add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        /// Stops at zero.
        impl Sub for $name {
            type Output = Self;
            #[inline]
            fn sub(self, other: Self) -> Self {
                Self(self.0.saturating_sub(other.0))
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
                parts.fold(Self::ZERO, Add::add)
            }
        }
    };
}

quantity! {
    /// A size in bytes; for text, of its UTF-8.
    Bytes
}
quantity! {
    /// A number of model tokens.
    Tokens
}
quantity! {
    /// A duration in milliseconds.
    Millis
}

impl Bytes {
    /// The size of `text`.
    pub fn of(text: &str) -> Self {
        Self(text.len() as u64)
    }
}

impl Millis {
    /// A duration of whole seconds.
    pub const fn from_secs(seconds: u64) -> Self {
        Self(seconds.saturating_mul(1000))
    }

    /// The nearest duration to `seconds`; zero if that is negative.
    pub fn from_secs_f64(seconds: f64) -> Self {
        Self((seconds * 1000.0).round() as u64)
    }
}

/// An instant, to the millisecond. Serializes as RFC 3339 in UTC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub struct Timestamp(
    /// One more than the Unix time, so that an optional timestamp takes no more room.
    NonZeroU64,
);

impl Timestamp {
    /// The earliest instant: the Unix epoch.
    pub const MIN: Self = Self(NonZeroU64::MIN);
    /// The latest instant: the start of the year 9999.
    pub const MAX: Self = Self(NonZeroU64::MIN.saturating_add(253_370_764_800_000));

    /// The instant `millis` after the Unix epoch, held within [`Self::MIN`] and [`Self::MAX`].
    pub fn from_unix_millis(millis: i64) -> Self {
        Self::MIN + Millis(millis.try_into().unwrap_or(0))
    }

    /// Milliseconds since the Unix epoch.
    pub fn unix_millis(self) -> i64 {
        (self - Self::MIN).0 as i64
    }

    /// Reads an RFC 3339 time with an offset.
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_usual(text).or_else(|| text.parse::<jiff::Timestamp>().ok().map(Self::from))
    }

    /// Reads the spelling that opens nearly every line, in half the general parser's time.
    #[inline]
    fn parse_usual(text: &str) -> Option<Self> {
        const SHAPE: &[u8; 24] = b"0000-00-00T00:00:00.000Z";
        let text: &[u8; 24] = text.as_bytes().try_into().ok()?;
        let digits: [u8; 24] = std::array::from_fn(|at| text[at].wrapping_sub(SHAPE[at]));
        let fits = |(digit, shape): (&u8, &u8)| *digit <= if *shape == b'0' { 9 } else { 0 };
        if !digits.iter().zip(SHAPE).fold(true, |all, place| all & fits(place)) {
            return None;
        }
        let pair = |at: usize| (digits[at] * 10 + digits[at + 1]) as i8;
        let year = i16::from(pair(0)) * 100 + i16::from(pair(2));
        let time = DateTime::new(year, pair(5), pair(8), pair(11), pair(14), pair(17), 0).ok()?;
        let millis = i64::from(pair(20)) * 10 + i64::from(digits[22]);
        Some(Self::from_unix_millis(
            Offset::UTC.to_timestamp(time).ok()?.as_second() * 1000 + millis,
        ))
    }
}

impl From<jiff::Timestamp> for Timestamp {
    fn from(instant: jiff::Timestamp) -> Self {
        Self::from_unix_millis(instant.as_millisecond())
    }
}

impl From<Timestamp> for jiff::Timestamp {
    fn from(instant: Timestamp) -> Self {
        Self::from_millisecond(instant.unix_millis()).unwrap_or(Self::MAX)
    }
}

/// Writes RFC 3339 in UTC.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&jiff::Timestamp::from(*self), f)
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The time from `earlier` to this; zero if `earlier` is later.
impl Sub for Timestamp {
    type Output = Millis;
    #[inline]
    fn sub(self, earlier: Self) -> Millis {
        Millis(self.0.get().saturating_sub(earlier.0.get()))
    }
}

impl Add<Millis> for Timestamp {
    type Output = Self;
    #[inline]
    fn add(self, duration: Millis) -> Self {
        Self(self.0.saturating_add(duration.0)).min(Self::MAX)
    }
}

impl Sub<Millis> for Timestamp {
    type Output = Self;
    #[inline]
    fn sub(self, duration: Millis) -> Self {
        Self::MIN + ((self - Self::MIN) - duration)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_usual_spelling_reads_as_any_other(
            text in "[129][09][0-9]{2}-[01][0-9]-[0-3][0-9][TTTT:][0-2][0-9]:[0-6][0-9]:[0-6][0-9]\\.[0-9]{2}[0-9/:]Z",
        ) {
            let general = text.parse::<jiff::Timestamp>().ok().map(Timestamp::from);
            prop_assert_eq!(Timestamp::parse(&text), general);
        }
    }
}
