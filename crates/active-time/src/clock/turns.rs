//! Holding turns to the time that the host says it worked.

use std::cmp::Reverse;

use session_model::{Millis, Timestamp};

use super::OVERHEAD;
use crate::Bucket;
use crate::cause::Cause;
use crate::record::CallTime;
use crate::timeline::{Claims, Span, Timeline};

#[derive(Debug, Default)]
pub(super) struct Turns {
    start: Option<Timestamp>,
    /// The turns for which the host says how long it worked.
    measured: Vec<(Span, Millis)>,
}

impl Turns {
    pub(super) fn begin(&mut self, at: Timestamp) {
        self.start = Some(at);
    }

    pub(super) fn end(&mut self, at: Timestamp, worked: Option<Millis>) {
        self.measured.extend(self.start.take().map(|start| start..at).zip(worked));
    }

    /// Settles the claims. Where a turn took longer than the host says it worked, the excess moves
    /// from its longest calls to the person, and those calls' durations become unknown.
    pub(super) fn settle(
        &self,
        span: &Span,
        claims: &mut Claims,
        calls: &mut [(Timestamp, CallTime)],
    ) -> Timeline {
        let timeline = claims.settle(span);
        let mut moved = false;
        for (turn, worked) in &self.measured {
            let own = timeline.within(turn).filter(|(_, cause)| cause.bucket() != Bucket::Human);
            let mut excess = own.map(|(span, _)| span.end - span.start).sum::<Millis>() - *worked;
            if excess <= OVERHEAD {
                continue;
            }
            let in_call = |cause: Cause| {
                matches!(cause, Cause::CallOpen | Cause::LongCall) || cause.is_delegated()
            };
            let mut longest: Vec<_> =
                timeline.within(turn).filter(|&(_, cause)| in_call(cause)).collect();
            longest.sort_by_key(|(span, _)| Reverse(span.end - span.start));
            for (span, cause) in longest {
                let share = excess.min(span.end - span.start);
                excess = excess - share;
                // A subagent's own log shows its waits.
                if share > Millis::ZERO && !cause.is_delegated() {
                    claims.add(span.start..span.start + share, Cause::TurnExcess);
                    let called = calls.partition_point(|&(at, _)| at <= span.start);
                    if let Some((_, call)) = calls[..called].last_mut() {
                        call.is_timed = false;
                    }
                    moved = true;
                }
            }
        }
        if moved { claims.settle(span) } else { timeline }
    }
}
