//! Holding the requests to the hosts' own totals.
//!
//! A host's total also counts requests that its log does not show, such as a compaction's. A total
//! is placed after the answer that it follows, in whichever log that answer counts. So a stream's
//! totals meet its transcript's, and a fork meets those of the session that it copies:
//!
//! ```text
//! answers    10   10        10         10
//! totals               20        75         85
//! remainder             0        45          0
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use bitcode::{Decode, Encode};
use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::remainder::Window;
use super::{Counted, RequestKind, RequestRow};
use crate::merge::Address;
use crate::{Corpus, Covers, Host, Location, Metered, Origin, RequestId, Timestamp, Usage};

/// A place where a log's requests come to more than the host's own total. The requests count.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Disagreement {
    /// Where the total stands.
    #[serde(flatten)]
    pub location: Location,
    /// The tokens by which the requests exceed it.
    pub excess: Usage,
}

/// A [`Total`](crate::Total), as a log keeps it.
#[derive(Clone, Debug, Encode, Decode)]
pub(super) struct TotalRow {
    pub(super) origin: Origin,
    /// The answer that it follows, and how many requests of any kind do.
    pub(super) after: Option<RequestId>,
    pub(super) rows_before: usize,
    pub(super) usage: Metered,
    pub(super) by_model: BTreeMap<Box<str>, Usage>,
    pub(super) searches: u16,
    pub(super) covers: Covers,
}

/// A total, with the index of its log.
type Placed<'t> = (usize, &'t TotalRow);

/// The requests of each session's subagents and helpers.
type Delegated = HashMap<(Host, CompactString), Vec<(Option<Timestamp>, Address)>>;

impl Corpus {
    pub(super) fn settle_totals(&mut self) {
        let totals = self
            .files
            .iter_mut()
            .map(|file| file.unmerged.as_mut().map(|rest| std::mem::take(&mut rest.totals)));
        let totals: Vec<_> = totals.map(Option::unwrap_or_default).collect();
        let mut of_sessions: HashMap<Address, Vec<Placed<'_>>> = HashMap::default();
        let mut unplaced = Vec::new();
        for (file, totals) in totals.iter().enumerate().filter(|(_, totals)| !totals.is_empty()) {
            self.settle_conversations(file, totals);
            for total in totals.iter().filter(|total| total.covers != Covers::Conversation) {
                match total.after.map(|answer| self.original_at(Address::new(file, answer.index())))
                {
                    Some(answer) => of_sessions.entry(answer).or_default().push((file, total)),
                    None => unplaced.push((file, total)),
                }
            }
        }
        if of_sessions.is_empty() && unplaced.is_empty() {
            return;
        }
        self.settle_unplaced(unplaced);
        for totals in of_sessions.values_mut() {
            totals.sort_by_key(|(_, total)| total.usage.at_least().total());
        }
        let mut files: Vec<_> = of_sessions.keys().map(|answer| answer.file()).collect();
        files.sort_unstable();
        files.dedup();
        let delegated = self.delegated();
        for file in files {
            for rows in self.sessions_in(file) {
                self.settle_session(file, rows, &of_sessions, &delegated);
            }
        }
    }

    /// Settles the totals that cover one conversation of one log.
    fn settle_conversations(&mut self, file: usize, totals: &[TotalRow]) {
        let mut windows: BTreeMap<_, Window> = BTreeMap::new();
        let mut walked = 0;
        for total in totals.iter().filter(|total| total.covers == Covers::Conversation) {
            for row in std::mem::replace(&mut walked, total.rows_before)..total.rows_before {
                let conversation = self.files[file].requests[row].origin.conversation;
                windows.entry(conversation).or_default().add(Address::new(file, row), self);
            }
            let window = windows.entry(total.origin.conversation).or_default();
            let answer = total.after.map(|answer| self.files[file].request(answer));
            let counts = answer.is_none_or(|answer| answer.counted != Counted::Elsewhere);
            window.close(total, None, counts.then_some((file, total.origin)), self);
            self.note_excess((file, total), std::mem::take(&mut window.excess), counts);
        }
    }

    /// A total that follows no answer, as in the stream of a run that only compacts, counts if
    /// nothing else tells of its session.
    fn settle_unplaced(&mut self, mut totals: Vec<Placed<'_>>) {
        let requests = self.files.iter().flat_map(|log| {
            log.requests.iter().map(|request| log.conversation(&request.origin).session.clone())
        });
        let mut told: HashSet<_> = requests.take_while(|_| !totals.is_empty()).collect();
        totals.sort_by_key(|(_, total)| Reverse(total.usage.at_least().total()));
        for (file, total) in totals {
            if told.insert(self.files[file].conversation(&total.origin).session.clone()) {
                Window::default().close(total, None, Some((file, total.origin)), self);
            }
        }
    }

