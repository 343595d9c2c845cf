//! What every reader needs to emit events: ids, conversations, models and times.

mod calls;

use compact_str::CompactString;
use foldhash::HashMap;

pub(super) use self::calls::{CallEnd, NewCall, UNIQUE_ID_LENGTH};
use super::Format;
use super::content::media_in;
use super::line_map::LineMap;
use super::pairing::OpenCalls;
use crate::history::{PathFinder, RowBuilder, ToolsetWatch};
use crate::shell::{Programs, Script};
use crate::sidecars::Sidecars;
use crate::{
    Bytes, CommandId, Conversation, ConversationId, Event, EventKind, Host, Json, LineFault,
    LogFile, ModelId, Origin, Output, OutputKind, Prompt, PromptKind, Roles, SkippedLine,
    Timestamp, ToolId, ToolKind, Toolset,
};

const UNKNOWN_ENTRIES_NAMED: usize = 32;

/// What the readers are told: the user's own tools and programs, and how much the folds need.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReadOptions<'v> {
    pub(crate) roles: &'v Roles,
    pub(crate) programs: &'v Programs,
    pub(crate) needs_content: bool,
}

pub(crate) struct Sink<'s> {
    /// Stamped on each event; readers keep it up to date.
    pub(crate) origin: Origin,
    observe: &'s mut dyn FnMut(&Event<'_>),
    options: ReadOptions<'s>,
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
    toolsets: ToolsetWatch,
    script: Script,
    label: String,
    command_ids: HashMap<CompactString, CommandId>,
    pub(super) line_map: LineMap,
    has_messages: bool,
}

impl<'s> Sink<'s> {
    pub(crate) fn new(options: ReadOptions<'s>, observe: &'s mut dyn FnMut(&Event<'_>)) -> Self {
        Self {
            origin: Origin::default(),
            observe,
            options,
            format: Host::ALL[0].format(),
            log: LogFile::default(),
            models: Vec::new(),
            model_ids: HashMap::default(),
            tool_ids: HashMap::default(),
            kinds: Vec::new(),
            open_calls: OpenCalls::default(),
            rows: RowBuilder::default(),
            paths: PathFinder::default(),
            toolsets: ToolsetWatch::default(),
            script: Script::default(),
            label: String::new(),
            command_ids: HashMap::default(),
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

    pub(super) fn needs_content(&self) -> bool {
        self.options.needs_content
    }

    /// For a reader that looks at other files than the log.
    pub(super) fn sidecars(&mut self) -> &mut Sidecars {
        &mut self.log.sidecars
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
            inherits: None,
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
            self.log.earliest = Some(self.log.earliest.map_or(at, |earliest| earliest.min(at)));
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

    /// Says which tools requests declare from here on, and how that differs from before.
    pub(super) fn set_toolset(&mut self, toolset: Option<&Toolset>) {
        self.emit(EventKind::Toolset(toolset));
        if let Some(change) = self.toolsets.change(self.origin.conversation, toolset) {
            let kind = EventKind::ToolsChanged(change);
            deliver(self.origin, kind, &mut self.rows, &mut self.log, self.observe);
        }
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

    /// Notes `size` bytes that the host adds to the context.
    #[inline]
    pub(super) fn inject(&mut self, size: usize, is_summary: bool) {
        if size > 0 {
            self.emit(EventKind::Injection { size: Bytes(size as u64), is_summary });
        }
    }

    /// Notes the images and documents in a prompt's `content`.
    pub(super) fn attach(&mut self, content: Json<'_>) {
        if let count @ 1.. = media_in(content) {
            self.emit(EventKind::Media { count });
        }
    }

    pub(super) fn end_turn(&mut self) {
        self.emit(EventKind::TurnEnd { worked: None });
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
