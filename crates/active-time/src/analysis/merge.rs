//! Dropping the steps that other files repeat.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use session_model::{Copied, Corpus, Millis, Record};

use crate::FileTimes;

/// Leaves each moment of each conversation in one step, and returns the copies that it dropped.
///
/// The history says which answers are copies. Time takes the best-timed copy of each, which for a
/// run of `tool-ab` is not the one with the most in it.
pub(super) fn count_once(corpus: &Corpus, records: &mut [FileTimes]) -> Vec<Copied> {
    for (file, FileTimes { tracks, steps }) in corpus.files.iter().zip(records.iter_mut()) {
        for step in steps.iter_mut() {
            if let Some(answer) = &step.answer {
                step.identity = file.request(answer.request).identity;
            }
        }
        if tracks.iter().any(|track| track.untimed) {
            steps.retain(|step| !tracks[step.origin.conversation.index()].untimed);
        }
    }
    let copies = corpus.count_once(records.iter_mut().map(|file| &mut file.steps));
    drop_overlaps(corpus, records);
    copies
}

/// A stream and its session file share no identity for time that no answer follows, such as a
/// request that failed for good. Such a step goes if a better one of the same conversation, in
/// another file, overlaps it.
fn drop_overlaps(corpus: &Corpus, records: &mut [FileTimes]) {
    let mut files_of = HashMap::<_, Vec<_>>::default();
    for (index, file) in corpus.files.iter().enumerate() {
        for (own, one) in
            file.conversations.iter().enumerate().filter(|(_, one)| !one.session.is_empty())
        {
            files_of.entry((one.host, &one.session, &one.subagent)).or_default().push((index, own));
        }
    }
    let mut doomed = HashSet::default();
    for logs in files_of.values().filter(|logs| logs.len() > 1) {
        let steps_of = |&(file, own): &(usize, usize)| {
            let steps = records[file]
                .steps
                .iter()
                .filter(move |step| step.origin.conversation.index() == own);
            steps.filter(|step| !step.span.is_empty()).map(move |step| (file, step))
        };
        let mut steps: Vec<_> = logs.iter().flat_map(steps_of).collect();
        steps.sort_by_key(|(_, step)| Reverse((step.answer.is_some(), step.standing())));
        // The steps that stay, as the start of each by its end.
        let mut kept = BTreeMap::new();
        for (file, step) in steps {
            let next = kept.range(step.span.start + Millis(1)..).next();
            if step.answer.is_none() && next.is_some_and(|(_, &start)| start < step.span.end) {
                doomed.insert((file, step.identity));
            } else {
                kept.insert(step.span.end, step.span.start);
            }
        }
    }
    for (file, times) in records.iter_mut().enumerate().filter(|_| !doomed.is_empty()) {
        times.steps.retain(|step| !doomed.contains(&(file, step.identity)));
    }
}
