//! Where a string or a bracketed value ends, found 64 bytes at a time.
//!
//! Most of a log is text with an escape on every line. Looking at each escape in turn is slow, so a
//! block's bytes become the bits of a few masks, and arithmetic tells which are escaped:
//!
//! ```text
//! text          a \ " b \ \ " c
//! backslashes   . 1 . . 1 1 . .
//! escaped       . . 1 . . 1 . .
//! quotes        . . . . . . 1 .
//! ```

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

const BLOCK: usize = 64;

/// The inside of a JSON string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Inside {
    /// Its bytes as written: up to the closing quote, or else all of the text.
    pub(crate) written: usize,
    /// The bytes that it stands for, unless it has a `\u` escape of more than a control character.
    /// A search for a name would miss that.
    pub(crate) unescaped: Option<usize>,
}

/// The string that `text` is the rest of. It must not begin within an escape.
pub(crate) fn inside(text: &[u8]) -> Inside {
    dispatch!(Level::new(), simd => measure(simd, text))
}

/// Where the string ends that `from` is in. That must not be within an escape.
#[inline]
pub(crate) fn closing_quote(line: &[u8], from: usize) -> Option<usize> {
    Some(from + inside(&line[from..]).written).filter(|&end| end < line.len())
}

/// Passes `found` the first and last index of each string and bracketed member of the value that
/// `text` opens, and returns that value's length. A string counts as its own member.
pub(super) fn members(text: &[u8], found: impl FnMut(usize, usize)) -> Option<usize> {
    matches!(text.first()?, b'"' | b'{' | b'[').then_some(())?;
    dispatch!(Level::new(), simd => walk(simd, text, found))
}

/// Whether a backslash escapes the byte `at` a place in the inside of a string.
#[inline]
pub(crate) fn is_escaped(text: &[u8], at: usize) -> bool {
    text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

#[inline(always)]
fn measure<S: Simd>(simd: S, text: &[u8]) -> Inside {
    let (mut escapes, mut written) = (Escapes::default(), text.len());
    let (mut saved, mut is_plain) = (0, true);
    for start in (0..text.len()).step_by(BLOCK) {
        let block = load(simd, &text[start..]);
        let escaped = escapes.next(mask(block, b'\\'));
        let quotes = mask(block, b'"') & !escaped;
        let escaped = escaped & quotes.wrapping_sub(1) & !quotes;
        // Each escape stands for one byte. It takes two, or six for a control character.
        saved += escaped.count_ones() as usize;
        for at in bits(escaped & mask(block, b'u')) {
            saved += 4;
            is_plain &= matches!(
                text[start + at..], [_, b'0', b'0', b'0' | b'1', last, ..] if last.is_ascii_hexdigit()
            );
        }
        if quotes != 0 {
            written = start + quotes.trailing_zeros() as usize;
            break;
        }
    }
    Inside { written, unescaped: written.checked_sub(saved).filter(|_| is_plain) }
}

#[inline(always)]
fn walk<S: Simd>(simd: S, text: &[u8], mut found: impl FnMut(usize, usize)) -> Option<usize> {
    let (mut escapes, mut in_string) = (Escapes::default(), 0);
    let (mut depth, mut member) = (0usize, 0);
    for start in (0..text.len()).step_by(BLOCK) {
        let block = load(simd, &text[start..]);
        let quotes = mask(block, b'"') & !escapes.next(mask(block, b'\\'));
        if quotes == 0 && in_string != 0 {
            continue;
        }
        // From each opening quote up to its closing one.
        let strings = running_parity(quotes) ^ in_string;
        in_string = 0u64.wrapping_sub(strings >> 63);
        // `[` and `]` differ from `{` and `}` in one bit.
        let braces = block | 0x20;
        let opening = (mask(braces, b'{') & !strings) | (quotes & strings);
        let closing = (mask(braces, b'}') | quotes) & !strings;
        for at in bits(opening | closing) {
            if opening >> at & 1 == 1 {
                depth += 1;
                member = if depth <= 2 { start + at } else { member };
                continue;
            }
            depth = depth.checked_sub(1)?;
            if depth == 1 || (depth == 0 && text[0] == b'"') {
                found(member, start + at);
            }
            if depth == 0 {
                return Some(start + at + 1);
            }
        }
    }
    None
}

/// Whether the last block ended with a backslash that escapes the next byte.
#[derive(Default)]
struct Escapes(u64);

impl Escapes {
    /// The escaped bytes of a block. A subtraction borrows through each run of backslashes, which
    /// leaves every other byte of the run marked, wherever it began.
    #[inline(always)]
    fn next(&mut self, backslashes: u64) -> u64 {
        const ODD: u64 = 0xAAAA_AAAA_AAAA_AAAA;
        let free = backslashes & !self.0;
        let marks = ((free << 1) | ODD).wrapping_sub(free) ^ ODD;
        let escaped = marks ^ (backslashes | self.0);
        self.0 = (marks & backslashes) >> 63;
        escaped
    }
}

/// The first block of `text`, filled up with zeros.
#[inline(always)]
fn load<S: Simd>(simd: S, text: &[u8]) -> u8x64<S> {
    if let Some(block) = text.first_chunk::<BLOCK>() {
        return u8x64::from_slice(simd, block);
    }
    let mut block = [0; BLOCK];
    block[..text.len()].copy_from_slice(text);
    u8x64::from_slice(simd, &block)
}

#[inline(always)]
fn mask<S: Simd>(block: u8x64<S>, byte: u8) -> u64 {
    block.simd_eq(byte).to_bitmask()
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn running_parity(mask: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(mask, |mask, shift| mask ^ (mask << shift))
}

/// The place of each set bit, the lowest first.
#[inline(always)]
fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        at
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    const TEXT: &str = "[\"\\\\\n\u{1b}u{}\\[\\]éa]{0,200}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_string_is_measured_as_a_parser_would(text in TEXT, after in TEXT) {
            let written = Value::from(&*text).to_string();
            let expected = Inside { written: written.len() - 2, unescaped: Some(text.len()) };
            prop_assert_eq!(inside(&(written + &after).as_bytes()[1..]), expected);
        }

        #[test]
        fn members_are_those_that_a_parser_finds(a in TEXT, b in TEXT, after in TEXT) {
            let items = [json!(a), json!({"b": [b, 1]}), json!([a])];
            let text = Value::from(&items[..]).to_string();
            let (line, mut found) = (text.clone() + &after, Vec::new());
            let length = members(line.as_bytes(), |first, last| found.push(&line[first..=last]));
            prop_assert_eq!(length, Some(text.len()));
            prop_assert_eq!(found, items.map(|item| item.to_string()));
        }

        #[test]
        fn any_bytes_are_measured_within_their_length(text in TEXT) {
            prop_assert!(inside(text.as_bytes()).written <= text.len());
            let length = members(text.as_bytes(), |_, _| {});
            prop_assert!(length <= Some(text.len()));
        }
    }

    #[test]
    fn a_code_point_that_is_spelled_out_has_no_plain_length() {
        assert_eq!(inside(br#"caf\u00e9" "#), Inside { written: 9, unescaped: None });
    }
}
