//! The calls behind a figure. A list quotes commands, paths and errors.

use std::cmp::Reverse;

use bill::{CallCharge, Charges};
use confusion::{ErrorKind, Excerpt, ListedCall, Signal, Summary, ToolUse};
use serde::Serialize;
use session_model::Outcome;

use super::clusters::{self, ListedCluster};
use super::{CallList, has_several_hosts};
use crate::text::counted;
use crate::{Cell, Column, Document, Table};

/// How many clusters a person is shown. JSON has them all.
const CLUSTERS_SHOWN: usize = 12;

#[derive(Debug, Serialize)]
pub(super) struct Listing {
    /// For a list of errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) clusters: Option<Vec<ListedCluster>>,
    pub(super) list: Vec<Listed>,
}

#[derive(Debug, Serialize)]
pub(super) struct Listed {
    #[serde(flatten)]
    pub(super) call: ListedCall,
    #[serde(flatten)]
    pub(super) charge: CallCharge,
}

/// How many calls there are, and the first `limit`.
pub(super) fn of(
    calls: &ToolUse<'_>,
    charges: &Charges<'_>,
    which: CallList,
    limit: usize,
    excerpts: &[Vec<Excerpt>],
) -> (usize, Listing) {
    let found = match which {
        CallList::Showing(signal) => calls.showing(signal),
        CallList::Dearest => {
            let mut issued: Vec<_> = calls.calls().filter(|(call, _)| !call.is_nested()).collect();
            issued.sort_by_cached_key(|&(call, _)| {
                let charge = charges.of_call(call);
                Reverse((charge.usd, charge.carried_tokens))
            });
            issued
        }
    };
    let listed = found.iter().take(limit).map(|&(call, score)| Listed {
        call: calls.describe(call, score, excerpts),
        charge: charges.of_call(call),
    });
    let clusters = match which {
        CallList::Showing(signal) if signal.is_about_errors() => {
            Some(clusters::of(calls, |call| charges.of_call(call).round_trip_usd, signal, excerpts))
        }
        _ => None,
    };
    (found.len(), Listing { clusters, list: listed.collect() })
}

/// Such as `50 of 812 calls; --limit shows more`.
pub(super) fn how_many(shown: usize, found: usize, noun: &str) -> String {
    if shown < found {
        format!("{shown} of {}; --limit shows more", counted(found, noun))
    } else {
        counted(found, noun)
    }
}

fn title(signal: Signal) -> &'static str {
    match signal {
        Signal::Errors => "Calls that ended in an error",
        Signal::Faults => "Faults of a tool or of its use",
        Signal::Kind(ErrorKind::Blocked) => "Calls that a hook or an extension refused",
        Signal::Kind(_) => "Calls that ended in one kind of error",
        Signal::Rereads => "Results that showed the same text again",
        Signal::CutShort => "Results that the host cut short",
        Signal::Polls => "Calls that only waited",
        Signal::Rejected => "Calls rejected before the tool ran",
        Signal::Denied => "Calls refused or cancelled",
        Signal::Redundant => "Searches that repeat an earlier one",
        Signal::WrongTool => "Shell calls that did a dedicated tool's job",
        Signal::Unanswered => "Calls with no result",
        Signal::Nested => "Calls made by scripts",
        Signal::Largest => "The largest results",
    }
}

pub(super) fn document(
    summary: &Summary,
    which: CallList,
    found: usize,
    Listing { clusters, list: calls }: &Listing,
) -> Document {
    let mut document = Document::new(match which {
        CallList::Showing(signal) => title(signal),
        CallList::Dearest => "The dearest calls",
    });
    document.subtitle(how_many(calls.len(), found, "call"));
    let unknown = match which {
        CallList::Showing(signal) if signal.is_about_errors() => {
            let calls: u64 = summary
                .tools
                .iter()
                .filter(|tool| tool.errors.is_none())
                .map(|tool| tool.calls)
                .sum();
            Some((calls, "how they ended"))
        }
        CallList::Showing(Signal::WrongTool) => {
            Some((summary.unscored_calls, "which tools were active"))
        }
        _ => None,
    };
    if let Some((calls @ 1.., what)) = unknown {
        document.warning(format!(
            "There may be more: for {}, the logs do not record {what}.",
            counted(calls, "call")
        ));
    }
    if let Some(clusters) = clusters.as_deref().filter(|_| found > 1) {
        add_clusters(&mut document, clusters, has_several_hosts(summary));
    }
    // A table would wrap the paths, and a terminal could no longer open them.
    document.list(calls.iter().map(|call| item(call, which))).data_table(table(calls));
    document
}

fn add_clusters(document: &mut Document, clusters: &[ListedCluster], names_hosts: bool) {
    let shown = &clusters[..clusters.len().min(CLUSTERS_SHOWN)];
    document.heading("Errors that are alike");
    document.list(shown.iter().map(|cluster| cluster.item(names_hosts)));
    let mut note = "Faults come first. Dollars are those of the calls' round trips.".to_owned();
    if shown.len() < clusters.len() {
        let rest = counted(clusters.len() - shown.len(), "more cluster");
        note += &format!(" --format json has {rest}.");
    }
    document.note(note).heading("Each call");
}

fn item(Listed { call, charge }: &Listed, which: CallList) -> String {
    let is_poll = which == CallList::Showing(Signal::Polls);
    let mut facts = vec![call.tool.clone()];
    facts.extend(call.kind.map(|kind| kind.id().to_owned()));
    facts.extend(call.instead_of.as_ref().map(|target| {
        format!("instead of {target}{}", if call.inferred { " (inferred)" } else { "" })
    }));
    facts.extend(call.bytes.map(|bytes| Cell::Bytes(bytes).to_string()));
    facts.extend(call.command.as_ref().filter(|_| is_poll).map(|label| format!("for {label}")));
    facts.extend(charge.round_trip_usd.filter(|_| is_poll).map(|usd| Cell::from(usd).to_string()));
    if matches!(which, CallList::Dearest | CallList::Showing(Signal::Rereads | Signal::CutShort)) {
        let carried = format!("{} tokens carried", Cell::from(charge.carried_tokens));
        facts
            .extend([carried].into_iter().chain(charge.usd.map(|usd| Cell::from(usd).to_string())));
    }
    let error = call.error.as_ref().filter(|error| !error.is_empty());
    let error = error.map(|error| format!(" → {error}")).unwrap_or_default();
    format!(
        "{} {}: {}{error}",
        call.location,
        facts.join(", "),
        call.call.as_deref().unwrap_or_default()
    )
}

fn table(calls: &[Listed]) -> Table {
    let headings = [
        "path",
        "line",
        "time",
        "host",
        "tool",
        "outcome",
        "bytes",
        "instead of",
        "inferred",
        "call",
        "error",
        "usd",
        "carried tokens",
        "kind",
        "command",
    ];
    let mut table = Table::new(headings.map(Column::new));
    for Listed { call, charge } in calls {
        table.row([
            call.location.path.as_str().into(),
            u64::from(call.location.line).into(),
            call.time.map(Cell::text).into(),
            call.host.id().into(),
            call.tool.as_str().into(),
            call.outcome.map(Outcome::id).into(),
            call.bytes.into(),
            call.instead_of.as_deref().into(),
            Cell::text(call.inferred),
            call.call.as_deref().into(),
            call.error.as_deref().into(),
            charge.usd.into(),
            charge.carried_tokens.into(),
            call.kind.map(ErrorKind::id).into(),
            call.command.as_deref().into(),
        ]);
    }
    table
}
