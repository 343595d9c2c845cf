//! Timing tool calls, and finding the waits for a person that hide inside them.

use foldhash::HashMap;
use session_model::{Call, CallId, Event, Millis, Role, Timestamp, ToolId, ToolResult};

use super::evidence::{Nature, Permission};
use crate::cause::Cause;
use crate::record::CallTime;
use crate::timeline::{Claims, Span};

/// Results this close together were stamped as one batch.
const TOGETHER: Millis = Millis(10);

#[derive(Debug, Default)]
pub(super) struct Calls {
    all: Vec<(Timestamp, CallTime)>,
    open: HashMap<CallId, OpenCall>,
    open_delegations: usize,
    /// The latest output or result. A call may have queued until then, so no wait starts earlier.
    busy_until: Option<Timestamp>,
    batch: Option<Batch>,
}

#[derive(Debug)]
struct OpenCall {
    index: usize,
    tool: ToolId,
    at: Option<Timestamp>,
    nature: Nature,
    began_alone: bool,
}

/// Results that share a stamp, and what accounts for the time before it.
#[derive(Debug)]
struct Batch {
    span: Span,
    recorded: Millis,
    /// Why the rest would be a person's; `None` once a call of unknown length could explain it.
    suspect: Option<Cause>,
    permission: Permission,
    /// The call whose duration is taken from this span.
    timed_call: Option<usize>,
}

impl Calls {
    pub(super) fn count(&self) -> u32 {
        self.all.len() as u32
    }

    pub(super) fn is_open(&self, call: CallId) -> bool {
        self.open.contains_key(&call)
    }

    pub(super) fn are_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub(super) fn is_delegating(&self) -> bool {
        self.open_delegations > 0
    }

    #[inline]
    pub(super) fn note_output(&mut self, at: Timestamp) {
        self.busy_until = self.busy_until.max(Some(at));
    }

    /// Forgets the calls of a turn that ended without their results.
    pub(super) fn abandon(&mut self) {
        self.open.clear();
        self.open_delegations = 0;
    }

    pub(super) fn open(&mut self, call: &Call<'_>, at: Option<Timestamp>, now: Timestamp) {
        let (index, began_alone) = (self.all.len(), self.open.is_empty());
        self.open.insert(
            call.id,
            OpenCall { index, tool: call.tool, at, nature: Nature::of(call), began_alone },
        );
        self.open_delegations += usize::from(call.role == Role::Agent);
        self.all.push((at.unwrap_or(now), CallTime { id: call.id, is_timed: false }));
    }

    /// Claims a call's time, none of it before `floor`, and returns its tool.
    pub(super) fn close(
        &mut self,
        event: &Event<'_>,
        result: &ToolResult<'_>,
        floor: Timestamp,
        away_after: Millis,
        claims: &mut Claims,
    ) -> Option<ToolId> {
        let call = self.open.remove(&result.call)?;
        let (nature, role) = (call.nature, call.nature.role);
        self.open_delegations -= usize::from(role == Role::Agent);
        let tool = Some(call.tool);
        let Some((start, end)) = call.at.zip(event.origin.at) else { return tool };

        // A question's recorded duration is the person's, not the tool's.
        let recorded = result.duration.filter(|_| role != Role::Ask);
        let (while_open, while_recorded) = match role {
            Role::Agent => (Cause::Delegated, Cause::DelegatedThroughout),
            _ => (Cause::CallOpen, Cause::RecordedTool),
        };
        claims.add(start..end, while_open);
        if let Some(recorded) = recorded {
            claims.add(floor.max(end - recorded)..end, while_recorded);
        }

        let (permission, took) = (Permission::of(event.conversation), end - start);
        let may_be_absence = took > away_after && !nature.ran_throughout(result, took, permission);
        if took > away_after && !may_be_absence && recorded.is_none() {
            claims.add(
                start..end,
                if role == Role::Agent { while_recorded } else { Cause::LongCall },
            );
        }

        let ran_alone = call.began_alone && call.index + 1 == self.all.len();
        // A subagent's recorded duration includes its own waits for a person.
        let is_known = match recorded {
            Some(recorded) => role != Role::Agent || recorded <= away_after || !may_be_absence,
            None => ran_alone && !may_be_absence,
        };
        self.all[call.index].1.is_timed = is_known && nature.ran(result);

        let joins = event.conversation.host.habits().stamps_results_together
            && self.batch.as_ref().is_some_and(|batch| end - batch.span.end <= TOGETHER);
        if !joins {
            self.end_batch(claims);
        }
        let span = start.max(self.busy_until.unwrap_or(start))..end;
        let suspect = nature.suspect(result, span.end - span.start, event.conversation);
        let batch = self.batch.get_or_insert(Batch {
            span,
            recorded: Millis::ZERO,
            suspect,
            permission,
            timed_call: recorded.is_none().then_some(call.index),
        });
        batch.span.end = end;
        batch.recorded += recorded.unwrap_or_default();
        batch.suspect = batch.suspect.zip(suspect).map(|(a, b)| a.max(b));
        self.note_output(end);
        tool
    }

    pub(super) fn end_batch(&mut self, claims: &mut Claims) {
        let Some(Batch { span, recorded, suspect: Some(cause), permission, timed_call }) =
            self.batch.take()
        else {
            return;
        };
        let rest = span.start..span.end - recorded;
        let Some(cause) = permission.judge(cause, rest.end - rest.start) else { return };
        claims.add(rest, cause);
        if let Some(index) = timed_call {
            self.all[index].1.is_timed = false;
        }
    }

    pub(super) fn finish(self) -> Vec<(Timestamp, CallTime)> {
        self.all
    }
}
