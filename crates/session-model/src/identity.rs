use std::fmt;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Timestamp;

/// What a call or response has in common with its copies in other files, and with nothing else.
///
/// It is a 64-bit hash, the same on every machine. Among ten million records, the chance that
/// any two collide is about three in a million.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity(pub(crate) u64);

impl Identity {
    /// The identity of `text`.
    #[inline]
    pub fn of(text: &str) -> Self {
        Self(0).and(text)
    }

    /// This, narrowed by `text`.
    #[inline]
    pub fn and(self, text: &str) -> Self {
        Self(xxh3_64_with_seed(text.as_bytes(), self.0))
    }

    /// This, narrowed by `number`.
    #[inline]
    pub fn and_number(self, number: u64) -> Self {
        Self(xxh3_64_with_seed(&number.to_le_bytes(), self.0))
    }

    /// This, narrowed by a time, if there is one.
    #[inline]
    pub fn and_time(self, at: Option<Timestamp>) -> Self {
        self.and_number(at.map_or(0, |at| (at - Timestamp::MIN).0))
    }

    /// This, narrowed by another identity.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        self.and_number(other.0)
    }

    pub(crate) fn of_unordered(parts: impl Iterator<Item = Self>) -> Self {
        Self::of("{}").and_number(parts.fold(0, |sum, part| sum.wrapping_add(part.0)))
    }
}

/// Writes 16 hexadecimal digits.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
