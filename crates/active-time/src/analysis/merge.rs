//! Marking the steps that other conversations repeat.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use rayon::prelude::*;
use session_model::{Copied, Corpus, Counted, Identity, LogFile, Millis, Origin, Record};

use super::delegation::Address;
use crate::FileTimes;
use crate::record::Track;
use crate::step::{State, Step};

/// A step that may have copies.
struct Candidate {
    identity: Identity,
    origin: Origin,
    standing: u64,
    index: usize,
    has_time: bool,
    /// What it is if it stays.
    state: State,
}

impl Record for Candidate {
    fn identity(&self) -> Identity {
        self.identity
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn standing(&self) -> u64 {
        self.standing
    }

    /// Its time is its own, even if its answer is logged twice.
    fn stays_as_repeat(&mut self) -> bool {
        self.state = State::Repeat;
        self.has_time
    }
}

/// Leaves each moment of each conversation in one step, and returns the copies that it found.
///
/// The history says which answers have copies. Time takes the best-timed copy of each, which for a
/// run of `tool-ab` is not the one with the most in it.
pub(super) fn count_once(corpus: &Corpus, records: &mut [FileTimes]) -> Vec<Copied> {
    let copied_requests = corpus.files.par_iter().flat_map_iter(|file| {
        file.requests.iter().filter(|row| row.counted != Counted::Here).map(|row| row.identity)
    });
    let mut shared: HashSet<_> = copied_requests.collect();
    let tracks = records.iter().flat_map(|file| &file.tracks);
    shared.extend(tracks.flat_map(|track| &track.steps.identities));

    let files = corpus.files.par_iter().zip(&mut *records);
    let mut kept: Vec<_> =
        files.map(|(file, times)| take_candidates(file, times, &shared)).collect();
    let copies = corpus.count_once(&mut kept);
    for (times, kept) in records.iter_mut().zip(kept) {
        for Candidate { origin, index, state, .. } in kept {
            times.tracks[origin.conversation.index()].steps.stored[index].state = state;
        }
    }
    mark_overlaps(corpus, records);
    copies
}

/// The steps of a file that have no answer, or one whose identity is `shared`. Each is marked as a
/// copy until it is known to stay.
fn take_candidates(
    file: &LogFile,
    times: &mut FileTimes,
    shared: &HashSet<Identity>,
) -> Vec<Candidate> {
    let mut found = Vec::new();
    for (Track { steps, .. }, conversation) in times.tracks.iter_mut().zip(&file.conversations) {
        let mut own = steps.identities.iter().copied();
        for index in 0..steps.stored.len() {
            let step = steps.get(index);
            let identity = match step.answer() {
                Some(answer) => Some(file.request(answer.request).identity),
                None => own.next(),
            };
            let Some(identity) = identity.filter(|it| shared.contains(it)) else { continue };
            found.push(Candidate {
                identity,
                origin: step.origin(),
                standing: step.standing(conversation.subagent.is_none()),
                index,
                has_time: !step.span().is_empty(),
                state: std::mem::replace(&mut steps.stored[index].state, State::Copy),
            });
        }
    }
    found
}

/// A stream and its session file share no identity for time that no answer follows, such as a
/// request that failed for good. Such a step goes if a better one of the same conversation, in
/// another file, overlaps it.
fn mark_overlaps(corpus: &Corpus, records: &mut [FileTimes]) {
    let conversation = |&(file, own): &Address| &corpus.files[file].conversations[own];
    let name = |address: &Address| {
        let one = conversation(address);
        (one.host, &one.session, &one.subagent)
    };
    let all = records
        .iter()
        .enumerate()
        .flat_map(|(file, times)| (0..times.tracks.len()).map(move |own| (file, own)));
    let mut named = Vec::from_iter(all.filter(|address| !conversation(address).session.is_empty()));
    named.par_sort_by_key(name);

    for logs in named.chunk_by(|a, b| name(a) == name(b)).filter(|logs| logs.len() > 1) {
        let is_main = conversation(&logs[0]).subagent.is_none();
        let steps = logs.iter().flat_map(|&(file, own)| {
            records[file].tracks[own].steps.iter().map(move |step| ((file, own), step))
        });
        for ((file, own), index) in overlapped(steps.collect(), is_main) {
            records[file].tracks[own].steps.stored[index].state = State::Copy;
        }
    }
}

fn overlapped(mut steps: Vec<(Address, Step<'_>)>, is_main: bool) -> Vec<(Address, usize)> {
    steps.retain(|(_, step)| !step.span().is_empty());
    steps.sort_by_key(|(_, step)| Reverse((step.answer().is_some(), step.standing(is_main))));
    // The steps that stay, as the start of each by its end.
    let (mut kept, mut found) = (BTreeMap::new(), Vec::new());
    for (address, step) in steps {
        let span = step.span();
        let next = kept.range(span.start + Millis(1)..).next();
        if step.answer().is_none() && next.is_some_and(|(_, &start)| start < span.end) {
            found.push((address, step.index));
        } else {
            kept.insert(span.end, span.start);
        }
    }
    found
}
