//! Adding up every file's records.

use std::collections::BTreeMap;
use std::ops::Range;

use bill::{Billing, CallCharge, Charges, Family, Usd};
use session_model::{History, Host, LocatedCall, LocatedRequest, RequestKind, Tokens};

use super::assumed::Assumption;
use super::carriers::{Carried, Carrier, Carriers};
use super::sizes::Declared;
use super::{Book, Coverage, Entry, Ledger, LedgerRecords, is_server, server_of};
use crate::Measurement;

impl Ledger {
    /// Sets what a [`LedgerFold`](super::LedgerFold) kept of each file beside the bill of the same
    /// files. Where a log does not record its tools, those of `assumed` stand in.
    pub fn new(
        billing: &Billing<'_>,
        records: &[LedgerRecords],
        assumed: Option<&Measurement>,
    ) -> Self {
        let history = billing.history();
        let logs = 0..records.len().min(history.corpus().files.len());
        let is_covered = |log: usize| {
            assumed.is_some() || records.get(log).is_some_and(|kept| !kept.stays.is_empty())
        };
        if !logs.clone().any(is_covered) {
            return Self::default();
        }
        let assumption = assumed.map(|measurement| Assumption::new(measurement, history.corpus()));
        let mut tally = Tally {
            history,
            charges: billing.charges_in(is_covered),
            assumption: assumption.as_ref(),
            tools: Book::default(),
            servers: Book::default(),
            coverage: BTreeMap::new(),
        };
        logs.clone()
            .filter(|&log| is_covered(log))
            .for_each(|log| tally.add_requests(log, &records[log]));
        logs.flat_map(|log| history.corpus().calls_in(log)).for_each(|call| tally.add_call(call));
        tally.finish()
    }
}

struct Tally<'a> {
    history: History<'a>,
    charges: Charges<'a>,
    assumption: Option<&'a Assumption>,
    tools: Book<'a>,
    servers: Book<'a>,
    coverage: BTreeMap<Host, Coverage>,
}

