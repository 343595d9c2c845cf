//! A user's prices, from the `[prices]` table of a TOML file.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Deserialize;

use super::{Price, Prices};

/// Why a file of prices cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PricesError {
    /// It is not TOML, or a price is malformed.
    #[error("line {line}: {message}")]
    Invalid {
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        message: String,
    },
    /// It has no table of prices.
    #[error("no [prices] table")]
    NoTable,
}

/// Other keys are allowed, so that an experiment file will do.
#[derive(Deserialize)]
struct File {
    prices: Option<BTreeMap<String, Price>>,
}

/// Reads the `[prices]` table of a TOML file.
impl FromStr for Prices {
    type Err = PricesError;

    fn from_str(text: &str) -> Result<Self, PricesError> {
        let file: File = toml::from_str(text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count();
            PricesError::Invalid { line, message: explained(error.message()) }
        })?;
        file.prices.map(Self::new).ok_or(PricesError::NoTable)
    }
}

/// TOML reads a bare `gpt-5.5` as the field `5` of `gpt-5`.
fn explained(message: &str) -> String {
    match message.strip_prefix("unknown field `") {
        Some(field) if field.starts_with(|c: char| c.is_ascii_digit()) => {
            "a model's name needs quotes if it has a dot, as in \"gpt-5.5\"".to_owned()
        }
        _ => message.to_owned(),
    }
}
