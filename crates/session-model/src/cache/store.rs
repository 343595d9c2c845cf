//! The packs of one key, as a map from a log to its entry.
//!
//! A run writes one pack, of the logs that it had to read, since creating a file for each would take
//! longer than encoding them all. No pack is ever changed, so processes need not wait for each other.
//!
//! The new pack also takes in the latest ones, for as long as they are at most twice its size. Sizes
//! then fall by halves, so packs stay few and a large one is seldom copied.

use std::io;
use std::sync::Mutex;
use std::time::SystemTime;

use foldhash::HashMap;

use super::folder::{Folder, PackFile};
use super::pack::{Draft, Item, Pack};
use crate::Identity;

pub(crate) struct Store {
    folder: Folder,
    key: Identity,
    /// Oldest first.
    packs: Vec<(PackFile, Pack)>,
    /// For each log, the last pack that has it, and where.
    index: HashMap<Identity, (usize, Item)>,
    /// None once writing has failed.
    draft: Mutex<Option<Draft>>,
}

impl Store {
    pub(super) fn open(folder: Folder, key: Identity) -> Self {
        let (mut packs, mut index) = (Vec::new(), HashMap::default());
        for file in folder.packs(key) {
            let Some((pack, items)) = Pack::open(&file.path, key) else {
                file.remove();
                continue;
            };
            index.extend(items.into_iter().map(|item| (item.log, (packs.len(), item))));
            packs.push((file, pack));
        }
        let draft = Mutex::new(folder.new_draft().ok().map(Draft::new));
        Self { folder, key, packs, index, draft }
    }

    pub(super) fn was_empty(&self) -> bool {
        self.packs.is_empty()
    }

    /// Makes `bytes` the entry of `log`, if there is a sound one with this `stamp`.
    pub(super) fn get(&self, log: Identity, stamp: Identity, bytes: &mut Vec<u8>) -> Option<()> {
        let (pack, item) = self.index.get(&log).filter(|(_, item)| item.stamp == stamp)?;
        self.packs[*pack].1.get(item, bytes)
    }

    /// Keeps `entry` for later runs, if there is room.
    pub(super) fn put(&self, log: Identity, stamp: Identity, entry: &[u8]) {
        if let Ok(mut draft) = self.draft.lock() {
            draft.take_if(|draft| {
                self.has_room(draft, entry.len() as u64) && draft.add(log, stamp, entry).is_err()
            });
        }
    }

    fn has_room(&self, draft: &Draft, more: u64) -> bool {
        draft.size().saturating_add(more) <= self.folder.limit.0
    }

    /// Shows other runs what was put.
    pub(crate) fn close(mut self) {
        let draft = self.draft.get_mut().ok().and_then(Option::take);
        if let Some(draft) = draft.filter(|draft| !draft.index().is_empty()) {
            // A failure costs only the time to read those logs again.
            _ = self.finish(draft);
            self.folder.tidy();
        }
    }

    fn finish(&mut self, mut draft: Draft) -> io::Result<()> {
        for item in draft.index() {
            self.index.remove(&item.log);
        }
        let (mut oldest, mut kept, mut bytes) = (SystemTime::now(), self.packs.len(), Vec::new());
        for (place, (file, pack)) in self.packs.iter().enumerate().rev() {
            if file.size > 2 * draft.size() || !self.has_room(&draft, file.size) {
                break;
            }
            for (_, item) in self.index.values().filter(|(pack, _)| *pack == place) {
                if pack.get(item, &mut bytes).is_some() {
                    draft.add(item.log, item.stamp, &bytes)?;
                    oldest = oldest.min(file.written);
                }
            }
            kept = place;
        }
        let last = self.packs.last().map(|(file, _)| file);
        draft.finish(&self.folder.path_after(last, self.key), self.key, oldest)?;
        self.packs[kept..].iter().for_each(|(file, _)| file.remove());
        Ok(())
    }
}
