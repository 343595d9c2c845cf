//! Usage that no answer shows. Every answer here has 10 tokens of input.

use log_builder::{START, at, lines};
use serde_json::{Value, json};
use session_model::{Filter, Tokens};

use super::{call, with};
use crate::{corpus, counts, tokens};

fn answer(id: &str, time: i64) -> Value {
    with(call(id, id), json!({"timestamp": at(time)}))
}

fn models(inputs: &[(&str, u64)]) -> Value {
    inputs.iter().map(|(model, input)| (*model, json!({"inputTokens": input}))).collect()
}

/// Its output is ample, so that only input can disagree.
fn cost_state(inputs: &[(&str, u64)]) -> Value {
    let mut models = models(inputs);
    models[inputs[0].0]["outputTokens"] = inputs[0].1.into();
    json!({"type": "cost-state", "sessionId": "s", "startTime": START, "modelUsage": models})
}

fn by_model(logs: &[&str]) -> Vec<(String, u64)> {
    let (corpus, filter) = (corpus(logs), Filter::default());
    let mut found = std::collections::BTreeMap::new();
    for request in corpus.history(&filter).requests() {
        *found.entry(request.model().unwrap().to_owned()).or_default() +=
            request.usage.at_least().input.0;
    }
    found.into_iter().collect()
}

fn compacted() -> Vec<Value> {
    vec![
        answer("a", 1),
        cost_state(&[("m", 10)]),
        cost_state(&[("m", 510)]),
        answer("b", 5),
        cost_state(&[("m", 520)]),
    ]
}

#[test]
fn a_compaction_counts_once_whatever_else_tells_of_it() {
    let file = lines(compacted());
    let streamed = |entry| with(entry, json!({"sessionId": null, "session_id": "s"}));
    let closing = json!({"type": "result", "session_id": "s", "modelUsage": models(&[("m", 520)]),
        "model_usage_since_last_result": models(&[("m", 10)])});
    let last_run = lines([streamed(answer("b", 5)), closing]);

    let attachment = |fields| {
        json!({"type": "attachment", "sessionId": "s", "isSidechain": true,
        "agentId": "model-calls", "timestamp": at(3), "attachment": with(json!({"type": "model_call"}), fields)})
    };
    let record = lines([
        attachment(json!({"sent": {"model": "m"}})),
        attachment(json!({"came": {"usage": {"input_tokens": 500}}})),
    ]);
    let fork = lines([answer("a", 1), answer("b", 5), answer("c", 7), cost_state(&[("m", 530)])]);
    let fork = fork.replace(r#""sessionId":"s""#, r#""sessionId":"fork""#);

    assert_eq!(counts(&[&file]), (3, 2, 520));
    for other in [&file, &last_run, &record] {
        assert_eq!(counts(&[&file, other]), (3, 2, 520));
    }
    assert_eq!(counts(&[&last_run]), (1, 1, 10));
    for logs in [&[&*fork][..], &[&fork, &file], &[&record, &file, &fork]] {
        assert_eq!(counts(logs), (4, 3, 530));
    }
}

#[test]
fn a_subagent_counts_from_its_own_log_or_else_from_the_total() {
    let parent = lines([answer("a", 1), cost_state(&[("m", 30)])]);
    let side = |id| with(answer(id, 2), json!({"isSidechain": true, "agentId": "x"}));
    assert_eq!(counts(&[&parent]), (2, 1, 30));
    assert_eq!(counts(&[&parent, &lines([side("b"), side("c")])]), (3, 3, 30));
}

#[test]
fn a_model_named_otherwise_in_the_total_does_not_count_twice() {
    let log = lines([answer("a", 1), cost_state(&[("alias[1m]", 10), ("small", 4)])]);
    assert_eq!(by_model(&[&log]).iter().map(|(_, input)| input).sum::<u64>(), 14);
    assert!(by_model(&[&log]).contains(&("small".into(), 4)));
}

#[test]
fn an_advisors_tokens_count_under_its_own_model() {
    let mut entry = answer("a", 1);
    entry["message"]["usage"]["iterations"] = json!([
        {"type": "message", "input_tokens": 10},
        {"type": "advisor_message", "model": "wise", "input_tokens": 700},
    ]);
    let expected = [("m".to_owned(), 10), ("wise".to_owned(), 700)];
    assert_eq!(by_model(&[&lines([entry.clone(), entry.clone()])]), expected);
    assert_eq!(by_model(&[&lines([entry, cost_state(&[("m", 10), ("wise", 700)])])]), expected);
}

#[test]
fn an_old_streams_count_goes_on_or_starts_again() {
    let run = |id, input| {
        let closing =
            json!({"type": "result", "session_id": "s", "modelUsage": models(&[("m", input)])});
        lines([with(call(id, id), json!({"sessionId": null, "session_id": "s"})), closing])
    };
    assert_eq!(tokens(&[&(run("a", 13) + &run("b", 26))])[0], Some(26));
    assert_eq!(tokens(&[&(run("a", 13) + &run("b", 14))])[0], Some(27));
}

#[test]
fn a_total_below_the_requests_is_a_disagreement_unless_it_began_later() {
    let log = |total| lines([answer("a", 1), answer("b", 5), total]);
    let found = corpus(&[&log(cost_state(&[("m", 12)]))]).intake().disagreements;
    assert_eq!((found.len(), found[0].location.line, found[0].excess.input), (1, 3, Tokens(8)));

    let late = log(with(cost_state(&[("m", 12)]), json!({"startTime": START + 3})));
    assert_eq!((corpus(&[&late]).intake().disagreements.len(), tokens(&[&late])[0]), (0, Some(22)));
}

#[test]
fn streams_that_are_joined_keep_their_own_totals() {
    let run = |id| {
        let closing =
            json!({"type": "result", "session_id": id, "modelUsage": models(&[("m", 100)])});
        lines([with(call(id, id), json!({"sessionId": null, "session_id": id})), closing])
    };
    let joined = run("a") + &run("b");
    assert_eq!(
        (tokens(&[&joined])[0], corpus(&[&joined]).intake().disagreements.len()),
        (Some(200), 0)
    );
}
