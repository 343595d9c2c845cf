//! Wrong-tool picks: shell calls that do a dedicated tool's job while that tool is active.
//!
//! Only the heads of pipelines are judged, and only where their output reaches the model:
//!
//! ```text
//! grep -rn x src | head     a pick toward grep
//! npm test | grep x         none: grep filters another program's output
//! grep -l x * | xargs rm    none: no tool could stand in for it
//! ```

use std::sync::Arc;

use session_model::{Declaration, ToolsChange};

use crate::rules::Targets;
use crate::{Pick, Rules};
use session_model::shell::Script;

/// What is known of the tools that one conversation has.
#[derive(Debug, Default)]
pub(crate) struct ActiveTools {
    pub(crate) is_recorded: bool,
    /// What each declared tool meets, of those that meet anything.
    declared: Vec<Targets>,
    seen_to_run: Targets,
}

impl ActiveTools {
    pub(crate) fn change(&mut self, change: &ToolsChange<'_>, rules: &Rules) {
        let met = |tool: &Arc<Declaration>| rules.met_by(&tool.name, tool.duty.as_deref());
        for gone in change.removed.iter().map(met) {
            if let Some(index) = self.declared.iter().position(|&one| one == gone) {
                self.declared.swap_remove(index);
            }
        }
        self.declared.extend(change.added.iter().map(met).filter(|&one| one != Targets::default()));
    }

    pub(crate) fn saw_run(&mut self, targets: Targets) {
        self.seen_to_run = self.seen_to_run | targets;
    }

    pub(crate) fn pick(&self, script: &Script, rules: &Rules) -> Option<Pick> {
        let active = match self.is_recorded {
            true => self.declared.iter().fold(Targets::default(), |all, &one| all | one),
            false => self.seen_to_run,
        };
        if active == Targets::default() {
            return None;
        }
        let shown = script.heads().filter(|head| head.reaches_model());
        let (_, target) = shown.filter_map(|head| rules.first_match(&head, active)).min()?;
        Some(if self.is_recorded { Pick::Recorded(target) } else { Pick::Inferred(target) })
    }
}
