//! A file of entries. It is written once, as a draft, and gets its name only when it is whole.
//!
//! ```text
//! entry │ entry │ … │ index │ where the index starts │ the index's checksum
//! ```
//!
//! Nothing is synced to disk. After a power cut, the checksums turn what was lost into misses.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use bitcode::{Decode, Encode};
use tempfile::NamedTempFile;

use crate::Identity;

const TRAILER: u64 = 16;
const WRITE_BUFFER: usize = 128 << 10;

/// A line of the index.
#[derive(Clone, Copy, Encode, Decode)]
pub(super) struct Item {
    pub(super) log: Identity,
    pub(super) stamp: Identity,
    checksum: Identity,
    start: u64,
    length: u64,
}

pub(super) struct Pack(Mutex<File>);

impl Pack {
    /// The pack and its index, if it is whole and was written under `key`.
    pub(super) fn open(path: &Path, key: Identity) -> Option<(Self, Vec<Item>)> {
        let file = File::open(path).ok()?;
        let end = file.metadata().ok()?.len().checked_sub(TRAILER)?;
        let (pack, mut bytes) = (Self(Mutex::new(file)), Vec::new());
        pack.read(end, TRAILER, &mut bytes)?;
        let (&[start, checksum], _) = bytes.as_chunks() else { return None };
        let [start, checksum] = [start, checksum].map(u64::from_le_bytes);
        pack.read(start, end.checked_sub(start)?, &mut bytes)?;
        let index = (key.and_bytes(&bytes).bits() == checksum).then_some(&bytes)?;
        Some((pack, bitcode::decode(index).ok()?))
    }

    /// Makes `bytes` the entry of `item`, if that is sound.
    pub(super) fn get(&self, item: &Item, bytes: &mut Vec<u8>) -> Option<()> {
        self.read(item.start, item.length, bytes)?;
        (item.stamp.and_bytes(bytes) == item.checksum).then_some(())
    }

    fn read(&self, start: u64, length: u64, bytes: &mut Vec<u8>) -> Option<()> {
        bytes.resize(length.try_into().ok()?, 0);
        let mut file = self.0.lock().ok()?;
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(bytes)).ok()
    }
}

/// A pack that is being written. Dropped, it leaves nothing behind.
pub(super) struct Draft {
    file: BufWriter<NamedTempFile>,
    index: Vec<Item>,
}

impl Draft {
    pub(super) fn new(file: NamedTempFile) -> Self {
        Self { file: BufWriter::with_capacity(WRITE_BUFFER, file), index: Vec::new() }
    }

    pub(super) fn index(&self) -> &[Item] {
        &self.index
    }

    fn end(&self) -> u64 {
        self.index.last().map_or(0, |last| last.start + last.length)
    }

    /// At least the size that the pack would have with one more entry of no length.
    pub(super) fn size(&self) -> u64 {
        self.end() + ((self.index.len() + 2) * size_of::<Item>()) as u64 + TRAILER
    }

    pub(super) fn add(&mut self, log: Identity, stamp: Identity, entry: &[u8]) -> io::Result<()> {
        let (checksum, start, length) = (stamp.and_bytes(entry), self.end(), entry.len() as u64);
        self.index.push(Item { log, stamp, checksum, start, length });
        self.file.write_all(entry)
    }

    /// Makes it the pack at `path`, dated as its `oldest` entry is.
    pub(super) fn finish(
        mut self,
        path: &Path,
        key: Identity,
        oldest: SystemTime,
    ) -> io::Result<()> {
        let index = bitcode::encode(&self.index);
        let trailer = [self.end(), key.and_bytes(&index).bits()].map(u64::to_le_bytes);
        self.file.write_all(&index)?;
        self.file.write_all(trailer.as_flattened())?;
        let file = self.file.into_inner()?;
        file.as_file().set_modified(oldest)?;
        file.persist(path)?;
        Ok(())
    }
}
