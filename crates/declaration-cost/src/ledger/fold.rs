//! The ledger's columns: over which requests each declaration stayed.
//!
//! It follows the changes, so a tool that stays costs no work and no memory.

use std::collections::HashMap;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use bitcode::{Decode, Encode};
use session_model::{
    Cacheable, Declaration, Event, EventKind, Fold, Identity, Instructions, ToolsChange,
    name_in_tools,
};

use super::is_server;
use super::sizes::{Declared, Sizer};
use crate::prompt::{self, List};

/// The fold behind a [`Ledger`](super::Ledger).
#[derive(Debug, Default)]
pub struct LedgerFold {
    sizer: Sizer,
    conversations: Vec<Conversation>,
}

/// What a [`LedgerFold`] keeps of one file.
#[derive(Debug, Default, Encode, Decode)]
pub struct LedgerRecords {
    /// By conversation. Empty if the file records no tools.
    pub(super) stays: Box<[Vec<Stay>]>,
}

/// A tool that some requests of one conversation carried unchanged.
#[derive(Debug, Encode, Decode)]
pub(super) struct Stay {
    pub(super) tool: Arc<Declared>,
    since: u32,
    until: u32,
}

impl Stay {
    /// The requests' ids, with any of other conversations between them.
    pub(super) fn requests(&self) -> Range<u32> {
        self.since..self.until
    }
}

#[derive(Debug, Default)]
struct Conversation {
    /// One past the id of its last answered request.
    next: u32,
    tools: HashMap<String, Tool>,
    /// The tools that have a line in the system prompt.
    listed: Vec<String>,
    stays: Vec<Stay>,
}

#[derive(Debug, Default)]
struct Tool {
    declaration: Option<Arc<Declaration>>,
    is_deferred: bool,
    snippet: String,
    /// The first request to carry it as it is.
    since: u32,
}

impl Tool {
    /// Its stay so far, which ends before request `next`.
    fn leave(&mut self, name: &str, next: u32, sizer: &mut Sizer) -> Option<Stay> {
        let since = mem::replace(&mut self.since, next);
        let tool = match &self.declaration {
            _ if since >= next => None,
            Some(declaration) => sizer.declared(declaration, &self.snippet),
            None if self.is_deferred => sizer.deferred(name),
            None if is_server(name) && !self.snippet.is_empty() => {
                sizer.server_text(name, &self.snippet)
            }
            None => None,
        };
        Some(Stay { tool: tool?, since, until: next })
    }
}

impl Conversation {
    /// A tool that is about to change.
    fn changing(&mut self, name: &str, sizer: &mut Sizer) -> &mut Tool {
        let tool = self.tools.entry(name.into()).or_default();
        self.stays.extend(tool.leave(name, self.next, sizer));
        tool
    }

    fn change(&mut self, change: &ToolsChange<'_>, sizer: &mut Sizer) {
        for gone in change.removed {
            self.changing(&gone.name, sizer).declaration = None;
        }
        for new in change.added {
            self.changing(&new.name, sizer).declaration = Some(Arc::clone(new));
        }
        for (names, is_deferred) in
            [(change.deferred_removed, false), (change.deferred_added, true)]
        {
            names.iter().for_each(|name| self.changing(name, sizer).is_deferred = is_deferred);
        }
        // Of the hosts that record their tools, only Pi gives them a line in the prompt.
        if let Some(listing) = change.prompt_added.iter().find(|part| part.starts_with("<tools>")) {
            for name in mem::take(&mut self.listed) {
                self.changing(&name, sizer).snippet.clear();
            }
            for snippet in prompt::take_listings(&mut listing.to_string(), |_| true) {
                self.changing(&snippet.name, sizer).snippet = snippet.line;
                self.listed.push(snippet.name);
            }
        }
        for (name, _) in server_texts(change.prompt_removed, change.instructions_removed) {
            self.changing(&name, sizer).snippet.clear();
        }
        for (name, text) in server_texts(change.prompt_added, change.instructions_added) {
            self.changing(&name, sizer).snippet = text;
        }
    }

    fn finish(mut self, sizer: &mut Sizer) -> Vec<Stay> {
        let last =
            self.tools.iter_mut().filter_map(|(name, tool)| tool.leave(name, self.next, sizer));
        self.stays.extend(last);
        self.stays.shrink_to_fit();
        self.stays
    }
}

/// What MCP servers add beside their tools, each under its `mcp__NAME`.
fn server_texts(
    prompt: &[Arc<str>],
    instructions: &[Arc<Instructions>],
) -> impl Iterator<Item = (String, String)> {
    let opens_list = |line| List::opened_by(line) == Some(List::DeferredNamespaces);
    let lists = prompt.iter().filter(move |part| part.lines().next().is_some_and(opens_list));
    let lines = lists.flat_map(|list| prompt::take_listings(&mut list.to_string(), |_| false));
    let lines = lines.filter(|it| is_server(&it.name)).map(|it| (it.name, it.line));
    let named =
        |it: &Arc<Instructions>| (format!("mcp__{}", name_in_tools(&it.server)), it.text.clone());
    lines.chain(instructions.iter().map(named))
}

impl Fold for LedgerFold {
    type Records = LedgerRecords;

    #[inline]
    fn observe(&mut self, event: &Event<'_>) {
        let index = event.origin.conversation.index();
        match (&event.kind, event.request) {
            (EventKind::ToolsChanged(change), _) => {
                if self.conversations.len() <= index {
                    self.conversations.resize_with(index + 1, Conversation::default);
                }
                self.conversations[index].change(change, &mut self.sizer);
            }
            (EventKind::Response(_), Some(request)) => {
                if let Some(conversation) = self.conversations.get_mut(index) {
                    conversation.next = conversation.next.max(request.index() as u32 + 1);
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self) -> LedgerRecords {
        let conversations = self.conversations.drain(..);
        LedgerRecords { stays: conversations.map(|one| one.finish(&mut self.sizer)).collect() }
    }
}

impl Cacheable for LedgerFold {
    fn settings(&self) -> Option<Identity> {
        Some(Identity::default())
    }

    fn share(&mut self, records: &mut LedgerRecords) {
        records.stays.iter_mut().flatten().for_each(|stay| self.sizer.share(&mut stay.tool));
    }
}
