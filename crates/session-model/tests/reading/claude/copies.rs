//! Answers that are written twice, or that look alike and are not the same.

use log_builder::{at, lines};
use serde_json::{Value, json};

use super::{call, result, user, with};
use crate::{corpus, counts, prompts};

/// A gateway's answer, the `n`th of its session, with a call.
fn proxied(id: Value, n: i64) -> Value {
    let mut entry = call("", "call_0");
    entry["message"]["id"] = id;
    entry["message"]["usage"]["input_tokens"] = (100 * n).into();
    with(entry, json!({"requestId": null, "uuid": format!("u{n}"), "timestamp": at(n)}))
}

fn transcript(id: &Value) -> Vec<Value> {
    (1..=3).flat_map(|n| [proxied(id.clone(), n), result("call_0", "ok".into())]).collect()
}

fn streamed(entry: Value) -> Value {
    with(entry, json!({"sessionId": null, "session_id": "s", "timestamp": null}))
}

#[test]
fn a_gateways_missing_or_constant_ids_neither_merge_answers_nor_part_copies() {
    for id in [json!("same"), Value::Null] {
        let (file, stream) =
            (lines(transcript(&id)), lines(transcript(&id).into_iter().map(streamed)));
        let fork = file.replace(r#""sessionId":"s""#, r#""sessionId":"fork""#);
        for logs in [&[&*file][..], &[&stream], &[&file, &stream], &[&stream, &fork, &file]] {
            assert_eq!(counts(logs), (3, 3, 600), "{id} in {} logs", logs.len());
        }
    }
}

#[test]
fn a_gateways_parallel_calls_of_one_tool_stay_apart_under_one_id() {
    let first = proxied("m".into(), 1);
    let log = lines([first.clone(), with(first, json!({"uuid": "other"}))]);
    assert_eq!([counts(&[&log]), counts(&[&log, &log])], [(1, 2, 100); 2]);
}

#[test]
fn a_gateways_parallel_calls_are_one_answer_though_a_result_lands_between() {
    let second = with(proxied("same".into(), 1), json!({"uuid": "other", "timestamp": at(2)}));
    let second = serde_json::from_str(&second.to_string().replace("call_0", "call_1")).unwrap();
    let log = lines([proxied("same".into(), 1), result("call_0", "ok".into()), second]);
    assert_eq!(counts(&[&log]), (1, 2, 100));
}

#[test]
fn an_answer_that_a_cut_stream_only_announced_meets_its_transcript() {
    for entry in
        [proxied("m".into(), 1), with(proxied("m".into(), 1), json!({"requestId": "req_1"}))]
    {
        let start = json!({"type": "message_start", "message": entry["message"]});
        let init = json!({"type": "system", "subtype": "init", "session_id": "s"});
        let stream =
            lines([init, json!({"type": "stream_event", "session_id": "s", "event": start})]);
        assert_eq!(counts(&[&stream]), (1, 0, 100));
        assert_eq!(counts(&[&stream, &lines([entry])]), (1, 1, 100));
    }
}

#[test]
fn history_that_a_compaction_writes_again_is_passed_over() {
    let prompt = with(user("Go".into()), json!({"uuid": "p", "timestamp": at(0)}));
    let history = lines([prompt, proxied("m".into(), 1)]);
    assert_eq!(prompts(history.repeat(2)), ["Typed Go"]);
    assert_eq!(corpus(&[&history.repeat(2)]).files[0].calls.len(), 1);
}

#[test]
fn what_a_subagent_inherits_counts_in_its_parent() {
    let own = |id, n| with(call(id, id), json!({"timestamp": at(n)}));
    let parent = lines([own("a", 0), own("c", 9)]);
    let subagent = [own("a", 0), own("b", 1)]
        .map(|entry| with(entry, json!({"isSidechain": true, "agentId": "x"})));
    let (corpus, filter) = (corpus(&[&lines(subagent), &parent]), Default::default());
    let by_subagent =
        corpus.history(&filter).requests().map(|one| one.conversation().subagent.is_some());
    assert_eq!(by_subagent.collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn a_prompt_that_goes_back_continues_from_its_parents_answer() {
    let child =
        |entry, id: &str, parent: &str| with(entry, json!({"uuid": id, "parentUuid": parent}));
    let log = lines([
        child(call("a", "a"), "1", ""),
        child(user("Try this".into()), "2", "1"),
        child(call("b", "b"), "3", "2"),
        child(user("No, that".into()), "4", "1"),
        child(call("c", "c"), "5", "4"),
    ]);
    let rows = corpus(&[&log]).files.remove(0).requests;
    assert!(rows.iter().map(|row| row.previous.map(|id| id.index())).eq([None, Some(0), Some(0)]));
}
