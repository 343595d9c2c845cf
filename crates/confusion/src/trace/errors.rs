//! Errors by tool, so that a failing test command cannot hide a search tool's errors.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use session_model::Outcome;

use super::{Trace, TracedCall};

const COMMONEST: usize = 3;
const MESSAGE_CHARS: usize = 120;
const COMMAND_CHARS: usize = 50;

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
    /// Those of the errors that were refused before the tool ran.
    pub rejected: u64,
    /// The commonest messages, most frequent first.
    pub messages: Vec<Message>,
}

/// An error message, with the call's own path taken out so that like messages match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Message {
    /// Its start.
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
    messages: BTreeMap<String, u64>,
}

impl ErrorTally {
    /// Adds the calls of `trace`.
    pub fn add(&mut self, trace: &Trace) {
        for dialogue in &trace.dialogues {
            for call in dialogue.calls() {
                let counts = self.0.entry((call.tool.clone(), call.is_nested)).or_default();
                counts.calls += 1;
                counts.rejected += u64::from(call.outcome == Some(Outcome::Rejected));
                if call.has_failed() {
                    *counts.messages.entry(message(call, &dialogue.cwd)).or_default() += 1;
                }
            }
        }
    }

    /// One row per tool, those with the most errors first.
    pub fn finish(self) -> Vec<ToolErrors> {
        let row = |((tool, nested), Counts { calls, rejected, messages })| {
            let errors = messages.values().sum();
            let mut messages: Vec<_> =
                messages.into_iter().map(|(message, count)| Message { message, count }).collect();
            messages.sort_by_key(|message| Reverse(message.count));
            messages.truncate(COMMONEST);
            ToolErrors { tool, nested, calls, errors, rejected, messages }
        };
        let mut rows: Vec<_> = self.0.into_iter().map(row).collect();
        rows.sort_by_key(|row| Reverse(row.errors));
        rows
    }
}

fn message(call: &TracedCall, cwd: &str) -> String {
    let local = |text: &str| {
        if cwd.len() > 1 {
            text.replace(&format!("{cwd}/"), "").replace(cwd, ".")
        } else {
            text.into()
        }
    };
    match &call.command {
        // What a failing command prints differs every time; the command and its status do not.
        Some(command) if call.outcome == Some(Outcome::Failed) => {
            let lines = call.result.lines().filter(|line| !line.trim().is_empty());
            let is_status = |line: &&str| {
                line.len() < 60 && line.to_lowercase().contains("exit") && line.contains("code")
            };
            let status =
                lines.clone().rfind(is_status).or(lines.clone().next_back()).unwrap_or_default();
            format!(
                "{} → {}",
                start_of(&local(command), COMMAND_CHARS),
                start_of(&local(status), MESSAGE_CHARS)
            )
        }
        _ => {
            let path = call
                .paths
                .first()
                .map(|path| local(path))
                .filter(|path| path.contains(['/', '.']) && path.len() > 2);
            let text = local(&call.result);
            start_of(&path.map(|path| text.replace(&path, "PATH")).unwrap_or(text), MESSAGE_CHARS)
        }
    }
}

/// The first `length` characters of `text`, on one line.
fn start_of(text: &str, length: usize) -> String {
    let mut chars =
        text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let start: String = chars.by_ref().take(length).collect();
    if chars.next().is_some() { start + "…" } else { start }
}
