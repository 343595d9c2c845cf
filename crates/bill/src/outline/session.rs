//! The sums of one session.

use std::cmp::Reverse;

use session_model::{Conversation, LocatedCall, Timestamp, Tokens};

use super::{keep, spend_of, whole};
use crate::{Miss, PaidRequest, Spend};

const CALLS_KEPT: usize = 5;

/// One session of an [`Outline`](super::Outline), with its subagents. A log that names no session is one of its own.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SessionOutline<'a> {
    /// Its main conversation, or else a subagent's.
    pub conversation: &'a Conversation,
    /// Its logs, by their place in the corpus, in order.
    pub logs: Vec<usize>,
    /// The times of its first and last requests.
    pub span: Option<[Timestamp; 2]>,
    /// Its requests.
    pub requests: u64,
    /// Those whose cost is not known.
    pub unpriced_requests: u64,
    /// What they cost.
    pub spend: Spend,
    /// How much of that was for cache misses.
    pub misses: Spend,
    /// Its largest context.
    pub peak_context: Tokens,
    /// The five calls whose arguments and results cost it most, the dearest first.
    pub dearest_calls: Vec<(LocatedCall<'a>, Spend)>,
}

impl<'a> SessionOutline<'a> {
    pub(super) fn new(conversation: &'a Conversation) -> Self {
        Self {
            conversation,
            logs: Vec::new(),
            span: None,
            requests: 0,
            unpriced_requests: 0,
            spend: Spend::default(),
            misses: Spend::default(),
            peak_context: Tokens::ZERO,
            dearest_calls: Vec::new(),
        }
    }

    /// Which conversation stands for the session must not depend on the order of the threads.
    pub(super) fn add_log(&mut self, conversation: &'a Conversation, log: usize) {
        let rank =
            |it: &'a Conversation| (it.subagent.is_some(), it.project.is_none(), &it.project);
        if !std::ptr::eq(conversation, self.conversation)
            && rank(conversation) < rank(self.conversation)
        {
            self.conversation = conversation;
        }
        if let Err(at) = self.logs.binary_search(&log) {
            self.logs.insert(at, log);
        }
    }

    pub(super) fn add_request(&mut self, paid: PaidRequest<'_, 'a>, miss: Option<Miss<'a>>) {
        let request = paid.request();
        self.requests += u64::from(request.is_response());
        self.unpriced_requests += u64::from(request.is_response() && !paid.node.has_known_cost());
        self.spend += whole(paid);
        self.misses += miss.as_ref().map(spend_of).unwrap_or_default();
        self.peak_context = self.peak_context.max(paid.context());
        request.origin.at.into_iter().for_each(|at| self.reach(at));
    }

    fn reach(&mut self, at: Timestamp) {
        let [first, last] = self.span.unwrap_or([at; 2]);
        self.span = Some([first.min(at), last.max(at)]);
    }

    pub(super) fn keep_call(&mut self, call: (LocatedCall<'a>, Spend)) {
        keep(&mut self.dearest_calls, call, CALLS_KEPT, |&(call, spend)| {
            (Reverse(spend), call.file_index, call.id)
        });
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.logs.into_iter().for_each(|log| self.add_log(other.conversation, log));
        other.span.into_iter().flatten().for_each(|at| self.reach(at));
        other.dearest_calls.into_iter().for_each(|call| self.keep_call(call));
        self.requests += other.requests;
        self.unpriced_requests += other.unpriced_requests;
        self.spend += other.spend;
        self.misses += other.misses;
        self.peak_context = self.peak_context.max(other.peak_context);
    }
}
