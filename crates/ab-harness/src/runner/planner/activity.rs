//! What a trace shows a run to be doing.

use std::collections::HashMap;
use std::path::Path;

use session_model::{ConversationId, Event, EventKind, Fold, Logs, Provenance, Role, Usage};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Activity {
    /// Whether the model has said or called anything.
    pub(super) has_answers: bool,
    /// Whether a call awaits its result.
    pub(super) has_running_tool: bool,
    /// The answers that the host went on from, and for which the provider reported no tokens.
    pub(super) unmetered: u64,
}

impl Activity {
    /// `sees_subagents` says that their calls are in the trace, so that the call which waits for
    /// one is no work in itself.
    pub(super) fn of(trace: &Path, sees_subagents: bool) -> Self {
        let fold = || LogActivity { sees_subagents, ..LogActivity::default() };
        let logs = Logs::find([trace])
            .and_then(|logs| logs.read(fold))
            .map(|(_, logs)| logs)
            .unwrap_or_default();
        // A stream repeats the session files, and may have only a subagent's opening counts.
        let has_sessions = logs.iter().any(|log| log.is_session);
        let counted = logs.iter().filter(|log| log.is_session == has_sessions);
        Self {
            has_answers: logs.iter().any(|log| log.has_answers),
            has_running_tool: logs.iter().any(|log| log.running.contains(&true)),
            unmetered: counted.map(|log| log.unmetered).sum(),
        }
    }
}

#[derive(Default)]
struct LogActivity {
    sees_subagents: bool,
    is_session: bool,
    has_answers: bool,
    /// By call.
    running: Vec<bool>,
    /// Each conversation's latest answer.
    latest: HashMap<ConversationId, Answer>,
    unmetered: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Answer {
    #[default]
    Empty,
    Begun,
    /// Its usage may still come: a log that is being written ends in such an answer.
    WithoutUsage,
    Closed,
}

impl Fold for LogActivity {
    type Records = Self;

    fn observe(&mut self, event: &Event<'_>) {
        self.is_session |= event.origin.provenance > Provenance::Recording;
        let answer = self.latest.entry(event.origin.conversation).or_default();
        match &event.kind {
            EventKind::Call(call) => {
                self.running.push(!(self.sees_subagents && call.role == Role::Agent));
                self.has_answers = true;
            }
            EventKind::Result(result) => {
                if let Some(running) = self.running.get_mut(result.call.index()) {
                    *running = false;
                }
            }
            EventKind::Output(_) => self.has_answers = true,
            _ => {}
        }
        *answer = match (&event.kind, *answer) {
            (EventKind::Request { .. }, before) => {
                self.unmetered += u64::from(before == Answer::WithoutUsage);
                Answer::Empty
            }
            (EventKind::Output(_) | EventKind::Call(_), Answer::Empty) => Answer::Begun,
            (EventKind::Response(response), _) if response.usage.at_least() != Usage::default() => {
                Answer::Closed
            }
            (EventKind::Response(_), Answer::Begun) => Answer::WithoutUsage,
            (EventKind::Failure { .. }, _) => Answer::Closed,
            (_, same) => same,
        };
    }

    fn finish(&mut self) -> Self {
        std::mem::replace(self, Self { sees_subagents: self.sees_subagents, ..Self::default() })
    }
}
