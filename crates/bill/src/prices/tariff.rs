//! From prices as makers list them to the rates of one request.

use session_model::{Terms, Tokens, Usage};

/// What Anthropic and OpenAI both charge, for a model whose own fee is not known.
const USUAL_THOUSAND_SEARCHES: f64 = 10.0;

/// The prices that hold for one request, in the units in which makers list them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tariff {
    pub(super) per_million: [f64; 5],
    pub(super) thousand_searches: f64,
}

impl Tariff {
    /// The proportions of most models' prices, to divide a cost that only the host knows.
    pub(super) const USUAL: Self = Self {
        per_million: [3.0, 15.0, 0.3, 3.75, 6.0],
        thousand_searches: USUAL_THOUSAND_SEARCHES,
    };

    /// Takes the dollars for a million tokens of input, output, cache reads, five-minute cache
    /// writes and hour-long cache writes.
    pub(super) fn new(per_million: [f64; 5], thousand_searches: Option<f64>) -> Self {
        Self {
            per_million,
            thousand_searches: thousand_searches.unwrap_or(USUAL_THOUSAND_SEARCHES),
        }
    }

    /// The rates of a request with `writes` tokens written to the cache.
    pub(super) fn rates(self, writes: Tokens, terms: Terms) -> Rates {
        let [input, output, cache_read, short, hour] = self.per_million.map(|rate| rate * 1e-6);
        let hour_share = match terms.hour_writes {
            0 => 0.0,
            hour_writes => (f64::from(hour_writes) / writes.0 as f64).min(1.0),
        };
        Rates {
            input,
            output,
            cache_read,
            cache_write: short * (1.0 - hour_share) + hour * hour_share,
            hour_write: hour,
            fees: f64::from(terms.searches) * self.thousand_searches * 1e-3,
        }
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
    /// For input written to the cache for an hour.
    pub hour_write: f64,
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

    /// The dollars for a request with `usage`, fees included.
    pub fn of(&self, usage: Usage) -> f64 {
        self.of_input(usage) + self.output * usage.output.0 as f64 + self.fees
    }

    /// The same fees, with each token at `factor` times its rate.
    pub(super) fn times(self, factor: f64) -> Self {
        Self {
            input: self.input * factor,
            output: self.output * factor,
            cache_read: self.cache_read * factor,
            cache_write: self.cache_write * factor,
            hour_write: self.hour_write * factor,
            fees: self.fees,
        }
    }

    /// Rates in these proportions at which `usage` comes to `dollars`.
    pub(super) fn fitted(self, usage: Usage, dollars: f64) -> Self {
        let tokens = Self { fees: 0.0, ..self }.of(usage);
        if tokens == 0.0 {
            return Self { fees: dollars, ..self };
        }
        // A cost that does not cover the fees cannot include them.
        let fees = if self.fees < dollars { self.fees } else { 0.0 };
        Self { fees, ..self.times((dollars - fees) / tokens) }
    }
}
