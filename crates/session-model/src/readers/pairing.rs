//! Matching results to calls.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::{CallId, ConversationId, Identity, Millis, Origin, Outcome, Role};

/// A call that waits for its result, with what other lines have said about it.
#[derive(Clone, Copy)]
pub(super) struct OpenCall {
    pub(super) id: CallId,
    pub(super) identity: Identity,
    pub(super) alias: Option<Identity>,
    pub(super) origin: Origin,
    pub(super) role: Role,
    pub(super) outcome: Option<Outcome>,
    pub(super) duration: Option<Millis>,
    pub(super) started: Option<crate::Timestamp>,
}

/// Providers reuse call ids, so a result belongs to the latest open call with its id.
#[derive(Default)]
pub(super) struct OpenCalls(HashMap<Identity, SmallVec<[OpenCall; 1]>>);

impl OpenCalls {
    #[inline]
    fn key(conversation: ConversationId, id: &str) -> Identity {
        Identity::of(id).and_number(conversation.index() as u64)
    }

    #[inline]
    pub(super) fn open(&mut self, id: &str, call: OpenCall) {
        self.0.entry(Self::key(call.origin.conversation, id)).or_default().push(call);
    }

    pub(super) fn get(&mut self, conversation: ConversationId, id: &str) -> Option<&mut OpenCall> {
        self.0.get_mut(&Self::key(conversation, id))?.last_mut()
    }

    #[inline]
    pub(super) fn close(&mut self, conversation: ConversationId, id: &str) -> Option<OpenCall> {
        let key = Self::key(conversation, id);
        let mut calls = self.0.remove(&key)?;
        let latest = calls.pop();
        if !calls.is_empty() {
            self.0.insert(key, calls);
        }
        latest
    }
}
