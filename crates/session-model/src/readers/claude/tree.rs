//! The tree of a transcript's entries, each of which names its parent.

use foldhash::HashMap;

use super::entry::Entry;
use crate::{Identity, Json};

#[derive(Default)]
pub(super) struct Tree {
    /// By uuid: its line, and what else a copy of it would share.
    entries: HashMap<Identity, (u32, Identity)>,
}

impl Tree {
    /// Notes an entry on `line`. Returns `false` if it was there before: a compaction or a resume
    /// may write history again.
    #[inline]
    pub(super) fn insert(&mut self, entry: &Entry<'_>, line: u32) -> bool {
        let Some(uuid) = entry.uuid.str().filter(|_| !entry.is_stream) else { return true };
        let content = entry.stamp_and_kind();
        let (first_line, first) =
            *self.entries.entry(Identity::of(uuid)).or_insert((line, content));
        first_line == line || first != content
    }

    pub(super) fn line_of(&self, uuid: Json<'_>) -> Option<u32> {
        Some(self.entries.get(&Identity::of(uuid.str()?))?.0)
    }
}
