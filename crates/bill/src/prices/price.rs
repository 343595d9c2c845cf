use serde::{Deserialize, Serialize};

use super::tariff::Tariff;
use crate::Usd;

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
    /// Input written to the cache for an hour. When not given it is twice `input`, as on
    /// Anthropic, and no less than `cache_write`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write_1h: Option<Usd>,
    /// A thousand web searches. When not given it is the list price, unless all else is free.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thousand_searches: Option<Usd>,
}

impl Price {
    /// The price of a model that costs nothing.
    pub const FREE: Self = Self {
        input: Usd::ZERO,
        output: Usd::ZERO,
        cache_read: None,
        cache_write: None,
        cache_write_1h: None,
        thousand_searches: None,
    };

    /// Whether nothing costs anything.
    pub fn is_free(&self) -> bool {
        let rates = [
            Some(self.input),
            Some(self.output),
            self.cache_read,
            self.cache_write,
            self.cache_write_1h,
            self.thousand_searches,
        ];
        rates.into_iter().flatten().all(|rate| rate == Usd::ZERO)
    }

    /// Fills in what is not given. `listed` is the model's list price, if it has one.
    pub(super) fn tariff(&self, listed: Option<Tariff>) -> Tariff {
        let write = self.cache_write.unwrap_or(self.input);
        let hour_write = self.cache_write_1h.unwrap_or(write.max(self.input * 2));
        let rates =
            [self.input, self.output, self.cache_read.unwrap_or(self.input), write, hour_write];
        let searches = self.thousand_searches.or(self.is_free().then_some(Usd::ZERO));
        let searches = searches.map(Usd::dollars).or(listed.map(|listed| listed.thousand_searches));
        Tariff::new(rates.map(Usd::dollars), searches)
    }
}
