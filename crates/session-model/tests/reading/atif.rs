use serde_json::{Value, json};
use session_model::EventKind;

use crate::{calls, described, outcomes, requests, tokens};

fn trajectory(steps: Value) -> String {
    format!(
        "{:#}",
        json!({"schema_version": "ATIF-v1.6", "session_id": "s", "agent": {"name": "a"}, "steps": steps})
    )
}

fn step(message: &str, ids: &[&str], results: Value) -> Value {
    let calls: Value =
        ids.iter().map(|id| json!({"tool_call_id": id, "function_name": "bash_command"})).collect();
    let metrics = json!({"prompt_tokens": 100, "completion_tokens": 5});
    json!({"source": "agent", "message": message, "tool_calls": calls, "observation": {"results": results}, "metrics": metrics})
}

#[test]
fn what_a_trajectory_does_not_record_is_unknown() {
    let log =
        trajectory(json!([step("", &["1"], json!([{"source_call_id": "1", "content": "out"}]))]));
    assert_eq!(calls(&log), ["bash_command", "0 unknown"]);
    assert_eq!(tokens(&[&log]), [Some(100), Some(5), None, None]);
}

#[test]
fn results_that_name_no_call_go_in_order_or_to_the_last() {
    let unnamed = |texts: &[&str]| texts.iter().map(|text| json!({"content": text})).collect();
    let log = trajectory(json!([
        step("", &["1", "2"], unnamed(&["a", "b"])),
        step("", &["3", "4"], unnamed(&["c"]))
    ]));
    let answered: Vec<_> =
        calls(&log).into_iter().filter(|text| text.ends_with("unknown")).collect();
    assert_eq!(answered, ["0 unknown", "1 unknown", "3 unknown"]);
}

#[test]
fn ids_recur_across_trajectories_and_copied_context_is_not_counted_again() {
    let first = trajectory(json!([step("one", &["1"], json!([]))]));
    let mut copy = step("one", &["1"], json!([]));
    copy["is_copied_context"] = true.into();
    let second = trajectory(json!([copy, step("two", &["1"], json!([]))]));
    assert_eq!(tokens(&[&first, &second, &first])[0], Some(200));
}

fn document(steps: Value, total: u64) -> Value {
    let total = json!({"total_prompt_tokens": total, "total_completion_tokens": total / 20});
    json!({"schema_version": "ATIF-v1.8", "session_id": "s", "agent": {"name": "a"}, "steps": steps, "final_metrics": total})
}

/// The input that each total gives, and whose it is.
fn totals(document: &Value) -> Vec<(u64, bool)> {
    described(document.to_string(), |event| match event.kind {
        EventKind::Total(total) => {
            Some((total.usage.input()?.0, event.conversation.subagent.is_some()))
        }
        _ => None,
    })
}

#[test]
fn usage_that_only_the_final_metrics_have_is_a_total() {
    let log = document(json!([{"source": "agent", "message": "Done"}]), 900);
    assert_eq!(totals(&log), [(900, false)]);
}

#[test]
fn a_total_leaves_out_what_subagents_used() {
    let one_step = json!([step("", &[], json!([]))]);
    for (stated, own) in [(500, 200), (120, 120)] {
        let mut log = document(one_step.clone(), stated);
        log["subagent_trajectories"] = json!([document(one_step.clone(), 300)]);
        assert_eq!(totals(&log), [(300, true), (own, false)]);
    }
    let mut sidechain = one_step[0].clone();
    sidechain["extra"] = json!({"is_sidechain": true, "agent_id": "helper"});
    assert_eq!(totals(&document(json!([one_step[0], sidechain]), 200)), [(100, false)]);
}

#[test]
fn a_total_that_may_take_in_other_files_is_not_used() {
    let refers = json!([{"subagent_trajectory_ref": [{"trajectory_path": "helper.json"}]}]);
    let mut continuation = document(json!([step("", &[], json!([]))]), 900);
    continuation["agent"]["extra"] = json!({"continuation_index": 1});
    for log in [document(json!([step("", &[], refers)]), 900), continuation] {
        assert_eq!(totals(&log), []);
    }
}

#[test]
fn a_step_that_asked_no_model_keeps_its_calls_and_is_no_request() {
    let dispatch =
        json!({"source": "agent", "llm_call_count": 0, "tool_calls": [{"function_name": "ls"}]});
    let notice = json!({"source": "agent", "model_name": "<synthetic>"});
    let summary = json!({"source": "agent", "metrics": {"prompt_tokens": 7}, "extra": {"pi_event_type": "compaction"}});
    let log = trajectory(json!([step("", &[], json!([])), dispatch, notice, summary]));
    assert_eq!(
        (requests(&log), calls(&log), tokens(&[&log])[0]),
        (1, vec!["ls".into()], Some(107))
    );
}

#[test]
fn cache_writes_are_part_of_the_prompt_unless_the_converter_leaves_them_out() {
    for (agent, field, input) in [
        ("pi", "cache_write_tokens", 70),
        ("codex", "cache_write_input_tokens", 70),
        ("opencode", "cache_write_tokens", 100),
    ] {
        let mut answer = step("", &[], json!([]));
        answer["metrics"]["extra"] = json!({field: 30});
        let mut log = document(json!([answer]), 100);
        log["agent"]["name"] = agent.into();
        assert_eq!(tokens(&[&log.to_string()]), [Some(input), Some(5), None, Some(30)]);
        assert_eq!(totals(&log), [(input, false)]);
    }
}

#[test]
fn a_converters_error_flags_give_outcomes() {
    for flag in ["is_error", "tool_result_is_error"] {
        let results =
            json!([{"source_call_id": "1", "extra": {flag: true}}, {"source_call_id": "2"}]);
        assert_eq!(
            outcomes(trajectory(json!([step("", &["1", "2"], results)]))),
            ["failed", "success"]
        );
    }
}
