//! The size of some text, in every unit.

use std::iter::Sum;
use std::ops::Add;

use serde::Serialize;
use session_model::{Bytes, Tokens};

/// A tokenizer, if one is in use.
pub(crate) type Counter = Option<fn(&str) -> Option<Tokens>>;

/// The size of some text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cost {
    /// Its UTF-8 bytes.
    pub bytes: Bytes,
    #[serde(skip)]
    characters: u64,
    /// Its characters divided by four, rounded. A sum is rounded once.
    pub tokens_estimate: Tokens,
    /// Its tokens in OpenAI's o200k encoding, if they were counted. Providers render tools in
    /// their own ways, so this is exact for no bill.
    pub tokens_o200k: Option<Tokens>,
}

impl Cost {
    pub(crate) fn of<'a>(texts: impl IntoIterator<Item = &'a str>, counter: Counter) -> Self {
        let nothing = Self::new(Bytes::ZERO, 0, counter.map(|_| Tokens::ZERO));
        texts.into_iter().fold(nothing, |sum, text| {
            let tokens = counter.and_then(|count| count(text));
            sum + Self::new(Bytes::of(text), characters(text), tokens)
        })
    }

    fn new(bytes: Bytes, characters: u64, tokens_o200k: Option<Tokens>) -> Self {
        Self { bytes, characters, tokens_estimate: estimate(characters), tokens_o200k }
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
        let tokens = self.tokens_o200k.zip(other.tokens_o200k).map(|(a, b)| a + b);
        Self::new(self.bytes + other.bytes, self.characters + other.characters, tokens)
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::new(Bytes::ZERO, 0, Some(Tokens::ZERO)), Add::add)
    }
}
