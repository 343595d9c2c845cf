//! Taking the body of a long result out of its line, so that the parser need not unescape it.
//!
//! ```text
//! "output":"Exit code: 0\nOutput:\n…40 kB…"
//! "output":"Exit code: 0\nOutput:"              and the body, \n…40 kB…
//! ```

use std::ops::Range;

use crate::result_text::unescaped_length;

/// Shorter lines are quicker to parse whole.
const WORTH_LIFTING: usize = 768;

/// Finds the end of a result's text that the reader does not look at: up to its closing quote.
pub(crate) type FindBody = fn(&[u8]) -> Option<Range<usize>>;

/// What was lifted out of a record's line; empty if nothing was.
#[derive(Clone, Copy, Default)]
pub(crate) struct Body<'l> {
    pub(crate) escaped: &'l str,
    /// Its bytes once unescaped.
    pub(crate) length: usize,
}

/// Returns the body, if `line` has one whose length can be told without unescaping it, and makes
/// `rest` the line without it. A body that is not `needed` comes back empty.
#[inline]
pub(crate) fn lift<'l>(
    line: &'l [u8],
    find: FindBody,
    needed: bool,
    rest: &mut Vec<u8>,
) -> Option<Body<'l>> {
    let place = (line.len() >= WORTH_LIFTING).then(|| find(line))??;
    let body = if needed { &line[place.clone()] } else { &[] };
    let body =
        Body { length: unescaped_length(body)?, escaped: simdutf8::basic::from_utf8(body).ok()? };
    rest.clear();
    rest.extend_from_slice(&line[..place.start]);
    rest.extend_from_slice(&line[place.end..]);
    Some(body)
}
