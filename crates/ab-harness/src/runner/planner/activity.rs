//! What a trace shows a run to be doing.

use std::path::Path;

use session_model::{Corpus, Event, EventKind, Filter, Fold, Logs, Role};

use super::attempt::Attempted;
use super::spending::{Spending, Tariff};
use crate::score::unmetered_answers;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Activity {
    pub(super) spending: Spending,
    /// Whether the model has said or called anything.
    pub(super) has_answers: bool,
    /// Whether a call awaits its result.
    pub(super) has_running_tool: bool,
    /// The answers for which the provider reported no tokens.
    pub(super) unmetered: u64,
}

impl Activity {
    /// `sees_subagents` says that their calls are in the trace, so that the call which waits for
    /// one is no work in itself.
    pub(super) fn of(trace: &Path, tariff: Tariff<'_>, sees_subagents: bool) -> Self {
        let read = Logs::find([trace]).and_then(|logs| logs.read(HasOutput::default));
        let (corpus, outputs): (Corpus, Vec<bool>) = read.unwrap_or_default();
        let everything = Filter::default();
        let history = corpus.history(&everything);
        let mut open = history.calls().filter(|call| call.result.is_none());
        Self {
            spending: tariff.apply(history),
            has_answers: outputs.contains(&true),
            has_running_tool: open.any(|call| !(sees_subagents && call.role == Role::Agent)),
            unmetered: unmetered_answers(history),
        }
    }

    /// Adds what only the host's stream has told.
    pub(super) fn include(&mut self, attempted: &Attempted) {
        self.spending.include(attempted.billed);
        self.unmetered += attempted.unlogged_answers;
    }
}

/// A request may fail, or stall, with usage but no output.
#[derive(Default)]
struct HasOutput(bool);

impl Fold for HasOutput {
    type Records = bool;

    fn observe(&mut self, event: &Event<'_>) {
        self.0 |= matches!(event.kind, EventKind::Output(_) | EventKind::Call(_));
    }

    fn finish(&mut self) -> bool {
        std::mem::take(&mut self.0)
    }
}
