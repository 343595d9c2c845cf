use session_model::Timestamp;

use crate::record::{Cue, Unanswered};

/// Follows each wait for the model from its prompt or result, through any retries.
#[derive(Debug)]
pub(super) struct Waits {
    pub(super) cue: Cue,
    is_open: bool,
    unanswered: Vec<Unanswered>,
}

impl Default for Waits {
    fn default() -> Self {
        Self {
            cue: Cue { at: Timestamp::MIN, line: 0, tool: None },
            is_open: false,
            unanswered: Vec::new(),
        }
    }
}

impl Waits {
    #[inline]
    pub(super) fn begin(&mut self, cue: Cue) {
        (self.cue, self.is_open) = (cue, true);
    }

    pub(super) fn is_open(&self) -> bool {
        self.is_open
    }

    /// Notes a failure or an interrupt. Unless a retry is answered, the wait ended with the last.
    pub(super) fn break_off(&mut self, end: Timestamp, line: u32) {
        self.answer();
        self.is_open = true;
        self.unanswered.push(Unanswered { after: self.cue, end, line });
    }

    #[inline]
    pub(super) fn answer(&mut self) {
        if std::mem::take(&mut self.is_open) {
            self.unanswered.pop_if(|wait| wait.after.at == self.cue.at);
        }
    }

    /// Leaves the wait as it stands, because the turn is over.
    pub(super) fn close(&mut self) {
        self.is_open = false;
    }

    pub(super) fn finish(self) -> Vec<Unanswered> {
        self.unanswered
    }
}
