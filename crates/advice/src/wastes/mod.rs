//! For each waste: what to say of it, and its remedy.

mod cache_misses;
mod context;
mod faults;
mod habits;
mod unused_tools;

use confusion::Cluster;
use declaration_cost::Ledger;
use session_model::Host;

pub(crate) use self::faults::recurring;
use crate::finding::Draft;
use crate::hosts::Controls;
use crate::spending::Spending;

/// Every finding on one host.
pub(crate) fn find<'a>(
    host: Host,
    spending: &'a Spending<'a>,
    clusters: &'a [Cluster<'a>],
    ledger: &'a Ledger,
) -> impl Iterator<Item = Draft<'a>> {
    let controls = Controls::of(host);
    let once = [
        context::long_context,
        habits::polling,
        faults::blocked,
        habits::rereads,
        habits::bypass,
        habits::repeats,
    ];
    unused_tools::find(host, ledger, controls)
        .chain(context::large_results(spending, controls))
        .chain(cache_misses::find(spending, controls))
        .chain(faults::find(spending, clusters, controls))
        .chain(once.into_iter().filter_map(|find| find(spending, controls)))
}
