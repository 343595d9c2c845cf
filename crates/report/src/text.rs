//! Helpers for the sentences of a report.

use std::borrow::Cow;
use std::fmt::Display;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::Cell;

/// Whether `c` could drive a terminal, reorder the text around it or hide in it.
pub(crate) fn is_hazard(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` as one harmless line: line breaks and tabs become spaces, and terminal escapes and
/// bidirectional controls are spelled out.
///
/// ```
/// assert_eq!(report::text::plain("a\n\x1b[2Jb"), r"a \u{1b}[2Jb");
/// ```
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hazard) {
        return Cow::Borrowed(text);
    }
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            c if !is_hazard(c) => line.push(c),
            c if c.is_whitespace() => line.push(' '),
            c => line.extend(c.escape_unicode()),
        }
    }
    Cow::Owned(line)
}

/// Like [`plain`], but keeps line breaks and indentation.
pub fn plain_lines(text: &str) -> String {
    let lines: Vec<_> =
        text.lines().map(|line| plain(&line.replace('\t', "    ")).into_owned()).collect();
    lines.join("\n")
}

/// `text` as a [`plain`] line of at most `columns`, ending in `…` where it was cut.
pub fn shorten(text: &str, columns: usize) -> String {
    let text = plain(text);
    if text.width() <= columns {
        return text.into_owned();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// A count with its noun, which takes an `s` in the plural: `1 call`, `1,204 calls`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    format!("{} {noun}{}", Cell::Count(count), if count == 1 { "" } else { "s" })
}

/// Items as a phrase: `a`, `a and b`, `a, b and c`.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.as_slice() {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}
