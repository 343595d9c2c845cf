//! Short ways to refer to models and to pairs of arms.

use std::collections::BTreeSet;

use ab_harness::analysis::{Analysis, Arm, Verdicts};

use crate::text::listed;

/// More tools than this are no longer a name for the difference between two arms.
const MOST_TOOLS_NAMED: usize = 3;

pub(super) struct Names<'a> {
    arms: &'a [Arm],
    needs_provider: bool,
    has_several_sets: bool,
}

fn without_provider(model: &str) -> &str {
    model.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or(model)
}

impl<'a> Names<'a> {
    pub(super) fn of(analysis: &'a Analysis) -> Self {
        let models: BTreeSet<_> = analysis.cells.iter().map(|cell| cell.model.as_str()).collect();
        let short: BTreeSet<_> = models.iter().copied().map(without_provider).collect();
        Self {
            arms: &analysis.arms,
            needs_provider: short.len() < models.len(),
            has_several_sets: analysis.cells.windows(2).any(|cells| cells[0].set != cells[1].set),
        }
    }

    /// The model without its provider, unless that would make two models look alike.
    pub(super) fn model<'m>(&self, model: &'m str) -> &'m str {
        if self.needs_provider { model } else { without_provider(model) }
    }

    /// Whom a sentence about a comparison is about: the model that both arms ran, if they did.
    pub(super) fn subject<'v>(&'v self, verdicts: &'v Verdicts) -> &'v str {
        let [a, b] = [&verdicts.a, &verdicts.b].map(|name| {
            let arm = self.arms.iter().find(|arm| arm.name == *name);
            arm.and_then(|arm| arm.model.as_ref()).unwrap_or(&verdicts.model)
        });
        if a == b { self.model(a) } else { "the agent" }
    }

    /// A heading for one task set and model.
    pub(super) fn group(&self, set: &str, model: &str) -> String {
        format!("{}{}", self.model(model), on(set))
    }

    /// ` on the locate tasks`, or nothing where there are no others.
    pub(super) fn on_set(&self, set: &str) -> String {
        if self.has_several_sets { on(set) } else { String::new() }
    }

    /// How a sentence about the first arm begins: by the tools that set it apart, where few do.
    pub(super) fn opening(&self, Verdicts { a, b, .. }: &Verdicts) -> String {
        let tools = |name: &str| self.arms.iter().find(|arm| arm.name == name)?.tools.as_ref();
        let only_in = |these: &'a Vec<String>, those: &Vec<String>| -> Vec<_> {
            these.iter().filter(|tool| !those.contains(tool)).collect()
        };
        let (added, removed) =
            tools(a).zip(tools(b)).map(|(a, b)| (only_in(a, b), only_in(b, a))).unwrap_or_default();
        match (added.len(), removed.len()) {
            (1..=MOST_TOOLS_NAMED, 0) => format!("With {} ({a} against {b})", listed(added)),
            (0, 1..=MOST_TOOLS_NAMED) => format!("Without {} ({a} against {b})", listed(removed)),
            _ => format!("With {a} rather than {b}"),
        }
    }
}

fn on(set: &str) -> String {
    if set.ends_with("tasks") {
        format!(" on the set {set}")
    } else {
        format!(" on the {set} tasks")
    }
}
