//! What each request and each call cost, for lists, exports and other measures.

use serde::Serialize;
use session_model::{Counted, LocatedCall, LocatedRequest, Tokens};

use crate::billing::Account;
use crate::payment::CallCost;
use crate::tally::{tokens, usd};
use crate::{Billing, Miss, PaidRequest, Usd};

/// What each request and call of a [`Billing`] cost.
#[derive(Debug, Default)]
pub struct Charges<'a> {
    /// By log, and then by row. Empty for a log that has nothing in the bill.
    requests: Vec<Vec<Option<RequestCharge>>>,
    calls: Vec<Vec<CallCharge>>,
    misses: Vec<Miss<'a>>,
}

/// What one request cost.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RequestCharge {
    /// All of it; `None` if its model has no price or the log no usage.
    pub usd: Option<Usd>,
    /// The part of that for output that is estimated.
    pub estimated_usd: Usd,
    /// The system prompt and declarations in its context; zero if they cannot be told apart.
    pub prefix_tokens: Tokens,
    /// What those cost it, less any miss.
    pub prefix_usd: Usd,
}

/// What one call's arguments and result cost, over all the requests of the bill. A nested call has
/// its share of its script's figures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CallCharge {
    /// The tokens of its arguments.
    pub argument_tokens: Tokens,
    /// The tokens of its result.
    pub result_tokens: Tokens,
    /// Both, once for each request that carried them.
    pub carried_tokens: Tokens,
    /// The result's part of those.
    #[serde(skip)]
    pub carried_result_tokens: Tokens,
    /// What both cost the requests that have a price; `None` if none of them has.
    pub usd: Option<Usd>,
    /// Its share of the request that made it, less any miss; `None` if that has no price.
    pub round_trip_usd: Option<Usd>,
}

/// What one thread has found.
#[derive(Default)]
struct Found<'a> {
    requests: Vec<(usize, Vec<Option<RequestCharge>>)>,
    calls: Vec<(usize, Vec<CallCharge>)>,
    misses: Vec<Miss<'a>>,
}

impl Billing<'_> {
    /// What each request and call cost. What a fork pays for a copied call goes to the original.
    pub fn charges(&self) -> Charges<'_> {
        self.charges_in(|_| true)
    }

    /// The same for only the logs that `is_wanted` picks by their place in the corpus.
    pub fn charges_in(&self, is_wanted: impl Fn(usize) -> bool + Sync) -> Charges<'_> {
        let corpus = self.history().corpus();
        let logs = corpus.files.len();
        let mut charges = Charges {
            requests: vec![Vec::new(); logs],
            calls: vec![Vec::new(); logs],
            misses: Vec::new(),
        };
        for found in self.fold_some(is_wanted, Found::add) {
            found.requests.into_iter().for_each(|(log, rows)| charges.requests[log] = rows);
            found.calls.into_iter().for_each(|(log, rows)| charges.calls[log] = rows);
            charges.misses.extend(found.misses);
        }
        charges.misses.sort_by_key(Miss::place);
        for call in (0..logs)
            .flat_map(|log| corpus.calls_in(log))
            .filter(|call| call.counted != Counted::Here)
        {
            let (log, id) = corpus.original_call(call.file_index, call.id);
            let Some(copy) =
                charges.calls[call.file_index].get_mut(call.id.index()).map(std::mem::take)
            else {
                continue;
            };
            charges.calls[log].resize(corpus.files[log].calls.len(), CallCharge::default());
            charges.calls[log][id.index()].add_carrying(copy);
        }
        charges
    }
}

impl<'a> Found<'a> {
    fn add(&mut self, mut account: Account<'_, 'a>) {
        account.pay(|_| true);
        for paid in account.paid() {
            let request = paid.request();
            // A log's requests come one after another.
            if self.requests.last().is_none_or(|(last, _)| *last != request.file_index) {
                self.requests.push((request.file_index, vec![None; request.file.requests.len()]));
            }
            if let Some((_, rows)) = self.requests.last_mut() {
                rows[request.id.index()] = Some(RequestCharge::new(paid));
            }
            self.misses.extend(paid.miss());
        }
        let mut costs = account.payments.calls.iter().map(CallCharge::new);
        for calls in account.contexts.calls.chunk_by(|a, b| a.call.file_index == b.call.file_index)
        {
            self.calls.push((calls[0].call.file_index, costs.by_ref().take(calls.len()).collect()));
        }
    }
}

impl RequestCharge {
    fn new(paid: PaidRequest<'_, '_>) -> Self {
        let PaidRequest { node, payment, .. } = paid;
        let prefix = payment.for_held(node) * node.prefix();
        Self {
            usd: paid.is_priced().then(|| usd(payment.usd)),
            estimated_usd: usd(payment.estimated_usd),
            prefix_tokens: tokens(node.prefix()),
            prefix_usd: usd(prefix.usd),
        }
    }
}

impl CallCharge {
    fn new(cost: &CallCost) -> Self {
        let whole = cost.arguments + cost.result;
        let known = |dollars| Some(usd(dollars)).filter(|&cost| cost > Usd::ZERO);
        Self {
            argument_tokens: tokens(cost.argument_tokens),
            result_tokens: tokens(cost.result_tokens),
            carried_tokens: tokens(whole.input_tokens),
            carried_result_tokens: tokens(cost.result.input_tokens),
            usd: known(whole.usd),
            round_trip_usd: known(cost.round_trip.usd),
        }
    }

    fn add_carrying(&mut self, copy: Self) {
        self.carried_tokens += copy.carried_tokens;
        self.carried_result_tokens += copy.carried_result_tokens;
        self.usd = self.usd.into_iter().chain(copy.usd).reduce(|ours, theirs| ours + theirs);
    }
}

impl Miss<'_> {
    fn place(&self) -> (usize, usize) {
        (self.request.file_index, self.request.id.index())
    }
}

impl<'a> Charges<'a> {
    /// What a request cost, if it is in the bill.
    pub fn of_request(&self, request: LocatedRequest<'_>) -> Option<RequestCharge> {
        *self.requests.get(request.file_index)?.get(request.id.index())?
    }

    /// What a call cost.
    pub fn of_call(&self, call: LocatedCall<'_>) -> CallCharge {
        let charge = self.calls.get(call.file_index).and_then(|rows| rows.get(call.id.index()));
        let charge = charge.copied().unwrap_or_default();
        // Zero dollars are known only where a model is free.
        let request =
            call.request.and_then(|id| *self.requests.get(call.file_index)?.get(id.index())?);
        let zero = request.and_then(|request| request.usd).and(Some(Usd::ZERO));
        CallCharge {
            usd: charge.usd.or(zero),
            round_trip_usd: charge.round_trip_usd.or(zero),
            ..charge
        }
    }

    /// Every miss, in order of log and line.
    pub fn misses(&self) -> &[Miss<'a>] {
        &self.misses
    }

    /// The miss of a request, if it had one.
    pub fn miss_of(&self, request: LocatedRequest<'_>) -> Option<&Miss<'a>> {
        let place = (request.file_index, request.id.index());
        Some(&self.misses[self.misses.binary_search_by_key(&place, Miss::place).ok()?])
    }
}
