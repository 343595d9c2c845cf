//! What one tool adds to a request.

use std::collections::HashMap;
use std::sync::Arc;

use bill::DeclarationSize;
use bitcode::{Decode, Encode};
use session_model::{Declaration, Identity};

use crate::recorded;

/// What one tool adds to one request.
#[derive(Debug, PartialEq, Encode, Decode)]
pub(super) struct Declared {
    pub(super) name: String,
    pub(super) size: DeclarationSize,
    /// The request only names it, or it is a server's own text.
    pub(super) is_deferred: bool,
}

/// Measures declarations. Most sessions declare what the last one did, so it remembers.
#[derive(Debug, Default)]
pub(super) struct Sizer {
    /// None for a declaration that is not in the context.
    known: HashMap<Identity, Option<Arc<Declared>>>,
    /// Of those that came from a cache, the last of each name.
    restored: HashMap<Identity, Arc<Declared>>,
}

impl Sizer {
    /// Replaces `tool` with an equal one that other files hold, if there is one.
    pub(super) fn share(&mut self, tool: &mut Arc<Declared>) {
        let last = self.restored.entry(Identity::of(&tool.name)).or_insert_with(|| tool.clone());
        if last == tool { tool.clone_from(last) } else { last.clone_from(tool) }
    }

    /// A declaration, with its line in the system prompt.
    pub(super) fn declared(&mut self, tool: &Declaration, snippet: &str) -> Option<Arc<Declared>> {
        let identity = Identity::of(&tool.name).and(&tool.json).and(snippet);
        let measure = || {
            let declaration = recorded::read(tool)?;
            let size =
                DeclarationSize::of(&declaration.body.to_string()) + DeclarationSize::of(snippet);
            Some(Arc::new(Declared { name: tool.name.to_string(), size, is_deferred: false }))
        };
        self.known.entry(identity).or_insert_with(measure).clone()
    }

    /// A server's instructions, or its line in the system prompt.
    pub(super) fn server_text(&mut self, name: &str, text: &str) -> Option<Arc<Declared>> {
        let measure = || {
            let size = DeclarationSize::of(text);
            Some(Arc::new(Declared { name: name.into(), size, is_deferred: true }))
        };
        self.known.entry(Identity::of(name).and(text)).or_insert_with(measure).clone()
    }

    /// A name on a line of its own.
    pub(super) fn deferred(&mut self, name: &str) -> Option<Arc<Declared>> {
        let measure = || {
            let size = DeclarationSize::of(&format!("{name}\n"));
            Some(Arc::new(Declared { name: name.into(), size, is_deferred: true }))
        };
        self.known.entry(Identity::of(name)).or_insert_with(measure).clone()
    }
}
