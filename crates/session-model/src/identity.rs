use std::fmt;
use std::num::NonZeroU64;

use bitcode::{Decode, Encode};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Timestamp;

/// What a call or response has in common with its copies in other files, and with nothing else.
///
/// It is a 64-bit hash, the same on every machine. Among ten million records, the chance that
/// any two collide is about three in a million.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub struct Identity(NonZeroU64);

impl Default for Identity {
    fn default() -> Self {
        Self(NonZeroU64::MIN)
    }
}

impl Identity {
    /// The identity of `text`.
    #[inline]
    pub fn of(text: &str) -> Self {
        Self::default().and(text)
    }

    /// This, narrowed by `text`.
    #[inline]
    pub fn and(self, text: &str) -> Self {
        self.and_bytes(text.as_bytes())
    }

    /// This, narrowed by `number`.
    #[inline]
    pub fn and_number(self, number: u64) -> Self {
        self.and_bytes(&number.to_le_bytes())
    }

    #[inline]
    pub(crate) fn and_bytes(self, bytes: &[u8]) -> Self {
        NonZeroU64::new(xxh3_64_with_seed(bytes, self.bits())).map_or_else(Self::default, Self)
    }

    #[inline]
    pub(crate) fn bits(self) -> u64 {
        self.0.get()
    }

    /// This, narrowed by a time, if there is one.
    #[inline]
    pub fn and_time(self, at: Option<Timestamp>) -> Self {
        self.and_number(at.map_or(0, |at| (at - Timestamp::MIN).0))
    }

    /// This, narrowed by another identity.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        self.and_number(other.bits())
    }

    pub(crate) fn of_unordered(parts: impl Iterator<Item = Self>) -> Self {
        Self::of("{}").and_number(parts.fold(0, |sum, part| sum.wrapping_add(part.bits())))
    }
}

/// Writes 16 hexadecimal digits.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// A record's further identities, for copies that cannot know its first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Aliases(pub(crate) [Option<Identity>; 2]);

impl Aliases {
    /// Each of them.
    pub fn iter(self) -> impl Iterator<Item = Identity> + Clone {
        self.0.into_iter().flatten()
    }

    #[inline]
    pub(crate) fn map(self, narrow: impl Fn(Identity) -> Identity) -> Self {
        Self(self.0.map(|alias| alias.map(&narrow)))
    }
}
