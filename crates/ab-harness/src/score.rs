//! Measuring one run from its trace.

use std::path::Path;

use active_time::{Analysis, Clock, Scope, Settings};
use confusion::{Rules, Scorer, ToolRow, ToolUse};
use session_model::{Filter, Logs};

use crate::stored::Score;

/// Scores the logs in the folder `trace`, or gives `None` if it holds none. A stream and the
/// session files beside it count once.
pub fn score_trace(trace: &Path, rules: &Rules) -> Option<Score> {
    let logs = Logs::find([trace]).ok()?.with_roles(rules.roles().clone());
    let (settings, filter) = (Settings::default(), Filter::default());
    let (corpus, records) = logs.read(|| (Scorer::new(rules), Clock::new(&settings))).ok()?;
    let (scores, times) = records.into_iter().unzip();
    let summary = ToolUse::new(&corpus, scores, rules, &filter).summary();
    let times = Analysis::new(&corpus, times, &settings, Scope::default());
    let times = times.ok().map(|analysis| analysis.total().times);

    let tools = || summary.tools.iter();
    let total = |figure: fn(&ToolRow) -> Option<u64>| tools().filter_map(figure).sum();
    Some(Score {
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
        calls_by_tool: tools()
            .map(|tool| (tool.name.clone(), tool.calls + tool.nested_calls.unwrap_or(0)))
            .collect(),
    })
}
