//! Telling what changed from one tool set to the next.
//!
//! A set may hold thousands of tools and change thousands of times. So this keeps one copy for each
//! conversation, and a fold that follows the changes does no work for the tools that stay.

use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashSet;

use crate::{ConversationId, Declaration, Identity, Instructions, ToolsChange, Toolset};

#[derive(Default)]
pub(crate) struct ToolsetWatch {
    /// By conversation; none while its set is not known.
    sets: Vec<Option<Toolset>>,
    tools: Difference<Arc<Declaration>>,
    deferred: Difference<CompactString>,
    prompt: Difference<Arc<str>>,
    instructions: Difference<Arc<Instructions>>,
}

impl ToolsetWatch {
    /// Takes in a conversation's new set, and says how it differs if it does.
    pub(crate) fn change(
        &mut self,
        conversation: ConversationId,
        new: Option<&Toolset>,
    ) -> Option<ToolsChange<'_>> {
        if self.sets.len() <= conversation.index() {
            self.sets.resize_with(conversation.index() + 1, || None);
        }
        let slot = &mut self.sets[conversation.index()];
        let (is_between_known, none) = (slot.is_some() && new.is_some(), Toolset::default());
        let (old, set) = (slot.get_or_insert_default(), new.unwrap_or(&none));
        self.tools.update(&mut old.tools, &set.tools, Arc::ptr_eq, |tool| {
            Identity::of(&tool.name).and(&tool.json)
        });
        self.deferred
            .update(&mut old.deferred, &set.deferred, PartialEq::eq, |name| Identity::of(name));
        self.prompt.update(&mut old.system_prompt, &set.system_prompt, Arc::ptr_eq, |part| {
            Identity::of(part)
        });
        self.instructions.update(&mut old.instructions, &set.instructions, Arc::ptr_eq, |it| {
            Identity::of(&it.text)
        });
        slot.take_if(|_| new.is_none());

        let has_changed = !(self.tools.is_empty()
            && self.deferred.is_empty()
            && self.prompt.is_empty()
            && self.instructions.is_empty());
        has_changed.then(|| ToolsChange {
            added: &self.tools.added,
            removed: &self.tools.removed,
            deferred_added: &self.deferred.added,
            deferred_removed: &self.deferred.removed,
            prompt_added: &self.prompt.added,
            prompt_removed: &self.prompt.removed,
            instructions_added: &self.instructions.added,
            instructions_removed: &self.instructions.removed,
            prompt_changed: !self.prompt.is_empty(),
            is_between_known,
        })
    }
}

struct Difference<T> {
    added: Vec<T>,
    removed: Vec<T>,
}

impl<T> Default for Difference<T> {
    fn default() -> Self {
        Self { added: Vec::new(), removed: Vec::new() }
    }
}

impl<T: Clone> Difference<T> {
    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    /// Makes `old` equal to `new`. `is_same` is a quick test that may miss equal items.
    fn update(
        &mut self,
        old: &mut Vec<T>,
        new: &[T],
        is_same: impl Fn(&T, &T) -> bool,
        content: fn(&T) -> Identity,
    ) {
        let head = old.iter().zip(new).take_while(|(a, b)| is_same(a, b)).count();
        let ends = old[head..].iter().rev().zip(new[head..].iter().rev());
        let tail = ends.take_while(|(a, b)| is_same(a, b)).count();
        let new = &new[head..new.len() - tail];

        self.removed = old.splice(head..old.len() - tail, new.iter().cloned()).collect();
        let [before, after] =
            [&self.removed[..], new].map(|items| items.iter().map(content).collect::<HashSet<_>>());
        self.removed.retain(|item| !after.contains(&content(item)));
        self.added = new.iter().filter(|item| !before.contains(&content(item))).cloned().collect();
    }
}
