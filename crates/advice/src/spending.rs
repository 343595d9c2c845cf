//! Adding up, in the bill's own pass, what each host spent on each waste.

use std::collections::{BTreeMap, BTreeSet};

use bill::{Bill, Billing, HourCache, Invoice, MissCause, PaidCall, PaidRequest, Spend};
use confusion::{CallScore, Cluster, ErrorKind, Signal, ToolUse};
use session_model::{Bytes, CallId, Host, LocatedCall, RequestKind, Role, Timestamp, Tokens};

use crate::sums::Sums;

pub(crate) const LARGE_RESULT: Bytes = Bytes(10_000);
pub(crate) const LONG_CONTEXT: Tokens = Tokens(100_000);

/// The large results that one setting would limit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source<'a> {
    Shell,
    Reader(&'a str),
    Tool(&'a str),
}

/// What one host spent.
#[derive(Default)]
pub(crate) struct Spending<'a> {
    pub(crate) has_unpriced: bool,
    /// The time and model of the latest answer.
    pub(crate) latest: (Option<Timestamp>, Option<&'a str>),
    /// Each with how many of them the host cut short.
    pub(crate) large_results: BTreeMap<Source<'a>, (Sums<'a>, u64)>,
    /// By the tool that changed, or else by model.
    pub(crate) misses: BTreeMap<MissCause, Sums<'a>>,
    pub(crate) hour_cache: HourCache,
    pub(crate) long_context: Sums<'a>,
    pub(crate) polling: Sums<'a>,
    /// By the cluster's place.
    pub(crate) faults: BTreeMap<usize, Spend>,
    pub(crate) blocked: Sums<'a>,
    pub(crate) rereads: Sums<'a>,
    pub(crate) bypass: Sums<'a>,
    /// The tools that those calls passed over.
    pub(crate) bypassed: BTreeSet<&'a str>,
    pub(crate) repeats: Sums<'a>,
}

type ByHost<'a> = BTreeMap<Host, Spending<'a>>;

