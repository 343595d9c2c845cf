//! The keys that `docs/json.md` lists, in the notation that the page itself explains.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::repository;

/// An object and one of its keys. An object is a command, a part such as `BILL`, or a path in one.
type Key = (String, String);

#[derive(Default)]
pub(crate) struct Page {
    keys: BTreeSet<Key>,
    /// Each object that has all the keys of a part, and that part.
    parts: BTreeSet<(String, String)>,
    printed: BTreeSet<Key>,
    pub(crate) undocumented: BTreeSet<String>,
}

impl Page {
    pub(crate) fn read() -> Self {
        let mut page = Self::default();
        for table in tables(&fs::read_to_string(repository().join("docs/json.md")).unwrap()) {
            let heading = table[0][0];
            for row in &table[2..] {
                if let Some(object) = heading.strip_prefix("in ") {
                    page.add(object.trim_matches('`'), row[0]);
                } else if heading == "part" {
                    page.add(row[0], row[1]);
                }
            }
        }
        page
    }

    /// Adds keys written as `a, b: [{c, PART}]`.
    fn add(&mut self, object: &str, written: &str) {
        let (mut open, mut object) = (vec![object.to_owned()], object.to_owned());
        for piece in written.trim_matches('`').split_inclusive([',', ':', '{', '}', '[', ']']) {
            let word = piece.trim_matches([' ', ',', ':', '{', '}', '[', ']']);
            if word.starts_with(char::is_uppercase) {
                self.parts.insert((object.clone(), word.into()));
            } else if !word.is_empty() {
                self.keys.insert((object.clone(), word.into()));
            }
            match piece.chars().last() {
                Some(':') => object = format!("{object}.{word}"),
                Some('{' | '[') => open.push(object.clone()),
                Some('}' | ']') => drop(open.pop()),
                _ => object.clone_from(open.last().unwrap()),
            }
        }
    }

    /// Notes every key in `value`, which the page describes as `object`.
    pub(crate) fn compare(&mut self, object: &str, value: &Value) {
        for item in value.as_array().into_iter().flatten() {
            self.compare(object, item);
        }
        for (name, value) in value.as_object().into_iter().flatten() {
            let Some(key) = self.find(object, name).or_else(|| self.find(object, "*")) else {
                self.undocumented.insert(format!("{object}.{name}"));
                continue;
            };
            let inner = format!("{}.{}", key.0, key.1);
            // The page need not spell out what a varying key holds.
            if key.1 != "*" || self.describes(&inner) {
                self.compare(&inner, value);
            }
            self.printed.insert(key);
        }
    }

    fn find(&self, object: &str, name: &str) -> Option<Key> {
        let mut parts = self.parts.iter().filter(|(owner, _)| owner == object);
        let own = self.keys.get(&(object.into(), name.into())).cloned();
        own.or_else(|| parts.find_map(|(_, part)| self.find(part, name)))
    }

    fn describes(&self, object: &str) -> bool {
        self.keys.iter().chain(&self.parts).any(|(owner, _)| owner == object)
    }

    pub(crate) fn lists(&self, name: &str) -> bool {
        self.keys.iter().any(|(_, key)| key == name)
    }

    /// The keys that nothing has printed so far. Those that vary may well be absent.
    pub(crate) fn unprinted(&self) -> impl Iterator<Item = String> {
        let unprinted = self.keys.difference(&self.printed).filter(|(_, key)| key != "*");
        unprinted.map(|(object, key)| format!("{object}.{key}"))
    }
}

/// The cells of each table. Its first two rows are the heading and the rule.
pub(crate) fn tables(markdown: &str) -> Vec<Vec<Vec<&str>>> {
    let tables = markdown.split("\n\n").filter(|block| block.starts_with('|'));
    tables.map(|table| table.lines().map(cells).collect()).collect()
}

fn cells(row: &str) -> Vec<&str> {
    row.split('|').skip(1).map(str::trim).collect()
}
