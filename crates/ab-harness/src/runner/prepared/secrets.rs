//! Telling which values must not be stored.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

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
/// A number, a word or two, a locale, or the address of a host with no path.
static HARMLESS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let shapes = r"[0-9.]{1,10}|[A-Za-z][a-z]{0,13}(_[a-z]{1,8})?|[A-Za-z_]{1,5}\.(UTF-8|utf8)|https?://[\w.:-]+/?";
    Regex::new(&format!("^({shapes})$")).ok()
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

    /// Adds the secrets of a command line, which is mostly names and prose.
    pub(crate) fn add_command(&mut self, words: &[String]) {
        let flags = [""].into_iter().chain(words.iter().map(String::as_str));
        for (flag, word) in flags.zip(words) {
            let (name, value) = word.split_once(['=', ':']).unwrap_or((flag, word));
            if !value.starts_with('-') {
                self.add_named(name, value);
            }
            if word.contains("://") { self.add_address(word) } else { self.add_random(word) }
        }
    }

    /// Adds what a URL may carry a key in: its user, its query, and an odd part of its path.
    pub(crate) fn add_address(&mut self, url: &str) {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let mut parts = address.split('/').skip(2);
        let user = parts.next().and_then(|authority| Some(authority.rsplit_once('@')?.0));
        let values = query.split('&').filter_map(|pair| Some(pair.split_once('=')?.1));
        let carried = user.into_iter().flat_map(|user| user.split(':')).chain(values);
        carried.filter(|value| !is_harmless(value)).for_each(|value| self.add_key(value));
        parts.for_each(|part| self.add_random(part));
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
        top.is_some_and(|top| Path::new("/").join(top).exists()) || path.starts_with(['.', '~'])
    };
    value.len() < SHORTEST_GUESS
        || value.starts_with('$')
        || (value.split(':').any(is_path)
            && !value.contains("://")
            && value.starts_with(['/', '.', '~']))
        || HARMLESS.as_ref().is_some_and(|harmless| harmless.is_match(value))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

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
    fn a_passed_value_is_a_secret_whatever_its_name_unless_it_is_plainly_harmless() {
        let masked = |name, value| {
            let mut secrets = Secrets::default();
            secrets.add_passed(name, value);
            secrets.redactor().text(&format!("{value} | two-of-a-kind")).into_owned()
        };
        assert_eq!(masked("GH_PAT", "a.b/c+d=="), "[redacted] | two-of-a-kind");
        assert_eq!(
            masked("HEADERS", "X-A: one\nX-B: Basic two-of-a-kind"),
            "[redacted] | [redacted]"
        );
        assert_eq!(masked("DATABASE", "db://me:two-of-a-kind@place"), "[redacted] | [redacted]");
        assert_eq!(
            masked("URL", "https://a.test/v1?sig=two-of-a-kind"),
            "https://a.test/v1?sig=[redacted] | [redacted]"
        );
        for (name, value) in [
            ("NODE_ENV", "production"),
            ("LIMIT", "100000000"),
            ("PATH", "/usr/bin:/nowhere/bin"),
            ("LC_ALL", "en_GB.UTF-8"),
            ("BASE", "http://127.0.0.1:4000/v1"),
            ("FAST_MODEL", "small-4-5"),
            ("TOOL", "read_file"),
        ] {
            assert!(!masked(name, value).contains("redacted"), "{value}");
        }
    }

    #[test]
    fn commands_and_settings_give_up_keys_and_keep_names() {
        let mut secrets = Secrets::default();
        let command = "mcp-server-files --api-key lower-case-key --x=ab12cd34ef56 https://a.test/k/0a1b2c3d4e5f/mcp";
        secrets.add_command(&command.split(' ').map(Into::into).collect::<Vec<_>>());
        let settings =
            json!({"p": {"api": "some-long-api-name", "headers": {"X-Team": "team-value"}}});
        secrets.add_settings("", settings.as_object().unwrap());
        assert_eq!(
            Vec::from_iter(secrets.0),
            ["0a1b2c3d4e5f", "ab12cd34ef56", "lower-case-key", "team-value"]
        );
    }
}
