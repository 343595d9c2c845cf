//! What every reader needs to emit events: ids, roles, conversations and pairing.

use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;

use super::Format;
use super::line_map::LineMap;
use super::pairing::{OpenCall, OpenCalls};
use crate::history::{PathFinder, RowBuilder};
use crate::shell::Script;
use crate::{
    Call, CallId, Conversation, ConversationId, Declaration, Event, EventKind, Host, Identity,
    Json, LineFault, LogFile, Millis, ModelId, Origin, Outcome, Output, OutputKind, Prompt,
    PromptKind, ResultText, Role, Roles, SkippedLine, Timestamp, ToolId, ToolKind, ToolResult,
};

const UNKNOWN_ENTRIES_NAMED: usize = 32;

/// A provider's call ids are longer than this, and a counter's shorter.
const UNIQUE_ID_LENGTH: usize = 20;

/// A call as a reader finds it. What is left `None` comes from the tool's kind and arguments.
#[derive(Clone, Copy, Default)]
pub(super) struct NewCall<'a> {
    pub(super) id: &'a str,
    pub(super) identity: Identity,
    pub(super) alias: Option<Identity>,
    pub(super) alias2: Option<Identity>,
    pub(super) parent: Option<CallId>,
    pub(super) continues: Option<CallId>,
    pub(super) name: &'a str,
    pub(super) arguments: Json<'a>,
    pub(super) role: Option<Role>,
    pub(super) command: Option<&'a str>,
    pub(super) path: Option<&'a str>,
    pub(super) more_paths: &'a [&'a str],
    pub(super) workdir: Option<&'a str>,
    pub(super) timeout: Option<Millis>,
}

/// A result as a reader finds it.
#[derive(Clone, Copy)]
pub(super) struct CallEnd {
    pub(super) outcome: Outcome,
    pub(super) duration: Option<Millis>,
    pub(super) timed_out: bool,
    pub(super) hides_calls: bool,
}

impl From<Outcome> for CallEnd {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, duration: None, timed_out: false, hides_calls: false }
    }
}

pub(crate) struct Sink<'s> {
    /// Stamped on each event; readers keep it up to date.
    pub(crate) origin: Origin,
    /// What was lifted out of the result on this line.
    pub(crate) body: String,
    observe: &'s mut dyn FnMut(&Event<'_>),
    roles: &'s Roles,
    format: &'static Format,
    log: LogFile,
    /// The model last named in each conversation.
    models: Vec<Option<ModelId>>,
    model_ids: HashMap<CompactString, ModelId>,
    tool_ids: HashMap<CompactString, ToolId>,
    kinds: Vec<ToolKind>,
    open_calls: OpenCalls,
    rows: RowBuilder,
    paths: PathFinder,
    script: Script,
    pub(super) line_map: LineMap,
    has_messages: bool,
}

