//! Keeping the requests, calls and results of one file.

use std::mem;

use session_model::{
    Call, Event, EventKind, Fold, Identity, Origin, Record, Response, Tokens, ToolId, ToolResult,
};

use super::prices::{Pricer, Prices};
use crate::cost;

/// The fold behind a [`Ledger`](super::Ledger). It passes over a log until that records its tools.
#[derive(Debug, Default)]
pub struct LedgerFold {
    keeps_unrecorded: bool,
    pricer: Pricer,
    /// By conversation. Empty until there is something to keep.
    threads: Vec<Thread>,
    /// For each call of the file, its place in the records if its result enters the context.
    call_places: Vec<Option<u32>>,
    records: LedgerRecords,
}

#[derive(Clone, Copy, Debug, Default)]
struct Thread {
    /// The place of its tools in [`LedgerRecords::sets`].
    set: Option<u32>,
    /// The latest step of its history.
    head: Option<u32>,
    /// The request being answered: its step and its tools.
    open: Option<(u32, Option<u32>)>,
}

/// What a [`LedgerFold`] keeps of one file.
#[derive(Debug, Default)]
pub struct LedgerRecords {
    pub(super) sets: Vec<Prices>,
    pub(super) steps: Vec<Step>,
    pub(super) requests: Vec<RequestRecord>,
    pub(super) calls: Vec<CallRecord>,
}

/// A point in a conversation's history. A request carries the results of its ancestors.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    line: u32,
    pub(super) parent: Option<u32>,
    pub(super) result: Option<(ToolId, u32)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct RequestRecord {
    identity: Identity,
    pub(super) origin: Origin,
    pub(super) step: u32,
    /// None where the log does not record its tools.
    pub(super) set: Option<u32>,
    pub(super) input: Tokens,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct CallRecord {
    identity: Identity,
    pub(super) origin: Origin,
    pub(super) tool: ToolId,
    pub(super) is_nested: bool,
    pub(super) is_recorded: bool,
    pub(super) result_tokens: u32,
}

impl LedgerFold {
    /// A fold that also keeps requests whose tools are not recorded, so that
    /// [`Ledger::new`](super::Ledger::new) can assume a measurement for them.
    pub fn keeping_unrecorded() -> Self {
        Self { keeps_unrecorded: true, ..Self::default() }
    }

    fn keep(&mut self, event: &Event<'_>) {
        let place = event.origin.conversation.index();
        if self.threads.len() <= place {
            self.threads.resize(place + 1, Thread::default());
        }
        let mut thread = self.threads[place];
        let is_kept = thread.set.is_some() || self.keeps_unrecorded;
        let line = event.origin.line;
        match &event.kind {
            EventKind::Toolset(toolset) => {
                thread.set = toolset.map(|toolset| {
                    self.records.sets.push(self.pricer.price(toolset));
                    self.records.sets.len() as u32 - 1
                });
                // Some logs give a request's tools only with its answer.
                thread.open = thread.open.map(|(step, _)| (step, thread.set));
            }
            EventKind::Request { .. } => {
                let step = self.step(Step { line, parent: thread.head, result: None });
                (thread.head, thread.open) = (Some(step), Some((step, thread.set)));
            }
            EventKind::Response(response) if !response.aside => {
                if let Some((step, set)) = thread.open.take().filter(|_| is_kept) {
                    self.request(response, event.origin, step, set);
                }
            }
            EventKind::Call(call) if is_kept => self.call(call, event.origin, thread.set.is_some()),
            EventKind::Result(result) => {
                if let Some(result) = self.result(result) {
                    thread.head =
                        Some(self.step(Step { line, parent: thread.head, result: Some(result) }));
                }
            }
            EventKind::Compaction => {
                thread.head = Some(self.step(Step { line, parent: None, result: None }))
            }
            EventKind::Branch { from_line } => {
                let earlier = self.records.steps.partition_point(|step| step.line <= *from_line);
                let parent = earlier.checked_sub(1).map(|step| step as u32);
                thread.head = Some(self.step(Step { line, parent, result: None }));
            }
            _ => {}
        }
        self.threads[place] = thread;
    }

    fn step(&mut self, step: Step) -> u32 {
        self.records.steps.push(step);
        self.records.steps.len() as u32 - 1
    }

    fn request(&mut self, response: &Response, origin: Origin, step: u32, set: Option<u32>) {
        let (identity, input) = (response.identity, response.usage.at_least().total_input());
        self.records.requests.push(RequestRecord { identity, origin, step, set, input });
    }

    fn call(&mut self, call: &Call<'_>, origin: Origin, is_recorded: bool) {
        let is_nested = call.parent.is_some();
        self.call_places.resize(call.id.index(), None);
        self.call_places.push((!is_nested).then_some(self.records.calls.len() as u32));
        let (identity, tool) = (call.identity, call.tool);
        self.records.calls.push(CallRecord {
            identity,
            origin,
            tool,
            is_nested,
            is_recorded,
            result_tokens: 0,
        });
    }

    fn result(&mut self, result: &ToolResult<'_>) -> Option<(ToolId, u32)> {
        let place = (*self.call_places.get(result.call.index())?)?;
        let call = self.records.calls.get_mut(place as usize)?;
        call.result_tokens =
            cost::estimate(result.text.characters() as u64).0.try_into().unwrap_or(u32::MAX);
        Some((call.tool, call.result_tokens))
    }
}

impl Fold for LedgerFold {
    /// Boxed, so that a file with nothing to keep takes one word.
    type Records = Option<Box<LedgerRecords>>;

    #[inline]
    fn observe(&mut self, event: &Event<'_>) {
        if !self.threads.is_empty()
            || self.keeps_unrecorded
            || matches!(event.kind, EventKind::Toolset(Some(_)))
        {
            self.keep(event);
        }
    }

    fn finish(&mut self) -> Self::Records {
        if self.threads.is_empty() {
            return None;
        }
        self.threads.clear();
        self.call_places.clear();
        let mut records = mem::take(&mut self.records);
        records.steps.shrink_to_fit();
        records.requests.shrink_to_fit();
        records.calls.shrink_to_fit();
        Some(Box::new(records))
    }
}

impl Record for RequestRecord {
    fn identity(&self) -> Identity {
        self.identity
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn standing(&self) -> u64 {
        self.origin.provenance.standing(self.set.is_some().into())
    }
}

impl Record for CallRecord {
    fn identity(&self) -> Identity {
        self.identity
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn standing(&self) -> u64 {
        self.origin.provenance.standing(self.result_tokens.into())
    }
}
