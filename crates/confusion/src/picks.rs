//! Wrong-tool picks: shell calls that do a dedicated tool's job while that tool is active.
//!
//! One call of that tool must have been able to do the whole command:
//!
//! ```text
//! grep -rn x src | head     a pick toward grep
//! npm test | grep x         none: grep filters another program's output
//! cat a.ts b.ts             none: that takes two reads
//! ```

use std::sync::Arc;

use session_model::shell::Script;
use session_model::{Declaration, ToolsChange};

use crate::rules::Targets;
use crate::{Pick, Rules, stand_in};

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
        let target = rules.first_match(&stand_in::sole_command(script)?, active)?;
        Some(if self.is_recorded { Pick::Recorded(target) } else { Pick::Inferred(target) })
    }
}
