//! Wrong-tool picks: shell calls that do a dedicated tool's job while that tool is active.
//!
//! Only the heads of pipelines are judged, and only where their output reaches the model:
//!
//! ```text
//! grep -rn x src | head     a pick toward grep
//! npm test | grep x         none: grep filters another program's output
//! grep -l x * | xargs rm    none: no tool could stand in for it
//! ```

use session_model::Toolset;

use crate::rules::Targets;
use crate::{Pick, Rules};
use session_model::shell::Script;

/// What is known of the tools that one conversation has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ActiveTools {
    recorded: Option<Targets>,
    seen_to_run: Targets,
}

impl ActiveTools {
    pub(crate) fn record(&mut self, toolset: Option<&Toolset>, rules: &Rules) {
        self.recorded = toolset.map(|toolset| {
            let met =
                toolset.tools.iter().map(|tool| rules.met_by(&tool.name, tool.duty.as_deref()));
            met.fold(Targets::default(), |all, one| all | one)
        });
    }

    pub(crate) fn saw_run(&mut self, targets: Targets) {
        self.seen_to_run = self.seen_to_run | targets;
    }

    pub(crate) fn is_recorded(&self) -> bool {
        self.recorded.is_some()
    }

    pub(crate) fn pick(&self, script: &Script, rules: &Rules) -> Option<Pick> {
        let active = self.recorded.unwrap_or(self.seen_to_run);
        if active == Targets::default() {
            return None;
        }
        let shown = script.heads().filter(|head| head.reaches_model());
        let (_, target) = shown.filter_map(|head| rules.first_match(&head, active)).min()?;
        Some(if self.is_recorded() { Pick::Recorded(target) } else { Pick::Inferred(target) })
    }
}
