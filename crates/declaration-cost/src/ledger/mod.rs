//! Cost beside use: what each tool's declaration and results cost over real sessions.
//!
//! A declaration is paid for by every request that carries it, as a part of that request's prefix.
//! The figures of calls and results are the bill's.
//!
//! ```text
//! request 1   declares grep (100)   calls grep
//!             result (40)
//! request 2   declares grep (100)   carries 40
//! request 3   declares grep (100)   carries 40
//!             compaction
//! request 4   declares grep (100)
//!
//! declared_requests 4, declaration_tokens 400, calls 1, result_tokens 40, carried_result_tokens 80
//! ```

mod assumed;
mod carriers;
mod fold;
mod sizes;
mod tally;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bill::Usd;
use serde::Serialize;
use session_model::{Host, Tokens};

pub use fold::{LedgerFold, LedgerRecords};

use crate::declaration::split_mcp_name;

/// What each tool cost over some sessions, beside how much it was used.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Ledger {
    /// Each tool of each host, costliest first.
    #[serde(rename = "ledger")]
    pub tools: Vec<Entry>,
    /// The tools of each MCP server together, costliest first.
    #[serde(rename = "ledger_servers")]
    pub servers: Vec<Entry>,
    /// For each host, the requests that the ledger covers.
    #[serde(rename = "ledger_coverage")]
    pub coverage: Vec<Coverage>,
}

/// The cost and use of one tool, or of one server's tools.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The host.
    pub host: Host,
    /// The tool or the server.
    pub name: String,
    /// The requests that carried its declaration; for a server, that of any of its tools.
    pub declared_requests: u64,
    /// The tokens that made.
    pub declaration_tokens: Tokens,
    /// The requests that only named it, as deferred.
    pub deferred_requests: u64,
    /// The tokens that made. For a server, also those of its instructions and its line in the prompt.
    pub deferred_tokens: Tokens,
    /// What both cost the requests that have a price, less any cache miss.
    pub declaration_usd: Option<Usd>,
    /// The calls that the model issued.
    pub calls: u64,
    /// The calls that scripts made, whose results never enter the context.
    pub nested_calls: u64,
    /// The calls in logs that the ledger does not cover, since they record no tools.
    pub calls_elsewhere: u64,
    /// What the arguments and results of `calls` cost over their whole stay.
    pub calls_usd: Option<Usd>,
    /// The tokens of its results.
    pub result_tokens: Tokens,
    /// Each result's tokens, once for every later request that carried it.
    pub carried_result_tokens: Tokens,
    /// `declaration_tokens` as a share of the input tokens that this host's requests really used.
    pub declaration_share: Option<f64>,
    /// The same for `carried_result_tokens`.
    pub carried_share: Option<f64>,
    /// Whether any of its declarations come from a measurement, and not from the logs.
    pub assumed: bool,
}

/// The requests of one host whose declarations are known or assumed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The host.
    pub host: Host,
    /// The requests.
    pub requests: u64,
    /// Those among them whose declarations are assumed.
    pub assumed_requests: u64,
    /// The input tokens that the provider counted for them, cached or not.
    pub input_tokens: Option<Tokens>,
}

impl Coverage {
    /// Unknown if the estimate is above all the input, for then the logged usage cannot be whole.
    fn share(&self, tokens: Tokens) -> Option<f64> {
        tokens.share_of(self.input_tokens?).filter(|&share| share <= 1.0)
    }
}

impl Entry {
    fn new(host: Host, name: &str) -> Self {
        Self {
            host,
            name: name.into(),
            declared_requests: 0,
            declaration_tokens: Tokens::ZERO,
            deferred_requests: 0,
            deferred_tokens: Tokens::ZERO,
            calls: 0,
            nested_calls: 0,
            calls_elsewhere: 0,
            declaration_usd: None,
            calls_usd: None,
            result_tokens: Tokens::ZERO,
            carried_result_tokens: Tokens::ZERO,
            declaration_share: None,
            carried_share: None,
            assumed: false,
        }
    }

    /// Whether it was paid for and no log shows a call of it, not even by a script.
    pub fn is_never_called(&self) -> bool {
        self.declared_requests + self.deferred_requests > 0 && self.all_calls() == 0
    }

    /// Its calls in any log, those of scripts included.
    pub fn all_calls(&self) -> u64 {
        self.calls + self.nested_calls + self.calls_elsewhere
    }

    /// The MCP server that a tool is of.
    pub fn server(&self) -> Option<&str> {
        server_of(&self.name)
    }

    /// The input tokens that it is behind: its declarations, its name while deferred, and its carried results.
    pub fn total_tokens(&self) -> Tokens {
        self.declaration_tokens + self.deferred_tokens + self.carried_result_tokens
    }

    fn requests(&mut self, deferred: bool) -> &mut u64 {
        if deferred { &mut self.deferred_requests } else { &mut self.declared_requests }
    }
}

/// Entries by host and name.
#[derive(Default)]
struct Book<'a>(BTreeMap<(Host, &'a str), Entry>);

impl<'a> Book<'a> {
    fn entry(&mut self, host: Host, name: &'a str) -> &mut Entry {
        self.0.entry((host, name)).or_insert_with(|| Entry::new(host, name))
    }

    fn close(self, coverage: &BTreeMap<Host, Coverage>) -> Vec<Entry> {
        let mut entries: Vec<_> = self.0.into_values().collect();
        entries.retain(|entry| {
            entry.declared_requests + entry.calls > 0 || entry.total_tokens() > Tokens::ZERO
        });
        for entry in &mut entries {
            let covered = coverage.get(&entry.host);
            entry.declaration_share =
                covered.and_then(|covered| covered.share(entry.declaration_tokens));
            entry.carried_share =
                covered.and_then(|covered| covered.share(entry.carried_result_tokens));
        }
        entries.sort_by_key(|entry| Reverse(entry.total_tokens()));
        entries
    }
}

fn server_of(tool: &str) -> Option<&str> {
    split_mcp_name(tool).map(|(server, _)| server)
}

/// Whether `name` is `mcp__NAME` alone, which stands for a server's own text and for no tool.
fn is_server(name: &str) -> bool {
    split_mcp_name(name).is_some_and(|(_, tool)| tool.is_empty())
}
