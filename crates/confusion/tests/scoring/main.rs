//! Each definition, on small histories spelled out for every host that can have them.
#![allow(clippy::unwrap_used)]

mod errors;
mod first_touch;
mod merging;
mod redundant;
mod results;
mod wrong_tool;

use confusion::{Rules, Scorer, Summary, ToolRow, ToolUse};
use log_builder::{Call, Session};
use session_model::{Filter, Host, Logs};

fn with_calls<T>(
    logs: &[&str],
    rules: &Rules,
    filter: &Filter,
    then: impl FnOnce(ToolUse<'_>) -> T,
) -> T {
    let folder = log_builder::folder(logs).unwrap();
    let logs = Logs::find([&folder]).unwrap().with_roles(rules.roles().clone());
    let (corpus, records) = logs.read(|| Scorer::new(rules)).unwrap();
    then(ToolUse::new(&corpus, records, rules, filter))
}

fn summary(logs: &[&str]) -> Summary {
    with_calls(logs, &Rules::default(), &Filter::default(), |calls| calls.summary())
}

/// One task that makes `calls`, one in each answer.
fn task(host: Host, calls: impl IntoIterator<Item = Call>) -> Session {
    let mut session = Session::new(host, "s");
    calls.into_iter().fold(session.prompt("Go"), Session::call);
    session
}

fn sum(summary: &Summary, figure: fn(&ToolRow) -> u64) -> u64 {
    summary.tools.iter().map(figure).sum()
}

/// `log` with its entry on `line` made a child of the entry on `parent`, as Pi does on a rewind.
fn branched(log: &str, line: usize, parent: usize) -> String {
    let mut entries: Vec<serde_json::Value> =
        log.lines().map(|text| text.parse().unwrap()).collect();
    entries[line - 1]["parentId"] = entries[parent - 1]["id"].clone();
    log_builder::lines(entries)
}

#[test]
fn sizes_are_utf8_bytes_at_exact_nearest_ranks() {
    let session = task(Host::Pi, (1..=200).map(|count| Call::read("a").giving(&"é".repeat(count))));
    let bytes = summary(&[session.text()]).tools.remove(0).bytes;
    let ranks = [bytes.percentiles.p50, bytes.percentiles.p90, bytes.percentiles.p99];
    assert_eq!((ranks.map(|size| size.unwrap().0), bytes.total.0), ([200, 360, 396], 40_200));
}

#[test]
fn a_call_with_no_result_counts_and_has_no_size() {
    let session = task(Host::Pi, [Call::read("a")]);
    let without_result = session.text().trim_end().rsplit_once('\n').unwrap().0;
    let read = summary(&[without_result]).tools.remove(0);
    assert_eq!(
        (read.calls, read.unanswered, read.errors, read.bytes.percentiles.p50),
        (1, 1, Some(0), None)
    );
}

#[test]
fn rejected_and_denied_calls_are_errors_too() {
    let texts =
        ["InputValidationError", "The user doesn't want to proceed", "File does not exist."];
    let session = task(Host::Claude, texts.map(|text| Call::read("a").failing(text)));
    let read = summary(&[session.text()]).tools.remove(0);
    assert_eq!([read.errors, read.rejected, read.denied], [3, 1, 1].map(Some));
}

#[test]
fn nested_calls_are_counted_apart() {
    let session = task(Host::Pi, [Call::named("codemode", serde_json::json!({}))]);
    let nested = r#""nestedCalls":{"calls":[{"name":"bash","status":"ok"},{"name":"bash","status":"error"}]},"isError""#;
    let found = summary(&[&session.text().replace(r#""isError""#, nested)]);
    let bash = &found.tools[1];
    assert_eq!(
        (found.calls, bash.calls, bash.nested_calls, bash.nested_errors),
        (1, 0, Some(2), Some(1))
    );
}

#[test]
fn errors_are_unknown_where_the_format_has_no_outcomes() {
    let step = r#"{"source":"agent","tool_calls":[{"tool_call_id":"1","function_name":"x"}],"observation":{"results":[{"content":"ab"}]}}"#;
    let tool = summary(&[&format!(r#"{{"schema_version":"ATIF-v1.6","steps":[{step}]}}"#)])
        .tools
        .remove(0);
    assert_eq!((tool.calls, tool.errors, tool.bytes.total.0), (1, None, 2));
}
