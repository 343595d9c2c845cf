//! Taking the body of a long result out of its line, so that the parser need not unescape it.
//!
//! ```text
//! "output":"Exit code: 0\nOutput:\n…40 kB…"
//! "output":"Exit code: 0\nOutput:"              and the body, \n…40 kB…
//! ```

use std::ops::Range;

use super::Marker;

/// Shorter lines are quicker to parse whole.
const WORTH_LIFTING: usize = 768;

static CODE_POINT: Marker = Marker::new(r"\u");

/// Finds the end of a result's text that the reader does not look at: up to its closing quote.
pub(crate) type FindBody = fn(&[u8]) -> Option<Range<usize>>;

/// Returns the body, if `line` has one whose length can be told without unescaping it, and makes
/// `rest` the line without it.
#[inline]
pub(crate) fn lift<'l>(line: &'l [u8], find: FindBody, rest: &mut Vec<u8>) -> Option<&'l str> {
    let place = (line.len() >= WORTH_LIFTING).then(|| find(line))??;
    let body = &line[place.clone()];
    let body =
        CODE_POINT.end(body, 0).is_none().then(|| simdutf8::basic::from_utf8(body).ok())??;
    rest.clear();
    rest.extend_from_slice(&line[..place.start]);
    rest.extend_from_slice(&line[place.end..]);
    Some(body)
}
