//! The ledger's columns: what each request declared, and how large each result is.

use std::mem;

use session_model::{Event, EventKind, Fold};

use super::sizes::{DeclaredSet, Sizer};
use crate::cost;

/// The fold behind a [`Ledger`](super::Ledger). It passes over a log until that records its tools.
#[derive(Debug, Default)]
pub struct LedgerFold {
    keeps_unrecorded: bool,
    sizer: Sizer,
    /// The tools of each conversation. Empty until there is something to keep.
    current: Vec<Option<DeclaredSet>>,
    records: LedgerRecords,
}

/// What a [`LedgerFold`] keeps of one file.
#[derive(Debug, Default)]
pub struct LedgerRecords {
    /// By request; none where the log does not record its tools.
    pub(super) sets: Vec<Option<DeclaredSet>>,
    /// By call.
    pub(super) result_tokens: Vec<u32>,
}

impl LedgerFold {
    /// A fold that also keeps requests whose tools are not recorded, so that
    /// [`Ledger::new`](super::Ledger::new) can assume a measurement for them.
    pub fn keeping_unrecorded() -> Self {
        Self { keeps_unrecorded: true, ..Self::default() }
    }

    fn keep(&mut self, event: &Event<'_>) {
        let set = place(&mut self.current, event.origin.conversation.index());
        match (&event.kind, event.request) {
            (EventKind::Toolset(toolset), _) => *set = toolset.map(|tools| self.sizer.size(tools)),
            (EventKind::Response(_), Some(request)) => {
                place(&mut self.records.sets, request.index()).clone_from(set);
            }
            (EventKind::Result(result), _) => {
                let tokens = cost::estimate(result.text.characters() as u64);
                *place(&mut self.records.result_tokens, result.call.index()) =
                    tokens.0.try_into().unwrap_or(u32::MAX);
            }
            _ => {}
        }
    }
}

fn place<T: Default>(column: &mut Vec<T>, index: usize) -> &mut T {
    if column.len() <= index {
        column.resize_with(index + 1, T::default);
    }
    &mut column[index]
}

impl Fold for LedgerFold {
    /// Boxed, so that a file with nothing to keep takes one word.
    type Records = Option<Box<LedgerRecords>>;

    #[inline]
    fn observe(&mut self, event: &Event<'_>) {
        if !self.current.is_empty()
            || self.keeps_unrecorded
            || matches!(event.kind, EventKind::Toolset(Some(_)))
        {
            self.keep(event);
        }
    }

    fn finish(&mut self) -> Self::Records {
        let records = mem::take(&mut self.records);
        (!mem::take(&mut self.current).is_empty()).then(|| Box::new(records))
    }
}
