//! Counting copied history once.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::{Corpus, Identity, Origin, Provenance};

/// Something a fold keeps that forks, resumed sessions and echoes may repeat.
pub trait Record {
    /// What it shares with its copies.
    fn identity(&self) -> Identity;

    /// Further identities. Records that share any identity are copies of one another.
    fn aliases(&self) -> impl Iterator<Item = Identity> + Clone
    where
        Self: Sized,
    {
        std::iter::empty()
    }

    /// Where it was logged.
    fn origin(&self) -> &Origin;

    /// Of several copies, the one that stands highest counts. See [`Provenance::standing`].
    fn standing(&self) -> u64;

    /// Called on a record that lost to another of its own conversation. To stay all the same,
    /// it clears what would count twice and returns `true`.
    fn stays_as_repeat(&mut self) -> bool {
        false
    }
}

/// A record that was dropped as a copy, and the one that was kept. Files are indices into
/// [`Corpus::files`].
#[derive(Clone, Copy, Debug)]
pub struct Copied {
    /// The copy's file.
    pub file: usize,
    /// Where it stood there.
    pub origin: Origin,
    /// The file of the record that counts.
    pub kept_file: usize,
    /// Where that stands.
    pub kept_origin: Origin,
}

impl Provenance {
    /// A [standing](Record::standing) that goes by provenance first, and then by `completeness`:
    /// any measure of how much of the story a copy has.
    pub fn standing(self, completeness: u64) -> u64 {
        const COMPLETENESS_BITS: u32 = 32;
        (self as u64) << COMPLETENESS_BITS | completeness.min((1 << COMPLETENESS_BITS) - 1)
    }
}

impl Corpus {
    /// Leaves one record of each identity in `records`, which has a list for each file, and
    /// says what became of the others.
    ///
    /// The record that stays has the highest [standing](Record::standing). On a tie it is not a
    /// subagent's, and is in the file that began first, then in the one that ended first. File names
    /// decide last. No record of a converted log stays when the host's own log is at hand.
    pub fn count_once<'a, R: Record + 'a>(
        &self,
        records: impl IntoIterator<Item = &'a mut Vec<R>>,
    ) -> Vec<Copied> {
        let mut lists: Vec<_> = records.into_iter().take(self.files.len()).collect();
        let mut copied = Vec::new();
        for (file, list) in lists.iter_mut().enumerate().filter(|_| !self.retold.is_empty()) {
            list.retain(|record| {
                let origin = *record.origin();
                let own_log = self.retold.get(&(file, origin.conversation));
                copied.extend(own_log.map(|&(kept_file, conversation)| {
                    let kept_origin = Origin { conversation, ..Origin::default() };
                    Copied { file, origin, kept_file, kept_origin }
                }));
                own_log.is_none()
            });
        }
        let copies = Copies::among((0..).zip(&lists).flat_map(|(file, list)| {
            (0..).zip(list.iter()).flat_map(move |(row, record)| {
                let keys = std::iter::once(record.identity()).chain(record.aliases());
                keys.map(move |key| (key, Address { file, row }))
            })
        }));

        let mut losers = Vec::new();
        for group in copies.groups() {
            let Some(kept) = group.clone().min_by_key(|at| {
                let record = &lists[at.file()][at.row()];
                self.rank(at.file(), record.origin(), record.standing())
            }) else {
                continue;
            };
            let (kept_file, kept_origin) = (kept.file(), *lists[kept.file()][kept.row()].origin());
            for at in group.filter(|&at| at != kept) {
                let (file, record) = (at.file(), &mut lists[at.file()][at.row()]);
                let origin = *record.origin();
                let is_repeat =
                    (file, origin.conversation) == (kept_file, kept_origin.conversation);
                if !(is_repeat && record.stays_as_repeat()) {
                    losers.push(at);
                    copied.push(Copied { file, origin, kept_file, kept_origin });
                }
            }
        }
        losers.sort_unstable();
        for of_file in losers.chunk_by(|a, b| a.file == b.file) {
            let mut doomed = of_file.iter().map(|at| at.row).peekable();
            let mut rows = 0..;
            lists[of_file[0].file()]
                .retain(|_| doomed.next_if_eq(&rows.next().unwrap_or(0)).is_none());
        }
        copied
    }

    /// Of several copies, the least by this counts.
    pub(crate) fn rank(&self, file: usize, origin: &Origin, standing: u64) -> impl Ord + use<> {
        let file = &self.files[file];
        (Reverse(standing), file.conversation(origin).subagent.is_some(), file.span)
    }
}

/// A record's file, and its place in that file's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub(crate) file: u32,
    pub(crate) row: u32,
}

impl Address {
    pub(crate) fn new(file: usize, row: usize) -> Self {
        Self { file: file as u32, row: row as u32 }
    }

    pub(crate) fn file(self) -> usize {
        self.file as usize
    }

    pub(crate) fn row(self) -> usize {
        self.row as usize
    }
}

/// The records that have copies, each after the first of its group.
pub(crate) struct Copies(Vec<(Address, Address)>);

impl Copies {
    /// Groups the records that share any key, directly or through others.
    pub(crate) fn among(keys: impl Iterator<Item = (Identity, Address)> + Clone) -> Self {
        let mut suspects = suspects(keys);
        suspects.sort_unstable();
        suspects.dedup();

        // Each record points to an earlier one of its group, and the first to nothing.
        let mut earlier = HashMap::default();
        for pair in suspects.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let [a, b] = [pair[0].1, pair[1].1].map(|at| first_of(at, &mut earlier));
            if a != b {
                earlier.insert(a.max(b), a.min(b));
            }
        }
        let later: Vec<_> = earlier.keys().copied().collect();
        let members = later.into_iter().map(|at| (first_of(at, &mut earlier), at));
        let mut members: Vec<_> = members.collect();
        members.sort_unstable();
        Self(members)
    }

    /// Each group of two or more, in order of file and row.
    pub(crate) fn groups(&self) -> impl Iterator<Item = impl Iterator<Item = Address> + Clone> {
        let groups = self.0.chunk_by(|a, b| a.0 == b.0);
        groups.map(|group| std::iter::once(group[0].0).chain(group.iter().map(|&(_, at)| at)))
    }
}

/// Follows `earlier` to its end, and halves the way for next time.
fn first_of(mut at: Address, earlier: &mut HashMap<Address, Address>) -> Address {
    while let Some(&next) = earlier.get(&at) {
        let after_next = earlier.get(&next).copied().unwrap_or(next);
        earlier.insert(at, after_next);
        at = after_next;
    }
    at
}

/// The keys that may occur twice. Most do not, and a small bit table clears them far faster than a
/// hash map of every identity would.
fn suspects(keys: impl Iterator<Item = (Identity, Address)> + Clone) -> Vec<(Identity, Address)> {
    let words = (keys.clone().count() / 4).next_power_of_two();
    let slot =
        |key: Identity| ((key.bits() >> 6) as usize & (words - 1), 1u64 << (key.bits() % 64));

    let mut seen_once_and_twice = vec![(0u64, 0u64); words];
    keys.clone().for_each(|(key, _)| {
        let (word, bit) = slot(key);
        let (once, twice) = &mut seen_once_and_twice[word];
        *twice |= *once & bit;
        *once |= bit;
    });
    let mut suspects = Vec::new();
    keys.for_each(|(key, at)| {
        let (word, bit) = slot(key);
        if seen_once_and_twice[word].1 & bit != 0 {
            suspects.push((key, at));
        }
    });
    suspects
}
