//! Giving a waiting parent its subagents' buckets.
//!
//! All the subagents of a session are laid over one another, so that a moment is generation if any
//! of them streams. That needs no link from a call to its subagent, which old logs do not have.

use foldhash::HashMap;
use session_model::{Corpus, Filter, Host, Millis, Timestamp};

use super::Place;
use crate::FileTimes;
use crate::bucket::{Bucket, Cause};
use crate::timeline::{Claims, Span, Timeline, overlap};

/// A subagent's subagent is followed up this far.
const MAX_DEPTH: usize = 16;

/// A conversation: its file's index, and its own there.
type Address = (usize, usize);

#[derive(Debug, Default)]
pub(super) struct Delegation {
    /// For each conversation of each file, the family it belongs to.
    family_of: Vec<Vec<Option<usize>>>,
    families: Vec<Family>,
}

/// A session that has subagents.
#[derive(Debug, Default)]
struct Family {
    parent: Option<Address>,
    subagents: Timeline,
}

impl Delegation {
    pub(super) fn of(corpus: &Corpus, records: &[FileTimes]) -> Self {
        let conversations = || corpus.files.iter().flat_map(|file| &file.conversations);
        let works_for: HashMap<(Host, &str), &str> = conversations()
            .filter_map(|one| Some(((one.host, one.subagent.as_deref()?), one.session.as_str())))
            .collect();
        let root = |host, session| {
            let chain =
                std::iter::successors(Some(session), |&id| works_for.get(&(host, id)).copied());
            (host, chain.take(MAX_DEPTH).last().unwrap_or(session))
        };
        let mut ids = HashMap::default();
        for subagent in conversations().filter(|one| one.subagent.is_some()) {
            let next = ids.len();
            ids.entry(root(subagent.host, &subagent.session)).or_insert(next);
        }
        let family_of: Vec<Vec<_>> = (corpus.files.iter())
            .map(|file| {
                file.conversations
                    .iter()
                    .map(|one| ids.get(&root(one.host, &one.session)).copied())
                    .collect()
            })
            .collect();

        let mut families: Vec<(Option<Address>, Claims)> = vec![Default::default(); ids.len()];
        for (file_index, (file, times)) in corpus.files.iter().zip(records).enumerate() {
            for step in &times.steps {
                let index = step.origin.conversation.index();
                let Some(family) = family_of[file_index][index] else { continue };
                let (parent, claims) = &mut families[family];
                if file.conversations[index].subagent.is_none() {
                    parent.get_or_insert((file_index, index));
                    continue;
                }
                for (span, cause) in times.tracks[index].timeline.within(&step.span) {
                    claims.add(span, as_seen_by_parent(cause));
                }
            }
        }
        let settle = |(parent, mut claims): (_, Claims)| Family {
            parent,
            subagents: claims.settle(&(Timestamp::MIN..Timestamp::MAX)),
        };
        Self { family_of, families: families.into_iter().map(settle).collect() }
    }

    fn family(&self, file: usize, conversation: usize) -> Option<&Family> {
        Some(&self.families[self.family_of[file][conversation]?])
    }

    pub(super) fn parent(&self, place: &Place<'_>) -> Option<Address> {
        self.family(place.file_index, place.step.origin.conversation.index())?.parent
    }

    /// Whether a conversation is a subagent whose parent is in scope.
    #[inline]
    pub(super) fn is_nested(
        &self,
        file: usize,
        conversation: usize,
        filter: &Filter,
        corpus: &Corpus,
    ) -> bool {
        let in_scope = |(file, index): Address| {
            let file = &corpus.files[file];
            filter.admits_conversation(&file.conversations[index])
                && (filter.model.is_none()
                    || file.models.iter().any(|model| filter.admits_model(Some(model))))
        };
        corpus.files[file].conversations[conversation].subagent.is_some()
            && self
                .family(file, conversation)
                .and_then(|family| family.parent)
                .is_some_and(in_scope)
    }

    /// Visits what subagents did during `part` of a wait for them. A stretch that none covers is
    /// unsplit or, if it is longer than `away_after`, a person's.
    pub(super) fn resolve(
        &self,
        place: &Place<'_>,
        wait: &Span,
        part: &Span,
        away_after: Option<Millis>,
        visit: &mut impl FnMut(Span, Cause),
    ) {
        let mut settle = |span: Span, cause| {
            let cause = match cause {
                Cause::BetweenTurns
                    if away_after.is_some_and(|limit| span.end - span.start > limit) =>
                {
                    Cause::Away
                }
                Cause::BetweenTurns => Cause::Unknown,
                cause => cause,
            };
            if let Some(span) = overlap(&span, part) {
                visit(span, cause);
            }
        };
        match self.family(place.file_index, place.step.origin.conversation.index()) {
            Some(family) if place.conversation.subagent.is_none() => {
                family.subagents.within(wait).for_each(|(span, cause)| settle(span, cause));
            }
            _ => settle(wait.clone(), Cause::BetweenTurns),
        }
    }
}

/// One subagent's work outranks another's wait for a person, and its own waits for subagents give
/// way to what those did.
fn as_seen_by_parent(cause: Cause) -> Cause {
    match cause.bucket() {
        Bucket::Tool => Cause::RecordedTool,
        Bucket::Idle => Cause::BackOff,
        _ if cause.is_delegated() => Cause::Unknown,
        _ => cause,
    }
}
