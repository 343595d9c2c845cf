//! Token counts, as providers report them.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use bitcode::{Decode, Encode};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use crate::Tokens;

/// The tokens that a provider counted for one response, or a sum of such counts.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode,
)]
pub struct Usage {
    /// Input that was neither read from the cache nor written to it.
    pub input: Tokens,
    /// Output, thinking included.
    pub output: Tokens,
    /// Input read from the prompt cache.
    pub cache_read: Tokens,
    /// Input written to the prompt cache.
    pub cache_write: Tokens,
}

impl Usage {
    /// All input, cached or not.
    pub fn total_input(self) -> Tokens {
        self.input + self.cache_read + self.cache_write
    }

    /// All input and output.
    pub fn total(self) -> Tokens {
        self.total_input() + self.output
    }

    /// The lesser of each figure.
    pub(crate) fn least(self, other: Self) -> Self {
        self - (self - other)
    }

    fn each(self, other: Self, combine: impl Fn(Tokens, Tokens) -> Tokens) -> Self {
        Self {
            input: combine(self.input, other.input),
            output: combine(self.output, other.output),
            cache_read: combine(self.cache_read, other.cache_read),
            cache_write: combine(self.cache_write, other.cache_write),
        }
    }
}

/// Each figure stops at zero.
impl Sub for Usage {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.each(other, Sub::sub)
    }
}

impl Add for Usage {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.each(other, Add::add)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

/// A [`Usage`] of which the log may record only a part.
///
/// In a sum, a figure is the total of the parts that record it, and unknown if none does.
/// Unknown figures serialize as `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Metered([u64; 4]);

impl Metered {
    /// Stands for an unknown figure, at half the size of an `Option`.
    const ABSENT: u64 = u64::MAX;

    /// Nothing is recorded.
    pub const UNKNOWN: Self = Self([Self::ABSENT; 4]);

    /// The figures in the order of [`Usage`]'s fields.
    pub(crate) fn new(figures: [Option<u64>; 4]) -> Self {
        Self(figures.map(|figure| figure.map_or(Self::ABSENT, |n| n.min(Self::ABSENT - 1))))
    }

    pub(crate) fn with_output(self, output: Option<Tokens>) -> Self {
        let [input, _, cache_read, cache_write] = self.figures();
        Self::new([input, output.map(|tokens| tokens.0), cache_read, cache_write])
    }

    fn figures(self) -> [Option<u64>; 4] {
        self.0.map(|figure| (figure != Self::ABSENT).then_some(figure))
    }

    /// See [`Usage::input`].
    pub fn input(self) -> Option<Tokens> {
        self.figures()[0].map(Tokens)
    }

    /// See [`Usage::output`].
    pub fn output(self) -> Option<Tokens> {
        self.figures()[1].map(Tokens)
    }

    /// See [`Usage::cache_read`].
    pub fn cache_read(self) -> Option<Tokens> {
        self.figures()[2].map(Tokens)
    }

    /// See [`Usage::cache_write`].
    pub fn cache_write(self) -> Option<Tokens> {
        self.figures()[3].map(Tokens)
    }

    /// What is recorded, with zero for the rest: a lower bound.
    pub fn at_least(self) -> Usage {
        self.or(Usage::default())
    }

    /// What is recorded, with the rest from `other`.
    #[inline]
    pub(crate) fn or(self, other: Usage) -> Usage {
        Usage {
            input: self.input().unwrap_or(other.input),
            output: self.output().unwrap_or(other.output),
            cache_read: self.cache_read().unwrap_or(other.cache_read),
            cache_write: self.cache_write().unwrap_or(other.cache_write),
        }
    }
}

impl Default for Metered {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

impl From<Usage> for Metered {
    fn from(usage: Usage) -> Self {
        let figures = [usage.input, usage.output, usage.cache_read, usage.cache_write];
        Self::new(figures.map(|tokens| Some(tokens.0)))
    }
}

impl AddAssign for Metered {
    fn add_assign(&mut self, other: Self) {
        let (ours, theirs) = (self.figures(), other.figures());
        *self = Self::new(std::array::from_fn(|i| match (ours[i], theirs[i]) {
            (Some(a), Some(b)) => Some(a.saturating_add(b)),
            (a, b) => a.or(b),
        }));
    }
}

impl Serialize for Metered {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Metered", 4)?;
        fields.serialize_field("input", &self.input())?;
        fields.serialize_field("output", &self.output())?;
        fields.serialize_field("cache_read", &self.cache_read())?;
        fields.serialize_field("cache_write", &self.cache_write())?;
        fields.end()
    }
}

/// What a request's price depends on beside its [`Usage`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub struct Terms {
    /// How many of its cache writes last an hour, and not five minutes.
    pub hour_writes: u32,
    /// The web searches that the provider ran for it.
    pub searches: u16,
    /// How it was served.
    pub service: Service,
}

/// The level of service that a request got, where the log names one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum Service {
    /// The usual one.
    #[default]
    Standard,
    /// Anthropic's fast mode.
    Fast,
    /// OpenAI's priority processing, which Codex calls fast.
    Priority,
    /// OpenAI's flex processing.
    Flex,
    /// Part of a batch.
    Batch,
}
