//! Whether a call's time may be a person's. Each guess needs a host that could have asked one.

use session_model::{Call, Conversation, ErrorKind, Host, Millis, Outcome, Role, ToolResult};

use crate::cause::Cause;

/// No edit takes this long, and no host adds this much to a tool's own time.
pub(crate) const OVERHEAD: Millis = Millis::from_secs(2);

/// Who may hold a call back before it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Permission {
    /// The host may stop to ask a person.
    MayAsk,
    /// The run is headless, or in a mode that never asks.
    NeverAsks,
    /// The host has no permissions of its own. Only an extension holds a call, and that is tool time.
    LeftToExtensions,
}

impl Permission {
    #[inline]
    pub(super) fn of(conversation: &Conversation) -> Self {
        match conversation.host {
            Host::Pi => Self::LeftToExtensions,
            _ if conversation.attended => Self::MayAsk,
            _ => Self::NeverAsks,
        }
    }

    /// What a guess of `cause` comes to, for time beyond a call's recorded duration. `None` leaves
    /// it to the tool.
    pub(super) fn judge(self, cause: Cause, rest: Millis) -> Option<Cause> {
        match (cause, self) {
            (Cause::Asked, _) => Some(cause),
            _ if rest <= OVERHEAD => None,
            (_, Self::MayAsk) => Some(cause),
            (Cause::BeyondRecorded, Self::NeverAsks) => Some(Cause::Unexplained),
            _ => None,
        }
    }
}

/// What a call says of how long it can take.
#[derive(Clone, Copy, Debug)]
pub(super) struct Nature {
    pub(super) role: Role,
    timeout: Option<Millis>,
    is_poll: bool,
}

impl Nature {
    pub(super) fn of(call: &Call<'_>) -> Self {
        let is_poll = call.is_poll || call.continues.is_some();
        Self { role: call.role, timeout: call.timeout, is_poll }
    }

    /// Whether the tool did any work: it was not refused, and is no question.
    pub(super) fn ran(self, result: &ToolResult<'_>) -> bool {
        !matches!(result.outcome, Outcome::Rejected | Outcome::Denied) && self.role != Role::Ask
    }

    /// Whether a very long call was at work all along. It must have ended by itself where nobody is
    /// asked, and be of a kind that can take so long. An extension's own tool may put a question.
    pub(super) fn ran_throughout(
        self,
        result: &ToolResult<'_>,
        took: Millis,
        permission: Permission,
    ) -> bool {
        let can_take_long = match self.role {
            Role::Shell | Role::Agent => true,
            Role::Other => self.is_poll || permission == Permission::NeverAsks,
            _ => false,
        };
        let slept_through_timeout = result.timed_out && self.outlasts_timeout(took);
        can_take_long
            && permission != Permission::MayAsk
            && self.ran(result)
            && !slept_through_timeout
    }

    fn outlasts_timeout(self, took: Millis) -> bool {
        self.timeout.is_some_and(|limit| took > limit + OVERHEAD)
    }

    /// Why time in a call that was `held` so long, beyond what is recorded, would be a person's.
    #[inline]
    pub(super) fn suspect(
        self,
        result: &ToolResult<'_>,
        held: Millis,
        conversation: &Conversation,
    ) -> Option<Cause> {
        let (host, is_refused) = (conversation.host, result.outcome == Outcome::Denied);
        let worded = || host.error_kind(result.outcome, host.output(result.text).head);
        let refusal = is_refused.then(|| result.error.or_else(worded)).flatten();
        let by_person = match (refusal, Permission::of(conversation)) {
            (Some(ErrorKind::Blocked), _) => return None,
            (None | Some(ErrorKind::Denied), Permission::MayAsk) => is_refused,
            (Some(ErrorKind::Denied), Permission::LeftToExtensions) => {
                conversation.attended && held > OVERHEAD
            }
            _ => false,
        };
        match self.role {
            _ if by_person => Some(Cause::Asked),
            // A headless host refuses a question at once. One that only skips permissions shows it.
            Role::Ask if is_refused && held <= OVERHEAD => None,
            Role::Ask => Some(Cause::Asked),
            Role::Agent => None,
            _ if result.duration.is_some() => Some(Cause::BeyondRecorded),
            Role::Edit | Role::Write => Some(Cause::HeldEdit),
            Role::Shell if !result.timed_out && self.outlasts_timeout(held) => {
                Some(Cause::OverdueShell)
            }
            _ => None,
        }
    }
}