impl<'a> Tally<'a> {
    fn assumed_for(&self, host: Host) -> Option<&'a [Declared]> {
        let fitting =
            self.assumption.filter(|assumed| assumed.host.is_none_or(|only| only == host));
        fitting.map(|assumed| &assumed.set[..])
    }

    fn add_requests(&mut self, log: usize, records: &'a LedgerRecords) {
        let answers = self.history.requests_in(log).filter(|one| one.kind == RequestKind::Answer);
        let mut answers: Vec<_> = answers.collect();
        let run = |request: &LocatedRequest<'_>| {
            (request.origin.conversation.index(), request.tools_recorded)
        };
        answers.sort_by_key(run);
        for requests in answers.chunk_by(|a, b| run(a) == run(b)) {
            let (conversation, is_recorded) = run(&requests[0]);
            if is_recorded {
                let stays = records.stays.get(conversation).into_iter().flatten();
                self.declare(requests, stays.map(|stay| (&*stay.tool, stay.requests())));
            } else if let Some(tools) = self.assumed_for(requests[0].conversation().host) {
                self.declare(requests, tools.iter().map(|tool| (tool, 0..u32::MAX)));
            }
        }
    }

    /// Adds some requests of one conversation, with the ids of those that carry each tool.
    fn declare(
        &mut self,
        requests: &[LocatedRequest<'_>],
        stays: impl Iterator<Item = (&'a Declared, Range<u32>)> + Clone,
    ) {
        let (host, is_assumed) = (requests[0].conversation().host, !requests[0].tools_recorded);
        let carriers =
            Carriers::new(&self.cover(requests), stays.clone().map(|(tool, ids)| (ids, tool.size)));
        let mut servers: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (tool, ids) in stays {
            let places = carriers.places(&ids);
            if places.is_empty() {
                continue;
            }
            let carried = carriers.carried(&places, tool.size);
            *self.tools.entry(host, &tool.name).requests(tool.is_deferred) += places.len() as u64;
            self.post(host, &tool.name, |entry| entry.add_stay(tool, carried, is_assumed));
            if let Some(server) = server_of(&tool.name) {
                servers.entry(server).or_default().push((places, tool.is_deferred));
            }
        }
        // A request counts once for a server: as declared, if any of its tools is.
        for (server, mut stays) in servers {
            stays.sort_by_key(|(places, _)| places.start);
            let declared = united(
                stays.iter().filter(|(_, is_deferred)| !is_deferred).map(|(places, _)| places),
            );
            let entry = self.servers.entry(host, server);
            entry.declared_requests += declared;
            entry.deferred_requests += united(stays.iter().map(|(places, _)| places)) - declared;
        }
    }

    fn cover(&mut self, requests: &[LocatedRequest<'_>]) -> Vec<Carrier> {
        let host = requests[0].conversation().host;
        let nothing = Coverage { host, requests: 0, assumed_requests: 0, input_tokens: None };
        let coverage = self.coverage.entry(host).or_insert(nothing);
        let mut carriers = Vec::with_capacity(requests.len());
        for of_model in requests.chunk_by(|a, b| a.origin.model == b.origin.model) {
            let family = of_model[0].model().map(Family::of).unwrap_or_default();
            for &request in of_model {
                coverage.add(request);
                carriers.push(Carrier {
                    id: request.id.index() as u32,
                    family,
                    charge: self.charges.of_request(request),
                });
            }
        }
        carriers
    }

    fn add_call(&mut self, call: LocatedCall<'a>) {
        let (host, counts) = (call.conversation().host, self.history.has_call(call.file, &call));
        if !self.coverage.contains_key(&host) {
            return;
        }
        let is_covered = call.tools_recorded || self.assumed_for(host).is_some();
        // A call from before the filter's window may be carried within it.
        let charge = (is_covered && !call.is_nested()).then(|| self.charges.of_call(call));
        self.post(host, call.tool_name(), |entry| match charge {
            Some(charge) => entry.add_call(charge, counts),
            None if is_covered => entry.nested_calls += u64::from(counts),
            None => entry.calls_elsewhere += u64::from(counts),
        });
    }

    /// Changes a tool's entry, and its server's.
    fn post(&mut self, host: Host, tool: &'a str, change: impl Fn(&mut Entry)) {
        change(self.tools.entry(host, tool));
        if let Some(server) = server_of(tool) {
            change(self.servers.entry(host, server));
        }
    }

    fn finish(self) -> Ledger {
        let filter = self.history.filter();
        let mut tools = self.tools.close(&self.coverage);
        tools.retain(|entry| filter.admits_tool(&entry.name) && !is_server(&entry.name));
        // A server's figures would hold tools that the filter leaves out.
        let servers =
            if filter.tools.is_empty() { self.servers.close(&self.coverage) } else { Vec::new() };
        Ledger { tools, servers, coverage: self.coverage.into_values().collect() }
    }
}

/// How many places some ranges hold together, given in order of start.
fn united<'r>(ranges: impl Iterator<Item = &'r Range<usize>>) -> u64 {
    let mut reached = 0;
    let new = ranges.map(|range| {
        let start = range.start.max(reached);
        reached = reached.max(range.end);
        (start..range.end).len() as u64
    });
    new.sum()
}

impl Coverage {
    fn add(&mut self, request: LocatedRequest<'_>) {
        self.requests += 1;
        self.assumed_requests += u64::from(!request.tools_recorded);
        // No request has no input, so zero means that the log does not say.
        let input = request.usage.at_least().total_input();
        if input > Tokens::ZERO {
            *self.input_tokens.get_or_insert_default() += input;
        }
    }
}

impl Entry {
    fn add_stay(&mut self, tool: &Declared, carried: Carried, is_assumed: bool) {
        let tokens =
            if tool.is_deferred { &mut self.deferred_tokens } else { &mut self.declaration_tokens };
        *tokens += Tokens(carried.tokens.round() as u64);
        if carried.priced_requests > 0 {
            *self.declaration_usd.get_or_insert_default() +=
                Usd::from_dollars(carried.usd).unwrap_or_default();
        }
        self.assumed |= is_assumed;
    }

    fn add_call(&mut self, charge: CallCharge, counts: bool) {
        if counts {
            self.calls += 1;
            self.result_tokens += charge.result_tokens;
        }
        self.carried_result_tokens += charge.carried_result_tokens;
        if let Some(usd) = charge.usd {
            *self.calls_usd.get_or_insert_default() += usd;
        }
    }
}
