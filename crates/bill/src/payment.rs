//! Who pays for each request.
//!
//! - Segments that the request before also held pay the price of a cache read.
//! - If fewer tokens than those were read from the cache, what the shortfall cost beyond that price
//!   is a miss.
//! - New segments share the rest of the input's cost.
//! - Output is paid by what was written.
//!
//! A segment's cost is its size times the sum of those prices over its whole stay. One pass from the
//! last request back to the first keeps that sum for each class, so the work is linear in the log.

use std::ops::{Add, AddAssign, Mul};

use crate::context::{ByClass, Contexts, Node};
use crate::part::ByPart;
use crate::{MissCause, Part};

/// A smaller shortfall gets no cause.
const SMALL_MISS: f64 = 2048.0;

/// Dollars, and the input tokens that they paid for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Amount {
    pub(crate) usd: f64,
    pub(crate) input_tokens: f64,
}

/// What one request cost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Payment {
    pub(crate) usd: f64,
    /// The part of that for output that is estimated.
    pub(crate) estimated_usd: f64,
    pub(crate) miss: Option<(MissCause, Amount)>,
    /// What a token paid that was carried, and one that was new.
    pub(crate) carried: Amount,
    pub(crate) new: Amount,
}

/// What one call cost.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CallCost {
    pub(crate) argument_tokens: f64,
    pub(crate) result_tokens: f64,
    pub(crate) arguments: Amount,
    pub(crate) result: Amount,
    pub(crate) round_trip: Amount,
}

/// What some of a lineage's requests cost, by part and by call.
#[derive(Default)]
pub(crate) struct Payments {
    pub(crate) parts: ByPart<Amount>,
    /// In step with [`Contexts::nodes`]; `None` for a request that was left out.
    pub(crate) requests: Vec<Option<Payment>>,
    /// In step with [`Contexts::calls`].
    pub(crate) calls: Vec<CallCost>,
    /// For each request, what one token of each class goes on to pay after it.
    later: Vec<ByClass<Amount>>,
}

impl Payment {
    pub(crate) fn of(node: &Node<'_>) -> Self {
        let (usage, rates) = (node.request.usage.at_least(), node.rates.unwrap_or_default());
        let input_usd = rates.of_input(usage);
        let mut payment = Self {
            usd: input_usd + node.output * rates.output + rates.fees,
            estimated_usd: (node.output - usage.output.0 as f64).max(0.0) * rates.output,
            ..Self::default()
        };
        if node.context == 0.0 {
            return payment;
        }
        let (billed, read) = (usage.total_input().0 as f64, usage.cache_read.0 as f64);
        // A provider that runs tools of its own goes over the context more than once.
        let passes = billed / node.context;
        let shortfall = (node.carried * passes - read).max(0.0);
        let uncached = (input_usd - read * rates.cache_read) / (billed - read).max(1.0);
        let miss = Amount {
            usd: shortfall * (uncached - rates.cache_read).max(0.0),
            input_tokens: shortfall,
        };
        if shortfall >= 1.0 {
            payment.miss = Some((
                if shortfall > SMALL_MISS { node.miss_cause } else { MissCause::Small },
                miss,
            ));
        }
        let rest = input_usd - payment.miss_usd();
        let carried = (rates.cache_read * passes).min(rest / node.context);
        let new_tokens = node.context - node.carried;
        let (carried, new) = match new_tokens >= 1.0 {
            true => (carried, (rest - carried * node.carried) / new_tokens),
            false => (rest / node.context, rest / node.context),
        };
        payment.carried = Amount { usd: carried, input_tokens: passes };
        payment.new = Amount { usd: new, input_tokens: passes };
        payment
    }

    /// What one token of the prefix or of old history paid.
    pub(crate) fn for_held(&self, node: &Node<'_>) -> Amount {
        if node.parent.is_some() { self.carried } else { self.new }
    }

