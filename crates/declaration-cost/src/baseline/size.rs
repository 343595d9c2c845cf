//! Sizes as baselines hold them.

use serde::{Deserialize, Serialize};
use session_model::{Bytes, Tokens};

use crate::Cost;

/// A [`Cost`], as a baseline holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Size {
    /// UTF-8 bytes.
    pub bytes: Bytes,
    /// Tokens for the model that was measured. A baseline from release 0.1 has none.
    pub tokens: Option<Tokens>,
    /// Characters divided by four.
    pub tokens_estimate: Tokens,
    /// Tokens in OpenAI's o200k encoding, if they were counted.
    pub tokens_o200k: Option<Tokens>,
}

impl Size {
    pub(super) const ZERO: Self = Self {
        bytes: Bytes::ZERO,
        tokens: Some(Tokens::ZERO),
        tokens_estimate: Tokens::ZERO,
        tokens_o200k: Some(Tokens::ZERO),
    };

    /// One of its figures of tokens.
    pub fn get(self, figure: Figure) -> Option<Tokens> {
        match figure {
            Figure::Tokens => self.tokens,
            Figure::TokensO200k => self.tokens_o200k,
            Figure::TokensEstimate => Some(self.tokens_estimate),
        }
    }
}

/// One of a [`Size`]'s figures of tokens, named after its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    /// Tokens for the model.
    Tokens,
    /// The o200k count.
    TokensO200k,
    /// Characters divided by four.
    TokensEstimate,
}

impl From<Cost> for Size {
    fn from(cost: Cost) -> Self {
        let Cost { bytes, tokens, tokens_estimate, tokens_o200k, .. } = cost;
        Self { bytes, tokens: Some(tokens), tokens_estimate, tokens_o200k }
    }
}
