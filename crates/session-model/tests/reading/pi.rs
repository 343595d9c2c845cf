use log_builder::{Call, START, Session, lines};
use serde_json::{Value, json};
use session_model::{EventKind, Host, NotASession, Roles, read_events};

use crate::{calls, described, outcomes, prompts, results, tokens};

fn header() -> Value {
    json!({"type": "session", "version": 3, "id": "s", "cwd": "/w"})
}

fn entry(message: Value) -> Value {
    json!({"type": "message", "message": message})
}

fn calling(sent: i64, ids: &[&str]) -> Value {
    let calls: Value =
        ids.iter().map(|id| json!({"type": "toolCall", "id": id, "name": "read"})).collect();
    let usage = json!({"input": 10, "output": 1, "cacheRead": 0, "cacheWrite": 0});
    json!({"role": "assistant", "content": calls, "usage": usage, "timestamp": START + sent, "stopReason": "toolUse"})
}

fn result(id: &str, content: Value) -> Value {
    json!({"role": "toolResult", "toolCallId": id, "content": content, "isError": false})
}

fn active_sets(log: &str) -> Vec<Option<String>> {
    described(log, |event| match event.kind {
        EventKind::Toolset(set) => {
            Some(set.map(|set| set.tools.iter().map(|tool| tool.name.as_str()).collect()))
        }
        _ => None,
    })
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
fn the_tool_set_is_replayed_and_a_compaction_replaces_it() {
    let names = |names: &[&str]| names.iter().map(|name| json!({"name": name})).collect::<Value>();
    let log = lines([
        header(),
        entry(json!({"role": "system", "toolsAdded": names(&["a", "b"])})),
        entry(
            json!({"role": "system", "toolsRemoved": names(&["a", "b"]), "toolsAdded": names(&["b", "c"])}),
        ),
        json!({"type": "compaction", "systemMessage": {"toolsAdded": names(&["d"])}}),
        entry(calling(0, &[])),
    ]);
    assert_eq!(active_sets(&log), ["ab", "bc", "d"].map(|names| Some(names.to_owned())));
}

#[test]
fn a_resumed_stream_shows_only_changes_so_its_set_stays_unknown() {
    let change =
        json!({"role": "system", "sections": {"tools": "…"}, "toolsAdded": [{"name": "grep"}]});
    let ends =
        [change, calling(0, &[])].map(|message| json!({"type": "message_end", "message": message}));
    assert_eq!(active_sets(&lines([header()].into_iter().chain(ends))), []);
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