impl<'s> Sink<'s> {
    pub(crate) fn new(roles: &'s Roles, observe: &'s mut dyn FnMut(&Event<'_>)) -> Self {
        Self {
            origin: Origin::default(),
            body: String::new(),
            observe,
            roles,
            format: Host::ALL[0].format(),
            log: LogFile::default(),
            models: Vec::new(),
            model_ids: HashMap::default(),
            tool_ids: HashMap::default(),
            kinds: Vec::new(),
            open_calls: OpenCalls::default(),
            rows: RowBuilder::default(),
            paths: PathFinder::default(),
            script: Script::default(),
            line_map: LineMap::default(),
            has_messages: false,
        }
    }

    pub(crate) fn skip_line(&mut self, fault: LineFault) {
        self.log.skipped_line_count += 1;
        if self.log.skipped_lines.len() < LogFile::LOCATED_LINES {
            self.log.skipped_lines.push(SkippedLine { line: self.origin.line, fault });
        }
    }

    /// In a pretty-printed document, moves to the line of `object`.
    #[inline]
    pub(super) fn locate(&mut self, object: Json<'_>) {
        self.origin.line = self.line_map.line_of(object).unwrap_or(self.origin.line);
    }

    pub(super) fn begin_format(&mut self, format: &'static Format) {
        self.format = format;
        self.tool_ids.clear();
        self.origin = Origin { line: self.origin.line, ..Origin::default() };
    }

    pub(super) fn host(&self) -> Host {
        self.format.host
    }

    /// The file, and whether anything was said in it.
    pub(super) fn finish(mut self) -> (LogFile, bool) {
        self.log.conversations.shrink_to_fit();
        self.log.requests.shrink_to_fit();
        self.log.calls.shrink_to_fit();
        self.log.paths.shrink_to_fit();
        self.log.call_paths.shrink_to_fit();
        (self.log, self.has_messages)
    }

    /// Starts a conversation and enters it.
    pub(super) fn open(&mut self, session: &str, subagent: Option<&str>) -> ConversationId {
        let id = ConversationId::at(self.models.len());
        self.models.push(None);
        self.log.conversations.push(Conversation {
            host: self.format.host,
            version: None,
            session: session.into(),
            subagent: subagent.map(Into::into),
            project: None,
            cwd: None,
            attended: true,
            first_call: None,
        });
        self.enter(id);
        id
    }

    #[inline]
    pub(super) fn enter(&mut self, conversation: ConversationId) {
        self.origin.conversation = conversation;
        self.origin.model = self.models[conversation.index()];
    }

    #[inline]
    pub(super) fn conversation(&mut self) -> &mut Conversation {
        &mut self.log.conversations[self.origin.conversation.index()]
    }

    #[inline]
    pub(super) fn set_cwd(&mut self, cwd: Option<&str>) {
        let conversation = self.conversation();
        if let Some(cwd) = cwd.filter(|&cwd| conversation.cwd.as_deref() != Some(cwd)) {
            conversation.project.get_or_insert_with(|| cwd.into());
            conversation.cwd = Some(cwd.into());
        }
    }

    #[inline]
    pub(super) fn set_version(&mut self, version: Option<&str>) {
        let known = &mut self.conversation().version;
        if version.is_some() && known.as_deref() != version {
            *known = version.map(Into::into);
        }
    }

    /// Notes a type of entry that the reader neither uses nor knows to be of no use.
    pub(super) fn note_unknown(&mut self, kind: &str) {
        let conversation = self.log.conversations.get(self.origin.conversation.index());
        let version = conversation.and_then(|conversation| conversation.version.as_deref());
        let named = &mut self.log.unknown_entries;
        if self.format.may_be_newer_than_tested(version)
            && !kind.is_empty()
            && named.len() < UNKNOWN_ENTRIES_NAMED
            && !named.iter().any(|name| name == kind)
        {
            named.push(kind.into());
        }
    }

    #[inline]
    pub(super) fn set_model(&mut self, name: Option<&str>) {
        let Some(name) = name.filter(|&name| self.log.model(&self.origin) != Some(name)) else {
            return;
        };
        self.origin.model = Some(self.model_id(name));
        self.models[self.origin.conversation.index()] = self.origin.model;
    }

    pub(super) fn model_id(&mut self, name: &str) -> ModelId {
        *self.model_ids.entry(name.into()).or_insert_with(|| {
            self.log.models.push(name.into());
            ModelId::at(self.log.models.len() - 1)
        })
    }

    #[inline]
    pub(super) fn set_time(&mut self, at: Option<Timestamp>) {
        self.origin.at = at;
        if let Some(at) = at {
            let (_, last) = self.log.span.get_or_insert((at, at));
            *last = at.max(*last);
        }
    }

    #[inline]
    pub(super) fn emit(&mut self, kind: EventKind<'_>) {
        self.emit_from(self.origin, kind);
    }

    /// Emits an event that was held back since `origin`.
    #[inline]
    pub(super) fn emit_from(&mut self, origin: Origin, kind: EventKind<'_>) {
        self.has_messages |= matches!(kind, EventKind::Prompt(_) | EventKind::Response(_));
        deliver(origin, kind, &mut self.rows, &mut self.log, self.observe);
    }

    /// Emits a prompt. What looks typed in a subagent's conversation is its parent's brief.
    pub(super) fn prompt(&mut self, kind: PromptKind, text: &str) {
        let briefed = kind == PromptKind::Typed && self.conversation().subagent.is_some();
        let kind = if briefed { PromptKind::Brief } else { kind };
        self.emit(EventKind::Prompt(Prompt { kind, text }));
    }

    #[inline]
    pub(super) fn output(&mut self, kind: OutputKind, started: Option<Timestamp>, text: &str) {
        self.emit(EventKind::Output(Output { kind, started, text }));
    }

    pub(super) fn end_turn(&mut self) {
        self.emit(EventKind::TurnEnd { worked: None });
    }

    fn kind_of(&self, name: &str) -> ToolKind {
        self.roles.get(name).cloned().or_else(|| (self.format.tool)(name)).unwrap_or_default()
    }

    pub(super) fn declare(&self, name: &str, declaration: Json<'_>) -> Arc<Declaration> {
        let json = serde_json::to_string(&declaration).unwrap_or_default();
        Arc::new(Declaration { name: name.into(), duty: self.kind_of(name).duty, json })
    }

    fn tool_id(&mut self, name: &str) -> ToolId {
        self.tool_ids.get(name).copied().unwrap_or_else(|| {
            let id = ToolId::at(self.kinds.len());
            self.kinds.push(self.kind_of(name));
            self.log.tools.push(name.into());
            self.tool_ids.insert(name.into(), id);
            id
        })
    }

    /// Emits a call, which then waits for its result.
    pub(super) fn call(&mut self, new: &NewCall<'_>) -> OpenCall {
        let (id, tool) = (CallId::at(self.log.calls.len()), self.tool_id(new.name));
        if new.id.len() >= UNIQUE_ID_LENGTH {
            self.conversation().first_call.get_or_insert_with(|| Identity::of(new.id));
        }
        let kind = &self.kinds[tool.index()];
        let role = new.role.unwrap_or(kind.role);
        let argument = |own: &Option<_>, usual: &[&str]| {
            let mut keys = Option::as_deref(own).into_iter().chain(usual.iter().copied());
            keys.find_map(|key| new.arguments.get(key).str())
        };
        let (command, path) = match role {
            Role::Shell => (argument(&kind.command_argument, self.format.command_arguments), None),
            Role::Ask | Role::Agent | Role::Other => (None, None),
            _ => (None, argument(&kind.path_argument, self.format.path_arguments)),
        };
        let command = new.command.or(command);
        let mut call = Call {
            id,
            identity: new.identity,
            alias: new.alias,
            alias2: new.alias2,
            parent: new.parent,
            continues: new.continues,
            tool,
            name: new.name,
            role,
            duty: kind.duty.as_deref(),
            arguments: new.arguments,
            command,
            script: command.map(|command| self.script.parse(command)),
            path: new.path.or(path),
            more_paths: new.more_paths,
            paths: &[],
            workdir: new.workdir,
            timeout: new.timeout,
        };
        let origin = self.origin;
        let cwd = self.log.conversations[origin.conversation.index()].cwd.as_deref();
        call.paths = self.paths.find(&call, cwd.unwrap_or_default(), &mut self.log.paths);
        deliver(origin, EventKind::Call(call), &mut self.rows, &mut self.log, self.observe);

        let NewCall { identity, alias, .. } = *new;
        let open = OpenCall {
            id,
            identity,
            alias,
            origin,
            role,
            outcome: None,
            duration: None,
            started: None,
        };
        if new.parent.is_none() {
            self.open_calls.open(new.id, self.log.calls[id.index()].request, open);
        }
        open
    }

    /// The call with this id that waits for its result.
    pub(super) fn open_call(&mut self, id: &str) -> Option<&mut OpenCall> {
        self.open_calls.get(self.origin.conversation, id)
    }

    /// Takes the call with this id, to give it its [result](Self::result).
    #[inline]
    pub(super) fn close_call(&mut self, id: &str) -> Option<OpenCall> {
        self.open_calls.close(self.origin.conversation, id)
    }

    #[inline]
    pub(super) fn result(&mut self, call: &OpenCall, ending: CallEnd, text: &str) {
        self.emit_result(call, ending, text.into());
    }

    /// Emits the result in which [`Format::body`] looks for a body.
    #[inline]
    pub(super) fn result_with_body(&mut self, call: &OpenCall, ending: CallEnd, head: &str) {
        let body = std::mem::take(&mut self.body);
        self.emit_result(call, ending, ResultText { head, escaped_body: &body });
        self.body = body;
    }

    #[inline]
    fn emit_result(&mut self, call: &OpenCall, ending: CallEnd, text: ResultText<'_>) {
        let since_start = || Some(self.origin.at? - call.started?);
        self.emit(EventKind::Result(ToolResult {
            call: call.id,
            outcome: match ending.outcome {
                Outcome::Success => call.outcome.unwrap_or(Outcome::Success),
                outcome => outcome,
            },
            text,
            duration: ending.duration.or(call.duration).or_else(since_start),
            timed_out: ending.timed_out,
            hides_calls: ending.hides_calls,
        }));
    }
}

/// Adds an event to the log's rows, and then passes it on.
#[inline]
fn deliver(
    origin: Origin,
    kind: EventKind<'_>,
    rows: &mut RowBuilder,
    log: &mut LogFile,
    observe: &mut dyn FnMut(&Event<'_>),
) {
    let request = rows.observe(origin, &kind, log);
    let (conversation, model) = (log.conversation(&origin), log.model(&origin));
    observe(&Event { origin, conversation, model, request, kind });
}
