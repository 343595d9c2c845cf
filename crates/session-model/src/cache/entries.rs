//! One thread's use of a [`Store`]: which entry is a file's, and whether to believe it.

use std::mem;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bitcode::{DecodeOwned, Encode};

use super::store::Store;
use super::stored_log::StoredLog;
use crate::discover::{Candidate, STDIN};
use crate::logs::Reading;
use crate::sidecars::SettledSidecars;
use crate::stamp::Stamp;
use crate::{Identity, LineFault, LogFile, NotASession, source};

type Entry<R> = Result<(SettledSidecars, StoredLog, R), NotASession>;

/// A log, in the state that it is in now.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    log: Identity,
    stamp: Stamp,
}

pub(crate) struct Entries<'s> {
    store: &'s Store,
    working_folder: PathBuf,
    coder: bitcode::Buffer,
    bytes: Vec<u8>,
}

impl<'s> Entries<'s> {
    pub(crate) fn new(store: &'s Store) -> Self {
        let working_folder = std::env::current_dir().unwrap_or_default();
        Self { store, working_folder, coder: bitcode::Buffer::new(), bytes: Vec::new() }
    }

    /// None for a file that could change with no sign of it.
    pub(crate) fn slot(&self, file: &Candidate) -> Option<Slot> {
        let Candidate { path, key, .. } = file;
        // The journal is looked at first: what leaves it goes into the file, and changes the stamp.
        if path == Path::new(STDIN) || (key.is_some() && !source::is_at_rest(path)) {
            return None;
        }
        let stamp = Stamp::of(&path.metadata().ok()?)?;
        // Readers go by a log's name and place too.
        let place = self.working_folder.join(path);
        let log = (place.iter().map(|name| name.as_encoded_bytes()))
            .chain(key.iter().map(|key| key.id.as_bytes()))
            .fold(Identity::default(), Identity::and_bytes);
        Some(Slot { log, stamp })
    }

    /// What reading the log at `path` would give, if that is known.
    pub(crate) fn get<R: DecodeOwned>(&mut self, slot: Slot, path: &Path) -> Option<Reading<R>> {
        self.store.get(slot.log, slot.stamp.identity, &mut self.bytes)?;
        match self.coder.decode::<Entry<R>>(&self.bytes).ok()? {
            Ok((sidecars, log, records)) => {
                sidecars.are_unchanged().then(|| Ok((log.at(path.into()), records)))
            }
            Err(reason) => Some(Err(reason)),
        }
    }

    /// Calls `read`, and keeps what it gives if that will hold for as long as the stamp does. A log
    /// that grows meanwhile never has that stamp again.
    pub(crate) fn fill<R: Encode>(
        &mut self,
        slot: Slot,
        read: impl FnOnce() -> Reading<R>,
    ) -> Reading<R> {
        // A first run waits out a short tick, so as to keep logs that were copied just before it.
        if self.store.was_empty()
            && let Ok(rest) = slot.stamp.settles.duration_since(SystemTime::now())
            && rest <= Stamp::FINE_TICK
        {
            std::thread::sleep(rest);
        }
        let began = SystemTime::now();
        let reading = read();
        if began < slot.stamp.settles || may_have_been_cut_off(&reading) {
            return reading;
        }
        let mut path = PathBuf::new();
        let entry: Entry<R> = match reading {
            Ok((mut log, records)) => {
                let Some(sidecars) = mem::take(&mut log.sidecars).settled(began) else {
                    return Ok((log, records));
                };
                path = mem::take(&mut log.path);
                Ok((sidecars, log.into(), records))
            }
            Err(reason) => Err(reason),
        };
        self.store.put(slot.log, slot.stamp.identity, self.coder.encode(&entry));
        entry.map(|(_, log, records)| (log.at(path), records))
    }
}

/// A failure to read may be gone next time, although the file is the same.
fn may_have_been_cut_off<R>(reading: &Reading<R>) -> bool {
    match reading {
        Ok((LogFile { skipped_lines: located, skipped_line_count, .. }, _)) => {
            *skipped_line_count > located.len() as u64
                || located.iter().any(|line| matches!(line.fault, LineFault::Unreadable(_)))
        }
        Err(reason) => reason.needs_attention(),
    }
}
