//! The bill by session, by period and host, and by tool and command, all from one pass.

mod session;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use session_model::{CallId, Conversation, GroupKey, Grouper, Grouping, Host, LocatedCall};

pub use self::session::SessionOutline;
use crate::payment::Amount;
use crate::{Billing, Invoice, Miss, MissCause, PaidCall, PaidRequest, Spend, Usd};

/// How many misses of each cause are kept.
const MISSES_KEPT: usize = 10;

/// A few figures for each of many groups. A whole [`Bill`](crate::Bill) for each would take a pass
/// for each kind of group.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outline<'a> {
    /// The sessions that have a request in the bill, the dearest first.
    pub sessions: Vec<SessionOutline<'a>>,
    /// What each host's requests cost in each period.
    pub periods: BTreeMap<(GroupKey<'a>, Host), Spend>,
    /// By host, tool and command, the calls that ran it or polled it and what they cost. What a
    /// script runs is under the script's tool.
    pub commands: BTreeMap<(Host, &'a str, &'a str), (u64, Spend)>,
    /// By cause and host, the requests that missed the cache and what that cost.
    pub missed: BTreeMap<(MissCause, Host), (u64, Spend)>,
    /// The ten dearest cache misses of each cause, the dearest first.
    pub misses: BTreeMap<MissCause, Vec<Miss<'a>>>,
    round_trips: RoundTrips,
}

/// By log, and then by row.
type RoundTrips = HashMap<usize, Vec<Option<Usd>>>;

type SessionKey<'a> = (Host, &'a str, Option<usize>);

/// What one thread has found.
#[derive(Default)]
struct Sums<'a> {
    sessions: HashMap<SessionKey<'a>, SessionOutline<'a>>,
    periods: HashMap<(GroupKey<'a>, Host), Spend>,
    commands: HashMap<(Host, &'a str, &'a str), (u64, Spend)>,
    missed: BTreeMap<(MissCause, Host), (u64, Spend)>,
    misses: BTreeMap<MissCause, Vec<Miss<'a>>>,
    round_trips: RoundTrips,
}

impl Outline<'_> {
    /// A call's share of the request that made it, less any miss; `None` if that has no price.
    pub fn round_trip(&self, call: LocatedCall<'_>) -> Option<Usd> {
        *self.round_trips.get(&call.file_index)?.get(call.id.index())?
    }
}

impl Billing<'_> {
    /// The outline of the bill, with a period for each group of `periods`.
    pub fn outline(&self, periods: &Grouping) -> Outline<'_> {
        let found = self.fold(|sums: &mut Sums<'_>, mut account| {
            account.pay(|_| true);
            sums.add(&Invoice(account), Grouper::new(periods));
        });
        let (mut outline, mut sessions) = (Outline::default(), BTreeMap::new());
        for sums in found {
            outline.round_trips.extend(sums.round_trips);
            for (key, its) in sums.sessions {
                let ours = sessions.entry(key);
                ours.or_insert_with(|| SessionOutline::new(its.conversation)).merge(its);
            }
            for (key, spend) in sums.periods {
                *outline.periods.entry(key).or_default() += spend;
            }
            for (key, more) in sums.commands {
                count(outline.commands.entry(key).or_default(), more);
            }
            for (key, more) in sums.missed {
                count(outline.missed.entry(key).or_default(), more);
            }
            sums.misses
                .into_values()
                .flatten()
                .for_each(|miss| keep_miss(&mut outline.misses, miss));
        }
        outline.sessions = sessions.into_values().filter(|it| it.requests > 0).collect();
        outline.sessions.sort_by_key(|session| Reverse(session.spend));
        outline
    }
}

impl<'a> Sums<'a> {
    fn add(&mut self, invoice: &Invoice<'_, 'a>, mut periods: Grouper<'_>) {
        for paid in invoice.requests() {
            let (request, spend) = (paid.request(), whole(paid));
            if let Some(period) = periods.of_request(request) {
                *self.periods.entry((period, request.conversation().host)).or_default() += spend;
            }
            let miss = paid.miss();
            self.session(request.conversation(), request.file_index).add_request(paid, miss);
            if let Some(miss) = miss {
                let sum = self.missed.entry((miss.cause, request.conversation().host));
                count(sum.or_default(), (1, spend_of(&miss)));
                keep_miss(&mut self.misses, miss);
            }
        }
        self.add_round_trips(invoice);
        let history = invoice.0.history;
        for paid in invoice.calls().filter(|paid| history.has_tool(paid.call.file, &paid.call)) {
            self.add_call(paid);
        }
    }

    fn add_round_trips(&mut self, invoice: &Invoice<'_, 'a>) {
        // Zero dollars are known only where the models are free.
        let is_priced = invoice.requests().all(PaidRequest::is_priced);
        let mut costs = invoice.calls().map(|paid| paid.round_trip().usd);
        for calls in
            invoice.0.contexts.calls.chunk_by(|a, b| a.call.file_index == b.call.file_index)
        {
            let own = costs.by_ref().take(calls.len());
            let own = own.map(|usd| (is_priced || usd > Usd::ZERO).then_some(usd));
            self.round_trips.insert(calls[0].call.file_index, own.collect());
        }
    }

    fn add_call(&mut self, paid: PaidCall<'_, 'a>) {
        let (call, spend) = (paid.call, paid.whole());
        if let Some(command) = call.command_label() {
            let row_of = |id: CallId| call.file.calls.get(id.index());
            let tool = call.file.tool(call.parent.and_then(row_of).unwrap_or(call.row).tool);
            let sum = self.commands.entry((call.conversation().host, tool, command)).or_default();
            count(sum, (paid.counts.into(), spend));
        }
        if !call.is_nested() && spend != Spend::default() {
            self.session(call.conversation(), call.file_index).keep_call((call, spend));
        }
    }

    fn session(&mut self, conversation: &'a Conversation, log: usize) -> &mut SessionOutline<'a> {
        let id = &*conversation.session;
        let session = self.sessions.entry((conversation.host, id, id.is_empty().then_some(log)));
        let session = session.or_insert_with(|| SessionOutline::new(conversation));
        session.add_log(conversation, log);
        session
    }
}

fn count(sum: &mut (u64, Spend), more: (u64, Spend)) {
    *sum = (sum.0 + more.0, sum.1 + more.1);
}

fn whole(paid: PaidRequest<'_, '_>) -> Spend {
    let input = paid.request().usage.at_least().total_input();
    Amount { usd: paid.payment.usd, input_tokens: input.0 as f64 }.into()
}

fn spend_of(miss: &Miss<'_>) -> Spend {
    Spend { usd: miss.usd.unwrap_or_default(), tokens: miss.tokens }
}

fn keep_miss<'a>(misses: &mut BTreeMap<MissCause, Vec<Miss<'a>>>, miss: Miss<'a>) {
    keep(misses.entry(miss.cause).or_default(), miss, MISSES_KEPT, |miss| {
        (Reverse(spend_of(miss)), miss.request.file_index, miss.request.id)
    });
}

/// Adds `item` to `first` if it is among the `most` that come first by `key`.
fn keep<T, K: Ord>(first: &mut Vec<T>, item: T, most: usize, key: impl Fn(&T) -> K) {
    let own = key(&item);
    if first.get(most - 1).is_none_or(|last| own < key(last)) {
        first.insert(first.partition_point(|it| key(it) < own), item);
        first.truncate(most);
    }
}
