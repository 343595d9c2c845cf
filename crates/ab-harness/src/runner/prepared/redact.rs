//! Taking known secrets out of text before it is stored or shown.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;
use serde_json::Value;

const MASK: &str = "[redacted]";

/// A shorter value is a placeholder, and masking it would maim ordinary words.
const SHORTEST_KEY: usize = 5;
/// The same for a value that only its name marks as a secret.
const SHORTEST_GUESS: usize = 8;
/// How much of a secret gives it away in a streamed response.
const TELLING_PIECE: usize = 8;

static SECRET_NAME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new("(?i)(key|token|secret|password|passwd|credentials?|authorization|cookie|^access|^refresh)$").ok()
});
static URL_PASSWORD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"://[^/:@\s]*:([^/@\s]+)@").ok());
/// The text of one delta, in the stream of any host.
static DELTA: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"_delta".*?"(?:delta|text|thinking|partial_json)":\s*"((?:[^"\\]|\\.)*)""#).ok()
});

/// Values that must not be stored.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Secrets(BTreeSet<String>);

impl Secrets {
    /// Adds a value that is known to be a key.
    pub(crate) fn add_key(&mut self, value: &str) {
        if value.trim().len() >= SHORTEST_KEY {
            self.0.insert(value.trim().to_owned());
        }
    }

    /// Adds `value` if its name marks it as a secret, and the password of any URL in it.
    pub(crate) fn add_named(&mut self, name: &str, value: &str) {
        let passwords = URL_PASSWORD.iter().flat_map(|url| url.captures_iter(value));
        passwords.for_each(|found| self.add_key(&found[1]));
        // As in `Bearer TOKEN`.
        let value = value.trim().strip_prefix("Bearer ").unwrap_or(value);
        let is_plain = value.starts_with(['/', '$']) || value.bytes().all(|b| b.is_ascii_digit());
        let is_marked = SECRET_NAME.as_ref().is_some_and(|secret| secret.is_match(name));
        if is_marked && !is_plain && value.len() >= SHORTEST_GUESS {
            self.add_key(value);
        }
    }

    /// Adds the secrets of a settings or sign-in document.
    pub(crate) fn add_document(&mut self, document: &Value) {
        let mut pending = vec![("", document)];
        while let Some((name, value)) = pending.pop() {
            match value {
                Value::String(text) => self.add_named(name, text),
                Value::Array(items) => pending.extend(items.iter().map(|item| (name, item))),
                Value::Object(fields) => pending.extend(fields.iter().map(|(k, v)| (&**k, v))),
                _ => {}
            }
        }
    }

    pub(crate) fn redactor(&self) -> Redactor {
        // A tool's output is escaped once in a trace, and a call's arguments may be twice.
        let escape = |text: &String| {
            let quoted = Value::from(text.as_str()).to_string();
            Some(quoted[1..quoted.len() - 1].to_owned())
        };
        let spellings =
            |secret: &String| std::iter::successors(Some(secret.clone()), escape).take(3);
        let whole: BTreeSet<_> = self.0.iter().flat_map(spellings).collect();
        let pieces = whole.iter().flat_map(|s| s.as_bytes().windows(TELLING_PIECE.min(s.len())));
        Redactor {
            whole: AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&whole).ok(),
            pieces: AhoCorasick::new(pieces).ok(),
        }
    }
}

/// Masks a fixed set of secrets.
#[derive(Clone)]
pub(crate) struct Redactor {
    whole: Option<AhoCorasick>,
    pieces: Option<AhoCorasick>,
}

impl Redactor {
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
        let mut secrets = Secrets::default();
        secrets.add_key(key);
        secrets.redactor()
    }

    #[test]
    fn documents_give_up_their_secrets_and_nothing_else() {
        let mut secrets = Secrets::default();
        secrets.add_document(&json!({
            "one": {"type": "oauth-kind", "access": "access-value", "refresh": "refresh-value"},
            "two": {"apiKey": "$SOME_VARIABLE", "headers": {"Authorization": "Bearer bearer-value"}},
            "baseUrl": "https://me:url-value@example.test/v1",
            "MAX_TOKEN": "100000000",
            "SSH_KEY": "/home/me/.ssh/id",
            "local": {"apiKey": "ollama"},
        }));
        let found: Vec<_> = secrets.0.into_iter().collect();
        assert_eq!(found, ["access-value", "bearer-value", "refresh-value", "url-value"]);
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
        assert_eq!(Secrets::default().redactor().stream_line(line, &mut Vec::new()), line);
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
