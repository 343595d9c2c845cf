//! Reading commits, and choosing those that can be tasks.

use std::collections::HashSet;
use std::path::Path;

use super::Reason;
use super::paths::{Role, ending};
use crate::runner::error::Result;
use crate::runner::{files, git};

/// A larger change is more than a run does in its few minutes, or is several changes.
const MOST_SOURCE_FILES: usize = 6;
const MOST_SOURCE_LINES: usize = 400;
const MOST_FILES: usize = 40;

/// A commit, and its first parent unless the history ends with it.
#[derive(Clone, Debug)]
pub(super) struct Commit {
    pub(super) id: String,
    pub(super) parent: Option<String>,
    pub(super) message: String,
}

/// A commit that changes both source and tests.
pub(super) struct Candidate<'a> {
    pub(super) commit: &'a Commit,
    pub(super) parent: &'a str,
    pub(super) changes: Vec<Change>,
}

/// One file before and after a commit.
pub(super) struct Change {
    pub(super) path: String,
    pub(super) role: Role,
    pub(super) executable: bool,
    pub(super) old: Option<Vec<u8>>,
    pub(super) new: Option<Vec<u8>>,
}

impl Commit {
    /// The first-parent commits of `range`, newest first.
    pub(super) fn list(checkout: &Path, range: &str, most: Option<usize>) -> Result<Vec<Self>> {
        let most = format!("--max-count={}", most.map_or("-1".into(), |most| most.to_string()));
        let log = ["log", "--first-parent", "--no-show-signature", "-z", "--format=%H %P%n%B"];
        let log =
            git::ask(checkout, &[&log[..], &[&most, "--end-of-options", range, "--"]].concat())?;
        let read = |entry: &str| {
            let (ids, message) = entry.split_once('\n')?;
            let mut ids = ids.split_whitespace().map(str::to_owned);
            Some(Self { id: ids.next()?, parent: ids.next(), message: message.into() })
        };
        Ok(String::from_utf8_lossy(&log).split('\0').filter_map(read).collect())
    }

    pub(super) fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// Its changes, or why it can be no task. With `any_size`, a large one can.
    pub(super) fn candidate(
        &self,
        checkout: &Path,
        any_size: bool,
    ) -> Result<std::result::Result<Candidate<'_>, Reason>> {
        let Some(parent) = &self.parent else { return Ok(Err(Reason::NoParent)) };
        let diff =
            ["diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", parent, &self.id];
        let Ok(diff) = String::from_utf8(git::ask(checkout, &diff)?) else {
            return Ok(Err(Reason::Unusual));
        };
        let (entries, source_lines) = parse_diff(&diff);
        let count = |role| entries.iter().filter(|entry| entry.role == role).count();
        let may_hold_tests = entries.iter().any(|entry| ending(entry.path) == "rs");
        let is_large = count(Role::Source) > MOST_SOURCE_FILES
            || source_lines > MOST_SOURCE_LINES
            || entries.len() > MOST_FILES;
        let is_special =
            |entry: &Entry<'_>| entry.modes.iter().any(|it| ["120000", "160000"].contains(it));
        let objections = [
            (count(Role::Source) == 0, Reason::NoSource),
            (count(Role::Test) == 0 && !may_hold_tests, Reason::NoTests),
            (is_large && !any_size, Reason::TooLarge),
            (entries.iter().any(is_special), Reason::Unusual),
        ];
        if let Some((_, reason)) = objections.into_iter().find(|(holds, _)| *holds) {
            return Ok(Err(reason));
        }
        let needed = entries.iter().filter(|entry| entry.role != Role::Document);
        let changes = needed.map(|entry| entry.read(checkout)).collect::<Result<_>>()?;
        let candidate = Candidate { commit: self, parent, changes };
        Ok(if candidate.tests().next().is_some() { Ok(candidate) } else { Err(Reason::NoTests) })
    }
}

