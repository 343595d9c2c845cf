//! The model's side of the session, the same for every host.

use std::collections::VecDeque;
use std::sync::Mutex;

use serde_json::json;
use session_model::{Tokens, Usage};
use stub_provider::{Reply, Request, Script, ToolCall};

use crate::hosts::Row;

pub(crate) const SUBTASK: &str = "Count the teaspoons.";
/// Each after the first resumes the session.
pub(crate) const PROMPTS: [&str; 3] = ["Look in the kitchen.", "Look again.", "Once more."];
/// What the model says before the compaction, and in it.
pub(crate) const REMARK: &str = "The drawer comes first.";
pub(crate) const SUMMARY: &str = "So far the spoons were counted.";
/// What the first command after the compaction prints.
pub(crate) const ECHO: &str = "Nothing-in-the-sink";
pub(crate) const FAILING_CALLS: u64 = 1;

enum Step {
    ProviderError,
    Answer(Reply),
    /// An answer whose usage makes the host compact.
    FillContext(Reply),
    /// A subagent's last answer.
    Report,
}

/// The steps of the main conversation over all prompts, those of the subagent, and those of a
/// compaction that runs alongside.
fn steps(row: &Row) -> [VecDeque<Step>; 3] {
    let shell = |command: &str| Reply::new().call((row.shell)(command));
    let say = |text| Step::Answer(Reply::new().text(text));

    // Claude Code asks again for a summary without these tags.
    let summary = Reply::new().text(format!("<summary>{SUMMARY}</summary>"));

    let mut main = VecDeque::from([
        Step::Answer(Reply::new().text(REMARK).call((row.shell)("seq 500"))),
        Step::ProviderError,
        Step::Answer(shell("ls no-such-drawer")),
    ]);
    main.extend((row.delegate)().into_iter().map(|call| Step::Answer(Reply::new().call(call))));
    main.push_back(say("Six."));
    // Gemini CLI summarises only whole earlier prompts, so this comes in the second.
    main.push_back(Step::FillContext(shell("echo full")));
    let mut alongside = VecDeque::new();
    let summaries = if row.is_summary_alongside.is_some() { &mut alongside } else { &mut main };
    summaries.extend((0..row.summaries).map(|_| Step::Answer(summary.clone())));
    main.extend([Step::Answer(shell(&format!("echo {ECHO}"))), say("Six.")]);
    main.extend([Step::Answer(shell("echo resumed")), say("Still six.")]);
    [main, [Step::Answer(shell("echo six")), Step::Report].into(), alongside]
}

/// The script, and the number of requests that it expects.
pub(crate) fn script(row: &'static Row) -> (Script, usize) {
    let steps = steps(row);
    let expected = steps.iter().map(VecDeque::len).sum();
    let steps = Mutex::new(steps);
    let script = Script::from_fn(move |request| {
        let usage = usage_of(request);
        let is_alongside = row.is_summary_alongside.is_some_and(|is_summary| is_summary(request));
        let lane = if is_alongside { 2 } else { usize::from((row.is_subagent)(request)) };
        match steps.lock().unwrap()[lane].pop_front() {
            Some(Step::ProviderError) => Reply::error(500, "Try again."),
            Some(Step::Answer(reply)) => reply.usage(usage),
            Some(Step::FillContext(reply)) => {
                reply.usage(Usage { cache_read: usage.cache_read + row.full_context, ..usage })
            }
            Some(Step::Report) if request.declares("complete_task") => {
                let report = json!({"result": {"response": "Six."}});
                Reply::new().call(ToolCall::function("complete_task", report)).usage(usage)
            }
            Some(Step::Report) => Reply::new().text("Six.").usage(usage),
            None => Reply::error(400, "The script has ended."),
        }
    });
    (script, expected)
}

/// Each response has its own bit of the output count, so a wrong total shows which were missed.
fn usage_of(request: &Request) -> Usage {
    let n = request.index as u64;
    Usage {
        input: Tokens(100 + n * n),
        output: Tokens(1 << n.min(20)),
        cache_read: Tokens(3_000 + 101 * n),
        cache_write: Tokens(200 + 7 * n),
    }
}
