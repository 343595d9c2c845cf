//! Telling which values must not be stored.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;
use url::Url;

use super::redact::Redactor;

/// A shorter value is a placeholder, and masking it would maim ordinary words.
const SHORTEST_KEY: usize = 5;
/// The same for a value that only its name marks as a secret.
const SHORTEST_GUESS: usize = 8;

static SECRET_NAME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new("(?i)(key|token|secret|password|passwd|credentials?|authorization|cookie|^access|^refresh)$").ok()
});
static URL_PASSWORD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"://[^/:@\s]*:([^/@\s]+)@").ok());
/// A number, a word or two, a locale, the address of a host with no path, or a variable.
static HARMLESS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let shapes = r"[0-9.]{1,10}|[A-Za-z][a-z]{0,13}(_[a-z]{1,8})?|[A-Za-z_]{1,5}\.(UTF-8|utf8)|https?://[\w.:-]+/?|\$\{?[A-Z_]+\}?";
    Regex::new(&format!("^({shapes})$")).ok()
});
/// Under such a name, even a plain word is not plainly harmless.
static SUSPECT_NAME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new("(?i)pass|pwd|auth|cred|secret|private|(^|[_-])(pat|pw|pin|key|token)([_-]|$)").ok()
});
/// The tables of a host's settings whose values it sends or hands on.
const PASSED_TABLES: [&str; 5] = ["env", "headers", "http_headers", "query_params", "set"];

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

    /// Adds the value of a variable or header that is passed on, unless it is plainly harmless.
    /// A secret may also be seen without what stands around it, as in `X-Team: SECRET`.
    pub(crate) fn add_passed(&mut self, name: &str, value: &str) {
        self.add_named(name, value);
        let is_word = value.chars().all(|c| c.is_alphabetic() || c == '_') && value != "false";
        if is_word && SUSPECT_NAME.as_ref().is_some_and(|suspect| suspect.is_match(name)) {
            self.add_key(value);
        }
        // Logs name their model, and could not be priced without it.
        if name.to_uppercase().ends_with("MODEL") {
            return;
        }
        if value.starts_with("http")
            && value.contains("://")
            && !value.contains(char::is_whitespace)
        {
            return self.add_address(value);
        }
        let entries = value.split(['\n', ',', ';']).map(str::trim);
        let parts = entries.flat_map(|entry| {
            let after_name = entry.split_once([':', '=']).map(|(_, rest)| rest.trim());
            [after_name, after_name.unwrap_or(entry).rsplit(' ').next()]
        });
        if !is_harmless(value.trim()) {
            let parts = parts.flatten().filter(|part| !is_harmless(part));
            parts.chain([value]).for_each(|part| self.add_key(part));
        }
    }

    /// Adds the secrets of a host's settings: what it passes on, and what looks made by chance.
    pub(crate) fn add_settings(&mut self, table: &str, settings: &serde_json::Map<String, Value>) {
        for (name, value) in settings {
            for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                match value {
                    Value::String(text) if PASSED_TABLES.contains(&table) => {
                        self.add_passed(name, text)
                    }
                    Value::String(text) if text.contains("://") => self.add_address(text),
                    Value::String(text) if name != "id" && name != "model" => self.add_random(text),
                    Value::Object(inner) => self.add_settings(name, inner),
                    _ => {}
                }
            }
        }
    }

    /// Adds the secrets of a file of `NAME=VALUE` lines.
    pub(crate) fn add_variables_file(&mut self, text: &str) {
        for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
            // Programs differ on whether a comment may follow, so it counts with and without.
            for value in [value, value.split('#').next().unwrap_or(value)] {
                self.add_passed(name.trim(), value.trim().trim_matches(['"', '\'']));
            }
        }
    }

    /// Adds the secrets of a command line, which is mostly names and prose.
    pub(crate) fn add_command(&mut self, words: &[String]) {
        let flags = [""].into_iter().chain(words.iter().map(String::as_str));
        for (flag, word) in flags.zip(words) {
            let (name, value) = word.split_once(['=', ':']).unwrap_or((flag, word));
            if !value.starts_with('-') {
                self.add_named(name, value);
            }
            match word.split_once('=').filter(|(name, _)| !name.contains("://")) {
                Some((_, value)) if value.contains("://") => self.add_address(value),
                _ if word.contains("://") => self.add_address(word),
                _ => self.add_random(word),
            }
        }
    }

    /// Adds what a URL may carry a key in: its user, its query, and an odd part of its path.
    pub(crate) fn add_address(&mut self, text: &str) {
        let Ok(url) = Url::parse(text) else {
            // What is no URL has no parts, so all of it may be the secret.
            if text.contains(['@', '?']) {
                self.add_key(text);
            }
            return text.split('/').for_each(|part| self.add_random(part));
        };
        let values = url.query().into_iter().flat_map(|query| query.split('&'));
        let values = values.filter_map(|pair| Some(pair.split_once('=')?.1));
        for value in [url.username()].into_iter().chain(url.password()).chain(values) {
            // The parser encodes what was typed plainly, and a server decodes it.
            let plain = percent_decode_str(value).decode_utf8_lossy();
            let forms = [value, &plain];
            if !is_harmless(&plain) {
                forms.iter().for_each(|form| self.add_key(form));
                if !forms.iter().any(|form| text.contains(form)) {
                    self.add_key(text);
                }
            }
        }
        url.path_segments().into_iter().flatten().for_each(|part| self.add_random(part));
    }

    /// Adds each word of `text` that has a long stretch of both letters and digits.
    fn add_random(&mut self, text: &str) {
        const STRETCH: usize = 12;
        let is_random = |run: &str| {
            run.len() >= STRETCH
                && run.contains(char::is_numeric)
                && run.contains(char::is_alphabetic)
        };
        let words = text.split(|c: char| c.is_whitespace() || "=:,\"'".contains(c));
        let words = words.filter(|word| !is_harmless(word));
        let random = words.filter(|word| word.split(|c: char| !c.is_alphanumeric()).any(is_random));
        random.for_each(|word| self.add_key(word));
    }

    pub(crate) fn redactor(&self) -> Redactor {
        Redactor::new(&self.0)
    }
}

/// Masking a short value or a plain word would maim the trace, and hide nothing.
fn is_harmless(value: &str) -> bool {
    // A key may start with a slash too, but not with a folder that exists.
    let is_path = |path: &str| {
        let top = path.strip_prefix('/').and_then(|rest| rest.split('/').next());
        top.is_some_and(|top| !top.is_empty() && Path::new("/").join(top).exists())
            || ["./", "../", "~/"].iter().any(|start| path.starts_with(start))
    };
    value.len() < SHORTEST_GUESS
        || (value.split(':').any(is_path)
            && !value.contains("://")
            && value.starts_with(['/', '.', '~']))
        || HARMLESS.as_ref().is_some_and(|harmless| harmless.is_match(value))
}

#[cfg(test)]
mod tests;
