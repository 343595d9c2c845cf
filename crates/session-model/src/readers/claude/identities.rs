//! What an answer shares with its copies.
//!
//! Anthropic's own message ids are unique. A gateway's may be missing, constant or counted from 1
//! in each session, and copies then meet by whatever else they have in common:
//!
//! | copy | shares |
//! |---|---|
//! | a fork, a resumed file, an echo | the message id and the time |
//! | a stream with no times | the session and the entry's uuid |
//! | a stream cut short after announcing the answer | the session, the message id and the input |

use foldhash::HashMap;

use super::entry::Entry;
use crate::readers::sink::UNIQUE_ID_LENGTH;
use crate::{Identity, Tokens};

#[derive(Clone, Copy)]
pub(super) struct Identities {
    pub(super) first: Identity,
    pub(super) by_entry: Option<Identity>,
    pub(super) by_input: Option<Identity>,
}

impl Identities {
    /// Those of the call at `place` in this answer. Each call has an entry of its own.
    #[inline]
    pub(super) fn of_call(self, entry: &Entry<'_>, id: &str, name: &str, place: u64) -> Self {
        let call = Identity::of(id).and(name);
        // A gateway may give all of an answer's calls one short id.
        let placed = if id.len() < UNIQUE_ID_LENGTH { call.and_number(place) } else { call };
        Self {
            first: self.first.join(placed),
            by_entry: entry.identity().map(|entry| entry.join(call)),
            by_input: self.by_input.map(|answer| answer.join(placed)),
        }
    }
}

/// The answers of one conversation so far.
#[derive(Default)]
pub(super) struct Answered {
    /// The request of each message id.
    requests: HashMap<Identity, Identity>,
    /// How many of a gateway's answers had each id and input.
    inputs: HashMap<Identity, u64>,
}

impl Answered {
    /// The identities of the answer that begins with `entry`.
    #[inline]
    pub(super) fn identify(
        &mut self,
        entry: &Entry<'_>,
        message: Identity,
        input: Tokens,
    ) -> Identities {
        let by_entry = entry.identity();
        let by_input = by_input(entry, message, input);
        if let Some(request) = anthropic_request(entry) {
            let is_reused = *self.requests.entry(message).or_insert(request) != request;
            let first = if is_reused { message.join(request) } else { message };
            return Identities { first, by_entry, by_input: by_input.filter(|_| !is_reused) };
        }
        // Two subagents of a session may well begin with the same id and input.
        let is_main = !entry.is_sidechain && entry.parent_call.is_none();
        let earlier = self.inputs.entry(by_input.unwrap_or(message)).or_default();
        let earlier = std::mem::replace(earlier, *earlier + 1);
        let by_input = by_input.filter(|_| is_main && earlier == 0);
        let first = match entry.own_time() {
            at @ Some(_) => message.and_time(at),
            None => {
                by_entry.or(by_input).unwrap_or(message.and_number(input.0).and_number(earlier))
            }
        };
        Identities { first, by_entry, by_input }
    }
}

#[inline]
pub(super) fn by_input(entry: &Entry<'_>, message: Identity, input: Tokens) -> Option<Identity> {
    let session = entry.session.unwrap_or_default();
    (input > Tokens::ZERO).then(|| message.and(session).and_number(input.0))
}

/// The id of the request, if Anthropic's API gave it.
#[inline]
pub(super) fn anthropic_request(entry: &Entry<'_>) -> Option<Identity> {
    entry.request_id.filter(|id| id.starts_with("req")).map(Identity::of)
}
