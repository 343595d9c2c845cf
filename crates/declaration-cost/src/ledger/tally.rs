//! Adding up every file's records.

use std::collections::BTreeMap;

use session_model::{Corpus, Filter, Host, LogFile, Tokens};

use super::assumed::Assumption;
use super::prices::Prices;
use super::{Book, Coverage, Entry, Ledger, LedgerRecords, server_of};
use crate::Measurement;

impl Ledger {
    /// Adds up what a [`LedgerFold`](super::LedgerFold) kept of each file, with copied history
    /// counted once. Where a log does not record its tools, those of `assumed` stand in, if the
    /// fold [kept such requests](super::LedgerFold::keeping_unrecorded).
    pub fn new(
        corpus: &Corpus,
        records: Vec<Option<Box<LedgerRecords>>>,
        filter: &Filter,
        assumed: Option<&Measurement>,
    ) -> Self {
        if records.iter().all(Option::is_none) {
            return Self::default();
        }
        let mut records: Vec<_> = records
            .into_iter()
            .map(|kept| kept.map_or_else(Default::default, |kept| *kept))
            .collect();
        corpus.count_once(records.iter_mut().map(|kept: &mut LedgerRecords| &mut kept.requests));
        corpus.count_once(records.iter_mut().map(|kept| &mut kept.calls));

        let assumption = assumed.map(|measurement| Assumption::new(measurement, corpus));
        let mut tally = Tally {
            filter,
            assumption: assumption.as_ref(),
            tools: Book::default(),
            servers: Book::default(),
            coverage: BTreeMap::new(),
        };
        for (file, kept) in corpus.files.iter().zip(&records) {
            tally.add_file(file, kept);
        }
        Self {
            tools: tally.tools.close(&tally.coverage),
            servers: tally.servers.close(&tally.coverage),
            coverage: tally.coverage.into_values().collect(),
        }
    }
}

struct Tally<'a> {
    filter: &'a Filter,
    assumption: Option<&'a Assumption>,
    tools: Book<'a>,
    servers: Book<'a>,
    coverage: BTreeMap<Host, Coverage>,
}

impl<'a> Tally<'a> {
    fn add_file(&mut self, file: &'a LogFile, kept: &'a LedgerRecords) {
        // A file is one host's.
        let Some(host) = file.conversations.first().map(|conversation| conversation.host) else {
            return;
        };
        let assumed =
            self.assumption.filter(|assumed| assumed.host.is_none_or(|only| only == host));

        let mut requests_by_set = BTreeMap::new();
        let mut requests_from = vec![0u32; kept.steps.len()];
        for request in &kept.requests {
            if (request.set.is_some() || assumed.is_some())
                && self.filter.admits(file, &request.origin)
            {
                *requests_by_set.entry(request.set).or_insert(0) += 1;
                requests_from[request.step as usize] += 1;
                self.cover(host, request.set.is_none(), request.input);
            }
        }
        for (set, requests) in requests_by_set {
            let recorded = set.map(|set| &kept.sets[set as usize]);
            if let Some(prices) = recorded.or(assumed.map(|assumed| &assumed.prices)) {
                self.declare(host, prices, requests, recorded.is_none());
            }
        }

        for call in &kept.calls {
            if (call.is_recorded || assumed.is_some()) && self.filter.admits(file, &call.origin) {
                self.post(host, file.tool(call.tool), |entry| {
                    *if call.is_nested { &mut entry.nested_calls } else { &mut entry.calls } += 1;
                    entry.result_tokens += Tokens(call.result_tokens.into());
                });
            }
        }

        // A parent comes before its children, so one pass backward counts each step's descendants.
        // Copied results take part: a fork's own requests carry them again.
        for (place, step) in kept.steps.iter().enumerate().rev() {
            let requests = requests_from[place];
            if let Some(parent) = step.parent {
                requests_from[parent as usize] += requests;
            }
            if let Some((tool, tokens)) = step.result {
                let carried = Tokens(u64::from(tokens) * u64::from(requests));
                self.post(host, file.tool(tool), |entry| entry.carried_result_tokens += carried);
            }
        }
    }

    fn cover(&mut self, host: Host, is_assumed: bool, input: Tokens) {
        let nothing = Coverage { host, requests: 0, assumed_requests: 0, input_tokens: None };
        let coverage = self.coverage.entry(host).or_insert(nothing);
        coverage.requests += 1;
        coverage.assumed_requests += u64::from(is_assumed);
        // No request has no input, so zero means that the log does not say.
        if input > Tokens::ZERO {
            *coverage.input_tokens.get_or_insert_default() += input;
        }
    }

    fn declare(&mut self, host: Host, prices: &'a Prices, requests: u64, is_assumed: bool) {
        // A request counts once for a server: as declared, if any of its tools is.
        let mut servers = BTreeMap::new();
        for price in prices.iter() {
            *self.tools.entry(host, &price.name).requests(price.is_deferred) += requests;
            self.post(host, &price.name, |entry| {
                let tokens = if price.is_deferred {
                    &mut entry.deferred_tokens
                } else {
                    &mut entry.declaration_tokens
                };
                *tokens += Tokens(price.tokens.0.saturating_mul(requests));
                entry.assumed |= is_assumed;
            });
            if let Some(server) = server_of(&price.name) {
                *servers.entry(server).or_insert(true) &= price.is_deferred;
            }
        }
        for (server, is_deferred) in servers {
            *self.servers.entry(host, server).requests(is_deferred) += requests;
        }
    }

    /// Changes a tool's entry, and its server's.
    fn post(&mut self, host: Host, tool: &'a str, change: impl Fn(&mut Entry)) {
        change(self.tools.entry(host, tool));
        if let Some(server) = server_of(tool) {
            change(self.servers.entry(host, server));
        }
    }
}
