//! The fold that scores each call of a file.

use bitcode::{Decode, Encode};
use foldhash::HashMap;
use session_model::{
    Cacheable, Call, CallId, ConversationId, ErrorKind, Event, EventKind, Fold, Identity, Outcome,
    OutputKind, PromptKind, Role, ToolResult,
};

use crate::errors::{Diagnoser, ErrorNote};
use crate::picks::ActiveTools;
use crate::repeats::{Latest, Repeats};
use crate::rules::Targets;
use crate::touch::Tasks;
use crate::{CallScore, Rules};

/// A shorter result is no re-read: it is a status more often than content, and costs little.
const LEAST_REREAD: u64 = 1000;

/// Scores each call of a file. [`ToolUse`](crate::ToolUse) sets the scores beside the history.
#[derive(Debug)]
pub struct Scorer<'r> {
    rules: &'r Rules,
    scores: Vec<CallScore>,
    calls: Vec<CallState>,
    tool_targets: Vec<Targets>,
    conversations: Vec<ConversationState>,
    searches: Repeats,
    texts: Repeats,
    /// The searches that wait for their script's result, by that script.
    nested_searches: HashMap<CallId, Vec<Search>>,
    diagnoser: Diagnoser,
    errors: Vec<ErrorNote>,
    tasks: Tasks,
    /// The conversation that `tasks` follows.
    main: Option<ConversationId>,
}

/// What a [`Scorer`] keeps of one file: a score for each call.
#[derive(Clone, Debug, Encode, Decode)]
pub struct FileScores {
    pub(crate) calls: Vec<CallScore>,
    /// In order of call. Of two for one call, the later stands.
    pub(crate) errors: Vec<ErrorNote>,
}

/// What a call's result is judged by.
#[derive(Clone, Copy, Debug)]
struct CallState {
    /// The wrong-tool targets that its tool meets, if the model made the call.
    targets: Targets,
    search: Option<Search>,
    parent: Option<CallId>,
    changes_files: bool,
}

#[derive(Clone, Copy, Debug)]
struct Search {
    query: Identity,
    /// Its place among the searches.
    place: u32,
}

#[derive(Debug, Default)]
struct ConversationState {
    tools: ActiveTools,
    /// Since files last changed, or the history was compacted.
    latest_search: Latest,
    /// Since the history was compacted.
    latest_text: Latest,
    /// Whether the model's last output was a call.
    mid_turn: bool,
}

impl<'r> Scorer<'r> {
    /// A fold that judges by `rules`. Give the same rules' roles to the logs that it reads.
    pub fn new(rules: &'r Rules) -> Self {
        Self {
            rules,
            scores: Vec::new(),
            calls: Vec::new(),
            tool_targets: Vec::new(),
            conversations: Vec::new(),
            searches: Repeats::default(),
            texts: Repeats::default(),
            nested_searches: HashMap::default(),
            diagnoser: rules.diagnoser(),
            errors: Vec::new(),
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
        let changes_files = matches!(call.role, Role::Edit | Role::Write);
        if changes_files {
            state.latest_search.set(line, None);
        }
        let search = (is_search && !changes_files).then(|| {
            let query = Identity::of(call.name).join(call.arguments.fingerprint());
            Search {
                query,
                place: self.searches.add(&mut state.latest_search, line, call.id, None),
            }
        });

        if self.tool_targets.len() == call.tool.index() {
            self.tool_targets.push(rules.met_by(call.name, call.duty));
        }
        let is_direct = call.parent.is_none();
        let targets = self.tool_targets.get(call.tool.index()).filter(|_| is_direct);
        let targets = targets.copied().unwrap_or_default();
        self.calls.push(CallState { targets, search, parent: call.parent, changes_files });
        let pick =
            call.script.filter(|_| is_direct).and_then(|script| state.tools.pick(script, rules));
        self.scores.push(CallScore { pick, ..CallScore::default() });
    }

    fn result(&mut self, event: &Event<'_>, result: &ToolResult<'_>) {
        self.tasks.result(result);
        let index = result.call.index();
        let (Some(call), Some(score)) = (self.calls.get(index), self.scores.get_mut(index)) else {
            return;
        };
        let state = &mut self.conversations[event.origin.conversation.index()];
        if !matches!(result.outcome, Outcome::Rejected | Outcome::Denied) {
            state.tools.saw_run(call.targets);
        }
        let search = call.search.filter(|_| matches!(score.error, None | Some(ErrorKind::NoMatch)));
        // The model sees what a script prints, and never a nested call's own result.
        if let Some(script) = call.parent {
            if let Some(search) = search {
                self.nested_searches.entry(script).or_default().push(search);
            }
            return;
        }
        let host = event.conversation.host;
        let output = host.output(result.text);
        score.cut_short = host.is_cut_short(output);

        let may_be_reread = !call.changes_files
            && score.error.is_none()
            && result.media == 0
            && result.size.is_some_and(|size| size.0 >= LEAST_REREAD);
        if search.is_none() && !may_be_reread && !self.nested_searches.contains_key(&result.call) {
            return;
        }
        let text = output.fingerprint();
        let nested = self.nested_searches.remove(&result.call).into_iter().flatten();
        for Search { query, place } in nested.chain(search) {
            self.searches.set_key(place, query.join(text));
        }
        if may_be_reread {
            self.texts.add(&mut state.latest_text, event.origin.line, result.call, Some(text));
        }
    }
}

impl Fold for Scorer<'_> {
    type Records = FileScores;

    fn observe(&mut self, event: &Event<'_>) {
        let index = event.origin.conversation.index();
        if self.conversations.len() <= index {
            self.conversations.resize_with(index + 1, ConversationState::default);
        }
        if let Some(error) = self.diagnoser.observe(event)
            && let Some(score) = self.scores.get_mut(error.call.index())
        {
            score.error = Some(error.kind);
            self.errors.push(error.into());
        }
        let (state, line) = (&mut self.conversations[index], event.origin.line);
        match &event.kind {
            EventKind::Call(call) => self.call(event, call),
            EventKind::Result(result) => self.result(event, result),
            EventKind::Output(output) => state.mid_turn = output.kind == OutputKind::Call,
            EventKind::TurnEnd { .. } => state.mid_turn = false,
            EventKind::Toolset(toolset) => state.tools.is_recorded = toolset.is_some(),
            EventKind::ToolsChanged(change) => state.tools.change(change, self.rules),
            EventKind::Branch { from_line } => {
                state.latest_search.rewind(line, *from_line);
                state.latest_text.rewind(line, *from_line);
            }
            EventKind::Compaction | EventKind::Pruning => {
                state.latest_search.set(line, None);
                state.latest_text.set(line, None);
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
        for call in self.searches.take() {
            self.scores[call.index()].redundant = true;
        }
        for call in self.texts.take() {
            self.scores[call.index()].reread = true;
        }
        for (edit, touch) in self.tasks.finish() {
            self.scores[edit.index()].first_touch = Some(touch);
        }
        self.conversations.clear();
        self.calls.clear();
        self.nested_searches.clear();
        self.diagnoser.clear();
        self.errors.sort_by_key(|error| error.call);
        self.tool_targets.clear();
        self.main = None;
        // Draining gives records of exact size and keeps the buffer.
        FileScores {
            calls: self.scores.drain(..).collect(),
            errors: self.errors.drain(..).collect(),
        }
    }
}

impl Cacheable for Scorer<'_> {
    fn settings(&self) -> Option<Identity> {
        Some(self.rules.source)
    }
}
