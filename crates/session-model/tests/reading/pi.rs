use log_builder::{Call, START, Session, lines};
use serde_json::{Value, json};
use session_model::{EventKind, Host, NotASession, Roles, read_events};

use crate::{calls, described, outcomes, prompts, requests, results, tokens};

pub(crate) fn header() -> Value {
    json!({"type": "session", "version": 3, "id": "s", "cwd": "/w"})
}

pub(crate) fn entry(message: Value) -> Value {
    json!({"type": "message", "message": message})
}

pub(crate) fn calling(sent: i64, ids: &[&str]) -> Value {
    let calls: Value =
        ids.iter().map(|id| json!({"type": "toolCall", "id": id, "name": "read"})).collect();
    let usage = json!({"input": 10, "output": 1, "cacheRead": 0, "cacheWrite": 0});
    json!({"role": "assistant", "content": calls, "usage": usage, "timestamp": START + sent, "stopReason": "toolUse"})
}

pub(crate) fn result(id: &str, content: Value) -> Value {
    json!({"role": "toolResult", "toolCallId": id, "content": content, "isError": false})
}

#[test]
fn errors_are_classed_by_their_wording() {
    let cases = [
        ("Validation failed for tool \"read\":\n - path", "rejected"),
        ("Invalid arguments for tool \"read\":", "rejected"),
        ("Tool paint not found", "rejected"),
        ("Tool paint is not available as a direct tool call: use a script", "rejected"),
        ("Tool paint not found\n\nCommand exited with code 1", "failed"),
        ("half done\n\nCommand aborted", "denied"),
        ("Tool call \"paint\" was not executed: the answer was cut off", "rejected"),
        ("A guard says no.", "failed"),
    ];
    for (text, expected) in cases {
        let mut session = Session::new(Host::Pi, "s");
        assert_eq!(
            outcomes(session.call(Call::shell("x").failing(text)).text()),
            [expected],
            "{text}"
        );
    }
}

#[test]
fn a_result_is_its_text_blocks_without_images_or_details() {
    let blocks = json!([{"type": "text", "text": "é"}, {"type": "image", "data": "AAAA"}, {"type": "text", "text": "b"}]);
    let mut message = result("1", blocks);
    message["details"] = json!({"diff": "the host's copy"});
    assert_eq!(results(lines([header(), entry(calling(0, &["1"])), entry(message)])), ["é\nb"]);
}

#[test]
fn a_result_pairs_with_the_latest_open_call_of_its_id() {
    let log = [
        header(),
        entry(calling(0, &["x"])),
        entry(calling(1, &["x"])),
        entry(result("x", json!([]))),
    ];
    assert_eq!(calls(lines(log)), ["read", "read", "1 success"]);
}

#[test]
fn version_1_has_no_ids_and_its_fork_counts_once() {
    let original =
        lines([json!({"type": "session", "id": "a", "cwd": "/w"}), entry(calling(0, &["1"]))]);
    let fork = json!({"type": "session", "id": "b", "cwd": "/w", "branchedFrom": "/gone/a.jsonl"});
    let fork = lines([fork, entry(calling(0, &["1"])), entry(calling(5, &["1"]))]);
    assert_eq!(tokens(&[&fork, &original])[0], Some(20));
}

#[test]
fn usage_on_results_summaries_and_usage_entries_counts() {
    let usage = |input| json!({"input": input, "output": 0});
    let mut with_usage = result("1", json!([]));
    with_usage["usage"] = usage(100);
    let log = lines([
        header(),
        entry(calling(0, &["1"])),
        entry(with_usage),
        json!({"type": "compaction", "summary": "So far", "usage": usage(1000)}),
        json!({"type": "branch_summary", "id": "b", "parentId": null, "usage": usage(10_000)}),
        json!({"type": "usage", "id": "u", "parentId": "b", "usage": usage(100_000)}),
    ]);
    assert_eq!(tokens(&[&log, &log])[0], Some(111_110));
}

#[test]
fn a_stream_repeats_each_message_but_counts_it_once_also_beside_its_session() {
    let mut message = calling(0, &["1"]);
    message["responseId"] = "r".into();
    let kinds = ["message_start", "message_update", "message_end", "turn_end"];
    let stream = lines(
        [header()].into_iter().chain(kinds.map(|kind| json!({"type": kind, "message": message}))),
    );
    let session = lines([header(), json!({"type": "message", "id": "e", "message": message})]);
    assert_eq!(calls(&stream), ["read"]);
    assert_eq!(tokens(&[&stream, &session])[0], Some(10));
}

#[test]
fn a_stream_cut_off_mid_answer_keeps_the_usage_so_far() {
    let start =
        json!({"type": "message_start", "message": {"role": "assistant", "timestamp": START}});
    let log = lines([
        header(),
        start,
        json!({"type": "message_update", "usage": {"input": 70, "output": 1}}),
    ]);
    assert_eq!(tokens(&[&log])[0], Some(70));
}

#[test]
fn an_answer_that_a_cut_stream_only_announced_meets_its_session() {
    for id in ["msg_01XFDUDYJgAACzvnptvVoYEL", "chat-1", ""] {
        let mut message = calling(0, &[]);
        message["responseId"] = id.into();
        let stream = lines([header(), json!({"type": "message_start", "message": message})]);
        message["usage"]["output"] = 50.into();
        let session = lines([header(), json!({"type": "message", "id": "e", "message": message})]);
        assert_eq!(tokens(&[&stream, &session])[..2], [Some(10), Some(50)], "{id}");
    }
}

