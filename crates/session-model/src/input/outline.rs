//! Telling what a long text holds without parsing it.
//!
//! An outline keeps a record's first members, two levels deep, and empties the long ones:
//!
//! ```text
//! {"type":"user","message":{"role":"user","content":[…90 MB…]}}
//! {"type":"user","message":{"role":"user","content":""}}
//! ```

use super::closing_quote;

/// No key, id or type by which a format is told is longer.
const SHORT: usize = 256;

/// No format's records have more members.
const MEMBERS: usize = 64;

/// The outline of each outermost object in `text`, also of one that is cut short.
pub(crate) fn outlines(mut text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        text = &text[memchr::memchr(b'{', text)?..];
        let mut out = Vec::new();
        text = outline(text, true, &mut out);
        Some(out)
    })
}

/// Writes the outline of the object that `text` opens, and returns what follows that object.
fn outline<'t>(text: &'t [u8], is_record: bool, out: &mut Vec<u8>) -> &'t [u8] {
    let (mut rest, mut kept) = (text, 0);
    out.push(b'{');
    while let [b'{' | b',', tail @ ..] = rest {
        let member;
        (member, rest) = tail.split_at(member_length(tail).unwrap_or(tail.len()));
        let Some((key, value)) = parted(member.trim_ascii()).filter(|_| kept < MEMBERS) else {
            continue;
        };
        out.extend((kept > 0).then_some(b','));
        out.extend(key.iter().chain(b":"));
        kept += 1;
        match value {
            [b'{', ..] if is_record => _ = outline(value, false, out),
            _ if value.len() <= SHORT && !rest.is_empty() => out.extend(value),
            _ => out.extend(br#""""#),
        }
    }
    out.push(b'}');
    rest
}

/// How far it is to the comma or bracket that ends the member.
fn member_length(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0usize);
    loop {
        match text.get(at)? {
            b'"' => at = closing_quote(text, at + 1)?,
            b'{' | b'[' => depth += 1,
            b',' | b'}' | b']' if depth == 0 => return Some(at),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// A member's key, with its quotes, and its value.
fn parted(member: &[u8]) -> Option<(&[u8], &[u8])> {
    let key_end = member.starts_with(b"\"").then(|| closing_quote(member, 1))??;
    let (key, rest) = member.split_at(key_end + 1);
    let value = rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
    (key.len() <= SHORT).then_some((key, value))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn long_members_are_emptied_and_a_cut_record_is_closed() {
        let long = r#"\"},"#.repeat(100);
        let text =
            format!(r#"[{{ "a" : 1, "b": {{"c": ["{long}"], "d": [2]}} }}, {{"e": "f", "g": [1,"#);
        let found: Vec<_> = outlines(text.as_bytes()).flat_map(String::from_utf8).collect();
        assert_eq!(found, [r#"{"a":1,"b":{"c":"","d":[2]}}"#, r#"{"e":"f","g":""}"#]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_has_at_most_one_outline_for_each_brace(text in r#"[{}\[\]",:\\a ]{0,40}"#) {
            let braces = text.matches('{').count();
            prop_assert!(outlines(text.as_bytes()).take(50).count() <= braces);
        }
    }
}
