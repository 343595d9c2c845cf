//! What each request and call of some related logs cost, without keeping it for all logs.

use std::ops::AddAssign;

use session_model::{LocatedCall, LocatedRequest, Millis, Tokens};

use crate::billing::Account;
use crate::context::{Contexts, LONG_LIFETIME, Node};
use crate::payment::{Amount, CallCost, Payment};
use crate::tally::{tokens, usd};
use crate::{MissCause, Spend, Usd};

/// The costs of one log and its forks. See [`Billing::bill_and`](crate::Billing::bill_and).
pub struct Invoice<'w, 'a>(pub(crate) Account<'w, 'a>);

/// A request of a [`Invoice`].
#[derive(Clone, Copy)]
pub struct PaidRequest<'w, 'a> {
    pub(crate) contexts: &'w Contexts<'a>,
    pub(crate) node: &'w Node<'a>,
    pub(crate) payment: &'w Payment,
}

/// A call of a [`Invoice`]. A nested call has its share of its script's costs.
#[derive(Clone, Copy, Debug)]
pub struct PaidCall<'w, 'a> {
    /// The call.
    pub call: LocatedCall<'a>,
    /// Whether it counts. A copy does not, nor a call from before the filter's window, but
    /// requests of the bill may carry them.
    pub counts: bool,
    pub(crate) cost: &'w CallCost,
}

/// A request that did not read from the cache all that it carried.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Miss<'a> {
    /// The request.
    pub request: LocatedRequest<'a>,
    /// Why.
    pub cause: MissCause,
    /// The tokens that missed.
    pub tokens: Tokens,
    /// What those cost beyond the price of a cache read, if that is known.
    pub usd: Option<Usd>,
    /// The time since the request before it began.
    pub pause: Option<Millis>,
    /// A tool that came, went or changed just before it.
    pub changed_tool: Option<&'a str>,
}

/// How the cost of some requests would differ if their cache had lasted an hour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HourCache {
    /// The misses that it would have spared.
    pub spared: Usd,
    /// What its dearer writes would have added.
    pub added: Usd,
}

impl AddAssign for HourCache {
    fn add_assign(&mut self, other: Self) {
        self.spared += other.spared;
        self.added += other.added;
    }
}

impl<'a> Invoice<'_, 'a> {
    /// The requests of the bill, in order of log and line.
    pub fn requests(&self) -> impl Iterator<Item = PaidRequest<'_, 'a>> {
        self.0.paid()
    }

    /// Every call of these logs, in order of log and line.
    pub fn calls(&self) -> impl Iterator<Item = PaidCall<'_, 'a>> {
        let history = self.0.history;
        self.0.contexts.calls.iter().zip(&self.0.payments.calls).map(move |(node, cost)| PaidCall {
            call: node.call,
            counts: history.has_call(node.call.file, &node.call),
            cost,
        })
    }

    /// Passes `each` call that `is_picked` with its arguments and its round trip, less any miss.
    /// These add up: a request that made only such calls does not pay for any of them twice.
    pub fn arguments_and_round_trips(
        mut self,
        is_picked: impl Fn(LocatedCall<'a>) -> bool,
        mut each: impl FnMut(PaidCall<'_, 'a>, Spend),
    ) {
        let contexts = self.0.contexts;
        let issued = |place: usize| contexts.calls_of(&contexts.nodes[place]);
        let made_only_those = |place: usize| {
            let is_picked = |&call: &u32| is_picked(contexts.calls[call as usize].call);
            !issued(place).is_empty() && issued(place).iter().all(is_picked)
        };
        let mut round_trips = vec![Amount::default(); contexts.calls.len()];
        for place in (0..contexts.nodes.len()).filter(|&place| made_only_those(place)) {
            for &call in issued(place) {
                round_trips[call as usize] = self.0.payments.calls[call as usize].round_trip;
            }
        }
        self.0.pay(|place| !made_only_those(place));
        for (paid, round_trip) in self.calls().zip(round_trips) {
            if is_picked(paid.call) {
                each(paid, (paid.cost.arguments + round_trip).into());
            }
        }
    }
}

impl<'a> PaidRequest<'_, 'a> {
    /// The request.
    pub fn request(self) -> LocatedRequest<'a> {
        self.node.request
    }

    /// Whether its cost is known.
    pub fn is_priced(self) -> bool {
        self.node.has_known_cost() || self.payment.usd > 0.0
    }

    /// Its context; zero if that is not known.
    pub fn context(self) -> Tokens {
        tokens(self.node.context)
    }

    /// What it paid for the history from before the latest prompt, less any miss.
    pub fn earlier_history(self) -> Spend {
        (self.payment.for_held(self.node) * self.node.earlier_history).into()
    }

    /// Its cache miss, if it had one.
    pub fn miss(self) -> Option<Miss<'a>> {
        self.payment.miss.map(|(cause, miss)| Miss {
            request: self.node.request,
            cause,
            tokens: tokens(miss.input_tokens),
            usd: self.is_priced().then(|| usd(miss.usd)),
            pause: self.contexts.pause_before(self.node),
            changed_tool: self.node.changed_tool(),
        })
    }

    /// What an hour-long cache would have changed. Nothing, if it wrote to no cache.
    pub fn hour_cache(self) -> HourCache {
        let written = self.node.request.usage.at_least().cache_write.0 as f64;
        let Some(rates) = self.node.rates.filter(|_| written > 0.0) else {
            return HourCache::default();
        };
        let is_short_pause = |&(cause, _): &(MissCause, Amount)| {
            cause == MissCause::Pause
                && self.contexts.pause_before(self.node) <= Some(LONG_LIFETIME)
        };
        let (_, spared) = self.payment.miss.filter(is_short_pause).unzip();
        let spared = spared.unwrap_or_default();
        let still_written = (written - spared.input_tokens).max(0.0);
        HourCache {
            spared: usd(spared.usd),
            added: usd(still_written * (rates.hour_write - rates.cache_write)),
        }
    }
}

impl PaidCall<'_, '_> {
    /// What its arguments and its result cost, over their whole stay.
    pub fn whole(self) -> Spend {
        (self.cost.arguments + self.cost.result).into()
    }

    /// The result's part of that.
    pub fn result(self) -> Spend {
        self.cost.result.into()
    }

    /// Its share of the request that made it, less any miss.
    pub fn round_trip(self) -> Spend {
        self.cost.round_trip.into()
    }
}

impl std::fmt::Debug for Invoice<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.requests()).finish()
    }
}

impl std::fmt::Debug for PaidRequest<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.payment.fmt(f)
    }
}