#[test]
fn a_script_reports_the_calls_it_made() {
    let mut message = result("1", json!([]));
    let inner = json!([{"name": "bash", "status": "ok"}, {"name": "read", "status": "error", "error": "ENOENT"}]);
    message["nestedCalls"] = json!({"calls": inner});
    let log = lines([header(), entry(calling(0, &["1"])), entry(message)]);
    assert_eq!(
        calls(log),
        ["read", "nested bash", "1 success", "nested read", "2 failed", "0 success"]
    );
}

#[test]
fn the_persons_own_commands_and_an_extensions_notes_are_no_prompts() {
    let user = |text| entry(json!({"role": "user", "content": text}));
    let log = [
        header(),
        user("Hi"),
        entry(json!({"role": "bashExecution"})),
        user("Tool budget soft limit hit"),
    ];
    assert_eq!(
        prompts(lines(log)),
        ["Typed Hi", "Injected", "Injected Tool budget soft limit hit"]
    );
}

#[test]
fn another_programs_version_0_is_not_pi() {
    let log = lines([
        json!({"type": "session", "version": 0, "id": "s", "cwd": "/w"}),
        entry(calling(0, &["1"])),
    ]);
    assert_eq!(
        read_events(log.as_bytes(), &Roles::new(), |_| {}).unwrap_err(),
        NotASession::Foreign
    );
}

#[test]
fn a_usage_entry_has_its_own_model_in_a_session_and_in_a_stream() {
    let usage = json!({"type": "usage", "id": "u", "model": "small", "usage": {"input": 5}});
    let chosen = json!({"type": "model_change", "modelId": "large"});
    let streamed = json!({"type": "entry_appended", "entry": usage});
    let log = lines([header(), chosen, usage, streamed, entry(calling(0, &[]))]);
    let models = described(&log, |event| {
        matches!(event.kind, EventKind::Response(_)).then(|| event.model.map(str::to_owned))?
    });
    assert_eq!(models, ["small", "small", "large"]);
    assert_eq!(tokens(&[&log])[0], Some(15));
}

#[test]
fn an_error_of_a_call_that_never_ran_is_a_refusal_where_the_log_times_its_calls() {
    let outcome = |answer: Value, call: Value| {
        let (mut asking, mut failure) =
            (calling(0, &["1"]), result("1", json!("Write a test first")));
        (asking["durationMs"], failure["durationMs"], failure["isError"]) =
            (answer, call, true.into());
        outcomes(lines([header(), entry(asking), entry(failure)]))[0]
    };
    assert_eq!(outcome(json!(5), Value::Null), "denied");
    assert_eq!(outcome(json!(5), json!(0)), "failed");
    assert_eq!(outcome(Value::Null, Value::Null), "failed");
}

#[test]
fn a_script_hides_calls_only_if_its_list_was_cut() {
    let hides = |calls: Vec<Value>, complete: bool| {
        let mut message = result("1", json!([]));
        message["nestedCalls"] = json!({"calls": calls, "complete": complete});
        let log = lines([header(), entry(calling(0, &["1"])), entry(message)]);
        described(log, |event| match event.kind {
            EventKind::Result(result) => Some(result.hides_calls),
            _ => None,
        })
        .contains(&true)
    };
    let too_large = json!({"name": "write", "status": "ok", "argumentsBytes": 9000});
    assert!(hides(vec![too_large.clone(); 256], false));
    assert!(!hides(vec![too_large.clone(); 256], true));
    assert!(!hides(vec![too_large], false));
}

#[test]
fn a_repeated_header_resets_nothing_and_repeated_entries_are_passed_over() {
    let asking = json!({"type": "message", "id": "a", "message": calling(0, &["1"])});
    let log = lines([header(), asking.clone(), header(), asking, entry(result("1", json!([])))]);
    assert_eq!((calls(&log), requests(&log)), (vec!["read".into(), "0 success".into()], 1));
}

#[test]
fn a_constant_response_id_merges_no_answers() {
    let answer = |input: u64| {
        let mut message = calling(0, &[]);
        (message["responseId"], message["usage"]["input"]) = ("same".into(), input.into());
        lines([header(), entry(message)])
    };
    assert_eq!(tokens(&[&answer(10), &answer(20)])[0], Some(30));
}

#[test]
fn without_response_ids_a_stream_and_its_session_share_aliases() {
    let aliases = |kind: &str, session: &str| {
        let header = json!({"type": "session", "id": session, "cwd": "/w"});
        let answers = [0, 0, 5].map(|sent| json!({"type": kind, "message": calling(sent, &["1"])}));
        described(lines([header].into_iter().chain(answers)), |event| match event.kind {
            EventKind::Call(call) => call.aliases.iter().next(),
            EventKind::Response(response) => response.aliases.iter().next(),
            _ => None,
        })
    };
    assert_eq!(aliases("message", "s"), aliases("message_end", "s"));
    let both = aliases("message", "s").into_iter().chain(aliases("message", "other"));
    assert_eq!(both.collect::<std::collections::BTreeSet<_>>().len(), 12);
}

#[test]
fn unknown_entries_are_named_only_in_a_newer_format() {
    for (version, expected) in [(3, &[][..]), (4, &["checkpoint"])] {
        let header = json!({"type": "session", "version": version, "id": "s", "cwd": "/w"});
        let log = lines([
            header,
            json!({"type": "label"}),
            json!({"type": "checkpoint"}),
            entry(calling(0, &[])),
        ]);
        assert_eq!(
            read_events(log.as_bytes(), &Roles::new(), |_| {}).unwrap().unknown_entries,
            expected
        );
    }
}
