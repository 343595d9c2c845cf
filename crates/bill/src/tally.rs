//! Adding costs up into a [`Bill`].
//!
//! Each lineage's figures are rounded to whole tokens and billionths of a dollar before they are
//! added, so the sums are the same in any order and on any number of threads.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::HashMap;
use session_model::{Host, LocatedCall, Tokens, Usage};

use crate::context::Node;
use crate::part::ByPart;
use crate::payment::{Amount, CallCost, Payment};
use crate::{Bill, CallFigures, CommandRow, MissCause, MissRow, Part, PartRow, ToolRow, Usd};

/// The name of a model that the log does not name.
const UNNAMED: &str = "(not logged)";

pub(crate) fn usd(dollars: f64) -> Usd {
    Usd::from_dollars(dollars).unwrap_or_default()
}

pub(crate) fn tokens(count: f64) -> Tokens {
    Tokens((count + 0.5) as u64)
}

#[derive(Default)]
pub(crate) struct Tally<'a> {
    parts: ByPart<(Usd, Tokens)>,
    estimated: Usd,
    unpriced_models: BTreeSet<&'a str>,
    requests: u64,
    priced_requests: u64,
    /// The answers whose context is known, and the sum of those contexts.
    contexts: (u64, Tokens),
    /// The input of the requests so far that [`Self::parts`] does not hold yet.
    unparted: Tokens,
    tools: HashMap<(Host, &'a str), CallSums>,
    commands: HashMap<&'a str, CallSums>,
    misses: [(u64, Tokens, Usd); MissCause::ALL.len()],
}

#[derive(Clone, Copy, Default)]
struct CallSums {
    calls: u64,
    polls: u64,
    compound_calls: u64,
    argument_tokens: Tokens,
    result_tokens: Tokens,
    carried_tokens: Tokens,
    usd: Usd,
    round_trip_usd: Usd,
}

impl<'a> Tally<'a> {
    pub(crate) fn add_request(&mut self, node: &Node<'a>, payment: &Payment) {
        let usage = node.request.usage.at_least();
        self.note_price(node);
        self.requests += u64::from(node.request.is_response());
        self.priced_requests += u64::from(node.request.is_response() && node.has_known_cost());
        self.estimated += usd(payment.estimated_usd);
        self.unparted += usage.total_input();
        if node.context > 0.0 {
            self.contexts = (self.contexts.0 + 1, self.contexts.1 + tokens(node.context));
        }
        if let Some((cause, miss)) = payment.miss {
            let (requests, missed, cost) = &mut self.misses[cause as usize];
            (*requests, *missed, *cost) =
                (*requests + 1, *missed + tokens(miss.input_tokens), *cost + usd(miss.usd));
        }
    }

    pub(crate) fn note_price(&mut self, node: &Node<'a>) {
        if node.rates.is_none() && node.request.usage.at_least() != Usage::default() {
            self.unpriced_models.insert(node.request.model().unwrap_or(UNNAMED));
        }
    }

    /// Adds the parts of the requests since the last call.
    pub(crate) fn add_parts(&mut self, parts: &ByPart<Amount>) {
        let mut rounded = parts.map(|part| tokens(part.input_tokens));
        let (sum, input) =
            (rounded.iter().copied().sum::<Tokens>(), std::mem::take(&mut self.unparted));
        // What rounding adds or loses goes to the largest part.
        if let Some(largest) = rounded.iter_mut().max() {
            *largest = input - (sum - *largest);
        }
        for ((sum, part), input_tokens) in self.parts.iter_mut().zip(parts).zip(rounded) {
            *sum = (sum.0 + usd(part.usd), sum.1 + input_tokens);
        }
    }

    /// Adds what a call cost. It `counts` unless it is a copy, or was made outside these requests.
    pub(crate) fn add_call(&mut self, call: LocatedCall<'a>, cost: &CallCost, counts: bool) {
        let sums = CallSums::of(call, cost, counts);
        if !counts && sums.carried_tokens == Tokens::ZERO && sums.usd == Usd::ZERO {
            return;
        }
        if !call.is_nested() {
            self.tools.entry((call.conversation().host, call.tool_name())).or_default().add(sums);
        }
        if let Some(command) = call.command_label() {
            self.commands.entry(command).or_default().add(sums);
        }
    }

