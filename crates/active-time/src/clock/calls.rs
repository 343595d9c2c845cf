//! Timing tool calls, and finding the waits for a person that hide inside them.

use foldhash::HashMap;
use session_model::{Call, CallId, Event, Millis, Outcome, Role, Timestamp, ToolId, ToolResult};

use crate::bucket::Cause;
use crate::record::CallTime;
use crate::timeline::{Claims, Span};

/// No edit takes this long, and no host adds this much to a tool's own time.
pub(super) const OVERHEAD: Millis = Millis::from_secs(2);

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
    role: Role,
    timeout: Option<Millis>,
    began_alone: bool,
}

/// Results that share a stamp, and what accounts for the time before it.
#[derive(Debug)]
struct Batch {
    span: Span,
    recorded: Millis,
    /// Why the rest would be a person's; `None` once a call of unknown length could explain it.
    suspect: Option<Cause>,
    attended: bool,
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
            OpenCall {
                index,
                tool: call.tool,
                at,
                role: call.role,
                timeout: call.timeout,
                began_alone,
            },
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
        self.open_delegations -= usize::from(call.role == Role::Agent);
        let tool = Some(call.tool);
        let Some((start, end)) = call.at.zip(event.origin.at) else { return tool };

        // A question's recorded duration is the person's, not the tool's.
        let recorded = result.duration.filter(|_| call.role != Role::Ask);
        let (while_open, while_recorded) = match call.role {
            Role::Agent => (Cause::Delegated, Cause::DelegatedRecorded),
            _ => (Cause::CallOpen, Cause::RecordedTool),
        };
        claims.add(start..end, while_open);
        if let Some(recorded) = recorded {
            claims.add(floor.max(end - recorded)..end, while_recorded);
        }

        let ran = !matches!(result.outcome, Outcome::Rejected | Outcome::Denied)
            && call.role != Role::Ask;
        let ran_alone = call.began_alone && call.index + 1 == self.all.len();
        let measured = Some(end - start).filter(|&took| ran_alone && took <= away_after);
        // A subagent's recorded duration includes its own waits for a person.
        let is_plausible = |took| ran && (call.role != Role::Agent || took <= away_after);
        self.all[call.index].1.is_timed = recorded.or(measured).is_some_and(is_plausible);

        let joins = event.conversation.host.habits().stamps_results_together
            && self.batch.as_ref().is_some_and(|batch| end - batch.span.end <= TOGETHER);
        if !joins {
            self.end_batch(claims);
        }
        let span = start.max(self.busy_until.unwrap_or(start))..end;
        let attended = event.conversation.attended;
        let suspect = suspect(&call, result, recorded, span.end - span.start, attended);
        let batch = self.batch.get_or_insert(Batch {
            span,
            recorded: Millis::ZERO,
            suspect,
            attended,
            timed_call: recorded.is_none().then_some(call.index),
        });
        batch.span.end = end;
        batch.recorded += recorded.unwrap_or_default();
        batch.suspect = batch.suspect.zip(suspect).map(|(a, b)| a.max(b));
        self.note_output(end);
        tool
    }

    pub(super) fn end_batch(&mut self, claims: &mut Claims) {
        let Some(Batch { span, recorded, suspect: Some(cause), attended, timed_call }) =
            self.batch.take()
        else {
            return;
        };
        let rest = span.start..span.end - recorded;
        let cause = match cause {
            Cause::Asked => cause,
            _ if rest.end - rest.start <= OVERHEAD => return,
            _ if attended => cause,
            Cause::BeyondRecorded => Cause::Unexplained,
            _ => return,
        };
        claims.add(rest, cause);
        if let Some(index) = timed_call {
            self.all[index].1.is_timed = false;
        }
    }

    pub(super) fn finish(self) -> Vec<(Timestamp, CallTime)> {
        self.all
    }
}

/// Why time in a call that was `held` so long, beyond what is recorded, would be a person's.
fn suspect(
    call: &OpenCall,
    result: &ToolResult<'_>,
    recorded: Option<Millis>,
    held: Millis,
    attended: bool,
) -> Option<Cause> {
    let is_overdue = !result.timed_out && call.timeout.is_some_and(|limit| held > limit + OVERHEAD);
    let is_denied = result.outcome == Outcome::Denied;
    match call.role {
        _ if is_denied && attended => Some(Cause::Asked),
        // A headless host refuses a question at once. One that only skips permissions shows it.
        Role::Ask if is_denied && held <= OVERHEAD => None,
        Role::Ask => Some(Cause::Asked),
        Role::Agent => None,
        _ if recorded.is_some() => Some(Cause::BeyondRecorded),
        Role::Edit | Role::Write => Some(Cause::HeldEdit),
        Role::Shell if is_overdue => Some(Cause::OverdueShell),
        _ => None,
    }
}