impl<'a> Spending<'a> {
    pub(crate) fn by_host(
        calls: &'a ToolUse<'_>,
        billing: &'a Billing<'_>,
        clusters: &[Cluster<'_>],
    ) -> (Bill, ByHost<'a>) {
        let members = Members::of(clusters);
        let (bill, parts) = billing.bill_and(|hosts, invoice| add(hosts, invoice, calls, &members));
        let mut hosts = ByHost::new();
        for (host, part) in parts.into_iter().flatten() {
            hosts.entry(host).or_default().merge(part);
        }
        (bill, hosts)
    }

    fn add_request(&mut self, paid: PaidRequest<'_, 'a>) {
        let request = paid.request();
        let model = request.model().unwrap_or("an unnamed model");
        self.has_unpriced |= !paid.is_priced();
        if request.kind == RequestKind::Answer && request.conversation().subagent.is_none() {
            self.latest = self.latest.max((request.origin.at, request.model()));
        }
        self.hour_cache += paid.hour_cache();
        if let Some(miss) = paid.miss() {
            let name = miss.changed_tool.filter(|_| miss.cause == MissCause::ToolsChanged);
            let spend = Spend { usd: miss.usd.unwrap_or_default(), tokens: miss.tokens };
            self.misses.entry(miss.cause).or_default().add(name.unwrap_or(model), spend, 1);
        }
        if paid.context() > LONG_CONTEXT {
            let spend = paid.earlier_history();
            if spend.tokens > Tokens::ZERO {
                self.long_context.add(model, spend, 1);
            }
        }
    }

    fn add_call(&mut self, paid: PaidCall<'_, 'a>, score: CallScore, calls: &'a ToolUse<'_>) {
        let call = paid.call;
        if let Some(size) = call.size().filter(|&size| size > LARGE_RESULT) {
            let beyond = 1.0 - LARGE_RESULT.0 as f64 / size.0 as f64;
            let (sums, cut_short) = self.large_results.entry(Source::of(call)).or_default();
            sums.add_call(paid, paid.result() * beyond);
            *cut_short += u64::from(paid.counts && score.cut_short);
        }
        let shows = |signal: Signal| signal.holds_for(&call, score);
        if shows(Signal::Polls) {
            self.polling.add_call(paid, paid.round_trip());
        }
        // A repeated search also shows its text again, and is one waste.
        if shows(Signal::Redundant) {
            self.repeats.add_call(paid, paid.whole());
        } else if shows(Signal::Rereads) {
            self.rereads.add_call(paid, paid.result());
        }
        if let Some(pick) = score.pick.filter(|_| shows(Signal::WrongTool)) {
            self.bypass.add_call(paid, paid.whole());
            self.bypassed.insert(calls.rules().target(pick.target()));
        }
    }

    fn merge(&mut self, other: Self) {
        self.has_unpriced |= other.has_unpriced;
        self.latest = self.latest.max(other.latest);
        for (source, (sums, cut_short)) in other.large_results {
            let ours = self.large_results.entry(source).or_default();
            ours.0.merge(sums);
            ours.1 += cut_short;
        }
        for (cause, sums) in other.misses {
            self.misses.entry(cause).or_default().merge(sums);
        }
        for (cluster, spend) in other.faults {
            *self.faults.entry(cluster).or_default() += spend;
        }
        self.hour_cache += other.hour_cache;
        self.long_context.merge(other.long_context);
        self.polling.merge(other.polling);
        self.blocked.merge(other.blocked);
        self.rereads.merge(other.rereads);
        self.bypass.merge(other.bypass);
        self.bypassed.extend(other.bypassed);
        self.repeats.merge(other.repeats);
    }
}

fn add<'a>(
    hosts: &mut ByHost<'a>,
    invoice: Invoice<'_, 'a>,
    calls: &'a ToolUse<'_>,
    members: &Members,
) {
    for paid in invoice.requests() {
        hosts.entry(paid.request().conversation().host).or_default().add_request(paid);
    }
    let history = calls.history();
    let is_blocked = |call: LocatedCall<'_>| {
        calls.score(call).error == Some(ErrorKind::Blocked)
            && !call.is_nested()
            && history.has_tool(call.file, &call)
    };
    let mut has_blocked = false;
    for paid in invoice.calls().filter(|paid| history.has_tool(paid.call.file, &paid.call)) {
        let Some(spending) = hosts.get_mut(&paid.call.conversation().host) else { continue };
        spending.add_call(paid, calls.score(paid.call), calls);
        for cluster in members.clusters_of(paid.call) {
            *spending.faults.entry(cluster).or_default() += paid.round_trip();
        }
        has_blocked |= is_blocked(paid.call);
    }
    if has_blocked {
        invoice.arguments_and_round_trips(is_blocked, |paid, spend| {
            if let Some(spending) = hosts.get_mut(&paid.call.conversation().host) {
                spending.blocked.add_call(paid, spend);
            }
        });
    }
}

impl<'a> Source<'a> {
    fn of(call: LocatedCall<'a>) -> Self {
        match call.role {
            Role::Read => Self::Reader(call.tool_name()),
            role if role == Role::Shell || call.command.is_some() => Self::Shell,
            _ => Self::Tool(call.tool_name()),
        }
    }
}

/// Each call of some clusters or of their recovery, by log and id, with the places of its clusters.
struct Members(foldhash::HashMap<(usize, CallId), Vec<usize>>);

impl Members {
    fn of(clusters: &[Cluster<'_>]) -> Self {
        let mut members = foldhash::HashMap::<_, Vec<_>>::default();
        for (place, cluster) in clusters.iter().enumerate() {
            for call in cluster.calls.iter().chain(&cluster.recovery) {
                members.entry((call.file_index, call.id)).or_default().push(place);
            }
        }
        Self(members)
    }

    fn clusters_of(&self, call: LocatedCall<'_>) -> impl Iterator<Item = usize> {
        self.0.get(&(call.file_index, call.id)).into_iter().flatten().copied()
    }
}