    /// A log's requests, parted where another session was joined on. Copied history parts nothing.
    fn sessions_in(&self, file: usize) -> Vec<Range<usize>> {
        let log = &self.files[file];
        let (mut sessions, mut start, mut current) = (Vec::new(), 0, None);
        for (row, request) in log.requests.iter().enumerate() {
            let own = log.conversation(&request.origin);
            if own.subagent.is_none()
                && request.counted != Counted::Elsewhere
                && current.replace(&own.session).is_some_and(|before| *before != own.session)
            {
                sessions.push(std::mem::replace(&mut start, row)..row);
            }
        }
        sessions.push(start..log.requests.len());
        sessions
    }

    /// Walks a session's requests, with its subagents' in other logs, from one total to the next.
    fn settle_session(
        &mut self,
        file: usize,
        own_rows: Range<usize>,
        totals: &HashMap<Address, Vec<Placed<'_>>>,
        delegated: &Delegated,
    ) {
        let mut waiting = self.delegated_from(file, own_rows.clone(), delegated);
        let (mut window, mut last) = (Window::default(), None::<(Placed<'_>, bool)>);
        let count = own_rows.end;
        for row in own_rows {
            let (at, rows) = (Address::new(file, row), &self.files[file].requests);
            let (origin, counted) = (rows[row].origin, rows[row].counted);
            window.add(at, self);
            let Some(totals) = totals.get(&self.original_at(at)) else { continue };
            let is_main = |other: &RequestRow| {
                other.kind == RequestKind::Answer
                    && other.origin.conversation == origin.conversation
            };
            let next = rows[row + 1..count].iter().position(is_main).map(|next| row + 1 + next);
            // What ran in the background before the next answer may be in this total.
            let until = next.and_then(|next| rows[next].origin.at).unwrap_or(Timestamp::MAX);
            for other in row + 1..next.unwrap_or(count) {
                window.add(Address::new(file, other), self);
            }
            while let Some((_, at)) = waiting.pop_if(|(time, _)| *time < Some(until)) {
                window.add(at, self);
            }
            for &placed in totals {
                let (own_file, total) = placed;
                let own = if own_file == file { total.origin } else { origin };
                let place = Origin { at: total.origin.at.or(origin.at), ..own };
                let counts = counted != Counted::Elsewhere;
                let earlier = last.map(|((_, earlier), _)| earlier);
                window.close(total, earlier, counts.then_some((file, place)), self);
                last = Some((placed, counts));
            }
        }
        if let Some((placed, counts)) = last {
            self.note_excess(placed, window.excess, counts);
        }
    }

    fn note_excess(&mut self, (file, total): Placed<'_>, excess: Usage, counts: bool) {
        if counts && excess != Usage::default() {
            let location = self.files[file].location(total.origin.line);
            self.disagreements.push((file, Disagreement { location, excess }));
        }
    }

    fn delegated(&self) -> Delegated {
        let mut delegated = Delegated::default();
        for (file, log) in self.files.iter().enumerate() {
            for (row, request) in log.requests.iter().enumerate() {
                let conversation = log.conversation(&request.origin);
                if conversation.subagent.is_some() && request.counted == Counted::Here {
                    let session = (conversation.host, conversation.session.clone());
                    delegated
                        .entry(session)
                        .or_default()
                        .push((request.origin.at, Address::new(file, row)));
                }
            }
        }
        delegated
    }

    /// The subagents' requests that the totals of some `rows` may cover, the latest first: those of its
    /// own session and, up to the fork, of the sessions that it copies.
    fn delegated_from(
        &self,
        file: usize,
        rows: Range<usize>,
        delegated: &Delegated,
    ) -> Vec<(Option<Timestamp>, Address)> {
        let mut sessions = BTreeMap::new();
        for (row, request) in rows.clone().zip(&self.files[file].requests[rows]) {
            let original = self.original_at(Address::new(file, row));
            let log = &self.files[original.file()];
            let session = log.conversation(&log.requests[original.row()].origin);
            let own = self.files[file].conversation(&request.origin);
            sessions.insert((session.host, &session.session), request.origin.at);
            sessions.insert((own.host, &own.session), Some(Timestamp::MAX));
        }
        let mut found: Vec<(_, Address)> = Vec::new();
        for ((host, session), until) in sessions {
            let requests = delegated.get(&(host, session.clone())).into_iter().flatten();
            found.extend(requests.filter(|(time, at)| *time <= until && at.file() != file));
        }
        found.sort_unstable_by(|a, b| b.cmp(a));
        found
    }
}
