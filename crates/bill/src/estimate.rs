//! How many tokens a text makes, by the model's tokenizer.

use std::array;
use std::iter::{Sum, zip};
use std::ops::Add;

use bitcode::{Decode, Encode};
use serde::{Deserialize, Serialize};

/// Models that share a tokenizer, or near enough.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Family {
    /// OpenAI's models, and any whose tokenizer is not known.
    #[default]
    O200k,
    /// Claude up to 4.6.
    EarlyClaude,
    /// Claude from Opus 4.7 on.
    LaterClaude,
}

impl Family {
    /// The family of the model that a log or a person calls `model`.
    ///
    /// By Anthropic's documentation, Claude 4.7 and later models have the newer tokenizer, as has
    /// every Fable and Mythos. A name with no version, such as `sonnet`, means the newest model.
    pub fn of(model: &str) -> Self {
        const NAMES: [&str; 6] = ["claude", "opus", "sonnet", "haiku", "fable", "mythos"];
        // What stands before a slash is a provider, which may be named after Claude.
        let name = model.rsplit('/').next().unwrap_or(model).to_ascii_lowercase();
        let words = name.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<_> =
            words.skip_while(|word| !NAMES.iter().any(|name| word.starts_with(name))).collect();
        // An open model that was distilled from Claude keeps its own tokenizer.
        if words.is_empty() || name.contains("distill") {
            return Self::O200k;
        }
        let is_always_later = name.contains("fable") || name.contains("mythos");
        match version(&words) {
            Some(version) if version < (4, 7) && !is_always_later => Self::EarlyClaude,
            _ => Self::LaterClaude,
        }
    }
}

/// The first version among the words of a name. A date, or a size such as `1m`, is none.
fn version(words: &[&str]) -> Option<(u8, u8)> {
    let number = |word: &&str| word.trim_start_matches(char::is_alphabetic).parse::<u8>().ok();
    let mut numbers = words.iter().map(number).skip_while(Option::is_none);
    Some(match numbers.next()?? {
        // Some gateways drop the dot, as in `claude-35-sonnet`.
        joined @ 30.. => (joined / 10, joined % 10),
        major => (major, numbers.next().flatten().unwrap_or(0)),
    })
}

/// What is counted in a text.
#[derive(Clone, Copy)]
enum Feature {
    /// The text is a whole declaration, which the provider wraps in markup of its own.
    Declaration,
    /// A run of ASCII letters. A capital after a small letter starts another.
    Word,
    Letter,
    Capital,
    /// Up to three digits.
    Number,
    /// A run of marks.
    Punctuation,
    /// An ASCII character that is no letter, digit or space.
    Mark,
    /// A byte of a character after its first.
    ExtraByte,
}

const FEATURES: usize = Feature::ExtraByte as usize + 1;

/// The tokens that each [`Feature`] adds, in their order.
///
/// Fitted to 255 public MCP servers' tool lists, by non-negative least squares of the relative
/// error. `docs/declarations.md` gives the reference counts and the measured error.
fn weights(family: Family) -> [f64; FEATURES] {
    match family {
        Family::O200k => [0.0, 1.013, 0.003, 0.089, 1.548, 0.641, 0.130, 0.392],
        Family::EarlyClaude => [4.030, 0.907, 0.025, 0.059, 1.291, 0.964, 0.345, 0.559],
        Family::LaterClaude => [5.188, 0.719, 0.149, 0.460, 1.513, 1.168, 0.365, 0.541],
    }
}

/// What an estimate needs to know of a tool's declaration, measured once for every family.
///
/// It takes one pass over the text and no vocabulary. For a list of tools in English, the estimate
/// is 2% to 3% off on average.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct DeclarationSize {
    counts: [u64; FEATURES],
}

impl DeclarationSize {
    /// The size of one declaration in compact JSON, or of some text of a prompt.
    pub fn of(text: &str) -> Self {
        let is_mark = |byte: u8| byte.is_ascii_punctuation() || byte.is_ascii_control();
        let mut counts = [0; FEATURES];
        let mut count = |feature: Feature, applies| counts[feature as usize] += u64::from(applies);
        count(Feature::Declaration, text.starts_with("{\""));
        let (mut last, mut digits) = (b' ', 0_usize);
        for byte in text.bytes() {
            let (is_letter, is_capital) = (byte.is_ascii_alphabetic(), byte.is_ascii_uppercase());
            let follows_break =
                !last.is_ascii_alphabetic() || is_capital && last.is_ascii_lowercase();
            digits = if byte.is_ascii_digit() { digits + 1 } else { 0 };
            count(Feature::Word, is_letter && follows_break);
            count(Feature::Letter, is_letter);
            count(Feature::Capital, is_capital);
            count(Feature::Number, digits % 3 == 1);
            count(Feature::Punctuation, is_mark(byte) && !is_mark(last));
            count(Feature::Mark, is_mark(byte));
            count(Feature::ExtraByte, matches!(byte, 0x80..0xC0));
            last = byte;
        }
        Self { counts }
    }

    /// The tokens that it makes for a model of `family`, unrounded.
    pub fn tokens(self, family: Family) -> f64 {
        zip(self.counts, weights(family)).map(|(count, weight)| count as f64 * weight).sum()
    }
}

impl Add for DeclarationSize {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { counts: array::from_fn(|feature| self.counts[feature] + other.counts[feature]) }
    }
}

impl Sum for DeclarationSize {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}
