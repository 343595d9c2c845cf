//! As much of JavaScript's syntax as tells code from strings and comments.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// A name, a keyword or a number.
    Word,
    /// A string whose text is all there.
    Text,
    /// A template with code in it, or a regular expression.
    Opaque,
    Mark,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    /// As written, quotes included.
    pub(super) text: &'a str,
    pub(super) start: usize,
}

/// The tokens of `source`, or `None` if a string or a comment is left open.
pub(super) fn tokens(source: &str) -> Option<Vec<Token<'_>>> {
    let (bytes, mut start) = (source.as_bytes(), 0);
    let mut tokens: Vec<Token<'_>> = Vec::with_capacity(64);
    while let Some(rest @ [first, ..]) = bytes.get(start..) {
        let follows_value = || {
            tokens
                .last()
                .is_some_and(|last| last.kind != Kind::Mark || matches!(last.text, ")" | "]"))
        };
        let (kind, length) = match rest {
            [b'/', b'/', ..] => (None, memchr::memchr(b'\n', rest).unwrap_or(rest.len())),
            [b'/', b'*', inside @ ..] => (None, memchr::memmem::find(inside, b"*/")? + 4),
            [b'/', ..] if !follows_value() => (Some(Kind::Opaque), quoted(rest, b'/')?),
            [b'"' | b'\'', ..] => (Some(Kind::Text), quoted(rest, *first)?),
            [b'`', ..] => template(rest).map(|(kind, length)| (Some(kind), length))?,
            [b'=', b'>', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => (Some(Kind::Mark), 2),
            _ if first.is_ascii_whitespace() => (None, 1),
            _ if is_in_word(*first) => {
                (Some(Kind::Word), rest.iter().take_while(|&&byte| is_in_word(byte)).count())
            }
            _ => (Some(Kind::Mark), 1),
        };
        if let Some(kind) = kind {
            tokens.push(Token { kind, text: source.get(start..start + length)?, start });
        }
        start += length;
    }
    Some(tokens)
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

/// The length of what opens with `quote`.
fn quoted(bytes: &[u8], quote: u8) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(quote, b'\\', bytes.get(at..)?)?;
        if bytes[at] == quote {
            return Some(at + 1);
        }
        at += 2;
    }
}

fn template(bytes: &[u8]) -> Option<(Kind, usize)> {
    let (mut kind, mut depth, mut at) = (Kind::Text, 0usize, 1);
    loop {
        match bytes.get(at..)? {
            [] => return None,
            [b'\\', ..] => at += 1,
            [b'`', ..] if depth == 0 => return Some((kind, at + 1)),
            [b'$', b'{', ..] if depth == 0 => (kind, depth, at) = (Kind::Opaque, 1, at + 1),
            [b'{', ..] if depth > 0 => depth += 1,
            [b'}', ..] if depth > 0 => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// The value of a [`Kind::Text`].
pub(super) fn unquote(literal: &str) -> Cow<'_, str> {
    let inside = literal.get(1..literal.len().saturating_sub(1)).unwrap_or_default();
    if !inside.contains('\\') {
        return inside.into();
    }
    if let Ok(text) = serde_json::from_str::<String>(literal) {
        return text.into();
    }
    let (mut text, mut characters) = (String::new(), inside.chars());
    while let Some(character) = characters.next() {
        text.extend(match character {
            '\\' => match characters.next() {
                Some('n') => Some('\n'),
                Some('t') => Some('\t'),
                Some('r') => Some('\r'),
                escaped => escaped.filter(|&escaped| escaped != '\n'),
            },
            _ => Some(character),
        });
    }
    text.into()
}