    /// Adds a call to a group that holds no requests, whose whole is then its calls' cost.
    pub(crate) fn add_call_alone(&mut self, call: LocatedCall<'a>, cost: &CallCost, counts: bool) {
        self.add_call(call, cost, counts);
        for (part, amount) in [(Part::Arguments, cost.arguments), (Part::Results, cost.result)] {
            let sum = &mut self.parts[part as usize];
            *sum = (sum.0 + usd(amount.usd), sum.1 + tokens(amount.input_tokens));
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (ours, theirs) in self.parts.iter_mut().zip(other.parts) {
            *ours = (ours.0 + theirs.0, ours.1 + theirs.1);
        }
        for (ours, theirs) in self.misses.iter_mut().zip(other.misses) {
            *ours = (ours.0 + theirs.0, ours.1 + theirs.1, ours.2 + theirs.2);
        }
        self.estimated += other.estimated;
        self.unpriced_models.extend(other.unpriced_models);
        self.requests += other.requests;
        self.priced_requests += other.priced_requests;
        self.contexts = (self.contexts.0 + other.contexts.0, self.contexts.1 + other.contexts.1);
        other
            .tools
            .into_iter()
            .for_each(|(key, sums)| self.tools.entry(key).or_default().add(sums));
        other
            .commands
            .into_iter()
            .for_each(|(key, sums)| self.commands.entry(key).or_default().add(sums));
    }

    pub(crate) fn finish(self) -> Bill {
        let total: Usd = self.parts.iter().map(|&(usd, _)| usd).sum();
        let lacks_prices = !self.unpriced_models.is_empty() || self.priced_requests < self.requests;
        let is_unknown = lacks_prices && total == Usd::ZERO;
        // With tokens and no dollars, a row was paid for only by requests that have no price.
        let known = |usd: Usd, has_tokens: bool| {
            Some(usd).filter(|_| !(is_unknown || (lacks_prices && has_tokens && usd == Usd::ZERO)))
        };
        let parts = Part::ALL.iter().zip(self.parts).map(|(&name, (usd, input_tokens))| PartRow {
            name,
            usd: known(usd, input_tokens > Tokens::ZERO),
            input_tokens,
        });
        let misses = MissCause::ALL.iter().zip(self.misses).filter(|(_, miss)| miss.0 > 0);
        let mut misses: Vec<_> = misses
            .map(|(&name, (requests, tokens, usd))| MissRow {
                name,
                requests,
                tokens,
                usd: known(usd, true),
            })
            .collect();
        misses.sort_by_key(|row| Reverse((row.usd, row.tokens)));

        let figures = |sums: CallSums| CallFigures {
            calls: sums.calls,
            argument_tokens: sums.argument_tokens,
            result_tokens: sums.result_tokens,
            carried_tokens: sums.carried_tokens,
            usd: known(sums.usd, true),
            round_trip_usd: known(sums.round_trip_usd, sums.calls > 0),
        };
        let tools = dearest_first(self.tools).map(|((host, name), sums)| ToolRow {
            host,
            name: name.into(),
            figures: figures(sums),
        });
        let commands = dearest_first(self.commands).map(|(name, sums)| CommandRow {
            name: name.into(),
            figures: figures(sums),
            polls: sums.polls,
            compound_calls: sums.compound_calls,
        });
        Bill {
            usd: known(total, false),
            estimated_usd: self.estimated,
            unpriced_models: self.unpriced_models.iter().map(|&name| name.into()).collect(),
            requests: self.requests,
            unpriced_requests: self.requests - self.priced_requests,
            usd_per_request: (self.priced_requests > 0 && !is_unknown)
                .then(|| usd(total.dollars() / self.priced_requests as f64)),
            mean_context: self.contexts.1.0.checked_div(self.contexts.0).map(Tokens),
            parts: parts.collect(),
            tools: tools.collect(),
            commands: commands.collect(),
            misses,
        }
    }
}

fn dearest_first<K: Ord + Copy>(rows: HashMap<K, CallSums>) -> impl Iterator<Item = (K, CallSums)> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|&(key, sums)| (Reverse((sums.usd, sums.carried_tokens, sums.calls)), key));
    rows.into_iter()
}

impl CallSums {
    fn of(call: LocatedCall<'_>, cost: &CallCost, counts: bool) -> Self {
        let whole = cost.arguments + cost.result;
        let once = |count| if counts { tokens(count) } else { Tokens::ZERO };
        let is_poll = call.continues.is_some();
        Self {
            calls: counts.into(),
            polls: (counts && is_poll).into(),
            compound_calls: (counts && !is_poll && call.is_compound).into(),
            argument_tokens: once(cost.argument_tokens),
            result_tokens: once(cost.result_tokens),
            carried_tokens: tokens(whole.input_tokens),
            usd: usd(whole.usd),
            round_trip_usd: usd(cost.round_trip.usd),
        }
    }

    fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.polls += other.polls;
        self.compound_calls += other.compound_calls;
        self.argument_tokens += other.argument_tokens;
        self.result_tokens += other.result_tokens;
        self.carried_tokens += other.carried_tokens;
        self.usd += other.usd;
        self.round_trip_usd += other.round_trip_usd;
    }
}
