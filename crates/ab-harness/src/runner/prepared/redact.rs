//! Taking known secrets out of text before it is stored or shown.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;
use serde_json::Value;

const MASK: &str = "[redacted]";

/// How much of a secret gives it away in a streamed response.
const TELLING_PIECE: usize = 8;

/// The text of one delta, in the stream of any host.
static DELTA: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"_delta".*?"(?:delta|text|thinking|partial_json)":\s*"((?:[^"\\]|\\.)*)""#).ok()
});

/// Masks a fixed set of secrets.
#[derive(Clone)]
pub(crate) struct Redactor {
    whole: Option<AhoCorasick>,
    pieces: Option<AhoCorasick>,
}

impl Redactor {
    pub(crate) fn new(secrets: &BTreeSet<String>) -> Self {
        // A tool's output is escaped once in a trace, and a call's arguments may be twice.
        let escape = |text: &String| {
            let quoted = Value::from(text.as_str()).to_string();
            Some(quoted[1..quoted.len() - 1].to_owned())
        };
        let spellings =
            |secret: &String| std::iter::successors(Some(secret.clone()), escape).take(3);
        let whole: BTreeSet<_> = secrets.iter().flat_map(spellings).collect();
        let pieces = whole.iter().flat_map(|s| s.as_bytes().windows(TELLING_PIECE.min(s.len())));
        Self {
            whole: AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&whole).ok(),
            pieces: AhoCorasick::new(pieces).ok(),
        }
    }

    pub(crate) fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match &self.whole {
            Some(secrets) if !secrets.is_match(text) => text.into(),
            Some(secrets) => secrets.replace_all(text, &vec![MASK; secrets.patterns_len()]).into(),
            None => MASK.into(),
        }
    }

    /// Redacts a line of a host's stream. A model that repeats a secret sends it in deltas, each
    /// harmless alone, so `recent` carries the end of the earlier ones from call to call.
    pub(crate) fn stream_line<'a>(&self, line: &'a str, recent: &mut Vec<u8>) -> Cow<'a, str> {
        let Some(delta) = DELTA.as_ref().and_then(|delta| delta.captures(line)?.get(1)) else {
            return self.text(line);
        };
        recent.drain(..recent.len().saturating_sub(TELLING_PIECE - 1));
        let earlier = recent.len();
        recent.extend(delta.as_str().as_bytes());
        let gives_away = self.pieces.as_ref().is_none_or(|pieces| {
            pieces.find_overlapping_iter(&*recent).any(|piece| piece.end() > earlier)
        });
        if !gives_away {
            return self.text(line);
        }
        let masked = [&line[..delta.start()], MASK, &line[delta.end()..]].concat();
        self.text(&masked).into_owned().into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn hiding(key: &str) -> Redactor {
        Redactor::new(&[key.to_owned()].into())
    }

    #[test]
    fn an_escaped_secret_is_masked_and_the_line_stays_json() {
        let key = r#"pa"ss\word-1"#;
        let line = json!({"output": key, "arguments": json!({"k": key}).to_string()}).to_string();
        let masked: Value = serde_json::from_str(&hiding(key).text(&line)).unwrap();
        assert_eq!(masked, json!({"output": MASK, "arguments": r#"{"k":"[redacted]"}"#}));
    }

    #[test]
    fn without_secrets_nothing_changes() {
        let line = r#"{"type":"text_delta","delta":"hello"}"#;
        assert_eq!(Redactor::new(&BTreeSet::new()).stream_line(line, &mut Vec::new()), line);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn deltas_cannot_be_joined_into_a_secret(key in "[A-Z0-9]{24}", size in 1..40usize) {
            let (redactor, mut recent) = (hiding(&key), Vec::new());
            let said: Vec<char> = format!("well now, the key is {key} and that is all of it").chars().collect();
            let stored = said.chunks(size).map(|chunk| {
                let line = json!({"type": "text_delta", "index": 0, "delta": String::from_iter(chunk)});
                let line: Value = serde_json::from_str(&redactor.stream_line(&line.to_string(), &mut recent)).unwrap();
                line["delta"].as_str().unwrap().to_owned()
            });
            let joined: String = stored.collect();
            prop_assert!(joined.matches(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit()).count() < TELLING_PIECE, "{joined}");
        }
    }
}
