//! Adding up every file's records.

use std::collections::BTreeMap;
use std::iter;
use std::sync::Arc;

use session_model::{Corpus, Counted, Filter, History, Host, RequestKind, Tokens};

use super::assumed::Assumption;
use super::sizes::DeclaredSet;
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
        let assumption = assumed.map(|measurement| Assumption::new(measurement, corpus));
        let mut tally = Tally {
            history: corpus.history(filter),
            assumption: assumption.as_ref(),
            tools: Book::default(),
            servers: Book::default(),
            coverage: BTreeMap::new(),
        };
        for (file, kept) in records.iter().enumerate().take(corpus.files.len()) {
            kept.iter().for_each(|kept| tally.add_file(file, kept));
        }
        let mut tools = tally.tools.close(&tally.coverage);
        tools.retain(|entry| filter.admits_tool(&entry.name));
        Self {
            tools,
            // A server's figures would hold tools that the filter leaves out.
            servers: if filter.tools.is_empty() {
                tally.servers.close(&tally.coverage)
            } else {
                Vec::new()
            },
            coverage: tally.coverage.into_values().collect(),
        }
    }
}

struct Tally<'a> {
    history: History<'a>,
    assumption: Option<&'a Assumption>,
    tools: Book<'a>,
    servers: Book<'a>,
    coverage: BTreeMap<Host, Coverage>,
}

impl<'a> Tally<'a> {
    fn add_file(&mut self, index: usize, kept: &'a LedgerRecords) {
        let (file, filter) = (&self.history.corpus().files[index], self.history.filter());
        let assumption = self.assumption;
        let assumed = |host| {
            let fitting = assumption.filter(|assumed| assumed.host.is_none_or(|only| only == host));
            fitting.map(|assumed| &assumed.set)
        };

        // For each request, how many covered requests carry the results of its calls.
        let mut carriers = vec![0u32; file.requests.len()];
        let mut is_covered = vec![false; file.requests.len()];
        let mut runs: Vec<(Host, &DeclaredSet, bool, u64)> = Vec::new();
        for request in self.history.requests_in(index).filter(|one| one.kind == RequestKind::Answer)
        {
            let host = request.conversation().host;
            let recorded = kept.sets.get(request.id.index()).and_then(Option::as_ref);
            let Some(set) = recorded.or(assumed(host)) else { continue };
            is_covered[request.id.index()] = true;
            self.cover(host, recorded.is_none(), request.usage.at_least().total_input());
            match runs.last_mut() {
                Some((same, last, _, count)) if *same == host && Arc::ptr_eq(last, set) => {
                    *count += 1
                }
                _ => runs.push((host, set, recorded.is_none(), 1)),
            }
        }
        for (host, set, is_assumed, requests) in runs {
            self.declare(host, set, requests, is_assumed);
        }
        for (place, request) in file.requests.iter().enumerate().rev() {
            if let Some(previous) = request.previous.filter(|_| !request.follows_compaction) {
                carriers[previous.index()] += carriers[place] + u32::from(is_covered[place]);
            }
        }

        // Copied results take part: a fork's own requests carry them again.
        for (call, &tokens) in
            file.calls.iter().zip(kept.result_tokens.iter().chain(iter::repeat(&0)))
        {
            let (host, tool) = (file.conversation(&call.origin).host, file.tool(call.tool));
            if !(call.tools_recorded || assumed(host).is_some()) {
                continue;
            }
            let tokens = if call.is_nested() { 0 } else { u64::from(tokens) };
            let carried = call.request.map_or(0, |request| carriers[request.index()]);
            let counts = call.counted == Counted::Here && filter.admits(file, &call.origin);
            self.post(host, tool, |entry| {
                *if call.is_nested() { &mut entry.nested_calls } else { &mut entry.calls } +=
                    u64::from(counts);
                entry.result_tokens += Tokens(if counts { tokens } else { 0 });
                entry.carried_result_tokens += Tokens(tokens * u64::from(carried));
            });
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

    fn declare(&mut self, host: Host, set: &'a DeclaredSet, requests: u64, is_assumed: bool) {
        // A request counts once for a server: as declared, if any of its tools is.
        let mut servers = BTreeMap::new();
        for tool in set.iter() {
            *self.tools.entry(host, &tool.name).requests(tool.is_deferred) += requests;
            self.post(host, &tool.name, |entry| {
                let tokens = if tool.is_deferred {
                    &mut entry.deferred_tokens
                } else {
                    &mut entry.declaration_tokens
                };
                *tokens += Tokens(tool.tokens.0.saturating_mul(requests));
                entry.assumed |= is_assumed;
            });
            if let Some(server) = server_of(&tool.name) {
                *servers.entry(server).or_insert(true) &= tool.is_deferred;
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
