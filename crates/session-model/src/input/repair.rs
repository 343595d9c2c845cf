//! Second chances for a line that a strict parser refuses.

use serde_json::value::RawValue;

/// The records in `line` once invalid UTF-8 and lone surrogates are replaced by U+FFFD, and
/// records glued together are parted, each with its offset; and whether that is all of it.
///
/// A crash can leave NULs where an append was under way. The next record then follows them.
pub(crate) fn salvage(line: &[u8]) -> (Vec<(usize, String)>, bool) {
    let (mut records, mut whole, mut offset) = (Vec::new(), true, 0);
    for piece in line.split(|&byte| byte == 0) {
        whole &= (piece.is_empty() || part(piece, offset, &mut records)) && offset == 0;
        offset += piece.len() + 1;
    }
    (records, whole)
}

/// Adds the records that `piece` begins with, and returns whether it holds nothing else.
fn part(piece: &[u8], offset: usize, records: &mut Vec<(usize, String)>) -> bool {
    let text = replace_lone_surrogates(&String::from_utf8_lossy(piece));
    // Joining files leaves their byte order marks at the start of lines.
    let text = text.trim_start_matches('\u{feff}');
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    while let Some(value) = values.next() {
        let Some(record) =
            value.ok().map(RawValue::get).filter(|text| text.starts_with(['{', '[']))
        else {
            return false;
        };
        records.push((offset + values.byte_offset() - record.len(), record.to_owned()));
    }
    true
}

fn replace_lone_surrogates(text: &str) -> String {
    const ESCAPE_LENGTH: usize = r"\u0000".len();
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let mut repaired = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(backslash) = rest.find('\\') {
        let (plain, escape) = rest.split_at(backslash);
        repaired += plain;
        let next = escape.get(ESCAPE_LENGTH..).and_then(unit);
        let (kept, length) = match (unit(escape), next) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (None, 2 * ESCAPE_LENGTH),
            (Some(0xD800..=0xDFFF), _) => (Some(r"\ufffd"), ESCAPE_LENGTH),
            _ if escape.starts_with(r"\\") => (None, 2),
            _ => (None, 1),
        };
        repaired += kept.unwrap_or(&escape[..length]);
        rest = &escape[length..];
    }
    repaired + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        assert_eq!(
            replace_lone_surrogates(r"\ud83d\ude00 \ud83d \ude00 \\ud83d \ud83d\n é\"),
            r"\ud83d\ude00 \ufffd \ufffd \\ud83d \ufffd\n é\"
        );
    }

    #[test]
    fn glued_records_are_parted_and_a_torn_end_is_reported() {
        let both = vec![(0, r#"{"a":1}"#.to_owned()), (7, r#"{"b":2}"#.to_owned())];
        assert_eq!(salvage(br#"{"a":1}{"b":2}"#), (both.clone(), true));
        assert_eq!(salvage(br#"{"a":1}{"b":2}{"c"#), (both, false));
    }
}
