//! The declarations that a session log records.

use std::sync::Arc;

use session_model::{Event, EventKind, Fold, Toolset, name_in_tools};

use crate::declaration::{Declaration, is_placeholder};
use crate::inventory::{Texts, Tool};
use crate::{Caveat, Inventory, Origin, Source, State};

/// Finds the last set of tools that a log records for its main conversation.
#[derive(Debug, Default)]
pub(crate) struct LastRecorded(Option<Recorded>);

#[derive(Debug)]
struct Recorded {
    toolset: Toolset,
    source: Source,
    of_subagent: bool,
}

impl Fold for LastRecorded {
    type Records = Option<Inventory>;

    fn observe(&mut self, event: &Event<'_>) {
        let of_subagent = event.conversation.subagent.is_some();
        if self.0.as_ref().is_some_and(|recorded| of_subagent && !recorded.of_subagent) {
            return;
        }
        match (&event.kind, &mut self.0) {
            (EventKind::Toolset(Some(toolset)), last) => {
                let host = Some(event.conversation.host);
                let source = Source { host, ..Source::new(Origin::Log) };
                *last = Some(Recorded { toolset: Toolset::clone(toolset), source, of_subagent });
            }
            (EventKind::Response(_), Some(last)) if last.source.model.is_none() => {
                last.source.model = event.model.map(Into::into);
            }
            _ => {}
        }
    }

    fn finish(&mut self) -> Option<Inventory> {
        let Recorded { toolset, source, .. } = self.0.take()?;
        let is_unsent = source.host.is_some_and(|host| host.habits().records_tools_before_sending);
        let prompt = if is_unsent {
            vec![toolset.system_prompt.join("\n\n")]
        } else {
            toolset.system_prompt.iter().map(Arc::to_string).collect()
        };
        let declarations = toolset.tools.iter().filter_map(|tool| read(tool)).collect();
        let mut inventory = Inventory::new(source, prompt, declarations);
        for name in &toolset.deferred {
            if toolset.tools.iter().all(|loaded| loaded.name != name) {
                let texts = Texts { snippet: Some(format!("{name}\n")), ..Texts::default() };
                inventory.tools.push(Tool { texts, ..Tool::named(name, State::Deferred) });
            }
        }
        for told in &toolset.instructions {
            inventory.undivided_prompt.get_or_insert_with(|| inventory.shared.clone());
            inventory
                .tools
                .push(Tool::instructions(&name_in_tools(&told.server), told.text.clone()));
        }
        if is_unsent {
            inventory.tools.iter_mut().for_each(|tool| tool.wire_bytes = None);
        } else {
            inventory.caveats.push(Caveat::PartOfPrompt);
        }
        Some(inventory)
    }
}

pub(crate) fn read(tool: &session_model::Declaration) -> Option<Declaration> {
    let declaration = Declaration::read(&serde_json::from_str(&tool.json).ok()?)?;
    // Claude Code sends a deferred tool only once it is loaded.
    let loaded = Declaration { name: tool.name.to_string(), defer_loading: false, ..declaration };
    (!is_placeholder(&tool.name)).then_some(loaded)
}
