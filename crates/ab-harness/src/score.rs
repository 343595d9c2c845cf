//! Measuring one run from its trace.

use std::collections::{BTreeMap, HashSet};
use std::io::ErrorKind;
use std::path::Path;

use active_time::{Analysis, Clock, Scope, Settings};
use confusion::{Rules, Scorer, Summary, ToolRow, ToolUse};
use session_model::{Corpus, Error, Filter, History, Logs, NotASession, Usage};

use crate::stored::Score;

/// A trace is there, but its figures cannot be had whole.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ScoreError(String);

/// Scores the logs in the folder `trace`, or gives `None` if it holds none. A stream and the
/// session files beside it count once.
pub fn score_trace(trace: &Path, rules: &Rules) -> Result<Option<Score>, ScoreError> {
    let (settings, filter) = (Settings::default(), Filter::default());
    let read = Logs::find([trace]).and_then(|logs| {
        logs.with_roles(rules.roles().clone()).read(|| (Scorer::new(rules), Clock::new(&settings)))
    });
    let (corpus, records) = match read {
        Ok(read) => read,
        Err(Error::NoSessions { skipped, .. }) => {
            let fault = skipped.iter().find(|file| file.reason != NotASession::Empty);
            return fault.map_or(Ok(None), |file| Err(ScoreError(file.to_string())));
        }
        Err(Error::Path { source, .. }) if source.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(ScoreError(error.to_string())),
    };
    if let Some(fault) = first_fault(&corpus) {
        return Err(ScoreError(fault));
    }
    let (scores, times) = records.into_iter().unzip();
    let summary = ToolUse::new(&corpus, scores, rules, &filter).summary();
    let times = Analysis::new(&corpus, times, &settings, Scope::default());
    let times = times.ok().map(|analysis| analysis.total().times);

    let tools = || summary.tools.iter();
    let total = |figure: fn(&ToolRow) -> Option<u64>| tools().map(figure).sum();
    Ok(Some(Score {
        unmetered_answers: unmetered_answers(corpus.history(&filter)),
        tokens: summary.tokens.at_least(),
        tool_calls: summary.calls,
        errors: total(|tool| tool.errors),
        rejected: total(|tool| tool.rejected),
        denied: total(|tool| tool.denied),
        redundant: tools().map(|tool| tool.redundant).sum(),
        wrong_tool: tools().map(|tool| tool.wrong_tool).sum(),
        calls_before_touch: summary.first_touch.all.calls_before.p50.map(u64::from),
        total_ms: times.map(|times| times.total()),
        active_ms: times.map(|times| times.active()),
        calls_by_tool: calls_by_tool(&summary),
    }))
}

/// Nested calls included.
pub(crate) fn calls_by_tool(summary: &Summary) -> BTreeMap<String, u64> {
    let calls = |tool: &ToolRow| (tool.name.clone(), tool.calls + tool.nested_calls.unwrap_or(0));
    summary.tools.iter().map(calls).collect()
}

/// The first file or line that was passed over. A trace is written in whole lines, so none is torn
/// by accident.
fn first_fault(corpus: &Corpus) -> Option<String> {
    let files = corpus.skipped.iter().filter(|file| file.reason.needs_attention());
    let lines = corpus.files.iter().filter_map(|file| {
        let bad = file.skipped_lines.first()?;
        Some(format!("{}: the line {}", file.location(bad.line), bad.fault))
    });
    files.map(ToString::to_string).chain(lines).next()
}

/// The answers that made a call and were followed by another, and yet have no tokens. A last
/// answer's may still be on their way, and a failed request has none.
pub(crate) fn unmetered_answers(history: History<'_>) -> u64 {
    let followed = history.requests().filter_map(|next| Some((next.file_index, next.previous?)));
    let followed: HashSet<_> = followed.collect();
    let calls = history.calls().filter_map(|call| Some((call.file_index, call.request?)));
    let went_on: HashSet<_> = calls.filter(|answer| followed.contains(answer)).collect();
    let empty = history.requests().filter(|answer| answer.usage.at_least() == Usage::default());
    empty.filter(|answer| went_on.contains(&(answer.file_index, answer.id))).count() as u64
}
