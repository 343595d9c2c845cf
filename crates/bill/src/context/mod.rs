//! Each request's context, as segments that sum to the provider's count.
//!
//! A segment is stored once, with the request at which it enters. Later requests on the branch
//! carry it, less whatever share of its [`Class`] they lose:
//!
//! ```text
//!             enters                           carries
//! request 1   prefix 900, prompt 100
//! request 2   arguments 50, result 450         1000
//! request 3   text 20, prompt 30               1500
//!             compaction
//! request 4   summary 200                      900
//! ```

mod answer;
mod growth;
mod misses;
mod nodes;
mod restart;

use std::ops::Range;

use session_model::{LocatedCall, LocatedRequest, RequestKind, Usage};

pub(crate) use self::misses::LONG_LIFETIME;
use crate::density::Density;
use crate::fold::{BillRecords, RequestSizes};
use crate::{MissCause, Part, Rates};

/// The requests and calls of one [lineage](crate::lineage), each after those that lead to it.
#[derive(Default)]
pub(crate) struct Contexts<'a> {
    pub(crate) nodes: Vec<Node<'a>>,
    pub(crate) calls: Vec<CallNode<'a>>,
    pub(crate) segments: Vec<Segment>,
    /// The calls that the model issued, answer by answer.
    issued: Vec<u32>,
    growth: growth::Growth,
}

/// One request.
pub(crate) struct Node<'a> {
    /// Of an answer logged in several parts, the row that counts.
    pub(crate) request: LocatedRequest<'a>,
    records: &'a BillRecords,
    sizes: RequestSizes,
    density: &'static Density,
    pub(crate) rates: Option<Rates>,
    /// The request before it, and the nearest one before it whose context is known.
    before: Option<u32>,
    pub(crate) parent: Option<u32>,
    /// Its part of [`Contexts::issued`], and of [`Contexts::segments`].
    issued: Range<u32>,
    pub(crate) segments: Range<u32>,
    /// Zero if it is not known.
    pub(crate) context: f64,
    /// What it holds of each class, and the share that this is of the parent's.
    held: ByClass<f64>,
    pub(crate) retained: ByClass<f64>,
    /// The tokens that its parent also held.
    pub(crate) carried: f64,
    /// The tokens of history from before the latest prompt.
    pub(crate) earlier_history: f64,
    /// Its output, which is estimated where the log has no count.
    pub(crate) output: f64,
    /// What it would be put down to, if the cache missed.
    pub(crate) miss_cause: MissCause,
    cache: misses::Cache,
}

/// One call, with its tokens as they entered the context or else as estimated.
pub(crate) struct CallNode<'a> {
    pub(crate) call: LocatedCall<'a>,
    pub(crate) argument_bytes: u32,
    pub(crate) result_tokens: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    pub(crate) part: Part,
    /// For arguments and results, their place in [`Contexts::calls`].
    pub(crate) call: u32,
    pub(crate) tokens: f64,
    /// Whether it is older history that a compaction kept.
    pub(crate) is_carried: bool,
}

/// Parts that leave a context together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Prefix,
    Thinking,
    Results,
    Other,
}

pub(crate) type ByClass<T> = [T; 4];

impl Segment {
    fn new(part: Part, tokens: f64) -> Self {
        Self { part, call: 0, tokens, is_carried: false }
    }
}

impl Part {
    pub(crate) fn class(self) -> Class {
        match self {
            Self::Prefix => Class::Prefix,
            Self::Thinking => Class::Thinking,
            Self::Results => Class::Results,
            _ => Class::Other,
        }
    }
}

impl Node<'_> {
    pub(crate) fn is_answer(&self) -> bool {
        self.request.kind == RequestKind::Answer
    }

    /// Counts of zero are true only of a request that failed. Some providers report none.
    pub(crate) fn has_known_cost(&self) -> bool {
        let wrote = self.sizes.text > 0 || self.sizes.has_thinking || !self.issued.is_empty();
        match self.request.usage.at_least() == Usage::default() {
            true => self.request.usage.input().is_some() && !wrote,
            false => self.request.usage.input().is_some() && self.rates.is_some(),
        }
    }

    pub(crate) fn prefix(&self) -> f64 {
        self.held[Class::Prefix as usize]
    }
}

impl Contexts<'_> {
    pub(crate) fn segments_of(&self, node: &Node<'_>) -> &[Segment] {
        &self.segments[node.segments.start as usize..node.segments.end as usize]
    }

    /// The places in [`Self::calls`] of those that an answer issued.
    pub(crate) fn calls_of(&self, node: &Node<'_>) -> &[u32] {
        &self.issued[node.issued.start as usize..node.issued.end as usize]
    }
}
