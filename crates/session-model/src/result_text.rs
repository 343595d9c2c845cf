//! A result's text, unescaped only when it is read.

use std::borrow::Cow;
use std::fmt;
use std::hash::BuildHasher;

use crate::Identity;
use crate::input::{inside, is_escaped};

/// The text of a result. Results are most of a log and most are only measured, so the bulk of a
/// long one stays as the log has it.
#[derive(Clone, Copy, Default)]
pub struct ResultText<'a> {
    /// How it begins.
    pub head: &'a str,
    /// The rest, as the inside of a JSON string whose only `\u` escapes are of control characters.
    pub escaped_body: &'a str,
}

impl<'a> ResultText<'a> {
    /// Its length in bytes of UTF-8.
    pub fn len(&self) -> usize {
        self.head.len() + self.escaped_body.len() - self.escapes()
    }

    /// Whether it has no text.
    pub fn is_empty(&self) -> bool {
        self.head.is_empty() && self.escaped_body.is_empty()
    }

    /// Its length in characters.
    pub fn characters(&self) -> usize {
        self.head.chars().count() + self.escaped_body.chars().count() - self.escapes()
    }

    /// The text itself. A body with an escape that JSON lacks is given as it stands.
    pub fn to_str(&self) -> Cow<'a, str> {
        if self.escaped_body.is_empty() {
            return self.head.into();
        }
        let body = serde_json::from_str::<String>(&["\"", self.escaped_body, "\""].concat());
        [self.head, body.as_deref().unwrap_or(self.escaped_body)].concat().into()
    }

    /// About its first `bytes`, for which no more is unescaped.
    pub fn start(&self, bytes: usize) -> Cow<'a, str> {
        let head = &self.head[..self.head.floor_char_boundary(bytes)];
        let body = self.escaped_body;
        let end = boundary(body, bytes.saturating_sub(self.head.len()));
        Self { head, escaped_body: &body[..end] }.to_str()
    }

    /// About its last `bytes`, likewise.
    pub fn end(&self, bytes: usize) -> Cow<'a, str> {
        let body = self.escaped_body;
        let skipped = (self.head.len() + body.len()).saturating_sub(bytes);
        let head = &self.head[self.head.floor_char_boundary(skipped)..];
        let start = boundary(body, skipped.saturating_sub(self.head.len()));
        Self { head, escaped_body: &body[start..] }.to_str()
    }

    /// Its first part that has any text, perhaps with escapes.
    pub(crate) fn start_as_logged(&self) -> &'a str {
        if self.head.is_empty() { self.escaped_body } else { self.head }
    }

    /// At least its length, without the cost of counting escapes.
    pub fn logged_len(&self) -> usize {
        self.head.len() + self.escaped_body.len()
    }

    /// What it shares with an equal text of the same log. A long body is hashed as it stands.
    #[inline]
    pub fn fingerprint(&self) -> Identity {
        // On long texts this is twice as quick as an identity's own hash.
        let body = foldhash::quality::FixedState::default().hash_one(self.escaped_body);
        Identity::of(self.head).and_number(body)
    }

    /// The bytes that unescaping takes out of the body.
    fn escapes(&self) -> usize {
        let body = self.escaped_body.as_bytes();
        inside(body).unescaped.map_or(0, |length| body.len() - length)
    }
}

/// The last place up to `at` in the inside of a JSON string that is within no character or escape.
fn boundary(body: &str, at: usize) -> usize {
    let (at, bytes) = (body.floor_char_boundary(at), body.as_bytes());
    let reaches = |start: usize| match bytes[start..] {
        [b'\\', b'u', ..] => true,
        [b'\\', ..] => start + 1 == at,
        _ => false,
    };
    let mut near = at.saturating_sub(r"\u000".len())..at;
    near.find(|&start| reaches(start) && !is_escaped(bytes, start)).unwrap_or(at)
}

impl<'a> From<&'a str> for ResultText<'a> {
    fn from(head: &'a str) -> Self {
        Self { head, escaped_body: "" }
    }
}

impl fmt::Debug for ResultText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_str(), f)
    }
}
