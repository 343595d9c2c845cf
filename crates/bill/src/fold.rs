//! The bill's columns: what the history does not keep of each request.

use bitcode::{Decode, Encode};
use session_model::{
    Cacheable, Event, EventKind, Fold, Identity, Kept, MissReason, OutputKind, PromptKind,
    RequestId, Timestamp, Tokens, ToolsChange, Trail,
};

/// The fold behind a [`Billing`](crate::Billing).
#[derive(Debug, Default)]
pub struct BillFold {
    conversations: Vec<ConversationState>,
    records: BillRecords,
}

/// What a [`BillFold`] keeps of one file.
#[derive(Clone, Debug, Default, Encode, Decode)]
pub struct BillRecords {
    pub(crate) requests: Vec<RequestSizes>,
    /// The bytes of each call's arguments.
    pub(crate) arguments: Vec<u32>,
    /// What is seldom known of a request, in order of request.
    pub(crate) notes: Vec<(RequestId, Note)>,
}

#[derive(Clone, Debug, Encode, Decode)]
pub(crate) enum Note {
    Kept(Kept),
    ToolChanged(Box<str>),
    Context(Tokens),
}

/// Sizes are in bytes.
#[derive(Clone, Copy, Debug, Default, Encode, Decode)]
pub(crate) struct RequestSizes {
    /// When it was sent, or else the last moment before that.
    pub(crate) started: Option<Timestamp>,
    pub(crate) added: Added,
    pub(crate) thinking: u32,
    pub(crate) text: u32,
    /// The provider's count of thinking tokens; zero if it gave none.
    pub(crate) thinking_tokens: u32,
    /// Whether the answer thought, even if the log hides the text.
    pub(crate) has_thinking: bool,
}

/// What came since the answer before, apart from results.
#[derive(Clone, Copy, Debug, Default, Encode, Decode)]
pub(crate) struct Added {
    pub(crate) prompt: u32,
    pub(crate) injected: u32,
    pub(crate) summary: u32,
    pub(crate) media: u8,
    pub(crate) changes: Changes,
}

/// A set of things that can break a cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub(crate) struct Changes(u8);

impl Changes {
    /// A new turn, at which many providers drop earlier thinking.
    pub(crate) const TURN: Self = Self(1);
    pub(crate) const TOOLS: Self = Self(2);
    pub(crate) const SYSTEM: Self = Self(4);
    pub(crate) const HISTORY: Self = Self(8);
    pub(crate) const SETTINGS: Self = Self(16);

    pub(crate) fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Debug, Default)]
struct ConversationState {
    added: Trail<Added>,
    notes: Vec<Note>,
    /// The time of the last prompt or result.
    cue: Option<Timestamp>,
}

impl ConversationState {
    fn add(&mut self, line: u32, change: impl FnOnce(&mut Added)) {
        let mut added = self.added.get();
        change(&mut added);
        self.added.set(line, added);
    }

    fn change_tools(&mut self, line: u32, change: &ToolsChange<'_>) {
        if let Some(tool) = change.added.first().or(change.removed.first()) {
            self.notes.push(Note::ToolChanged(tool.name.as_str().into()));
            self.add(line, |added| added.changes.add(Changes::TOOLS));
        }
        if change.prompt_changed {
            self.add(line, |added| added.changes.add(Changes::SYSTEM));
        }
    }
}

pub(crate) fn grow(size: &mut u32, more: impl TryInto<u32>) {
    *size = size.saturating_add(more.try_into().unwrap_or(u32::MAX));
}

impl BillRecords {
    #[inline]
    fn request(&mut self, id: RequestId) -> &mut RequestSizes {
        if self.requests.len() <= id.index() {
            self.requests.resize(id.index() + 1, RequestSizes::default());
        }
        &mut self.requests[id.index()]
    }

