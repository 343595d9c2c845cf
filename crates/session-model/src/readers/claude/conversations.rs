//! Telling which conversation an entry belongs to.

use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use foldhash::HashMap;

use super::answer::Answer;
use super::entry::Entry;
use super::identities::Answered;
use crate::readers::Sink;
use crate::{ConversationId, Identity, Instructions, Provenance, Timestamp};

/// The reader's state for one conversation.
#[derive(Default)]
pub(super) struct ConversationState {
    pub(super) answer: Option<Answer>,
    /// The request shape in force, and the tools that are only named.
    pub(super) shape: Option<Identity>,
    pub(super) deferred: Vec<CompactString>,
    pub(super) instructions: Vec<Arc<Instructions>>,
    /// When a stream said that the next request left.
    pub(super) sent: Option<Timestamp>,
    pub(super) effort: Option<Identity>,
    /// Whether attachments say what the model got of them.
    pub(super) records_rendering: bool,
    pub(super) answered: Answered,
    pub(super) last_request_line: u32,
}

#[derive(Default)]
pub(super) struct Conversations {
    /// The first conversation of this reader, and the state of each from there on.
    first: usize,
    states: Vec<ConversationState>,
    main: Option<ConversationId>,
    subagents: HashMap<CompactString, ConversationId>,
    /// Old versions give inline subagents no id, so their entries are chained by uuid.
    sidechain_entries: HashMap<Identity, ConversationId>,
}

impl Conversations {
    #[inline]
    pub(super) fn current(&mut self, sink: &Sink<'_>) -> Option<&mut ConversationState> {
        self.states.get_mut(sink.origin.conversation.index().checked_sub(self.first)?)
    }

    /// Closes every answer, and enters the main conversation if there is one.
    pub(super) fn return_to_main(&mut self, sink: &mut Sink<'_>) -> bool {
        self.close_all(sink);
        self.main.inspect(|&main| sink.enter(main)).is_some()
    }

    pub(super) fn close_all(&mut self, sink: &mut Sink<'_>) {
        for state in &mut self.states {
            state.close_answer(sink);
        }
    }

    /// Points the sink at the entry's conversation, time and provenance.
    pub(super) fn enter(&mut self, entry: &Entry<'_>, sink: &mut Sink<'_>) {
        let (session, known) = (entry.session.unwrap_or_default(), self.states.len());
        if let Some(call) = entry.parent_call {
            self.enter_main(entry, sink);
            self.enter_subagent(call, sink);
            if let Some(agent) = entry.agent {
                sink.conversation().subagent = Some(agent.into());
            }
        } else if !entry.is_sidechain {
            self.enter_main(entry, sink);
        } else if let Some(agent) = entry.agent {
            self.enter_keyed(agent, session, sink);
        } else {
            self.enter_chained(entry, session, sink);
        }

        if self.states.len() > known && entry.parent_uuid.exists() {
            let parent = if entry.is_sidechain { session } else { "" };
            sink.conversation().inherits = Some(parent.into());
        }
        sink.set_cwd(entry.cwd);
        sink.set_version(entry.version);
        sink.set_time(entry.at());
        let headless = entry.is_stream || entry.entrypoint.is_some_and(|name| name == "sdk-cli");
        if headless || entry.permission_mode.is_some() {
            let never_asks = matches!(entry.permission_mode, Some("bypassPermissions" | "dontAsk"));
            sink.conversation().attended = !headless && !never_asks;
        }
        sink.origin.provenance = match (entry.is_stream, entry.arrived.exists()) {
            (true, true) => Provenance::Recording,
            (true, false) => Provenance::Stream,
            _ if entry.is_forked => Provenance::Fork,
            _ if entry.request_session.is_some_and(|made_in| made_in != session) => {
                Provenance::Fork
            }
            _ => Provenance::Original,
        };
    }

    /// Enters a subagent of the current conversation.
    pub(super) fn enter_subagent(&mut self, key: &str, sink: &mut Sink<'_>) {
        if let Some(&id) = self.subagents.get(key) {
            return sink.enter(id);
        }
        let parent = sink.conversation().clone();
        self.enter_keyed(key, &parent.session, sink);
        sink.set_cwd(parent.project.as_deref());
        sink.set_cwd(parent.cwd.as_deref());
        sink.conversation().attended = parent.attended;
    }

    fn enter_keyed(&mut self, key: &str, session: &str, sink: &mut Sink<'_>) {
        let id = self.subagents.get(key).copied().unwrap_or_else(|| {
            let id = self.open(session, Some(key), sink);
            self.subagents.insert(key.into(), id);
            id
        });
        sink.enter(id);
    }

    fn enter_chained(&mut self, entry: &Entry<'_>, session: &str, sink: &mut Sink<'_>) {
        let parent = Identity::of(entry.parent_uuid.text());
        let id = self.sidechain_entries.get(&parent).copied().unwrap_or_else(|| {
            self.open(session, Some(&format_compact!("line-{}", sink.origin.line)), sink)
        });
        self.sidechain_entries.insert(Identity::of(entry.uuid.text()), id);
        sink.enter(id);
    }

    /// A resumed file may go on under a new session id; only a new root starts a conversation.
    #[inline]
    fn enter_main(&mut self, entry: &Entry<'_>, sink: &mut Sink<'_>) {
        if let Some(main) = self.main {
            sink.enter(main);
            let known = &mut sink.conversation().session;
            match entry.session.filter(|&session| known != session) {
                None => return,
                Some(session) if entry.parent_uuid.exists() || known.is_empty() => {
                    return *known = session.into();
                }
                Some(_) => {}
            }
        }
        self.main = Some(self.open(entry.session.unwrap_or_default(), None, sink));
    }

    fn open(&mut self, session: &str, agent: Option<&str>, sink: &mut Sink<'_>) -> ConversationId {
        let id = sink.open(session, agent);
        if self.states.is_empty() {
            self.first = id.index();
        }
        self.states.push(ConversationState::default());
        id
    }
}
