//! Replaying Pi's system messages into the active tool set.
//!
//! There is one set, changed in place. Each message's edits are kept, and can be undone and done
//! again, so a branch can go back to any earlier state and no state is ever copied.

use std::sync::Arc;

use foldhash::HashSet;

use crate::readers::Sink;
use crate::readers::content::text_of;
use crate::{Declaration, Identity, Json, Provenance, Toolset};

/// The number of changes read when a state arose. In state 0 the set is unknown.
type State = usize;

#[derive(Default)]
pub(super) struct Replay {
    toolset: Toolset,
    tool_names: Names,
    section_names: Names,
    changes: Vec<Change>,
    state: State,
    /// Each line from which another state held.
    states: Vec<(u32, State)>,
}

/// What one message did.
#[derive(Default)]
struct Change {
    before: State,
    tools: Vec<Edit<Arc<Declaration>>>,
    sections: Vec<Edit<Arc<str>>>,
}

impl Replay {
    pub(super) fn rewind(&mut self, line: u32, sink: &mut Sink<'_>) {
        let count = self.states.partition_point(|&(from, _)| from <= line);
        let target = self.states[..count].last().map_or(0, |&(_, state)| state);
        if target != self.state {
            self.move_to(target);
            self.announce(sink);
        }
    }

    pub(super) fn replace(&mut self, message: Json<'_>, sink: &mut Sink<'_>) {
        let tools = self.tool_names.clear(&mut self.toolset.tools);
        let sections = self.section_names.clear(&mut self.toolset.system_prompt);
        self.change(Change { before: self.state, tools, sections }, message, sink);
    }

    pub(super) fn apply(&mut self, message: Json<'_>, sink: &mut Sink<'_>) {
        if self.state > 0 || is_whole(message, sink.origin.provenance) {
            self.change(Change { before: self.state, ..Change::default() }, message, sink);
        }
    }

    fn change(&mut self, mut change: Change, message: Json<'_>, sink: &mut Sink<'_>) {
        let Toolset { tools, system_prompt, .. } = &mut self.toolset;
        for removed in message.get("toolsRemoved").items() {
            let name = Identity::of(removed.get("name").or(removed).text());
            change.tools.extend(self.tool_names.set(tools, name, None));
        }
        for added in message.get("toolsAdded").items() {
            let name = added.get("name").text();
            let declaration = sink.declare(name, added);
            change.tools.extend(self.tool_names.set(tools, Identity::of(name), Some(declaration)));
        }
        // Plain content is added to the prompt for good, so it gets a name that nothing else has.
        let content = text_of(message.get("content"));
        let unnamed = (!content.is_empty())
            .then(|| (Identity::default().and_number(self.changes.len() as u64), Some(&*content)));
        let named =
            message.get("sections").members().map(|(name, text)| (Identity::of(name), text.str()));
        for (name, text) in unnamed.into_iter().chain(named) {
            change.sections.extend(self.section_names.set(
                system_prompt,
                name,
                text.map(Arc::from),
            ));
        }
        self.changes.push(change);
        self.state = self.changes.len();
        self.announce(sink);
    }

    fn announce(&mut self, sink: &mut Sink<'_>) {
        self.states.push((sink.origin.line, self.state));
        sink.set_toolset((self.state > 0).then_some(&self.toolset));
    }

    /// Undoes changes back to where the two branches part, and redoes those of the other.
    fn move_to(&mut self, target: State) {
        let Toolset { tools, system_prompt, .. } = &mut self.toolset;
        let (mut other, mut to_redo) = (target, Vec::new());
        while self.state != other {
            if self.state > other {
                let change = &mut self.changes[self.state - 1];
                self.tool_names.toggle(tools, change.tools.iter_mut().rev());
                self.section_names.toggle(system_prompt, change.sections.iter_mut().rev());
                self.state = change.before;
            } else {
                to_redo.push(other - 1);
                other = self.changes[other - 1].before;
            }
        }
        for index in to_redo.into_iter().rev() {
            let change = &mut self.changes[index];
            self.tool_names.toggle(tools, &mut change.tools);
            self.section_names.toggle(system_prompt, &mut change.sections);
        }
        self.state = target;
    }
}

/// A resumed run's stream shows only changes, from which the set cannot be told.
fn is_whole(message: Json<'_>, provenance: Provenance) -> bool {
    let sections = message.get("sections");
    let is_change = message.get("toolsRemoved").items().next().is_some()
        || (sections.members().next().is_some() && !sections.get("preamble").exists());
    !(is_change && matches!(provenance, Provenance::Stream | Provenance::Recording))
}

/// An insertion, a removal or a replacement in a list. Making it a second time undoes it.
struct Edit<T> {
    at: usize,
    name: Identity,
    /// The item that is now out of the list.
    held: Option<T>,
    replaces: bool,
}

/// The names of a list's items, in step with it.
#[derive(Default)]
struct Names {
    in_order: Vec<Identity>,
    present: HashSet<Identity>,
}

impl Names {
    /// Puts `item` under `name`, or with `None` takes out what is there.
    fn set<T>(&mut self, list: &mut Vec<T>, name: Identity, item: Option<T>) -> Option<Edit<T>> {
        let place = || self.in_order.iter().rposition(|&other| other == name);
        let mut edit = match self.present.contains(&name).then(place).flatten() {
            Some(at) => Edit { at, name, replaces: item.is_some(), held: item },
            None => Edit { at: list.len(), name, replaces: false, held: Some(item?) },
        };
        self.toggle(list, [&mut edit]);
        Some(edit)
    }

    fn clear<T>(&mut self, list: &mut Vec<T>) -> Vec<Edit<T>> {
        std::iter::from_fn(|| self.set(list, *self.in_order.last()?, None)).collect()
    }

    fn toggle<'e, T: 'e>(
        &mut self,
        list: &mut Vec<T>,
        edits: impl IntoIterator<Item = &'e mut Edit<T>>,
    ) {
        for edit in edits {
            edit.held = match edit.held.take() {
                Some(item) if edit.replaces => Some(std::mem::replace(&mut list[edit.at], item)),
                Some(item) => {
                    self.present.insert(edit.name);
                    self.in_order.insert(edit.at, edit.name);
                    list.insert(edit.at, item);
                    None
                }
                None => {
                    self.present.remove(&self.in_order.remove(edit.at));
                    Some(list.remove(edit.at))
                }
            };
        }
    }
}
