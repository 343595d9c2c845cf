//! Errors by tool, so that a failing test command cannot hide a search tool's errors.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use session_model::{ErrorKind, Outcome};

use super::Trace;

const COMMONEST: usize = 3;

/// How one tool fared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ToolErrors {
    /// The tool.
    pub tool: String,
    /// Whether these calls were made by a script.
    pub nested: bool,
    /// Its calls.
    pub calls: u64,
    /// Those that failed.
    pub errors: u64,
    /// Those of the errors where the tool or its use was at fault.
    pub faults: u64,
    /// Those of the errors that were refused before the tool ran.
    pub rejected: u64,
    /// The commonest messages: those of faults first, then the most frequent.
    pub messages: Vec<Message>,
}

/// The message of a [cluster](crate::Cluster) of errors.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Their kind.
    pub kind: ErrorKind,
    /// The message, with paths and numbers masked.
    pub message: String,
    /// How often it came.
    pub count: u64,
}

/// Counts by tool name and whether nested.
#[derive(Debug, Default)]
pub struct ErrorTally(BTreeMap<(String, bool), Counts>);

#[derive(Debug, Default)]
struct Counts {
    calls: u64,
    rejected: u64,
    messages: BTreeMap<(ErrorKind, String), u64>,
}

impl ErrorTally {
    /// Adds the calls of `trace`.
    pub fn add(&mut self, trace: &Trace) {
        for call in trace.dialogues.iter().flat_map(|dialogue| dialogue.calls()) {
            let counts = self.0.entry((call.tool.clone(), call.is_nested)).or_default();
            counts.calls += 1;
            counts.rejected += u64::from(call.outcome == Some(Outcome::Rejected));
            if let Some(error) = &call.error {
                *counts.messages.entry(error.clone()).or_default() += 1;
            }
        }
    }

    /// One row per tool, those with the most faults first.
    pub fn finish(self) -> Vec<ToolErrors> {
        let row = |((tool, nested), Counts { calls, rejected, messages })| {
            let message = |((kind, message), count)| Message { kind, message, count };
            let mut messages: Vec<_> = messages.into_iter().map(message).collect();
            let errors = messages.iter().map(|one| one.count).sum();
            let faults =
                messages.iter().filter(|one| one.kind.is_fault()).map(|one| one.count).sum();
            messages.sort_by_key(|one| Reverse((one.kind.is_fault(), one.count)));
            messages.truncate(COMMONEST);
            ToolErrors { tool, nested, calls, errors, faults, rejected, messages }
        };
        let mut rows: Vec<_> = self.0.into_iter().map(row).collect();
        rows.sort_by_key(|row| Reverse((row.faults, row.errors)));
        rows
    }
}
