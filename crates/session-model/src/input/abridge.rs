//! Leaving out what no reader uses, before the parser spends time on it.
//!
//! Finding where a value ends is quicker than parsing it. Its short members stay, and
//! its quotes and brackets must balance, so a torn line is still found out:
//!
//! ```text
//! "toolUseResult":{"stdout":"…40 kB…","patch":[…],"durationMs":12}
//! "toolUseResult":{"stdout":"","patch":[],"durationMs":12}
//! ```

use std::ops::Range;

use memchr::memmem::Finder;

use super::extent::members;

/// Shorter lines are quicker to parse whole than to search.
const WORTH_ABRIDGING: usize = 384;

/// No id, status or duration is longer.
const SHORT: usize = 128;

/// Finds the next part that is not used, given a line and where to look from.
pub(crate) type Unread = fn(&[u8], usize) -> Option<Unused>;

pub(crate) enum Unused {
    /// The long members of the value that begins here.
    LongMembers(usize),
    /// All of the object that seems to lie here.
    Object(Range<usize>),
    /// Some members of an object that seem to lie here, each a number with its comma.
    Numbers(Range<usize>),
}

/// Appends `line` to `out`, with the long members of each unread value emptied.
#[inline]
pub(super) fn abridge(line: &[u8], unread: Option<Unread>, out: &mut Vec<u8>) {
    let (mut copied, mut searched) = (0, 0);
    while let Some(unread) = unread.filter(|_| line.len() - searched >= WORTH_ABRIDGING) {
        let mut leave_out = |part: Range<usize>| {
            out.extend_from_slice(&line[copied..part.start]);
            copied = part.end;
        };
        let end = match unread(line, searched) {
            Some(Unused::LongMembers(start)) => {
                let length = members(&line[start..], |first, last| {
                    if last - first > SHORT {
                        leave_out(start + first + 1..start + last);
                    }
                });
                length.map(|length| start + length)
            }
            Some(Unused::Object(place)) if line.get(place.clone()).is_some_and(is_whole_object) => {
                leave_out(place.start + 1..place.end - 1);
                Some(place.end)
            }
            Some(Unused::Numbers(place)) if line.get(place.clone()).is_some_and(are_numbers) => {
                leave_out(place.clone());
                Some(place.end)
            }
            _ => None,
        };
        match end {
            Some(end) if end > searched => searched = end,
            _ => break,
        }
    }
    out.extend_from_slice(&line[copied..]);
}

/// Counting is enough to tell an object from one that was torn and then written over.
fn is_whole_object(text: &[u8]) -> bool {
    let count = |byte| memchr::memchr_iter(byte, text).count();
    matches!(text, [b'{', .., b'}']) && count(b'{') == count(b'}') && count(b'"') % 2 == 0
}

/// A tear that was written over would have left a bracket.
fn are_numbers(text: &[u8]) -> bool {
    text.ends_with(b",") && memchr::memchr3(b'{', b'}', b'[', text).is_none()
}

/// A piece of compact JSON to look for. One that has a quote after `,`, `{` or `:` cannot occur
/// inside a string, where that quote would be escaped.
pub(crate) struct Marker(std::sync::OnceLock<Finder<'static>>, &'static str);

impl Marker {
    pub(crate) const fn new(text: &'static str) -> Self {
        Self(std::sync::OnceLock::new(), text)
    }

    /// Where its first occurrence in `line[from..]` ends.
    #[inline]
    pub(crate) fn end(&self, line: &[u8], from: usize) -> Option<usize> {
        let start = self.0.get_or_init(|| Finder::new(self.1)).find(&line[from..])?;
        Some(from + start + self.1.len())
    }

    /// The same within the first `length` bytes of `line`.
    #[inline]
    pub(crate) fn end_in_head(&self, line: &[u8], length: usize) -> Option<usize> {
        self.end(&line[..line.len().min(length)], 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn abridged(line: &str) -> String {
        static KEY: Marker = Marker::new(r#","copy":"#);
        let mut out = Vec::new();
        abridge(
            line.as_bytes(),
            Some(|line, from| KEY.end(line, from).map(Unused::LongMembers)),
            &mut out,
        );
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn only_the_long_members_of_an_unread_value_are_emptied() {
        let long = r#"\"}] \\"#.repeat(60);
        let line = |text: &str, list: &str| {
            format!(
                r#"{{"a":"{long}","copy":{{"text":"{text}","list":[{list}],"took":{{"ms":1}}}},"copy":"{text}","z":"{long}"}}"#
            )
        };
        assert_eq!(abridged(&line(&long, &format!(r#"{{"b":["{long}"]}}"#))), line("", ""));
    }
}