    pub(crate) fn miss_usd(&self) -> f64 {
        self.miss.map_or(0.0, |(_, miss)| miss.usd)
    }
}

impl Payments {
    /// Makes these the costs of the requests that `is_kept` picks by their place.
    pub(crate) fn settle(&mut self, contexts: &Contexts<'_>, is_kept: impl Fn(usize) -> bool) {
        self.parts = Default::default();
        self.calls.clear();
        self.calls.extend(
            contexts
                .calls
                .iter()
                .map(|call| CallCost { result_tokens: call.result_tokens, ..CallCost::default() }),
        );
        self.later.clear();
        self.later.resize(contexts.nodes.len(), ByClass::default());
        self.requests.clear();
        let nodes = contexts.nodes.iter().enumerate();
        self.requests
            .extend(nodes.clone().map(|(place, node)| is_kept(place).then(|| Payment::of(node))));
        for (place, node) in nodes.rev() {
            let payment = self.requests[place];
            self.pay_input(contexts, place, &payment.unwrap_or_default());
            self.pay_output(contexts, node, payment.as_ref());
        }
    }

    fn pay_input(&mut self, contexts: &Contexts<'_>, place: usize, payment: &Payment) {
        let (node, later) = (&contexts.nodes[place], self.later[place]);
        for segment in contexts.segments_of(node) {
            let now = if segment.is_carried { payment.carried } else { payment.new };
            let amount = (now + later[segment.part.class() as usize]) * segment.tokens;
            self.charge(segment.part, segment.call, amount);
        }
        if let Some(parent) = node.parent {
            for (class, sum) in self.later[parent as usize].iter_mut().enumerate() {
                *sum += (payment.carried + later[class]) * node.retained[class];
            }
        }
    }

    fn pay_output(&mut self, contexts: &Contexts<'_>, node: &Node<'_>, payment: Option<&Payment>) {
        let rates = node.rates.filter(|_| payment.is_some()).unwrap_or_default();
        let dollars = |usd| Amount { usd, input_tokens: 0.0 };
        if node.is_answer() {
            let is_known = node.output > 0.0 || node.counted_output().is_some();
            for piece in contexts.answer(node, is_known.then_some(node.output)) {
                self.charge(
                    piece.part,
                    piece.call,
                    dollars(if is_known { piece.tokens * rates.output } else { 0.0 }),
                );
                if piece.part == Part::Arguments {
                    self.calls[piece.call as usize].argument_tokens = piece.tokens;
                }
            }
        }
        let Some(payment) = payment else { return };
        let input_tokens = node.request.usage.at_least().total_input().0 as f64;
        if !node.is_answer() {
            let part = if node.request.is_response() { Part::Side } else { Part::Unexplained };
            self.charge(part, 0, Amount { usd: payment.usd - rates.fees, input_tokens });
        }
        self.charge(Part::Fees, 0, dollars(rates.fees));
        self.charge(Part::CacheMisses, 0, dollars(payment.miss_usd()));
        let calls = contexts.calls_of(node);
        let whole = Amount { usd: payment.usd - payment.miss_usd(), input_tokens };
        for &call in calls {
            self.calls[call as usize].round_trip = whole * (1.0 / calls.len() as f64);
        }
    }

    #[inline]
    fn charge(&mut self, part: Part, call: u32, amount: Amount) {
        self.parts[part as usize] += amount;
        match part {
            Part::Arguments => self.calls[call as usize].arguments += amount,
            Part::Results => self.calls[call as usize].result += amount,
            _ => {}
        }
    }
}

impl Add for Amount {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self { usd: self.usd + other.usd, input_tokens: self.input_tokens + other.input_tokens }
    }
}

impl AddAssign for Amount {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Amount {
    type Output = Self;
    #[inline]
    fn mul(self, times: f64) -> Self {
        Self { usd: self.usd * times, input_tokens: self.input_tokens * times }
    }
}
