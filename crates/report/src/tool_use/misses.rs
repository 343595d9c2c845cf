//! The list of cache misses.

use std::cmp::Reverse;

use bill::{Bill, Charges, Miss, MissCause, Outline, Usd};
use jiff::tz::TimeZone;
use serde::Serialize;
use session_model::{Host, Location, Millis, Timestamp, Tokens};

use super::bill::words;
use super::list::how_many;
use super::sessions;
use crate::session::{minute, short_id};
use crate::text::counted;
use crate::{Cell, Column, Document, Table};

#[derive(Debug, Serialize)]
pub(super) struct ListedMiss {
    #[serde(flatten)]
    location: Location,
    time: Option<Timestamp>,
    host: Host,
    session: String,
    model: Option<String>,
    cause: MissCause,
    tokens: Tokens,
    usd: Option<Usd>,
    pause_ms: Option<Millis>,
    changed_tool: Option<String>,
}

/// How many misses are large enough to have a cause, and the dearest `limit` of them.
pub(super) fn of(charges: &Charges<'_>, limit: usize) -> (usize, Vec<ListedMiss>) {
    let mut found: Vec<_> =
        charges.misses().iter().filter(|miss| miss.cause != MissCause::Small).collect();
    found.sort_by_key(|miss| Reverse((miss.usd, miss.tokens)));
    (found.len(), found.iter().take(limit).map(|miss| ListedMiss::new(miss)).collect())
}

pub(super) fn document(bill: &Bill, found: usize, misses: &[ListedMiss]) -> Document {
    let mut document = Document::new("The dearest cache misses");
    document.subtitle(how_many(misses.len(), found, "request"));
    let mut rows =
        Table::new(["cause", "cost", "tokens", "host", "session", "where"].map(Column::new));
    for miss in misses {
        let figures = [miss.cause().into(), miss.usd.into(), miss.tokens.into()];
        let place =
            [miss.host.id().into(), short_id(&miss.session).into(), Cell::text(&miss.location)];
        rows.row(figures.into_iter().chain(place));
    }
    let lines = misses.iter().map(|miss| format!("{} {}", miss.location, miss.in_words()));
    document.list(lines).data_table(table(misses));
    let mut page = Document::default();
    page.table(rows);
    let mut document = document.with_page(page);
    if let Some(small) = bill.misses.iter().find(|miss| miss.name == MissCause::Small) {
        let requests = counted(small.requests, "request");
        document.note(format!("Not listed: {requests} that missed too little to ask why."));
    }
    document
}

/// What the row of a `cause` opens to: each host's part, and the dearest misses. It names no log.
pub(super) fn inside(outline: &Outline<'_>, cause: MissCause, zone: &TimeZone) -> Document {
    let mut own: Vec<_> = outline.missed.iter().filter(|(key, _)| key.0 == cause).collect();
    own.sort_by_key(|(_, (_, spend))| Reverse(*spend));
    let mut hosts = Table::new(["host", "cost", "requests", "tokens"].map(Column::new));
    for (&(_, host), &(requests, spend)) in own {
        let usd = Some(spend.usd).filter(|&usd| usd > Usd::ZERO);
        hosts.row([host.id().into(), usd.into(), requests.into(), spend.tokens.into()]);
    }
    let misses = outline.misses.get(&cause).filter(|_| cause != MissCause::Small);
    let headings = ["dearest misses", "cost", "tokens", "session", "host", "project", "when"];
    let mut table = Table::new(headings.map(Column::new));
    for miss in misses.into_iter().flatten() {
        let conversation = miss.request.conversation();
        table.row([
            ListedMiss::new(miss).cause().into(),
            miss.usd.into(),
            miss.tokens.into(),
            sessions::name(conversation),
            conversation.host.id().into(),
            sessions::project(conversation),
            miss.request.origin.at.map(|at| minute(at, zone)).into(),
        ]);
    }
    let mut part = Document::default();
    part.table(hosts).table(table);
    part
}

/// Such as `pause of 9m 10s, 81,200 tokens, $0.47`.
pub(super) fn in_words(miss: &Miss<'_>) -> String {
    ListedMiss::new(miss).in_words()
}

impl ListedMiss {
    fn new(miss: &Miss<'_>) -> Self {
        let (request, conversation) = (miss.request, miss.request.conversation());
        Self {
            location: request.file.location(request.origin.line),
            time: request.origin.at,
            host: conversation.host,
            session: conversation.session.to_string(),
            model: request.model().map(Into::into),
            cause: miss.cause,
            tokens: miss.tokens,
            usd: miss.usd,
            pause_ms: miss.pause,
            changed_tool: miss.changed_tool.map(Into::into),
        }
    }

    fn detail(&self) -> Option<String> {
        match self.cause {
            MissCause::Pause => self.pause_ms.map(|pause| format!(" of {}", Cell::from(pause))),
            MissCause::ModelSwitch => self.model.as_ref().map(|model| format!(" to {model}")),
            MissCause::ToolsChanged => self.changed_tool.as_ref().map(|tool| format!(" ({tool})")),
            _ => None,
        }
    }

    /// Such as `pause of 9m 10s`.
    fn cause(&self) -> String {
        words(self.cause.id()) + &self.detail().unwrap_or_default()
    }

    fn in_words(&self) -> String {
        let cost = self.usd.map(|usd| format!(", {}", Cell::from(usd))).unwrap_or_default();
        format!("{}, {} tokens{cost}", self.cause(), Cell::from(self.tokens))
    }
}

fn table(misses: &[ListedMiss]) -> Table {
    let headings = [
        "path",
        "line",
        "time",
        "host",
        "session",
        "model",
        "cause",
        "tokens",
        "usd",
        "pause ms",
        "changed tool",
    ];
    let mut table = Table::new(headings.map(Column::new));
    for miss in misses {
        table.row([
            miss.location.path.as_str().into(),
            u64::from(miss.location.line).into(),
            miss.time.map(Cell::text).into(),
            miss.host.id().into(),
            miss.session.as_str().into(),
            miss.model.as_deref().into(),
            miss.cause.id().into(),
            miss.tokens.into(),
            miss.usd.into(),
            miss.pause_ms.into(),
            miss.changed_tool.as_deref().into(),
        ]);
    }
    table
}