impl Candidate<'_> {
    pub(super) fn with_role(&self, role: Role) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.role == role)
    }

    /// The files that it leaves with new or changed tests.
    pub(super) fn tests(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|it| {
            (it.role == Role::Test && it.new.is_some()) || it.changed_test_module().is_some()
        })
    }

    /// The same for a fix that was applied again, or reverted.
    pub(super) fn fingerprint(&self) -> String {
        let sources = self.with_role(Role::Source).flat_map(|change| {
            let [old, new] = [&change.old, &change.new].map(|it| text(it.as_deref()));
            only_in(new, old).chain(only_in(old, new)).map(|line| [&change.path, line].concat())
        });
        let mut lines: Vec<_> = sources.collect();
        lines.sort();
        // Lines that only moved tell nothing.
        if lines.is_empty() { self.commit.id.clone() } else { files::digest(lines) }
    }
}

impl Change {
    /// The module of tests that ends a Rust source file, if the commit changes it.
    pub(super) fn changed_test_module(&self) -> Option<&str> {
        let [(_, old), (_, new)] = self.parts();
        (self.role == Role::Source && !new.is_empty() && new != old).then_some(new)
    }

    /// The lines that it adds outside tests.
    pub(super) fn added(&self) -> impl Iterator<Item = &str> {
        let [(old, _), (new, _)] = self.parts();
        only_in(new, old)
    }

    /// The lines that it adds to tests.
    pub(super) fn added_tests(&self) -> impl Iterator<Item = &str> {
        let [(_, old), (_, new)] = self.parts();
        only_in(new, old)
    }

    /// Before and after: what is not tests, and what is.
    pub(super) fn parts(&self) -> [(&str, &str); 2] {
        [&self.old, &self.new].map(|bytes| {
            let text = text(bytes.as_deref());
            let opens_module = |(at, mark): &(usize, &str)| {
                let line = text[at + mark.len()..].lines().next().unwrap_or_default();
                line.starts_with("mod ") && line.ends_with('{')
            };
            let module = || text.match_indices("\n#[cfg(test)]\n").find(opens_module);
            text.split_at(match self.role {
                Role::Test => 0,
                _ if ending(&self.path) == "rs" => module().map_or(text.len(), |(at, _)| at + 1),
                _ => text.len(),
            })
        })
    }
}

/// Nothing, for a file that is missing or is no text.
fn text(bytes: Option<&[u8]>) -> &str {
    bytes.and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or_default()
}

fn only_in<'a>(text: &'a str, other: &'a str) -> impl Iterator<Item = &'a str> {
    let known: HashSet<_> = other.lines().map(str::trim).collect();
    text.lines().filter(move |line| !known.contains(line.trim()))
}

/// A line of git's raw diff. The pairs are before and after.
struct Entry<'a> {
    path: &'a str,
    role: Role,
    modes: [&'a str; 2],
    blobs: [&'a str; 2],
}

impl Entry<'_> {
    fn read(&self, checkout: &Path) -> Result<Change> {
        let [old, new] = [0, 1].map(|side| {
            let read = || git::ask(checkout, &["cat-file", "blob", self.blobs[side]]);
            (self.modes[side] != "000000").then(read).transpose()
        });
        let executable = self.modes[1] == "100755";
        Ok(Change { path: self.path.into(), role: self.role, executable, old: old?, new: new? })
    }
}

/// The files of `--raw --numstat -z`, and how many lines of source it adds and removes.
fn parse_diff(diff: &str) -> (Vec<Entry<'_>>, usize) {
    let (mut fields, mut entries, mut lines) = (diff.split('\0'), Vec::new(), 0);
    while let Some(field) = fields.next() {
        if let Some(raw) = field.strip_prefix(':')
            && let [old_mode, mode, old_blob, blob, _] = raw.split(' ').collect::<Vec<_>>()[..]
            && let Some(path) = fields.next()
        {
            let (modes, blobs) = ([old_mode, mode], [old_blob, blob]);
            entries.push(Entry { path, role: Role::of(path), modes, blobs });
        } else if let [added, removed, path] = field.splitn(3, '\t').collect::<Vec<_>>()[..]
            && Role::of(path) == Role::Source
        {
            lines +=
                [added, removed].iter().flat_map(|count| count.parse::<usize>()).sum::<usize>();
        }
    }
    (entries, lines)
}
