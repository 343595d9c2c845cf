//! Passing a script's cost on to the calls that it made.
//!
//! The model pays for a script's source and for what it prints. The log does not say which call
//! printed what, so the calls share that alike, but for edits, which print little.

use session_model::Role;

use crate::context::Contexts;
use crate::payment::CallCost;

/// An edit's share of what is printed, against that of any other call.
const EDIT_SHARE: f64 = 0.05;

impl CallCost {
    /// Its `arguments` share of what was written, and its `result` share of the rest.
    pub(crate) fn share(self, arguments: f64, result: f64) -> Self {
        Self {
            argument_tokens: self.argument_tokens * arguments,
            result_tokens: self.result_tokens * result,
            arguments: self.arguments * arguments,
            result: self.result * result,
            round_trip: self.round_trip * result,
        }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.argument_tokens += other.argument_tokens;
        self.result_tokens += other.result_tokens;
        self.arguments += other.arguments;
        self.result += other.result;
        self.round_trip += other.round_trip;
    }
}

/// Gives each nested call its share of its script's cost, and of the waits for that script. The
/// script keeps its own cost: a table has either scripts or what they ran.
pub(crate) fn share_out(contexts: &Contexts<'_>, costs: &mut [CallCost]) {
    let calls = || contexts.calls.iter().enumerate();
    if !calls().any(|(_, node)| node.call.is_nested()) {
        return;
    }
    let weights = |place: usize| {
        let node = &contexts.calls[place];
        let is_edit = matches!(node.call.role, Role::Edit | Role::Write);
        (f64::from(node.argument_bytes) + 1.0, if is_edit { EDIT_SHARE } else { 1.0 })
    };
    let mut scripts: Vec<_> = costs.iter().map(|&cost| (cost, 0.0, 0.0)).collect();
    for (place, node) in calls() {
        // Ids count from the first call of their own log.
        let first = place - node.call.id.index();
        match (node.call.parent, node.call.continues) {
            (Some(script), _) => {
                let ((_, arguments, results), own) =
                    (&mut scripts[first + script.index()], weights(place));
                (*arguments, *results) = (*arguments + own.0, *results + own.1);
            }
            (None, Some(script)) if node.call.command.is_none() => {
                scripts[first + script.index()].0.add(costs[place])
            }
            _ => {}
        }
    }
    for (place, node) in calls() {
        if let Some(script) = node.call.parent {
            let (cost, arguments, results) = scripts[place - node.call.id.index() + script.index()];
            costs[place] = cost.share(weights(place).0 / arguments, weights(place).1 / results);
        }
    }
}
