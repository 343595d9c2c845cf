//! The fold that turns a file's events into one record for each call.

use session_model::{
    Call, ConversationId, Event, EventKind, Fold, Identity, Outcome, OutputKind, PromptKind,
    ResponseRecord, Responses, Role, ToolResult,
};

use crate::picks::ActiveTools;
use crate::repeats::{Searches, Trail};
use crate::rules::Targets;
use crate::shell::Script;
use crate::touch::Tasks;
use crate::{CallRecord, Rules};

/// Scores each call of a file. [`ToolUse`](crate::ToolUse) merges the files' records.
#[derive(Debug)]
pub struct Scorer<'r> {
    rules: &'r Rules,
    calls: Vec<CallRecord>,
    responses: Responses,
    threads: Vec<Thread>,
    /// The wrong-tool targets that each tool of the file meets.
    targets: Vec<Targets>,
    searches: Searches,
    script: Script,
    tasks: Tasks,
    /// The conversation that `tasks` follows.
    main: Option<ConversationId>,
}

/// What a [`Scorer`] keeps of one file.
#[derive(Clone, Debug)]
pub struct FileRecords {
    pub(crate) calls: Vec<CallRecord>,
    pub(crate) responses: Vec<ResponseRecord>,
}

#[derive(Debug, Default)]
struct Thread {
    tools: ActiveTools,
    trail: Trail,
    /// Whether the model's last output was a call.
    mid_turn: bool,
}

impl<'r> Scorer<'r> {
    /// A fold that judges by `rules`. Give the same rules' roles to the logs that it reads.
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            calls: Vec::new(),
            responses: Responses::default(),
            threads: Vec::new(),
            targets: Vec::new(),
            searches: Searches::default(),
            script: Script::default(),
            tasks: Tasks::default(),
            main: None,
        }
    }

    /// Whether tasks are followed here. A subagent has none: no person prompts it.
    fn follows(&mut self, event: &Event<'_>) -> bool {
        let is_main = event.conversation.subagent.is_none();
        if is_main
            && self.main.replace(event.origin.conversation) != Some(event.origin.conversation)
        {
            self.tasks.begin_conversation();
        }
        is_main
    }

    fn call(&mut self, event: &Event<'_>, call: &Call<'_>) {
        let in_task = self.follows(event);
        let (rules, line) = (self.rules, event.origin.line);
        let thread = &mut self.threads[event.origin.conversation.index()];
        if self.targets.len() == call.tool.index() {
            self.targets.push(rules.met_by(call.name, call.duty));
        }
        let nested = call.parent.is_some();
        let (mut is_search, mut pick) = (call.role == Role::Search, None);
        if let Some(command) = call.command {
            let script = self.script.parse(command);
            for head in script.heads() {
                is_search |= rules.is_search(&head);
                if let Some(file) = head.file_shown().filter(|_| in_task) {
                    self.tasks.opened(event, call, file);
                }
            }
            pick = thread.tools.pick(script, rules).filter(|_| !nested);
        }
        if matches!(call.role, Role::Edit | Role::Write) {
            thread.trail.clear(line);
        } else if is_search {
            let query = Identity::of(call.name).join(call.arguments.fingerprint());
            self.searches.add(&mut thread.trail, line, call.id, query);
        }
        if in_task {
            self.tasks.call(event, call);
        }
        self.calls.push(CallRecord {
            identity: call.identity,
            origin: event.origin,
            id: call.id,
            tool: call.tool,
            role: call.role,
            nested,
            outcome: None,
            redundant: false,
            scored: thread.tools.is_recorded(),
            pick,
            first_touch: None,
            result_size: 0,
        });
    }

    fn result(&mut self, event: &Event<'_>, result: &ToolResult<'_>) {
        let Some(call) = self.calls.get_mut(result.call.index()) else { return };
        call.outcome = Some(result.outcome);
        call.result_size = u32::try_from(result.text.len()).unwrap_or(u32::MAX);
        if !call.nested && !matches!(result.outcome, Outcome::Rejected | Outcome::Denied) {
            let tools = &mut self.threads[event.origin.conversation.index()].tools;
            tools.saw_run(self.targets.get(call.tool.index()).copied().unwrap_or_default());
        }
        self.tasks.result(result);
    }
}

impl Fold for Scorer<'_> {
    type Records = FileRecords;

    fn observe(&mut self, event: &Event<'_>) {
        let index = event.origin.conversation.index();
        if self.threads.len() <= index {
            self.threads.resize_with(index + 1, Thread::default);
        }
        let thread = &mut self.threads[index];
        match &event.kind {
            EventKind::Call(call) => self.call(event, call),
            EventKind::Result(result) => self.result(event, result),
            EventKind::LateEnd { call, outcome } => {
                if let Some(call) = self.calls.get_mut(call.index()) {
                    call.outcome = Some(*outcome);
                }
            }
            EventKind::Response(_) => self.responses.observe(event),
            EventKind::Output(output) => thread.mid_turn = output.kind == OutputKind::Call,
            EventKind::TurnEnd { .. } => thread.mid_turn = false,
            EventKind::Toolset(toolset) => thread.tools.record(*toolset, self.rules),
            EventKind::Branch { from_line } => thread.trail.rewind(*from_line, event.origin.line),
            EventKind::Prompt(prompt) => {
                // A command given mid-turn, such as `/model`, does not change what is being done.
                let is_new_work = prompt.kind == PromptKind::Typed
                    || (prompt.kind == PromptKind::Command && !thread.mid_turn);
                if is_new_work && self.follows(event) {
                    self.tasks.begin_task();
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self) -> FileRecords {
        for call in self.searches.take_redundant() {
            self.calls[call.index()].redundant = true;
        }
        for (edit, touch) in self.tasks.finish() {
            self.calls[edit.index()].first_touch = Some(touch);
        }
        self.threads.clear();
        self.targets.clear();
        self.main = None;
        FileRecords { calls: self.calls.drain(..).collect(), responses: self.responses.finish() }
    }
}
