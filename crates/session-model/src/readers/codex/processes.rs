//! Commands that run on after their call's result.

use foldhash::HashMap;

use crate::readers::Sink;
use crate::{CallId, EventKind, Outcome};

/// By the id that polls name them with.
#[derive(Default)]
pub(super) struct Processes(HashMap<u64, Process>);

struct Process {
    call: CallId,
    has_ended: bool,
}

impl Processes {
    pub(super) fn start(&mut self, id: u64, call: CallId) {
        self.0.insert(id, Process { call, has_ended: false });
    }

    /// The call that started a process.
    pub(super) fn call(&self, id: u64) -> Option<CallId> {
        self.0.get(&id).map(|process| process.call)
    }

    /// Gives a running process's call its outcome, and says whether there was one. An event and
    /// a poll may both tell of the end.
    pub(super) fn end(&mut self, id: u64, outcome: Outcome, sink: &mut Sink<'_>) -> bool {
        let Some(process) = self.0.get_mut(&id).filter(|process| !process.has_ended) else {
            return false;
        };
        process.has_ended = true;
        sink.emit(EventKind::LateEnd { call: process.call, outcome });
        true
    }
}
