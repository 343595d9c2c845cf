//! Tokens from bytes, for the text of a conversation.
//!
//! These only divide what the provider counted, so their proportions matter more than their size.

use crate::Family;

/// An image, a document or a loaded tool has no text to measure.
const MEDIA_TOKENS: f64 = 1200.0;

/// A family's tokens for four bytes of each kind of text, and for the markup around each call and
/// each result. Fitted by least squares to the usage in public logs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Density {
    prose: f64,
    arguments: f64,
    results: f64,
    each_call: f64,
    each_result: f64,
}

impl Density {
    pub(crate) fn of(family: Family) -> &'static Self {
        match family {
            Family::O200k => &Self {
                prose: 1.0,
                arguments: 1.0,
                results: 1.0,
                each_call: 25.0,
                each_result: 10.0,
            },
            Family::EarlyClaude => &Self {
                prose: 1.1,
                arguments: 1.25,
                results: 1.4,
                each_call: 55.0,
                each_result: 15.0,
            },
            Family::LaterClaude => &Self {
                prose: 1.6,
                arguments: 1.6,
                results: 1.85,
                each_call: 85.0,
                each_result: 20.0,
            },
        }
    }

    pub(crate) fn prose(&self, bytes: u32, media: u8) -> f64 {
        f64::from(bytes) / 4.0 * self.prose + f64::from(media) * MEDIA_TOKENS
    }

    pub(crate) fn arguments(&self, bytes: u32) -> f64 {
        f64::from(bytes) / 4.0 * self.arguments + self.each_call
    }

    pub(crate) fn result(&self, bytes: u64, media: u8) -> f64 {
        bytes as f64 / 4.0 * self.results + self.each_result + f64::from(media) * MEDIA_TOKENS
    }
}
