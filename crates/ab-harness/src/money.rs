//! Money, in whole billionths of a dollar so that sums and the cap compare exactly.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use session_model::{Tokens, Usage};

const NANOS_PER_DOLLAR: f64 = 1e9;

/// An amount of US dollars, never negative. Serializes as a number of dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Usd(u64);

impl Usd {
    /// No money.
    pub const ZERO: Self = Self(0);

    /// The amount, or `None` if `dollars` is negative or not finite.
    pub fn from_dollars(dollars: f64) -> Option<Self> {
        (dollars.is_finite() && dollars >= 0.0)
            .then(|| Self((dollars * NANOS_PER_DOLLAR).round() as u64))
    }

    /// The amount in dollars.
    pub fn dollars(self) -> f64 {
        self.0 as f64 / NANOS_PER_DOLLAR
    }
}

impl Add for Usd {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Stops at zero.
impl Sub for Usd {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u64> for Usd {
    type Output = Self;
    fn mul(self, times: u64) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

/// Rounds down, so that the parts never exceed the whole.
impl Div<std::num::NonZeroU32> for Usd {
    type Output = Self;
    fn div(self, parts: std::num::NonZeroU32) -> Self {
        Self(self.0 / u64::from(parts.get()))
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::ZERO, Add::add)
    }
}

/// Writes cents, or four decimals below a dollar where cents would round.
impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CENT: u64 = 10_000_000;
        let decimals = if self.0 >= 100 * CENT || self.0.is_multiple_of(CENT) { 2 } else { 4 };
        f.pad(&format!("${:.decimals$}", self.dollars()))
    }
}

impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.dollars())
    }
}

impl<'de> Deserialize<'de> for Usd {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_dollars(f64::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("expected an amount of dollars, zero or more"))
    }
}

/// What a model charges for a million tokens of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// Uncached input.
    pub input: Usd,
    /// Output, thinking included.
    pub output: Usd,
    /// Input read from the cache; charged as `input` when not given.
    pub cache_read: Option<Usd>,
    /// Input written to the cache; charged as `input` when not given.
    pub cache_write: Option<Usd>,
}

impl Price {
    /// The price of a model that costs nothing.
    pub const FREE: Self =
        Self { input: Usd::ZERO, output: Usd::ZERO, cache_read: None, cache_write: None };

    /// Whether no token costs anything.
    pub fn is_free(&self) -> bool {
        let rates = [Some(self.input), Some(self.output), self.cache_read, self.cache_write];
        rates.into_iter().flatten().all(|rate| rate == Usd::ZERO)
    }

    /// What `usage` costs at this price.
    pub fn of(&self, usage: Usage) -> Usd {
        let part = |rate: Usd, tokens: Tokens| {
            let nanos = u128::from(rate.0) * u128::from(tokens.0) / 1_000_000;
            Usd(u64::try_from(nanos).unwrap_or(u64::MAX))
        };
        part(self.input, usage.input)
            + part(self.output, usage.output)
            + part(self.cache_read.unwrap_or(self.input), usage.cache_read)
            + part(self.cache_write.unwrap_or(self.input), usage.cache_write)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usd(dollars: f64) -> Usd {
        Usd::from_dollars(dollars).unwrap()
    }

    #[test]
    fn sums_are_exact() {
        assert_eq!(usd(0.1) * 3, usd(0.3));
    }

    #[test]
    fn small_amounts_keep_their_digits() {
        let shown = [0.0, 0.5, 0.0176, 3.4812].map(|dollars| usd(dollars).to_string());
        assert_eq!(shown, ["$0.00", "$0.50", "$0.0176", "$3.48"]);
    }

    #[test]
    fn cache_tokens_without_a_price_cost_as_much_as_input() {
        let price =
            Price { input: usd(3.0), output: usd(15.0), cache_read: Some(usd(0.3)), ..Price::FREE };
        let usage = Usage {
            input: Tokens(1000),
            output: Tokens(100),
            cache_read: Tokens(10_000),
            cache_write: Tokens(2000),
        };
        assert_eq!(price.of(usage), usd(0.003 + 0.0015 + 0.003 + 0.006));
    }
}
