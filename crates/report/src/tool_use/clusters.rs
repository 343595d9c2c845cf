//! Like errors together, with what they cost.

use std::cmp::Reverse;

use bill::Usd;
use confusion::{Cluster, ErrorKind, Excerpt, Host, ListedCall, Signal, ToolUse};
use serde::Serialize;
use session_model::LocatedCall;

use crate::Cell;
use crate::text::counted;

/// A [`Cluster`] as a report shows it.
#[derive(Debug, Serialize)]
pub(super) struct ListedCluster {
    pub(super) host: Host,
    pub(super) tool: String,
    pub(super) kind: ErrorKind,
    pub(super) parameter: Option<String>,
    /// `None` unless the logs may be quoted.
    pub(super) message: Option<String>,
    pub(super) count: usize,
    pub(super) round_trip_usd: Option<Usd>,
    pub(super) recovery_calls: usize,
    pub(super) recovery_usd: Option<Usd>,
    pub(super) example: ListedCall,
}

/// The clusters of the errors that show `signal`: faults first, and then the dearest.
pub(super) fn of(
    calls: &ToolUse<'_>,
    round_trip: impl Fn(LocatedCall<'_>) -> Option<Usd>,
    signal: Signal,
    excerpts: &[Vec<Excerpt>],
) -> Vec<ListedCluster> {
    let round_trips = |calls: &[LocatedCall<'_>]| {
        calls.iter().filter_map(|&call| round_trip(call)).reduce(|a, b| a + b)
    };
    let list = |cluster: Cluster<'_>| {
        let example = *cluster.calls.first()?;
        Some(ListedCluster {
            host: cluster.host,
            tool: cluster.tool.to_owned(),
            kind: cluster.kind,
            parameter: cluster.parameter.map(str::to_owned),
            message: cluster.message(excerpts).map(str::to_owned),
            count: cluster.calls.len(),
            round_trip_usd: round_trips(&cluster.calls),
            recovery_calls: cluster.recovery.len(),
            recovery_usd: round_trips(&cluster.recovery),
            example: calls.describe(example, calls.score(example), excerpts),
        })
    };
    let mut clusters: Vec<_> =
        calls.clusters_showing(signal).into_iter().filter_map(list).collect();
    clusters.sort_by_key(|cluster| Reverse((cluster.kind.is_fault(), cluster.usd())));
    clusters
}

impl ListedCluster {
    /// Its round trips and those of its recovery.
    pub(super) fn usd(&self) -> Option<Usd> {
        self.round_trip_usd.into_iter().chain(self.recovery_usd).reduce(|a, b| a + b)
    }

    /// Such as `3 calls of Edit, edit_mismatch, $0.12: Text not found. For example a.jsonl:7`.
    pub(super) fn item(&self, names_host: bool) -> String {
        let host = if names_host { format!(" ({})", self.host) } else { String::new() };
        let mut facts = vec![format!("{} of {}{host}", counted(self.count, "call"), self.tool)];
        facts.push(self.kind.id().to_owned());
        facts.extend(self.parameter.as_ref().map(|name| format!("parameter {name}")));
        facts.extend(self.round_trip_usd.map(|usd| Cell::from(usd).to_string()));
        if self.recovery_calls > 0 {
            let cost = self.recovery_usd.map(|usd| format!(" ({})", Cell::from(usd)));
            let calls = counted(self.recovery_calls, "call");
            facts.push(format!("up to {calls}{} to recover", cost.unwrap_or_default()));
        }
        let message = self.message.as_deref().filter(|message| !message.is_empty());
        let message = message.map(|message| format!(": “{message}”")).unwrap_or_default();
        format!("{}{message}. For example {}", facts.join(", "), self.example.location)
    }
}
