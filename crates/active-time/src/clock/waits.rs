use session_model::Timestamp;

use crate::GapKind;
use crate::cause::Cause;
use crate::record::OddWait;
use crate::step::Cue;
use crate::timeline::Timeline;

/// Follows each wait for the model from its prompt or result, through any retries, and keeps those
/// that no answer's first output ends.
#[derive(Debug)]
pub(super) struct Waits {
    pub(super) cue: Cue,
    is_open: bool,
    last_output: Cue,
    odd: Vec<OddWait>,
}

impl Default for Waits {
    fn default() -> Self {
        let cue = Cue { at: Timestamp::MIN, line: 0, tool: None };
        Self { cue, is_open: false, last_output: cue, odd: Vec::new() }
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
        self.forget_failure();
        self.is_open = true;
        self.odd.push(OddWait { kind: GapKind::Unanswered, after: self.cue, end, line });
    }

    /// Notes that an answer was silent from its last output until `end`.
    pub(super) fn stall(&mut self, end: Timestamp, line: u32) {
        self.odd.push(OddWait { kind: GapKind::Stall, after: self.last_output, end, line });
    }

    #[inline]
    pub(super) fn output(&mut self, at: Timestamp, line: u32) {
        // An answer's end can be told after the results of its calls, and ends no wait of theirs.
        if at > self.cue.at || line >= self.cue.line {
            self.forget_failure();
        }
        self.last_output = Cue { at: at.max(self.last_output.at), line, tool: None };
    }

    #[inline]
    fn forget_failure(&mut self) {
        if std::mem::take(&mut self.is_open) {
            self.odd
                .pop_if(|wait| wait.kind == GapKind::Unanswered && wait.after.at == self.cue.at);
        }
    }

    /// Leaves the wait as it stands, because the turn is over.
    pub(super) fn close(&mut self) {
        self.is_open = false;
    }

    /// The waits, in order of their ends. An answer that was silent while a tool ran did not stall.
    pub(super) fn finish(mut self, timeline: &Timeline) -> Box<[OddWait]> {
        self.odd.retain(|wait| {
            let mut causes = timeline.within(&(wait.after.at..wait.end)).map(|(_, cause)| cause);
            wait.kind != GapKind::Stall || causes.any(|it| matches!(it, Cause::Stall | Cause::Away))
        });
        self.odd.sort_by_key(|wait| wait.end);
        self.odd.into()
    }
}
