//! Billing a history: the whole, and each group.

use std::collections::BTreeMap;

use rayon::prelude::*;
use session_model::{Corpus, Filter, GroupKey, Grouper, Grouping, History};

use crate::context::Contexts;
use crate::lineage::{Lineage, lineages};
use crate::payment::Payments;
use crate::tally::Tally;
use crate::{Bill, BillRecords, Invoice, PaidRequest, Prices, scripts};

/// A [`History`] with what it takes to charge for it.
#[derive(Debug)]
pub struct Billing<'a> {
    corpus: &'a Corpus,
    records: Vec<BillRecords>,
    prices: &'a Prices,
    filter: Filter,
    lineages: Vec<Lineage>,
}

/// The bill of one group.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroupBill {
    /// Its [name](GroupKey::name); `None` where that is not logged.
    pub name: Option<String>,
    /// Its bill.
    pub bill: Bill,
}

/// One lineage, ready to be paid for.
pub(crate) struct Account<'w, 'a> {
    pub(crate) contexts: &'w Contexts<'a>,
    pub(crate) payments: &'w mut Payments,
    pub(crate) history: History<'a>,
}

type Tallies<'a> = BTreeMap<GroupKey<'a>, Tally<'a>>;

impl<'a> Billing<'a> {
    /// Sets what a [`BillFold`](crate::BillFold) kept of each file of `corpus` beside its history.
    /// The bill is that of the requests which pass `filter`, whatever they carry from earlier ones.
    pub fn new(
        corpus: &'a Corpus,
        records: Vec<BillRecords>,
        prices: &'a Prices,
        filter: &Filter,
    ) -> Self {
        let mut lineages = lineages(corpus);
        lineages.retain(|logs| logs.iter().any(|&log| filter.admits_log(&corpus.files[log])));
        Self { corpus, records, prices, filter: filter.clone(), lineages }
    }

    /// The history that is billed.
    pub fn history(&self) -> History<'_> {
        self.corpus.history(&self.filter)
    }

    /// The bill of all the requests.
    pub fn bill(&self) -> Bill {
        self.bill_and(|(), _| {}).0
    }

    /// The same, and in the same pass your own sums. Each thread starts with a default `T`, and
    /// `add`s the [`Invoice`]s of some of the logs to it.
    pub fn bill_and<'s, T: Default + Send>(
        &'s self,
        add: impl Fn(&mut T, Invoice<'_, 's>) + Sync,
    ) -> (Bill, Vec<T>) {
        let sums = self.fold(|(tally, sum): &mut (Tally<'_>, T), mut account| {
            account.add_to(tally, |_| true, |_| true);
            add(sum, Invoice(account));
        });
        let (tallies, sums): (Vec<_>, _) = sums.into_iter().unzip();
        let mut whole = Tally::default();
        tallies.into_iter().for_each(|tally| whole.merge(tally));
        (whole.finish(), sums)
    }

    /// The bill of each group, in order of name. Groups of requests add up to the whole. A group
    /// [of calls](Grouping::is_of_calls) has only their arguments and results.
    pub fn grouped(&self, grouping: &Grouping) -> Vec<GroupBill> {
        let parts = self.fold(|tallies, mut account| match grouping.is_of_calls() {
            true => account.group_calls(Grouper::new(grouping), tallies),
            false => account.group_requests(Grouper::new(grouping), tallies),
        });
        let mut groups = Tallies::new();
        for (key, tally) in parts.into_iter().flatten() {
            groups.entry(key).or_default().merge(tally);
        }
        groups
            .into_iter()
            .map(|(key, tally)| GroupBill { name: key.name(), bill: tally.finish() })
            .collect()
    }

    /// Passes each lineage to `add`, on all threads, and returns each thread's sum.
    pub(crate) fn fold<'s, T: Default + Send>(
        &'s self,
        add: impl Fn(&mut T, Account<'_, 's>) + Sync,
    ) -> Vec<T> {
        self.fold_some(|_| true, add)
    }

    /// The same for the lineages that have a log which `is_wanted`.
    pub(crate) fn fold_some<'s, T: Default + Send>(
        &'s self,
        is_wanted: impl Fn(usize) -> bool + Sync,
        add: impl Fn(&mut T, Account<'_, 's>) + Sync,
    ) -> Vec<T> {
        let wanted = self.lineages.par_iter().filter(|logs| logs.iter().any(|&log| is_wanted(log)));
        let sums = wanted.fold(<(T, Contexts<'_>, Payments)>::default, |mut work, lineage| {
            let (sum, contexts, payments) = &mut work;
            contexts.build(lineage, self.corpus, &self.records, self.prices);
            add(sum, Account { contexts, payments, history: self.history() });
            work
        });
        sums.map(|(sum, ..)| sum).collect()
    }
}

