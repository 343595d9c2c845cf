//! A cost that can still be ranked where no price is known.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul};

use session_model::Tokens;

use crate::Usd;
use crate::payment::Amount;
use crate::tally::{tokens, usd};

/// Dollars, and the input tokens that they paid for. A request with no price adds only tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spend {
    /// The dollars.
    pub usd: Usd,
    /// The tokens, once for each request that carried them.
    pub tokens: Tokens,
}

impl From<Amount> for Spend {
    fn from(amount: Amount) -> Self {
        Self { usd: usd(amount.usd), tokens: tokens(amount.input_tokens) }
    }
}

impl Add for Spend {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { usd: self.usd + other.usd, tokens: self.tokens + other.tokens }
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Spend {
    type Output = Self;
    fn mul(self, share: f64) -> Self {
        Self { usd: usd(self.usd.dollars() * share), tokens: tokens(self.tokens.0 as f64 * share) }
    }
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}
