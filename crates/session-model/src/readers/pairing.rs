//! Matching results to calls.

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use crate::{Aliases, CallId, ConversationId, Identity, Millis, Origin, Outcome, RequestId, Role};

/// A call that waits for its result, with what other lines have said about it.
#[derive(Clone, Copy)]
pub(super) struct OpenCall {
    pub(super) id: CallId,
    pub(super) identity: Identity,
    pub(super) aliases: Aliases,
    pub(super) origin: Origin,
    pub(super) role: Role,
    pub(super) outcome: Option<Outcome>,
    pub(super) duration: Option<Millis>,
    pub(super) started: Option<crate::Timestamp>,
}

/// The calls of one answer that share an id, in the order made.
struct Namesakes {
    answer: Option<RequestId>,
    calls: SmallVec<[OpenCall; 1]>,
    /// How many have their result. It is never all of them.
    closed: usize,
}

/// Providers reuse call ids, and gateways may give every call the same one, or none. So a result
/// belongs to the latest answer that has an open call with its id, and there to the first such call.
#[derive(Default)]
pub(super) struct OpenCalls(HashMap<Identity, SmallVec<[Namesakes; 1]>>);

impl OpenCalls {
    #[inline]
    fn key(conversation: ConversationId, id: &str) -> Identity {
        Identity::of(id).and_number(conversation.index() as u64)
    }

    #[inline]
    pub(super) fn open(&mut self, id: &str, answer: Option<RequestId>, call: OpenCall) {
        let answers = self.0.entry(Self::key(call.origin.conversation, id)).or_default();
        match answers.last_mut() {
            Some(latest) if latest.answer == answer => latest.calls.push(call),
            _ => answers.push(Namesakes { answer, calls: smallvec![call], closed: 0 }),
        }
    }

    pub(super) fn get(&mut self, conversation: ConversationId, id: &str) -> Option<&mut OpenCall> {
        let latest = self.0.get_mut(&Self::key(conversation, id))?.last_mut()?;
        latest.calls.get_mut(latest.closed)
    }

    #[inline]
    pub(super) fn close(&mut self, conversation: ConversationId, id: &str) -> Option<OpenCall> {
        let key = Self::key(conversation, id);
        let mut answers = self.0.remove(&key)?;
        let latest = answers.last_mut()?;
        let call = latest.calls.get(latest.closed).copied();
        latest.closed += 1;
        if latest.closed == latest.calls.len() {
            answers.pop();
        }
        if !answers.is_empty() {
            self.0.insert(key, answers);
        }
        call
    }
}
