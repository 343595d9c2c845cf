//! What a request costs. This is the only place that knows a price.

mod price;

use std::collections::BTreeMap;

use session_model::{RequestRow, Usage};

pub use self::price::Price;

/// The prices of models: a user's own, then the cost that a host logged, then the built-in table.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    own: BTreeMap<String, Price>,
}

impl Prices {
    /// A user's own prices by model, before the others.
    pub fn new(own: BTreeMap<String, Price>) -> Self {
        Self { own }
    }

    /// The prices of the model that a log calls `model`. Look it up once for many requests.
    pub fn of(&self, model: Option<&str>) -> ModelPrices<'_> {
        ModelPrices { own: model.and_then(|model| self.own.get(model)) }
    }
}

/// All that is known of one model's prices.
#[derive(Clone, Copy, Debug)]
pub struct ModelPrices<'p> {
    own: Option<&'p Price>,
}

impl ModelPrices<'_> {
    /// What `request` pays for each token; none if nothing prices it.
    pub fn rates(&self, _request: &RequestRow) -> Option<Rates> {
        let price = self.own?;
        let rate = |price: crate::Usd| price.dollars() / 1e6;
        Some(Rates {
            input: rate(price.input),
            output: rate(price.output),
            cache_read: rate(price.cache_read.unwrap_or(price.input)),
            cache_write: rate(price.cache_write.unwrap_or(price.input)),
            fees: 0.0,
        })
    }
}

/// What one request pays, in dollars for one token.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rates {
    /// For uncached input.
    pub input: f64,
    /// For output.
    pub output: f64,
    /// For input read from the cache.
    pub cache_read: f64,
    /// For input written to the cache: the mean over this request's lifetimes.
    pub cache_write: f64,
    /// For the whole request, beside its tokens.
    pub fees: f64,
}

impl Rates {
    /// The dollars for the input of `usage`, cached or not.
    pub fn of_input(&self, usage: Usage) -> f64 {
        self.input * usage.input.0 as f64
            + self.cache_read * usage.cache_read.0 as f64
            + self.cache_write * usage.cache_write.0 as f64
    }
}
