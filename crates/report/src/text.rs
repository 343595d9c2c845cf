//! Helpers for the sentences of a report.

use std::borrow::Cow;

pub use phrase::{counted, first_few, listed};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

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
    within(text.chars(), columns.saturating_sub(1)).chain(['…']).collect()
}

/// Like [`shorten`], but cut in the middle, since names often differ only at their end.
pub(crate) fn shorten_name(name: &str, columns: usize) -> String {
    let name = plain(name);
    if name.width() <= columns {
        return name.into_owned();
    }
    let end: Vec<_> = within(name.chars().rev(), columns / 2).collect();
    let start = within(name.chars(), columns.saturating_sub(columns / 2 + 1));
    start.chain(['…']).chain(end.into_iter().rev()).collect()
}

/// As many of `chars` as fit in `columns`.
fn within(chars: impl Iterator<Item = char>, columns: usize) -> impl Iterator<Item = char> {
    let mut used = 0;
    chars.take_while(move |c| {
        used += c.width().unwrap_or(0);
        used <= columns
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_go_by_columns_and_a_name_keeps_its_end() {
        assert_eq!(shorten("漢字漢字", 6), "漢字…");
        assert_eq!(shorten_name("checkout-with-coupon-07", 9), "chec…n-07");
        assert_eq!(shorten_name("checkout", 8), "checkout");
    }
}
