use log_builder::lines;
use serde_json::{Value, json};
use session_model::EventKind;

use super::{completed, count, end, event, header, inputs, line, said, start, typed, user};
use crate::{calls, described, tokens};

fn record(id: &str, total: u64, used: u64) -> Value {
    let (usage, total) = (json!({"input_tokens": used}), json!({"input_tokens": total}));
    line(
        "token_usage_record",
        json!({"response_id": id, "usage": usage, "thread_token_usage": total}),
    )
}

/// The input in each total.
fn totals(records: impl IntoIterator<Item = Value>) -> Vec<u64> {
    described(lines(records), |event| match event.kind {
        EventKind::Total(total) => Some(total.usage.at_least().input.0),
        _ => None,
    })
}

#[test]
fn a_count_that_did_not_move_adds_nothing() {
    let empty = line("event_msg", json!({"type": "token_count", "info": null}));
    assert_eq!(
        tokens(&[&lines([empty, said(), count(10, 10), count(10, 10), said(), count(30, 20)])])[0],
        Some(30)
    );
}

#[test]
fn usage_records_replace_counts_and_include_compactions() {
    let usage = json!({"input_tokens": 100, "cached_input_tokens": 60, "cache_write_input_tokens": 30, "output_tokens": 5});
    let record = |id| line("token_usage_record", json!({"response_id": id, "usage": usage}));
    let log = lines([said(), record("answer"), count(100, 100), record("compaction")]);
    assert_eq!(tokens(&[&log]), [20, 10, 120, 60].map(Some));
}

#[test]
fn an_estimate_is_no_response() {
    // An overflow sets the total to nothing but the window's size.
    let log = [count(0, 0), said(), count(10, 10), count(0, 0), said(), count(5, 5)];
    assert_eq!(inputs(log), [Some(10), Some(5)]);
}

#[test]
fn an_answer_whose_usage_is_zero_is_unmetered() {
    assert_eq!(inputs([said(), record("a", 0, 0), count(0, 0), record("b", 0, 0)]), [None]);
}

#[test]
fn responses_with_one_id_stay_apart() {
    let log = |id| lines([header(id), said(), record("r", 10, 10), said(), record("r", 20, 10)]);
    assert_eq!(tokens(&[&log("a"), &log("a"), &log("b")])[0], Some(40));
}

#[test]
fn an_older_version_can_resume_a_log_with_records() {
    let log = || [said(), record("a", 10, 10), count(10, 10), said(), count(30, 20)];
    assert_eq!(inputs(log()), [Some(10), Some(20)]);
    assert_eq!(totals(log()), [0; 0]);
}

#[test]
fn a_total_shows_usage_whose_line_is_lost() {
    assert_eq!(totals([said(), count(110, 10), said(), count(160, 20)]), [60]);
    assert_eq!(totals([said(), record("a", 10, 10), said(), record("c", 60, 20)]), [60]);
}

#[test]
fn a_total_that_could_mislead_is_left_out() {
    let two_processes = [count(10, 10), count(900, 10), count(20, 10), count(910, 10)];
    assert_eq!(totals(two_processes), [0; 0]);
    let replay = [header("fork"), header("parent"), said(), count(10, 10), said(), count(60, 20)];
    assert_eq!(totals(replay), [0; 0]);
}

#[test]
fn a_guardians_usage_counts_once_with_its_own_log_or_without() {
    let noted = json!({
        "type": "raw_response_completed", "response_id": "g",
        "guardian": {"model": "small"}, "token_usage": {"input_tokens": 7},
    });
    let parent = lines([header("main"), said(), record("a", 10, 10), event(noted)]);
    let source = json!({"subagent": {"other": "guardian"}});
    let meta = json!({"id": "guard", "parent_thread_id": "main", "source": source});
    let guardian = lines([line("session_meta", meta), said(), record("g", 7, 7)]);
    assert_eq!(tokens(&[&parent])[0], Some(17));
    assert_eq!(tokens(&[&parent, &guardian])[0], Some(17));
}

#[test]
fn what_a_reviewer_did_is_not_its_parents_work() {
    let log = [
        completed(json!({"type": "EnteredReviewMode"})),
        start("review"),
        typed("Review it"),
        completed(json!({"type": "McpToolCall", "id": "c", "server": "notes", "tool": "find"})),
        user("<user_action>Findings</user_action>"),
        completed(json!({"type": "ExitedReviewMode"})),
        said(),
        end(),
        start("next"),
        said(),
        count(10, 10),
    ];
    assert_eq!(inputs(log.clone()), [Some(10)]);
    assert_eq!(calls(lines(log)), [""; 0]);
}

#[test]
fn a_local_compactions_summary_is_usage_on_the_side() {
    let steps = |records: Vec<Value>| {
        described(lines(records), |event| match event.kind {
            EventKind::Request { .. } => Some("request"),
            EventKind::Response(response) => Some(if response.aside { "aside" } else { "answer" }),
            _ => None,
        })
    };
    let compacted = || line("compacted", json!({}));
    let announced = event(json!({"type": "agent_message", "message": ""}));
    assert_eq!(steps(vec![said(), record("a", 9, 9), count(9, 9), compacted()]), ["aside"]);
    assert_eq!(steps(vec![announced, said(), count(9, 9), compacted()]), ["request", "answer"]);
    assert_eq!(
        steps(vec![said(), record("a", 9, 9), record("b", 10, 1), compacted()]),
        ["request", "answer", "aside"]
    );
}
