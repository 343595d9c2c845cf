//! Marking the rows that other rows repeat.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{Counted, ResultRow, Unmerged};
use crate::merge::{Address, Copies};
use crate::{Conversation, ConversationId, Corpus, Identity, LogFile, Origin};

impl Corpus {
    pub(super) fn mark_copies(&mut self) {
        let (requests, calls) = rayon::join(
            || self.copies(|file| &file.requests, |row| row.identity, |rest| &rest.request_aliases),
            || self.copies(|file| &file.calls, |row| row.identity, |rest| &rest.call_aliases),
        );
        self.retold = self.retold_conversations();
        requests.groups().for_each(|group| self.mark_requests(group));
        calls.groups().for_each(|group| self.mark_calls(group));
        for &(file, conversation) in self.retold.keys() {
            let LogFile { requests, calls, .. } = &mut self.files[file];
            let requests = requests.iter_mut().map(|row| (row.origin, &mut row.counted));
            let rows = requests.chain(calls.iter_mut().map(|row| (row.origin, &mut row.counted)));
            for (_, counted) in rows.filter(|(origin, _)| origin.conversation == conversation) {
                *counted = Counted::Elsewhere;
            }
        }
    }

    fn copies<Row>(
        &self,
        rows: fn(&LogFile) -> &Vec<Row>,
        identity: impl Fn(&Row) -> Identity + Copy,
        aliases: fn(&Unmerged) -> &Vec<(Identity, u32)>,
    ) -> Copies {
        Copies::among((0..).zip(&self.files).flat_map(move |(file, log)| {
            let own = rows(log).iter().map(identity).zip(0..);
            let aliases = log.unmerged.as_deref().map_or(&[][..], |rest| aliases(rest));
            own.chain(aliases.iter().copied()).map(move |(key, row)| (key, Address { file, row }))
        }))
    }

    /// Every copy ends up with one identity and the fullest usage, so any can stand for the rest.
    fn mark_requests(&mut self, group: impl Iterator<Item = Address> + Clone) {
        let row = |at: Address| self.files[at.file()].requests[at.row()];
        let rank = |&at: &Address| self.rank(at.file(), &row(at).origin, row(at).standing());
        let Some(kept_at) = group.clone().min_by_key(rank) else { return };
        let kept = row(kept_at);
        let fullest = group.clone().map(row).fold(kept, |best, other| {
            if other.usage.output() > best.usage.output() { other } else { best }
        });
        for at in group {
            let row = &mut self.files[at.file()].requests[at.row()];
            (row.identity, row.usage, row.terms) = (kept.identity, fullest.usage, fullest.terms);
            (row.output_count, row.cost_usd) = (fullest.output_count, fullest.cost_usd);
            row.counted = counted(at, &row.origin, kept_at, &kept.origin);
            if at != kept_at {
                self.originals.insert(at, kept_at);
            }
        }
    }

    /// A call counts where its request does, with the result of whichever copy has one.
    fn mark_calls(&mut self, group: impl Iterator<Item = Address> + Clone) {
        let row = |at: Address| self.files[at.file()].calls[at.row()];
        let rank = |&at: &Address| {
            let (call, requests) = (row(at), &self.files[at.file()].requests);
            let is_apart =
                call.request.is_some_and(|id| requests[id.index()].counted == Counted::Elsewhere);
            (is_apart, self.rank(at.file(), &call.origin, call.standing()))
        };
        let Some(kept_at) = group.clone().min_by_key(rank) else { return };
        let kept = row(kept_at);
        let results = kept.result.into_iter().chain(group.clone().filter_map(|at| row(at).result));
        // A copy may go on to a poll that shows the call to have failed.
        let result = results.min_by_key(|result| Reverse(result.outcome.is_error()));
        for at in group {
            let row = &mut self.files[at.file()].calls[at.row()];
            if at != kept_at {
                self.original_calls.insert(at, kept_at);
            }
            row.identity = kept.identity;
            // Each copy keeps its own timing.
            row.result = result.map(|result| ResultRow {
                duration: row.result.unwrap_or(result).duration,
                ..result
            });
            row.counted = counted(at, &row.origin, kept_at, &kept.origin);
        }
    }

    /// The conversations that were converted from a log which is itself at hand, with that log.
    /// A converter may split, join or leave out steps, so they are matched whole and not by row.
    fn retold_conversations(&self) -> HashMap<(usize, ConversationId), (usize, ConversationId)> {
        let all = || {
            self.files.iter().enumerate().flat_map(|(file, log)| {
                let own = log.conversations.iter().enumerate();
                own.map(move |(index, one)| ((file, ConversationId::at(index)), one))
            })
        };
        let retells = |one: &Conversation| one.host.habits().retells_other_logs;
        let keys = |one: &Conversation| {
            let session = (!one.session.is_empty()).then(|| Identity::of(&one.session));
            session.into_iter().chain(one.first_call)
        };
        if !all().any(|(_, one)| retells(one)) {
            return HashMap::default();
        }
        let own_logs = all().filter(|(_, one)| !retells(one) && one.subagent.is_none());
        let own_logs: HashMap<_, _> =
            own_logs.flat_map(|(at, one)| keys(one).map(move |key| (key, at))).collect();
        let sessions: HashMap<_, _> = (all().filter(|(_, one)| retells(one)))
            .filter_map(|((file, _), one)| {
                Some(((file, &one.session), *keys(one).find_map(|key| own_logs.get(&key))?))
            })
            .collect();
        (all().filter(|(_, one)| retells(one)))
            .filter_map(|(at, one)| Some((at, *sessions.get(&(at.0, &one.session))?)))
            .collect()
    }
}

fn counted(at: Address, origin: &Origin, kept_at: Address, kept: &Origin) -> Counted {
    if at == kept_at {
        Counted::Here
    } else if (at.file, origin.conversation) == (kept_at.file, kept.conversation) {
        Counted::InOtherPart
    } else {
        Counted::Elsewhere
    }
}
