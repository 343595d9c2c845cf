//! Replaying Pi's system messages into the active tool set.

use std::rc::Rc;
use std::sync::Arc;

use compact_str::CompactString;

use crate::readers::Sink;
use crate::readers::content::text_of;
use crate::{EventKind, Json, Provenance, Toolset};

#[derive(Clone, Default)]
struct State {
    toolset: Toolset,
    /// The names of the system prompt's sections, in step with its parts.
    sections: Vec<CompactString>,
}

/// Every state so far, with the line from which it held, so that a branch can go back to one.
#[derive(Default)]
pub(super) struct Replay(Vec<(u32, Option<Rc<State>>)>);

impl Replay {
    fn after(&self, line: u32) -> Option<Rc<State>> {
        let count = self.0.partition_point(|(from, _)| *from <= line);
        self.0[..count].last()?.1.clone()
    }

    fn set(&mut self, state: Option<Rc<State>>, sink: &mut Sink<'_>) {
        sink.emit(EventKind::Toolset(state.as_ref().map(|state| &state.toolset)));
        self.0.push((sink.origin.line, state));
    }

    pub(super) fn rewind(&mut self, line: u32, sink: &mut Sink<'_>) {
        if !self.0.is_empty() {
            self.set(self.after(line), sink);
        }
    }

    pub(super) fn replace(&mut self, message: Json<'_>, sink: &mut Sink<'_>) {
        self.set(Some(Rc::new(State::default().changed(message, sink))), sink);
    }

    pub(super) fn apply(&mut self, message: Json<'_>, sink: &mut Sink<'_>) {
        match self.after(u32::MAX) {
            Some(state) => {
                self.set(Some(Rc::new(State::clone(&state).changed(message, sink))), sink)
            }
            None if is_whole(message, sink.origin.provenance) => self.replace(message, sink),
            None => {}
        }
    }
}

/// A resumed run's stream shows only changes, from which the set cannot be told.
fn is_whole(message: Json<'_>, provenance: Provenance) -> bool {
    let sections = message.get("sections");
    let is_change = message.get("toolsRemoved").items().next().is_some()
        || (sections.members().next().is_some() && !sections.get("preamble").exists());
    !(is_change && matches!(provenance, Provenance::Stream | Provenance::Recording))
}

impl State {
    fn changed(mut self, message: Json<'_>, sink: &Sink<'_>) -> Self {
        let tools = &mut self.toolset.tools;
        for removed in message.get("toolsRemoved").items() {
            tools.retain(|tool| tool.name != removed.get("name").or(removed).text());
        }
        for added in message.get("toolsAdded").items() {
            let declaration = sink.declare(added.get("name").text(), added);
            match tools.iter_mut().find(|tool| tool.name == declaration.name) {
                Some(tool) => *tool = declaration,
                None => tools.push(declaration),
            }
        }
        let content = text_of(message.get("content"));
        if !content.is_empty() {
            self.sections.push("".into());
            self.toolset.system_prompt.push(content.into());
        }
        for (name, text) in message.get("sections").members() {
            self.set_section(name, text.str().map(Arc::from));
        }
        self
    }

    fn set_section(&mut self, name: &str, text: Option<Arc<str>>) {
        let parts = &mut self.toolset.system_prompt;
        match (self.sections.iter().position(|section| section == name), text) {
            (Some(index), Some(text)) => parts[index] = text,
            (Some(index), None) => {
                parts.remove(index);
                self.sections.remove(index);
            }
            (None, Some(text)) => {
                parts.push(text);
                self.sections.push(name.into());
            }
            (None, None) => {}
        }
    }
}