impl<'a> Account<'_, 'a> {
    /// Pays for the requests of the history that `is_wanted` picks by their place.
    pub(crate) fn pay(&mut self, is_wanted: impl Fn(usize) -> bool) {
        let (nodes, history) = (&self.contexts.nodes, self.history);
        let is_kept = |place: usize| {
            is_wanted(place)
                && history.has_request(nodes[place].request.file, &nodes[place].request)
        };
        self.payments.settle(self.contexts, is_kept);
        scripts::share_out(self.contexts, &mut self.payments.calls);
    }

    /// The requests that were last paid for.
    pub(crate) fn paid(&self) -> impl Iterator<Item = PaidRequest<'_, 'a>> {
        let contexts = self.contexts;
        contexts.nodes.iter().zip(&self.payments.requests).filter_map(move |(node, payment)| {
            Some(PaidRequest { contexts, node, payment: payment.as_ref()? })
        })
    }

    fn add_to(
        &mut self,
        tally: &mut Tally<'a>,
        has_request: impl Fn(usize) -> bool,
        has_call: impl Fn(usize) -> bool,
    ) {
        let contexts = self.contexts;
        self.pay(has_request);
        self.paid().for_each(|paid| tally.add_request(paid.node, paid.payment));
        tally.add_parts(&self.payments.parts);
        for (place, (node, cost)) in contexts.calls.iter().zip(&self.payments.calls).enumerate() {
            let call = node.call;
            if self.history.has_tool(call.file, &call) {
                tally.add_call(
                    call,
                    cost,
                    has_call(place) && self.history.has_call(call.file, &call),
                );
            }
        }
    }

    fn group_requests(&mut self, mut grouper: Grouper<'_>, tallies: &mut Tallies<'a>) {
        let (contexts, history) = (self.contexts, self.history);
        let of_request = contexts.nodes.iter().map(|node| node.request).map(|request| {
            history
                .has_request(request.file, &request)
                .then(|| grouper.of_request(request))
                .flatten()
        });
        let requests: Vec<_> = of_request.collect();
        let of_call = contexts.calls.iter().map(|node| node.call).map(|call| {
            history.has_call(call.file, &call).then(|| grouper.of_call(call).next()).flatten()
        });
        let calls: Vec<_> = of_call.collect();
        let mut keys: Vec<_> = requests.iter().chain(&calls).flatten().copied().collect();
        keys.dedup();
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            let tally = tallies.entry(key).or_default();
            self.add_to(
                tally,
                |place| requests[place] == Some(key),
                |place| calls[place] == Some(key),
            );
        }
    }

    fn group_calls(&mut self, mut grouper: Grouper<'_>, tallies: &mut Tallies<'a>) {
        let (contexts, history) = (self.contexts, self.history);
        self.pay(|_| true);
        let nodes = self.paid().map(|paid| paid.node);
        let unpriced = nodes.filter(|node| node.rates.is_none() && node.context > 0.0).last();
        for (node, cost) in contexts.calls.iter().zip(&self.payments.calls) {
            let (call, counts) = (node.call, history.has_call(node.call.file, &node.call));
            let is_paid_for = (cost.arguments + cost.result).input_tokens > 0.0;
            if !(counts || (is_paid_for && history.has_tool(call.file, &call))) {
                continue;
            }
            let share = 1.0 / grouper.of_call(call).count() as f64;
            for key in grouper.of_call(call) {
                let tally = tallies.entry(key).or_default();
                tally.add_call_alone(call, &cost.share(share, share), counts);
                unpriced.iter().for_each(|node| tally.note_price(node));
            }
        }
    }
}
