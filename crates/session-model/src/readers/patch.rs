//! The files that a patch touches.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use smallvec::SmallVec;

use crate::readers::sink::NewCall;
use crate::{Json, Role};

pub(super) const OPENING: &str = "*** Begin Patch";

#[derive(Default)]
pub(super) struct Patch<'a> {
    /// The first file that it updates, if any, comes first.
    files: SmallVec<[&'a str; 4]>,
    updates: bool,
}

impl<'a> Patch<'a> {
    pub(super) fn of_text(text: &'a str) -> Self {
        let mut patch = Self::default();
        static HEADING: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("\n*** "));
        for start in HEADING.find_iter(text.as_bytes()) {
            let line = text[start + 1..].lines().next().unwrap_or_default();
            match line.split_once(": ") {
                Some(("*** Update File", path)) => patch.add(path.trim(), true),
                Some(("*** Add File" | "*** Delete File" | "*** Move to", path)) => {
                    patch.add(path.trim(), false);
                }
                _ => {}
            }
        }
        patch
    }

    /// From an event's `changes`.
    pub(super) fn of_changes(changes: Json<'a>) -> Self {
        let mut patch = Self::default();
        for (path, change) in changes.members() {
            patch.add(path, change.get("type").text() == "update");
            patch.files.extend(change.get("move_path").str());
        }
        patch
    }

    fn add(&mut self, path: &'a str, is_update: bool) {
        if is_update && !self.updates {
            self.files.insert(0, path);
            self.updates = true;
        } else if self.files.last() != Some(&path) {
            self.files.push(path);
        }
    }

    /// `call` as one that applies this patch. If it only adds or deletes files, it is a write.
    pub(super) fn applied_by<'c>(&'c self, call: NewCall<'c>) -> NewCall<'c> {
        let Some((&path, more_paths)) = self.files.split_first() else { return call };
        let role = if self.updates { Role::Edit } else { Role::Write };
        NewCall { role: Some(role), path: Some(path), more_paths, command: None, ..call }
    }
}

/// If Codex takes a shell command for a patch: the folder that it changes to, and the rest.
#[inline]
pub(super) fn in_shell(command: &str) -> Option<(Option<&str>, &str)> {
    let (folder, rest) = match command.strip_prefix("cd ").and_then(|rest| rest.split_once('&')) {
        Some((folder, rest)) => {
            (Some(folder.trim().trim_matches(['"', '\''])), rest.strip_prefix('&')?.trim_start())
        }
        None => (None, command),
    };
    (rest.starts_with("apply_patch") || rest.starts_with("applypatch")).then_some((folder, rest))
}
