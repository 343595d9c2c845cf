//! A measurement as the declarations of logs that record none.

use std::collections::{BTreeMap, BTreeSet};

use session_model::{Corpus, Host, Tokens};

use super::sizes::Declared;
use crate::declaration::split_mcp_name;
use crate::{Measurement, State};

pub(super) struct Assumption {
    /// The host whose logs it is for; any, if no host was measured.
    pub(super) host: Option<Host>,
    pub(super) set: Vec<Declared>,
}

impl Assumption {
    pub(super) fn new(measurement: &Measurement, corpus: &Corpus) -> Self {
        let is_hostless = measurement.source.origin.is_hostless();
        let aliases =
            if is_hostless { server_aliases(measurement, corpus) } else { BTreeMap::new() };
        let sent = measurement.tools.iter().filter(|tool| tool.state != State::OffByDefault);
        let paid = sent.filter(|tool| {
            (!tool.is_namespace || tool.server.is_some())
                && tool.cost.tokens_estimate > Tokens::ZERO
        });
        let set = paid.map(|tool| {
            let own = tool.server.as_deref();
            let name = match aliases.get(&own).copied().or(own) {
                Some(server) if tool.is_namespace => format!("mcp__{server}"),
                Some(server) if is_hostless && split_mcp_name(&tool.name).is_none() => {
                    format!("mcp__{server}__{}", tool.name)
                }
                _ => tool.name.clone(),
            };
            let is_deferred = tool.state == State::Deferred || tool.is_namespace;
            Declared { name, size: tool.cost.size, is_deferred }
        });
        Self { host: measurement.source.host, set: set.collect() }
    }
}

/// A host names a server's tools after whatever its user called the server. That is taken to be
/// the name under which most of those tools were called.
fn server_aliases<'a>(
    measurement: &'a Measurement,
    corpus: &'a Corpus,
) -> BTreeMap<Option<&'a str>, &'a str> {
    let called = corpus.files.iter().flat_map(|file| &file.tools);
    let called: BTreeSet<_> = called.filter_map(|name| split_mcp_name(name)).collect();
    let owners: BTreeMap<_, _> =
        measurement.tools.iter().map(|tool| (&*tool.name, tool.server.as_deref())).collect();

    let mut votes = BTreeMap::new();
    for (alias, tool) in called {
        if let Some(&server) = owners.get(tool) {
            *votes.entry((server, alias)).or_insert(0) += 1;
        }
    }
    let mut ranked: Vec<_> = votes.into_iter().collect();
    // The last one for a server stands, and its own name beats any other.
    ranked.sort_by_key(|&((server, alias), votes)| (server == Some(alias), votes));
    ranked.into_iter().map(|(server_and_alias, _)| server_and_alias).collect()
}
