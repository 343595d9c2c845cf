//! One run's logs, held in memory as steps.

use std::collections::BTreeMap;
use std::path::Path;

use confusion::Rules;
use session_model::{
    CallId, Event, EventKind, Fold, Identity, Logs, Origin, Outcome, OutputKind, PromptKind,
    Record, Role,
};

/// What one run said and did.
#[derive(Debug)]
pub(crate) struct Trace {
    /// The main conversation, then the subagents'.
    pub(crate) threads: Vec<Thread>,
}

/// One conversation of a [`Trace`].
#[derive(Debug)]
pub(crate) struct Thread {
    pub(crate) is_subagent: bool,
    pub(crate) cwd: String,
    pub(crate) steps: Vec<Step>,
}

#[derive(Debug)]
pub(crate) enum Step {
    Prompt(String),
    Output(OutputKind, String),
    Call(Box<Call>),
}

#[derive(Debug)]
pub(crate) struct Call {
    pub(crate) tool: String,
    pub(crate) role: Role,
    /// Whether a script made it, not the model.
    pub(crate) is_nested: bool,
    pub(crate) arguments: String,
    pub(crate) command: Option<String>,
    pub(crate) path: Option<String>,
    pub(crate) workdir: Option<String>,
    /// Counts requests, so that the calls of one answer share a number.
    pub(crate) request: u32,
    pub(crate) outcome: Option<Outcome>,
    pub(crate) result: String,
}

impl Call {
    pub(crate) fn has_failed(&self) -> bool {
        self.outcome.is_some_and(Outcome::is_error)
    }
}

impl Thread {
    pub(crate) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.steps.iter().filter_map(|step| match step {
            Step::Call(call) => Some(&**call),
            _ => None,
        })
    }
}

impl Trace {
    /// Reads the logs in `folder`, a stream and the session files beside it counting once; none if
    /// they are gone or unreadable.
    pub(crate) fn read(folder: &Path, rules: &Rules) -> Option<Self> {
        let logs = Logs::find([folder]).ok()?.with_roles(rules.roles().clone());
        let (corpus, mut files) = logs.read(Recorder::default).ok()?;
        corpus.count_once(&mut files);
        let mut threads: BTreeMap<_, Thread> = BTreeMap::new();
        for (file, entries) in corpus.files.iter().zip(files) {
            for Entry { origin, step, .. } in entries {
                let conversation = file.conversation(&origin);
                let is_subagent = conversation.subagent.is_some();
                let thread = threads.entry(&conversation.subagent).or_insert_with(|| {
                    let cwd = conversation.project.as_deref().unwrap_or_default().to_owned();
                    Thread { is_subagent, cwd, steps: Vec::new() }
                });
                thread.steps.push(step);
            }
        }
        (!corpus.files.is_empty()).then(|| Self { threads: threads.into_values().collect() })
    }
}

struct Entry {
    identity: Identity,
    origin: Origin,
    step: Step,
}

impl Entry {
    fn call(&mut self) -> Option<&mut Call> {
        match &mut self.step {
            Step::Call(call) => Some(call),
            _ => None,
        }
    }
}

impl Record for Entry {
    fn identity(&self) -> Identity {
        self.identity
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn standing(&self) -> u64 {
        let is_answered = matches!(&self.step, Step::Call(call) if call.outcome.is_some());
        self.origin.provenance.standing(is_answered.into())
    }

    /// A model may well say the same thing twice.
    fn stays_as_repeat(&mut self) -> bool {
        !matches!(self.step, Step::Call(_))
    }
}

#[derive(Default)]
struct Recorder {
    entries: Vec<Entry>,
    /// Where each call stands in `entries`.
    calls: Vec<usize>,
    /// Where each nested call stands, and its script.
    nested: Vec<(usize, CallId)>,
    request: u32,
}

impl Recorder {
    fn call(&mut self, id: CallId) -> Option<&mut Call> {
        self.entries[*self.calls.get(id.index())?].call()
    }
}

impl Fold for Recorder {
    type Records = Vec<Entry>;

    fn observe(&mut self, event: &Event<'_>) {
        let (identity, step) = match event.kind {
            EventKind::Prompt(prompt)
                if prompt.kind != PromptKind::Injected && !prompt.text.is_empty() =>
            {
                (Identity::of("prompt").and(prompt.text), Step::Prompt(prompt.text.into()))
            }
            EventKind::Output(output) if !output.text.trim().is_empty() => (
                Identity::of("output").and(output.text),
                Step::Output(output.kind, output.text.into()),
            ),
            EventKind::Call(call) => {
                self.calls.push(self.entries.len());
                self.nested.extend(call.parent.map(|script| (self.entries.len(), script)));
                (
                    call.identity,
                    Step::Call(Box::new(Call {
                        tool: call.name.into(),
                        role: call.role,
                        is_nested: call.parent.is_some(),
                        arguments: call
                            .arguments
                            .str()
                            .map_or_else(|| call.arguments.to_string(), Into::into),
                        command: call.command.map(Into::into),
                        path: call.path.map(Into::into),
                        workdir: call.workdir.map(Into::into),
                        request: self.request,
                        outcome: None,
                        result: String::new(),
                    })),
                )
            }
            EventKind::Result(result) => {
                if let Some(call) = self.call(result.call) {
                    (call.outcome, call.result) =
                        (Some(result.outcome), result.text.to_str().into());
                }
                return;
            }
            EventKind::Request { .. } => return self.request += 1,
            _ => return,
        };
        self.entries.push(Entry { identity, origin: event.origin, step });
    }

    fn finish(&mut self) -> Vec<Entry> {
        // The model sees what a script prints, and never a nested call's own result.
        for (at, script) in std::mem::take(&mut self.nested) {
            let printed = self.call(script).map(|script| script.result.clone());
            if let Some((call, printed)) =
                self.entries[at].call().filter(|call| !call.has_failed()).zip(printed)
            {
                call.result = printed;
            }
        }
        std::mem::take(self).entries
    }
}
