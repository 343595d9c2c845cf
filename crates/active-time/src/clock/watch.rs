use session_model::{Millis, Timestamp};

use crate::cause::Cause;
use crate::timeline::Claims;

/// A conversation's stamps so far, and the claims on the time between them.
#[derive(Debug)]
pub(super) struct Watch {
    pub(super) claims: Claims,
    /// The first stamp, and the latest. Stamps that step back claim time but do not move these.
    pub(super) start: Option<Timestamp>,
    pub(super) now: Timestamp,
    /// After a failure that may be retried, the end of the back-off that the host announced.
    pub(super) back_off_until: Option<Timestamp>,
    /// The longest silence inside a turn since this was last taken.
    pub(super) silence: Millis,
    away_after: Millis,
}

impl Watch {
    pub(super) fn new(away_after: Millis) -> Self {
        let (now, silence) = (Timestamp::MIN, Millis::ZERO);
        Self {
            claims: Claims::default(),
            start: None,
            now,
            back_off_until: None,
            silence,
            away_after,
        }
    }

    /// Moves on to the stamp `at`. What nothing else claims of the time since the last is `filler`.
    /// A parent that `awaits_subagent` is silent for good reason.
    #[inline]
    pub(super) fn advance(&mut self, at: Timestamp, filler: Cause, awaits_subagent: bool) {
        if self.start.is_none() {
            (self.start, self.now) = (Some(at), at);
        }
        let gap = self.now..at;
        self.now = self.now.max(at);
        if gap.is_empty() || filler == Cause::BetweenTurns {
            return;
        }
        if let Some(retry_at) = self.back_off_until {
            self.claims.add(gap.start..retry_at.min(at), Cause::BackOff);
        }
        if !awaits_subagent {
            self.silence = self.silence.max(gap.end - gap.start);
            if gap.end - gap.start > self.away_after {
                self.claims.add(gap.clone(), Cause::Away);
            }
        }
        self.claims.add(gap, filler);
    }
}
