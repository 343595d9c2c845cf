//! Counting copied history once.

use std::cmp::Reverse;

use crate::{Corpus, Identity, Origin, Provenance};

/// Something a fold keeps that forks, resumed sessions and echoes may repeat.
pub trait Record {
    /// What it shares with its copies.
    fn identity(&self) -> Identity;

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
    /// The record that stays has the highest [standing](Record::standing); on a tie it is in the
    /// file that began first, then in the one that ended first. File names decide last.
    pub fn count_once<'a, R: Record + 'a>(
        &self,
        records: impl IntoIterator<Item = &'a mut Vec<R>>,
    ) -> Vec<Copied> {
        let mut lists: Vec<_> = records.into_iter().take(self.files.len()).collect();
        let mut suspects = suspects(&lists);
        suspects.sort_unstable();

        let (mut losers, mut copied) = (Vec::new(), Vec::new());
        for copies in suspects.chunk_by(|a, b| a.0 == b.0).filter(|copies| copies.len() > 1) {
            let places = copies.iter().map(|&(_, file, index)| (file as usize, index as usize));
            let Some(winner) = places.clone().min_by_key(|&(file, index)| {
                (Reverse(lists[file][index].standing()), self.files[file].span)
            }) else {
                continue;
            };
            let (kept_file, kept_origin) = (winner.0, *lists[winner.0][winner.1].origin());
            for (file, index) in places.filter(|&place| place != winner) {
                let record = &mut lists[file][index];
                let origin = *record.origin();
                let is_repeat =
                    (file, origin.conversation) == (kept_file, kept_origin.conversation);
                if !(is_repeat && record.stays_as_repeat()) {
                    losers.push((file, index));
                    copied.push(Copied { file, origin, kept_file, kept_origin });
                }
            }
        }
        losers.sort_unstable();
        for of_file in losers.chunk_by(|a, b| a.0 == b.0) {
            let mut doomed = of_file.iter().map(|&(_, index)| index).peekable();
            let mut indices = 0..;
            lists[of_file[0].0]
                .retain(|_| doomed.next_if_eq(&indices.next().unwrap_or(0)).is_none());
        }
        copied
    }
}

/// The records that may have a copy. Most have none, and a small bit table clears them far faster
/// than a hash map of every identity would.
fn suspects<R: Record>(lists: &[&mut Vec<R>]) -> Vec<(Identity, u32, u32)> {
    let count: usize = lists.iter().map(|list| list.len()).sum();
    let words = (count / 4).next_power_of_two();
    let slot = |identity: Identity| {
        ((identity.bits() >> 6) as usize % words, 1u64 << (identity.bits() % 64))
    };

    let mut seen_once_and_twice = vec![(0u64, 0u64); words];
    for record in lists.iter().flat_map(|list| list.iter()) {
        let (word, bit) = slot(record.identity());
        let (once, twice) = &mut seen_once_and_twice[word];
        *twice |= *once & bit;
        *once |= bit;
    }
    let mut suspects = Vec::new();
    for (file, list) in (0..).zip(lists) {
        for (index, record) in (0..).zip(list.iter()) {
            let (word, bit) = slot(record.identity());
            if seen_once_and_twice[word].1 & bit != 0 {
                suspects.push((record.identity(), file, index));
            }
        }
    }
    suspects
}
