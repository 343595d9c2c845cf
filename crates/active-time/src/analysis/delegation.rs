//! Giving a waiting parent its subagents' buckets.
//!
//! All the subagents of a session are laid over one another, so that a moment is generation if any
//! of them streams. That needs no link from a call to its subagent, which old logs do not have.

use foldhash::HashMap;
use rayon::prelude::*;
use session_model::{Conversation, Copied, Corpus, Filter, Host, Millis, Timestamp};

use super::Place;
use crate::Bucket;
use crate::FileTimes;
use crate::cause::Cause;
use crate::clock::OVERHEAD;
use crate::timeline::{Claims, Span, Timeline, overlap};

/// Subagents of subagents, and forks of forks, are followed up this far.
const MAX_DEPTH: usize = 64;

/// A conversation: its file's index, and its own there.
pub(super) type Address = (usize, usize);

#[derive(Debug, Default)]
pub(super) struct Delegation {
    /// For each conversation of each file; empty if there is no subagent.
    members: Vec<Vec<Member>>,
    /// For each family, what its subagents did.
    subagents: Vec<Timeline>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Member {
    /// A family is a session that has subagents, with its forks.
    family: Option<usize>,
    /// For a subagent, the conversation that waited for it, if that wait is in scope.
    parent: Option<Address>,
}

/// A family's main conversations, step by step, and its subagents' time.
#[derive(Clone, Default)]
struct Family {
    steps: Vec<(Timestamp, Option<Address>)>,
    claims: Claims,
}

impl Delegation {
    pub(super) fn of(
        corpus: &Corpus,
        records: &[FileTimes],
        copies: &[Copied],
        filter: &Filter,
    ) -> Self {
        if corpus
            .files
            .iter()
            .flat_map(|file| &file.conversations)
            .all(|one| one.subagent.is_none())
        {
            return Self::default();
        }
        let (mut members, count) = members(corpus, copies);
        let mut families = vec![Family::default(); count];
        let mut first_steps = Vec::new();
        for (index, (file, times)) in corpus.files.iter().zip(records).enumerate() {
            for (own, (track, member)) in times.tracks.iter().zip(&members[index]).enumerate() {
                let Some(family) = member.family.map(|id| &mut families[id]) else { continue };
                if file.conversations[own].subagent.is_none() {
                    family.steps.extend(track.steps.iter().map(|step| {
                        let in_scope = filter.admits_at_any_time(file, &step.origin());
                        (step.span().start, in_scope.then_some((index, own)))
                    }));
                    continue;
                }
                first_steps.extend(
                    track.steps.iter().next().map(|step| ((index, own), step.span().start)),
                );
                for (span, cause) in
                    track.steps.iter().flat_map(|step| track.timeline.within(&step.span()))
                {
                    family.claims.add(span, as_seen_by_parent(cause));
                }
            }
        }
        families.iter_mut().for_each(|family| family.steps.sort_unstable());
        for ((file, own), start) in first_steps {
            let member = &mut members[file][own];
            let steps = member.family.map_or(&[][..], |id| &families[id].steps);
            let begun = steps.partition_point(|&(at, _)| at <= start);
            member.parent = steps.get(begun.saturating_sub(1)).and_then(|&(_, parent)| parent);
        }
        let settle = |mut family: Family| family.claims.settle(&(Timestamp::MIN..Timestamp::MAX));
        Self { members, subagents: families.into_par_iter().map(settle).collect() }
    }

    /// The conversation whose time holds this one's, if this is a subagent and that is in scope.
    #[inline]
    pub(super) fn parent(&self, (file, conversation): Address) -> Option<Address> {
        self.members.get(file)?[conversation].parent
    }

    /// Visits what subagents did during `part` of a `wait` for them. A stretch that none covers is
    /// unlogged or, if it is longer than `away_after`, a person's. A short one is the host's own
    /// time to start or end a subagent.
    pub(super) fn resolve(
        &self,
        place: &Place<'_>,
        wait: &Span,
        part: &Span,
        away_after: Option<Millis>,
        visit: &mut impl FnMut(Span, Cause),
    ) {
        let mut settle = |span: Span, cause| {
            let length = span.end - span.start;
            let cause = match cause {
                Cause::BetweenTurns if away_after.is_some_and(|limit| length > limit) => {
                    Cause::Away
                }
                Cause::BetweenTurns | Cause::Unlogged if length <= OVERHEAD => Cause::Unknown,
                Cause::BetweenTurns => Cause::Unlogged,
                cause => cause,
            };
            if let Some(span) = overlap(&span, part) {
                visit(span, cause);
            }
        };
        let (file, own) = place.address();
        match self.members.get(file).and_then(|members| members[own].family) {
            Some(family) if place.conversation.subagent.is_none() => {
                self.subagents[family].within(wait).for_each(|(span, cause)| settle(span, cause));
            }
            _ => settle(wait.clone(), Cause::BetweenTurns),
        }
    }
}

/// Each conversation's family, and how many families there are.
fn members(corpus: &Corpus, copies: &[Copied]) -> (Vec<Vec<Member>>, usize) {
    let conversations = || corpus.files.iter().flat_map(|file| &file.conversations);
    let mut belongs_to: HashMap<(Host, &str), &str> = conversations()
        .filter_map(|one| Some(((one.host, one.subagent.as_deref()?), one.session.as_str())))
        .collect();
    // Which of two sessions is the fork cannot always be told, and only one has the subagents' logs.
    for copy in copies {
        let dropped = corpus.files[copy.file].conversation(&copy.origin);
        let kept = corpus.files[copy.kept_file].conversation(&copy.kept_origin);
        let [a, b] = [dropped, kept].map(|one| root(&belongs_to, one).1);
        if a != b {
            belongs_to.insert((kept.host, a.max(b)), a.min(b));
        }
    }
    let mut ids = HashMap::default();
    for subagent in conversations().filter(|one| one.subagent.is_some()) {
        let next = ids.len();
        ids.entry(root(&belongs_to, subagent)).or_insert(next);
    }
    let member = |one| Member { family: ids.get(&root(&belongs_to, one)).copied(), parent: None };
    (
        corpus.files.iter().map(|file| file.conversations.iter().map(member).collect()).collect(),
        ids.len(),
    )
}

fn root<'c>(
    belongs_to: &HashMap<(Host, &'c str), &'c str>,
    one: &'c Conversation,
) -> (Host, &'c str) {
    let chain = std::iter::successors(Some(one.session.as_str()), |&id| {
        belongs_to.get(&(one.host, id)).copied()
    });
    (one.host, chain.take(MAX_DEPTH).last().unwrap_or_default())
}

/// One subagent's work outranks another's wait for a person, and its own waits for subagents give
/// way to what those did.
fn as_seen_by_parent(cause: Cause) -> Cause {
    match cause.bucket() {
        Bucket::Tool => Cause::RecordedTool,
        Bucket::Idle => Cause::BackOff,
        _ if cause.is_delegated() => Cause::Unlogged,
        _ => cause,
    }
}
