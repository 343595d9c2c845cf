//! A result's text, unescaped only when it is read.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use memchr::memmem::Finder;

static ESCAPED_BACKSLASH: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(r"\\"));

/// The text of a result. Results are most of a log and most are only measured, so the bulk of a
/// long one stays as the log has it.
#[derive(Clone, Copy, Default)]
pub struct ResultText<'a> {
    /// How it begins.
    pub head: &'a str,
    /// The rest, as the inside of a JSON string with no `\u` escape.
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

    /// Each escape is two bytes that stand for one.
    fn escapes(&self) -> usize {
        let body = self.escaped_body.as_bytes();
        if body.is_empty() {
            return 0;
        }
        memchr::memchr_iter(b'\\', body).count() - ESCAPED_BACKSLASH.find_iter(body).count()
    }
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
