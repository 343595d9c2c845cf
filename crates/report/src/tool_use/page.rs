//! What only the page of the plain report has, drawn while the history is at hand.

use std::collections::BTreeMap;

use ::bill::{Bill, Billing, MissCause};
use confusion::{Excerpt, Signal, ToolUse};
use jiff::tz::TimeZone;
use session_model::{Grouping, Millis, Timestamp};

use super::sessions::Sessions;
use super::{charts, clusters, misses, page_tables, picture, spending};
use crate::chart::{Chart, Tree};
use crate::{Document, Table};

/// Over less time than this, trends go by day.
const FEW_WEEKS: Millis = Millis::from_secs(21 * 24 * 60 * 60);

#[derive(Debug)]
pub(super) struct Page {
    /// Such as `2026-03-01 to 2026-03-31`.
    pub(super) dates: Option<String>,
    pub(super) picture: Tree,
    pub(super) spending: Chart,
    pub(super) sessions: Document,
    /// What the row of each cause opens to.
    pub(super) misses: BTreeMap<MissCause, Document>,
    pub(super) errors: Document,
    pub(super) confusion: Chart,
    /// The dearest files, if the page may quote.
    pub(super) files: Option<Table>,
}

impl Page {
    pub(super) fn new(
        calls: &ToolUse<'_>,
        billing: &Billing<'_>,
        bill: &Bill,
        zone: &TimeZone,
        excerpts: &[Vec<Excerpt>],
    ) -> Self {
        let times = billing.history().requests().filter_map(|request| request.origin.at);
        let span = times.map(|at| [at; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let periods = match span {
            Some([first, last]) if last - first < FEW_WEEKS => Grouping::Day(zone.clone()),
            _ => Grouping::Week(zone.clone()),
        };
        let confusion = || {
            let groups = calls.grouped(&periods);
            charts::trend(&periods, groups.iter().map(|group| (&group.name, &group.summary)))
        };
        let (confusion, outline) = rayon::join(confusion, || billing.outline(&periods));
        let quotes = !excerpts.is_empty();
        let (errors, sessions) = rayon::join(
            || clusters::of(calls, |call| outline.round_trip(call), Signal::Errors, excerpts),
            || Sessions { calls, billing, bill, zone, excerpts }.part(&outline.sessions),
        );
        let inside = |&cause: &MissCause| (cause, misses::inside(&outline, cause, zone));
        Self {
            dates: span.map(|span| dates(span, zone)),
            picture: picture::of(bill, &outline),
            spending: spending::by_host(bill, &outline, &periods),
            sessions,
            misses: outline.misses.keys().map(inside).collect(),
            errors: page_tables::errors(&errors, quotes),
            confusion,
            files: quotes.then(|| page_tables::files(bill, billing.grouped(&Grouping::File))),
        }
    }
}

fn dates(span: [Timestamp; 2], zone: &TimeZone) -> String {
    match span.map(|at| zone.to_datetime(at.into()).date()) {
        [first, last] if first == last => first.to_string(),
        [first, last] => format!("{first} to {last}"),
    }
}
