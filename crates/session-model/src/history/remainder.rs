//! What a total leaves over after the requests that it covers.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::totals::TotalRow;
use super::{OutputCount, RequestKind, RequestRow};
use crate::merge::Address;
use crate::{Corpus, Covers, Identity, ModelId, Origin, Terms, Tokens, Usage};

/// The requests since the last total.
#[derive(Default)]
pub(super) struct Window {
    /// The rows that count for them.
    requests: Vec<Address>,
    seen: HashSet<Address>,
    /// By how much earlier requests exceeded their totals. A request may have been counted late, so
    /// the next total answers for it.
    pub(super) excess: Usage,
}

impl Window {
    pub(super) fn add(&mut self, at: Address, corpus: &Corpus) {
        let at = corpus.original_at(at);
        if self.seen.insert(at) {
            self.requests.push(at);
        }
    }

    /// Compares the requests with `total`, which comes after `earlier`. What is left over becomes
    /// rows at `place`, in a file.
    pub(super) fn close(
        &mut self,
        total: &TotalRow,
        earlier: Option<&TotalRow>,
        place: Option<(usize, Origin)>,
        corpus: &mut Corpus,
    ) {
        let mut requests = std::mem::take(&mut self.requests);
        if let Covers::SessionSince(start) = total.covers {
            requests.retain(|&at| corpus.request(at).origin.at.is_none_or(|time| time >= start));
        }
        let used: Usage = requests.iter().map(|&at| corpus.request(at).usage.at_least()).sum();
        let earlier = earlier.filter(|earlier| total.continues(earlier, used));
        let mut before = earlier.map_or_else(Usage::default, |earlier| earlier.usage.at_least());
        if let Covers::SessionAbove(base) = total.covers {
            before += base - before;
        }
        // A figure that the total lacks is taken to agree.
        let (ours, theirs) = (used + self.excess, total.usage.or(used + before) - before);
        self.excess = ours - theirs;
        let (Some((file, origin)), mut left) = (place, theirs - ours) else { return };

        let counted = earlier.filter(|_| !matches!(total.covers, Covers::SessionAbove(_)));
        let searched = requests.iter().map(|&at| corpus.request(at).terms.searches);
        let mut searches = searched
            .chain(counted.map(|earlier| earlier.searches))
            .fold(total.searches, u16::saturating_sub);
        let lacks_input = requests.iter().any(|&at| corpus.request(at).usage.input().is_none());
        for (model, most) in by_model(total, earlier, &requests, corpus) {
            let mut usage = most.unwrap_or(left).least(left);
            left = left - usage;
            usage.output = share_output(usage.output, model, &requests, corpus);
            if usage != Usage::default() {
                let fills_in = lacks_input || usage.total_input() == Tokens::ZERO;
                let terms = Terms { searches: std::mem::take(&mut searches), ..Terms::default() };
                let row = RequestRow::new(RequestKind::Remainder, origin);
                corpus.add_remainder(
                    file,
                    model,
                    RequestRow { usage: usage.into(), terms, fills_in, ..row },
                );
            }
        }
    }
}

impl TotalRow {
    /// Whether this count goes on from an `earlier` one, with `used` tokens between them.
    fn continues(&self, earlier: &Self, used: Usage) -> bool {
        match self.covers {
            Covers::Conversation => false,
            Covers::SessionSince(start) => earlier.origin.at.is_none_or(|at| at >= start),
            Covers::SessionAbove(_) => true,
            Covers::Session => {
                self.usage.at_least().total_input()
                    >= earlier.usage.at_least().total_input() + used.total_input()
            }
        }
    }
}

/// The most that each model may have left over, the least first, and then the conversation's own
/// model for the rest. A total may name a model otherwise than its answers do, as through a gateway,
/// so these only divide the remainder and never set its size.
fn by_model<'t>(
    total: &'t TotalRow,
    earlier: Option<&TotalRow>,
    requests: &[Address],
    corpus: &Corpus,
) -> Vec<(Option<&'t str>, Option<Usage>)> {
    let mut left = BTreeMap::<_, Usage>::new();
    for (model, usage) in &total.by_model {
        let before = earlier.and_then(|earlier| earlier.by_model.get(model)).copied();
        *left.entry(plain_name(model)).or_default() += *usage - before.unwrap_or_default();
    }
    for &at in requests {
        if let Some(left) = corpus.model(at).and_then(|model| left.get_mut(model)) {
            *left = *left - corpus.request(at).usage.at_least();
        }
    }
    let mut left: Vec<_> =
        left.into_iter().map(|(model, most)| (Some(model), Some(most))).collect();
    left.sort_by_key(|(_, most)| most.map(Usage::total));
    left.push((None, None));
    left
}

/// Leaves out a mark of the context's length, as in `[1m]`.
fn plain_name(model: &str) -> &str {
    model.split('[').next().unwrap_or(model)
}

/// Gives `output` to the answers of `model` that lack their count, by size. Returns what none took.
fn share_output(
    mut output: Tokens,
    model: Option<&str>,
    requests: &[Address],
    corpus: &mut Corpus,
) -> Tokens {
    let lacks = |&at: &Address| {
        corpus.request(at).output().is_none()
            && model.is_none_or(|model| corpus.model(at) == Some(model))
    };
    let takers: Vec<_> =
        requests.iter().copied().filter(|_| output > Tokens::ZERO).filter(lacks).collect();
    let weight = |row: &RequestRow| u128::from(row.written) + 1;
    let mut weights: u128 = takers.iter().map(|&at| weight(corpus.request(at))).sum();
    for at in takers {
        let row = &mut corpus.files[at.file()].requests[at.row()];
        let share = Tokens((u128::from(output.0) * weight(row) / weights) as u64);
        (output, weights) = (output - share, weights - weight(row));
        row.usage = row.usage.with_output(Some(row.usage.at_least().output + share));
        row.output_count = OutputCount::Shared;
    }
    output
}

impl Corpus {
    fn request(&self, at: Address) -> &RequestRow {
        &self.files[at.file()].requests[at.row()]
    }

    fn model(&self, at: Address) -> Option<&str> {
        self.files[at.file()].model(&self.request(at).origin).map(plain_name)
    }

    fn add_remainder(&mut self, file: usize, model: Option<&str>, mut row: RequestRow) {
        let log = &mut self.files[file];
        if let Some(name) = model {
            let index = log.models.iter().position(|known| known == name).unwrap_or_else(|| {
                log.models.push(name.into());
                log.models.len() - 1
            });
            row.origin.model = Some(ModelId::at(index));
        }
        row.identity = Identity::of(&log.conversation(&row.origin).session)
            .and_time(row.origin.at)
            .and_number(row.usage.at_least().total().0);
        log.add_request(row);
    }
}
