//! The fold that keeps a file's text.

use session_model::{Call, CallId, ConversationId, Event, EventKind, Fold, PromptKind, RequestId};

use super::{Entry, TracedCall};
use crate::Rules;
use crate::errors::Diagnoser;

pub(super) struct Recorded {
    pub(super) conversation: ConversationId,
    /// The request that it is part of or, for a prompt, leads to.
    pub(super) request: Option<RequestId>,
    pub(super) call: Option<CallId>,
    pub(super) entry: Entry,
}

#[derive(Default)]
pub(super) struct Recorder {
    entries: Vec<Recorded>,
    /// Where each call stands in `entries`.
    calls: Vec<usize>,
    /// The nested calls, each with its script.
    nested: Vec<(CallId, CallId)>,
    /// Where the prompts stand that no request has followed.
    unanswered: Vec<usize>,
    errors: Diagnoser,
}

impl Recorder {
    pub(super) fn new(rules: &Rules) -> Self {
        Self { errors: rules.diagnoser(), ..Self::default() }
    }

    fn call(&mut self, id: CallId) -> Option<&mut TracedCall> {
        match &mut self.entries[*self.calls.get(id.index())?].entry {
            Entry::Call(call) => Some(call),
            _ => None,
        }
    }
}

fn traced(call: &Call<'_>, request: Option<RequestId>) -> TracedCall {
    TracedCall {
        tool: call.name.into(),
        is_nested: call.parent.is_some(),
        arguments: call.arguments.str().map_or_else(|| call.arguments.to_string(), Into::into),
        command: call.command.map(Into::into),
        outcome: None,
        result: String::new(),
        error: None,
        role: call.role,
        paths: call.path.iter().chain(call.more_paths).map(|&path| path.into()).collect(),
        workdir: call.workdir.map(Into::into),
        request,
    }
}

impl Fold for Recorder {
    type Records = Vec<Recorded>;

    fn observe(&mut self, event: &Event<'_>) {
        if let Some(error) = self.errors.observe(event) {
            let (id, error) = (error.call, (error.kind, error.message.to_owned()));
            if let Some(call) = self.call(id) {
                call.error = Some(error);
            }
        }
        let (conversation, request) = (event.origin.conversation, event.request);
        let (call, entry) = match event.kind {
            EventKind::Prompt(prompt)
                if prompt.kind != PromptKind::Injected && !prompt.text.is_empty() =>
            {
                self.unanswered.push(self.entries.len());
                (None, Entry::Prompt(prompt.text.into()))
            }
            EventKind::Output(output) if !output.text.trim().is_empty() => {
                (None, Entry::Output(output.kind, output.text.into()))
            }
            EventKind::Call(call) => {
                self.calls.push(self.entries.len());
                self.nested.extend(call.parent.map(|script| (call.id, script)));
                (Some(call.id), Entry::Call(Box::new(traced(&call, request))))
            }
            EventKind::Result(result) => {
                if let Some(call) = self.call(result.call) {
                    (call.outcome, call.result) =
                        (Some(result.outcome), result.text.to_str().into());
                }
                return;
            }
            EventKind::Request { .. } => {
                return self.unanswered.retain(|&at| {
                    let prompt = &mut self.entries[at];
                    let is_answered = prompt.conversation == conversation;
                    prompt.request = if is_answered { request } else { prompt.request };
                    !is_answered
                });
            }
            _ => return,
        };
        self.entries.push(Recorded { conversation, request, call, entry });
    }

    fn finish(&mut self) -> Vec<Recorded> {
        // The model sees what a script prints, and never a nested call's own result.
        for (id, script) in std::mem::take(&mut self.nested) {
            let printed = self.call(script).map(|script| script.result.clone());
            if let Some((call, printed)) =
                self.call(id).filter(|call| !call.has_failed()).zip(printed)
            {
                call.result = printed;
            }
        }
        self.errors.clear();
        self.calls.clear();
        self.unanswered.clear();
        std::mem::take(&mut self.entries)
    }
}
