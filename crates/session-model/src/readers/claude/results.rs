//! Results, which may come before their calls, and work that goes on after them.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::entry::Entry;
use super::tools;
use crate::readers::Sink;
use crate::readers::content::{element, media_in, text_of};
use crate::readers::sink::CallEnd;
use crate::{CallId, EventKind, Identity, Json, Origin, Outcome, ResultText, Role};

/// A result comes at most a few entries before its call; older ones are orphans.
const EARLY_RESULTS_HELD: usize = 256;

#[derive(Default)]
pub(super) struct Results {
    early: VecDeque<EarlyResult>,
    /// The calls that started a subagent.
    delegations: HashSet<Identity>,
    /// The call behind each task that runs in the background.
    launchers: HashMap<Identity, CallId>,
}

struct EarlyResult {
    call: Identity,
    origin: Origin,
    ending: CallEnd,
    text: String,
}

impl Results {
    /// Notes a call, and delivers its result if that came first.
    #[inline]
    pub(super) fn called(&mut self, id: &str, role: Role, sink: &mut Sink<'_>) {
        if role == Role::Agent {
            self.delegations.insert(Identity::of(id));
        }
        if self.early.is_empty() {
            return;
        }
        let key = (Identity::of(id), sink.origin.conversation);
        let found =
            self.early.iter().rposition(|held| (held.call, held.origin.conversation) == key);
        if let Some(held) = found.and_then(|index| self.early.remove(index))
            && let Some(call) = sink.close_call(id)
        {
            let here = std::mem::replace(&mut sink.origin, held.origin);
            sink.result(&call, held.ending, &held.text);
            sink.origin = here;
        }
    }

    pub(super) fn is_delegation(&self, call: &str) -> bool {
        self.delegations.contains(&Identity::of(call))
    }

    pub(super) fn launcher(&self, task: &str) -> Option<CallId> {
        self.launchers.get(&Identity::of(task)).copied()
    }

    /// Notes how a task in the background ended. Its call's result only said that it had begun.
    pub(super) fn task_ended(&self, task: &str, status: &str, sink: &mut Sink<'_>) {
        if let Some(call) = self.launcher(task).filter(|_| status == "failed") {
            sink.emit(EventKind::LateEnd { call, outcome: Outcome::Failed });
        }
    }

    /// The same, from the text that tells the model.
    pub(super) fn read_notification(&self, text: &str, sink: &mut Sink<'_>) {
        let task = ["task-id", "task_id"].into_iter().find_map(|tag| element(text, tag));
        if let Some((task, status)) = task.zip(element(text, "status")) {
            self.task_ended(task, status, sink);
        }
    }

    pub(super) fn read(&mut self, block: Json<'_>, entry: &Entry<'_>, sink: &mut Sink<'_>) {
        let [id, content, is_error] = block.pick(["tool_use_id", "content", "is_error"]);
        let (id, text) = (id.text(), text_of(content));
        let ending = CallEnd {
            media: media_in(content),
            ..tools::ending(id, is_error.is_true(), &text, entry)
        };
        if let Some(call) = sink.close_call(id) {
            if let Some(task) = tools::task_launched(entry) {
                self.launchers.insert(Identity::of(task), call.id);
            } else if text.starts_with("<retrieval_status>") {
                self.read_notification(&text, sink);
            }
            return sink.result_with_body(&call, ending, &text, entry.body);
        }
        if self.early.len() == EARLY_RESULTS_HELD {
            self.early.pop_front();
        }
        let (call, origin) = (Identity::of(id), sink.origin);
        let text =
            ResultText { head: &text, escaped_body: entry.body.escaped }.to_str().into_owned();
        self.early.push_back(EarlyResult { call, origin, ending, text });
    }
}
