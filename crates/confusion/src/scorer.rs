//! The fold that scores each call of a file.

use session_model::{
    Call, ConversationId, Event, EventKind, Fold, Identity, Outcome, OutputKind, PromptKind, Role,
    ToolResult,
};

use crate::picks::ActiveTools;
use crate::repeats::{LatestSearch, Searches};
use crate::rules::Targets;
use crate::touch::Tasks;
use crate::{CallScore, Rules};

/// Scores each call of a file. [`ToolUse`](crate::ToolUse) sets the scores beside the history.
#[derive(Debug)]
pub struct Scorer<'r> {
    rules: &'r Rules,
    scores: Vec<CallScore>,
    /// The wrong-tool targets that each call's tool meets, if the model made the call.
    call_targets: Vec<Targets>,
    tool_targets: Vec<Targets>,
    conversations: Vec<ConversationState>,
    searches: Searches,
    tasks: Tasks,
    /// The conversation that `tasks` follows.
    main: Option<ConversationId>,
}

/// What a [`Scorer`] keeps of one file: a score for each call.
#[derive(Clone, Debug)]
pub struct FileScores(pub(crate) Vec<CallScore>);

#[derive(Debug, Default)]
struct ConversationState {
    tools: ActiveTools,
    latest_search: LatestSearch,
    /// Whether the model's last output was a call.
    mid_turn: bool,
}

impl<'r> Scorer<'r> {
    /// A fold that judges by `rules`. Give the same rules' roles to the logs that it reads.
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            scores: Vec::new(),
            call_targets: Vec::new(),
            tool_targets: Vec::new(),
            conversations: Vec::new(),
            searches: Searches::default(),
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
        if self.follows(event) {
            self.tasks.call(event, call);
        }
        let (rules, line) = (self.rules, event.origin.line);
        let state = &mut self.conversations[event.origin.conversation.index()];
        let is_search = call.role == Role::Search
            || call.script.is_some_and(|script| script.heads().any(|head| rules.is_search(&head)));
        if matches!(call.role, Role::Edit | Role::Write) {
            state.latest_search.set(line, None);
        } else if is_search {
            let query = Identity::of(call.name).join(call.arguments.fingerprint());
            self.searches.add(&mut state.latest_search, line, call.id, query);
        }

        if self.tool_targets.len() == call.tool.index() {
            self.tool_targets.push(rules.met_by(call.name, call.duty));
        }
        let is_direct = call.parent.is_none();
        let targets = self.tool_targets.get(call.tool.index()).filter(|_| is_direct);
        self.call_targets.push(targets.copied().unwrap_or_default());
        let pick =
            call.script.filter(|_| is_direct).and_then(|script| state.tools.pick(script, rules));
        self.scores.push(CallScore { pick, ..CallScore::default() });
    }

    fn result(&mut self, event: &Event<'_>, result: &ToolResult<'_>) {
        if let Some(&targets) = self.call_targets.get(result.call.index())
            && !matches!(result.outcome, Outcome::Rejected | Outcome::Denied)
        {
            self.conversations[event.origin.conversation.index()].tools.saw_run(targets);
        }
        self.tasks.result(result);
    }
}

impl Fold for Scorer<'_> {
    type Records = FileScores;

    fn observe(&mut self, event: &Event<'_>) {
        let index = event.origin.conversation.index();
        if self.conversations.len() <= index {
            self.conversations.resize_with(index + 1, ConversationState::default);
        }
        let state = &mut self.conversations[index];
        match &event.kind {
            EventKind::Call(call) => self.call(event, call),
            EventKind::Result(result) => self.result(event, result),
            EventKind::Output(output) => state.mid_turn = output.kind == OutputKind::Call,
            EventKind::TurnEnd { .. } => state.mid_turn = false,
            EventKind::Toolset(toolset) => state.tools.is_recorded = toolset.is_some(),
            EventKind::ToolsChanged(change) => state.tools.change(change, self.rules),
            EventKind::Branch { from_line } => {
                state.latest_search.rewind(event.origin.line, *from_line)
            }
            EventKind::Prompt(prompt) => {
                // A command given mid-turn, such as `/model`, does not change what is being done.
                let is_new_work = prompt.kind == PromptKind::Typed
                    || (prompt.kind == PromptKind::Command && !state.mid_turn);
                if is_new_work && self.follows(event) {
                    self.tasks.begin_task();
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self) -> FileScores {
        for call in self.searches.take_redundant() {
            self.scores[call.index()].redundant = true;
        }
        for (edit, touch) in self.tasks.finish() {
            self.scores[edit.index()].first_touch = Some(touch);
        }
        self.conversations.clear();
        self.call_targets.clear();
        self.tool_targets.clear();
        self.main = None;
        // Draining gives records of exact size and keeps the buffer.
        FileScores(self.scores.drain(..).collect())
    }
}