    pub(crate) fn notes_on(&self, id: RequestId) -> impl Iterator<Item = &Note> {
        let first = self.notes.partition_point(|(request, _)| *request < id);
        let notes = self.notes[first..].iter().take_while(move |(request, _)| *request == id);
        notes.map(|(_, note)| note)
    }
}

impl Fold for BillFold {
    type Records = BillRecords;

    #[inline]
    fn observe(&mut self, event: &Event<'_>) {
        let (index, line) = (event.origin.conversation.index(), event.origin.line);
        if self.conversations.len() <= index {
            self.conversations.resize_with(index + 1, ConversationState::default);
        }
        let (state, records) = (&mut self.conversations[index], &mut self.records);
        match (&event.kind, event.request) {
            (EventKind::Request { sent }, Some(id)) => {
                let request = records.request(id);
                request.started = sent.or(state.cue.take()).or(event.origin.at);
                request.added = state.added.get();
                state.added.set(line, Added::default());
                records.notes.extend(state.notes.drain(..).map(|note| (id, note)));
            }
            (EventKind::Output(output), Some(id)) => {
                let request = records.request(id);
                let is_thinking = output.kind == OutputKind::Thinking;
                request.has_thinking |= is_thinking;
                grow(
                    if is_thinking { &mut request.thinking } else { &mut request.text },
                    output.text.len(),
                );
            }
            (EventKind::Response(response), Some(id)) => {
                records.notes.extend(response.context.map(|context| (id, Note::Context(context))));
                let request = records.request(id);
                grow(&mut request.thinking_tokens, response.thinking.unwrap_or_default().0);
                request.added.changes.add(match response.miss_reason {
                    Some(MissReason::Tools) => Changes::TOOLS,
                    Some(MissReason::System) => Changes::SYSTEM,
                    Some(MissReason::History) => Changes::HISTORY,
                    _ => Changes::default(),
                });
            }
            (EventKind::Call(call), _) => {
                records.arguments.push(call.argument_size.0.try_into().unwrap_or(u32::MAX));
            }
            (EventKind::Result(_), _) => state.cue = event.origin.at,
            (EventKind::Prompt(prompt), _) => {
                state.cue = event.origin.at;
                let is_asked = matches!(
                    prompt.kind,
                    PromptKind::Typed | PromptKind::Command | PromptKind::Brief
                );
                state.add(line, |added| {
                    grow(
                        if is_asked { &mut added.prompt } else { &mut added.injected },
                        prompt.text.len(),
                    );
                    added.changes.add(Changes::TURN);
                });
            }
            (&EventKind::Injection { size, is_summary }, _) => state.add(line, |added| {
                grow(if is_summary { &mut added.summary } else { &mut added.injected }, size.0);
            }),
            (EventKind::Media { count }, _) => {
                state.add(line, |added| added.media = added.media.saturating_add(*count));
            }
            (EventKind::Compaction, _) => state.notes.retain(|note| !matches!(note, Note::Kept(_))),
            (EventKind::Kept(kept), _) => state.notes.push(Note::Kept(*kept)),
            (EventKind::SettingsChanged, _) => {
                state.add(line, |added| added.changes.add(Changes::SETTINGS))
            }
            (EventKind::ToolsChanged(change), _) if change.is_between_known => {
                state.change_tools(line, change)
            }
            (EventKind::Branch { from_line }, _) => state.added.rewind(line, *from_line),
            _ => {}
        }
    }

    fn finish(&mut self) -> BillRecords {
        self.conversations.clear();
        let BillRecords { requests, arguments, notes } = &mut self.records;
        notes.sort_by_key(|(request, _)| *request);
        // Copies are of exact size, and the buffers stay for the next file.
        let records = BillRecords {
            requests: requests.clone(),
            arguments: arguments.clone(),
            notes: std::mem::take(notes),
        };
        requests.clear();
        arguments.clear();
        records
    }
}

impl Cacheable for BillFold {
    fn settings(&self) -> Option<Identity> {
        Some(Identity::default())
    }
}
