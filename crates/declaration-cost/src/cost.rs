//! The size of some text, in every unit.

use std::iter::Sum;
use std::ops::Add;

use bill::{DeclarationSize, Family, ModelPrices, Usd};
use serde::Serialize;
use session_model::{Bytes, Timestamp, Tokens, Usage};

/// The size of some text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cost {
    /// Its UTF-8 bytes.
    pub bytes: Bytes,
    /// Its tokens for the measurement's [family](crate::Measurement::family) of models: the o200k
    /// count where that applies and was made, and otherwise an estimate.
    pub tokens: Tokens,
    #[serde(skip)]
    characters: u64,
    /// Its characters divided by four, rounded. A sum is rounded once.
    pub tokens_estimate: Tokens,
    /// Its tokens in OpenAI's o200k encoding, if they were counted. Providers render tools in
    /// their own ways, so this is exact for no bill.
    pub tokens_o200k: Option<Tokens>,
    /// What `tokens` cost in 1,000 requests that read them from the cache, if the model has a price.
    pub usd_per_1000_requests: Option<Usd>,
    /// What it takes to estimate its tokens for any other family.
    #[serde(skip)]
    pub size: DeclarationSize,
}

/// What a model charges today for a million tokens of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct InputPrice {
    /// Read from the cache, as declarations are in all but a session's first request.
    pub cached: Usd,
    /// With no cache.
    pub uncached: Usd,
}

impl InputPrice {
    const UNIT: Tokens = Tokens(1_000_000);

    pub(crate) fn of(model: ModelPrices<'_>) -> Option<Self> {
        let price = |usage| Some(model.cost_of_sum(usage, 0, Timestamp::MAX)?.usd);
        Some(Self {
            cached: price(Usage { cache_read: Self::UNIT, ..Usage::default() })?,
            uncached: price(Usage { input: Self::UNIT, ..Usage::default() })?,
        })
    }

    fn for_1000_requests(self, tokens: Tokens) -> Option<Usd> {
        Usd::from_dollars(self.cached.dollars() * tokens.0 as f64 * 1000.0 / Self::UNIT.0 as f64)
    }
}

/// How the tokens of a measurement are found and priced.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counter {
    pub(crate) family: Family,
    pub(crate) price: Option<InputPrice>,
    /// The tokenizer, if it is in use.
    pub(crate) o200k: Option<fn(&str) -> Option<Tokens>>,
}

impl Counter {
    pub(crate) fn cost<'a>(self, texts: impl IntoIterator<Item = &'a str>) -> Cost {
        let (mut bytes, mut length, mut size) = (Bytes::ZERO, 0, DeclarationSize::default());
        let mut tokens_o200k = self.o200k.map(|_| Tokens::ZERO);
        for text in texts {
            bytes += Bytes::of(text);
            length += characters(text);
            size = size + DeclarationSize::of(text);
            tokens_o200k = tokens_o200k.and_then(|sum| Some(sum + self.o200k?(text)?));
        }
        let counted = tokens_o200k.filter(|_| self.family == Family::O200k);
        let tokens = counted.unwrap_or(Tokens(size.tokens(self.family).round() as u64));
        Cost {
            bytes,
            tokens,
            usd_per_1000_requests: self.price.and_then(|price| price.for_1000_requests(tokens)),
            characters: length,
            tokens_estimate: estimate(length),
            tokens_o200k,
            size,
        }
    }
}

pub(crate) fn characters(text: &str) -> u64 {
    text.chars().count() as u64
}

/// The usual rule of thumb: four characters to a token.
pub(crate) fn estimate(characters: u64) -> Tokens {
    Tokens(characters.saturating_add(2) / 4)
}

impl Add for Cost {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let characters = self.characters + other.characters;
        Self {
            bytes: self.bytes + other.bytes,
            tokens: self.tokens + other.tokens,
            characters,
            tokens_estimate: estimate(characters),
            tokens_o200k: self.tokens_o200k.zip(other.tokens_o200k).map(|(a, b)| a + b),
            usd_per_1000_requests: self
                .usd_per_1000_requests
                .zip(other.usd_per_1000_requests)
                .map(|(a, b)| a + b),
            size: self.size + other.size,
        }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let nothing = Self {
            bytes: Bytes::ZERO,
            tokens: Tokens::ZERO,
            characters: 0,
            tokens_estimate: Tokens::ZERO,
            tokens_o200k: Some(Tokens::ZERO),
            usd_per_1000_requests: Some(Usd::ZERO),
            size: DeclarationSize::default(),
        };
        parts.fold(nothing, Add::add)
    }
}
