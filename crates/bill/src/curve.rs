//! How a session's context grew.

use session_model::{LocatedRequest, Tokens};

use crate::part::ByPart;
use crate::tally::tokens;
use crate::{Billing, Miss, PaidRequest, Part};

/// One request's context.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CurvePoint<'a> {
    /// The request.
    pub request: LocatedRequest<'a>,
    /// Its cache miss, if it had one.
    pub miss: Option<Miss<'a>>,
    /// Whether it is the first to hold a new prompt.
    pub follows_prompt: bool,
    parts: ByPart<f64>,
}

impl CurvePoint<'_> {
    /// The tokens of one part. The parts add up to the context.
    pub fn tokens(&self, part: Part) -> Tokens {
        tokens(self.parts[part as usize])
    }
}

impl Billing<'_> {
    /// The context of each answer in the bill that has a count of it, in order of log and line.
    pub fn curve(&self) -> Vec<CurvePoint<'_>> {
        self.curve_in(|_| true)
    }

    /// The same for only the logs that `is_wanted` picks by their place in the corpus, and their forks.
    pub fn curve_in(&self, is_wanted: impl Fn(usize) -> bool + Sync) -> Vec<CurvePoint<'_>> {
        let found = self.fold_some(is_wanted, |points: &mut Vec<_>, mut account| {
            let contexts = account.contexts;
            let mut held: Vec<ByPart<f64>> = Vec::with_capacity(contexts.nodes.len());
            for node in &contexts.nodes {
                let mut parts =
                    node.parent.map_or_else(Default::default, |parent| held[parent as usize]);
                for (tokens, part) in parts.iter_mut().zip(Part::ALL) {
                    *tokens *= node.retained[part.class() as usize];
                }
                contexts
                    .segments_of(node)
                    .iter()
                    .for_each(|new| parts[new.part as usize] += new.tokens);
                held.push(parts);
            }
            account.pay(|place| contexts.nodes[place].context > 0.0);
            for ((node, payment), parts) in
                contexts.nodes.iter().zip(&account.payments.requests).zip(held)
            {
                let mut new = contexts.segments_of(node).iter().filter(|it| !it.is_carried);
                points.extend(payment.as_ref().map(|payment| CurvePoint {
                    request: node.request,
                    miss: PaidRequest { contexts, node, payment }.miss(),
                    follows_prompt: new.any(|it| it.part == Part::Prompts),
                    parts,
                }));
            }
        });
        let mut points: Vec<_> = found.into_iter().flatten().collect();
        points.sort_by_key(|point| (point.request.file_index, point.request.id));
        points
    }
}
