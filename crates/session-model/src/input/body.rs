//! Taking the body of a long result out of its line, so that the parser need not unescape it.
//!
//! ```text
//! "output":"Exit code: 0\nOutput:\n…40 kB…"
//! "output":"Exit code: 0\nOutput:"              and the body, \n…40 kB…
//! ```

use super::extent::{Inside, inside};

/// A shorter body is quicker to parse with its line. This goes by the body alone, so that equal
/// texts stay escaped alike and can be [compared](crate::ResultText::fingerprint) as they stand.
const WORTH_LIFTING: usize = 512;

/// Finds the end of a result's text that the reader does not look at: up to its closing quote.
pub(crate) type FindBody = fn(&[u8]) -> Option<BodyPlace>;

/// Where a body seems to be.
pub(crate) struct BodyPlace {
    pub(crate) start: usize,
    /// It is one only if the line goes on with one of these, from the closing quote.
    pub(crate) endings: &'static [&'static str],
}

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
    let BodyPlace { start, endings } = (line.len() >= WORTH_LIFTING).then(|| find(line))??;
    let Inside { written, unescaped } = inside(&line[start..]);
    let (text, after) = line[start..].split_at(written);
    if written < WORTH_LIFTING || !endings.iter().any(|ending| after.starts_with(ending.as_bytes()))
    {
        return None;
    }
    let body = match needed {
        true => Body { length: unescaped?, escaped: simdutf8::basic::from_utf8(text).ok()? },
        false => Body::default(),
    };
    rest.clear();
    rest.extend_from_slice(&line[..start]);
    rest.extend_from_slice(after);
    Some(body)
}
