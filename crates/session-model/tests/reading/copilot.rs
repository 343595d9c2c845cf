//! GitHub Copilot CLI's events.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use session_model::{ErrorKind, EventKind, Filter, Host, MissReason, Timestamp};

use crate::{answers_each_request, calls, corpus, counts, described, outcomes, prompts, tokens};

const START: i64 = 1_800_000_000_000;

type Line = (&'static str, Value);

/// A session with an event each second. An `agent` among an event's data moves to its envelope.
fn log(lines: impl IntoIterator<Item = Line>) -> String {
    let start = (
        "session.start",
        json!({"sessionId": "s", "selectedModel": "m", "context": {"cwd": "/w"}}),
    );
    let lines = (0..).zip([start].into_iter().chain(lines)).map(|(second, (kind, data))| {
        let at = Timestamp::from_unix_millis(START + second * 1000);
        json!({"type": kind, "agentId": data["agent"], "data": data, "id": format!("e{second}"), "timestamp": at})
    });
    lines.map(|line| format!("{line}\n")).collect()
}

fn used(input: u64, output: u64) -> Value {
    json!({"inputTokens": input + 30, "outputTokens": output, "cacheReadTokens": 20, "cacheWriteTokens": 10})
}

fn metered(input: u64) -> Line {
    ("session.usage_record", json!({"usage": used(input, 1)}))
}

fn say(text: &str) -> Line {
    ("assistant.message", json!({"content": text, "outputTokens": 1}))
}

fn call(name: &str, arguments: Value) -> Line {
    let requests = json!([{"toolCallId": "c", "name": name, "arguments": arguments}]);
    ("assistant.message", json!({"content": "", "model": "m", "toolRequests": requests}))
}

fn result(text: &str) -> Line {
    (
        "tool.execution_complete",
        json!({"toolCallId": "c", "success": true, "result": {"content": text}}),
    )
}

fn shutdown(requests: u64, usage: Value) -> Line {
    (
        "session.shutdown",
        json!({"modelMetrics": {"m": {"requests": {"count": requests}, "usage": usage}}}),
    )
}

#[test]
fn a_success_may_have_failed_and_a_failure_may_never_have_run() {
    let error = |message, code| {
        (
            "tool.execution_complete",
            json!({"toolCallId": "c", "success": false, "error": {"message": message, "code": code}}),
        )
    };
    let mut with_code = result("a");
    with_code.1["shellExecution"] = json!({"exitCode": 2});
    let ends = [
        ("bash", result("a\n<shellId: 1 completed with exit code 0>")),
        ("bash", with_code),
        ("bash", result("a\n<exited with exit code 1>")),
        ("view", result("a\n<exited with exit code 1>")),
        ("view", error("\"path\": Required", "failure")),
        ("edit", error("No match found", "failure")),
        ("edit", error("No.", "denied")),
    ];
    let log = log(ends.into_iter().flat_map(|(name, end)| [call(name, json!({})), end]));
    assert_eq!(
        outcomes(&log),
        ["success", "failed", "failed", "success", "rejected", "failed", "denied"]
    );
    let kinds = described(&log, |event| match event.kind {
        EventKind::Result(result) => {
            Host::Copilot.error_kind(result.outcome, &result.text.to_str())
        }
        _ => None,
    });
    assert_eq!(kinds, [ErrorKind::BadArguments, ErrorKind::EditMismatch]);
    assert_eq!(Host::Copilot.blamed_parameter("\"path\": Required"), Some("path"));
}

#[test]
fn a_command_in_the_background_fails_later_and_the_hosts_own_poll_is_no_call() {
    let shell = json!({"shellId": "7"});
    let mut hosts_poll = call("read_bash", shell.clone());
    hosts_poll.1["model"].take();
    let log = log([
        call("bash", json!({"command": "make"})),
        result("<command started in background with shellId: 7>"),
        (
            "system.notification",
            json!({"content": "Ended.", "kind": {"type": "shell_completed", "shellId": "7", "exitCode": 4}}),
        ),
        hosts_poll,
        result("\n<shellId: 7 completed with exit code 4>"),
        call("read_bash", shell),
        result("\n<shellId: 7 completed with exit code 4>"),
    ]);
    assert_eq!(calls(&log), ["bash", "0 success", "read_bash", "1 success"]);
    let rows = corpus(&[&log]).files.remove(0).calls;
    assert!(rows[0].result.unwrap().outcome.is_error() && rows[1].is_poll);
    assert_eq!(rows[1].continues.map(|call| call.index()), Some(0));
}

#[test]
fn usage_gives_the_next_answer_its_tokens_and_times_however_many_pieces_that_has() {
    let mut timed = metered(5);
    (timed.1["usage"]["duration"], timed.1["usage"]["outputTtftMs"]) = (900.into(), 200.4.into());
    let piece = |index| {
        ("assistant.message", json!({"content": "a", "chunkIndex": index, "chunkCount": 2}))
    };
    // The first request left no answer.
    let log = log([metered(100), timed, piece(0), piece(1), shutdown(2, used(999, 2))]);
    assert_eq!(tokens(&[&log]), [105, 2, 40, 20].map(Some));
    let times = described(&log, |event| match event.kind {
        EventKind::Request { sent } => sent,
        EventKind::Output(output) => output.started,
        _ => None,
    });
    assert_eq!(times, [1100, 1300].map(|at| Timestamp::from_unix_millis(START + at)));
}

#[test]
fn an_older_versions_totals_count_once_whether_or_not_a_resume_begins_them_again() {
    let twice = json!({"inputTokens": 660, "outputTokens": 3, "cacheReadTokens": 40, "cacheWriteTokens": 20});
    for last in [shutdown(1, used(500, 1)), shutdown(3, twice)] {
        let resume = ("session.resume", json!({}));
        let log = log([say("a"), say("b"), shutdown(2, used(100, 2)), resume, say("c"), last]);
        assert_eq!(tokens(&[&log]), [600, 3, 40, 20].map(Some));
        assert_eq!(corpus(&[&log]).intake().disagreements, []);
    }
}

#[test]
fn a_compactions_usage_is_beside_the_total_and_a_copy_of_the_log_adds_nothing() {
    let compaction =
        json!({"success": true, "summaryContent": "So far.", "compactionTokensUsed": used(7, 1)});
    let log = log([
        say("a"),
        ("session.compaction_complete", compaction),
        say("b"),
        shutdown(2, used(100, 2)),
    ]);
    assert_eq!(counts(&[&log, &log]), (3, 0, 107));
    assert!(corpus(&[&log]).history(&Filter::default()).requests().any(|it| it.follows_compaction));
}

#[test]
fn a_subagent_is_one_conversation_by_its_id_or_by_its_call() {
    let log = log([
        ("user.message", json!({"content": "Go"})),
        call("task", json!({})),
        ("subagent.started", json!({"agent": "x", "toolCallId": "c"})),
        ("user.message", json!({"agent": "x", "content": "Count", "source": "agent-s"})),
        ("assistant.message", json!({"content": "Six", "parentToolCallId": "c"})),
        result("Six"),
        ("user.message", json!({"content": "A skill", "source": "skill-pdf"})),
    ]);
    assert_eq!(prompts(&log), ["Typed Go", "Brief Count", "Injected A skill"]);
    assert_eq!(calls(&log), ["task", "0 success"]);
    let file = corpus(&[&log]).files.remove(0);
    assert_eq!((file.conversations.len(), file.requests[1].origin.conversation.index()), (2, 1));
}

#[test]
fn only_a_system_prompt_that_differs_is_a_reason_for_a_miss() {
    let log = log(["a", "a", "b"]
        .into_iter()
        .flat_map(|text| [("system.message", json!({"content": text})), say("Hi")]));
    let reasons = described(&log, |event| match event.kind {
        EventKind::Response(response) => Some(response.miss_reason),
        _ => None,
    });
    assert_eq!(reasons, [None, None, Some(MissReason::System)]);
}

fn any_line() -> impl Strategy<Value = Line> {
    let bare = [
        "assistant.turn_start",
        "assistant.turn_end",
        "abort",
        "session.error",
        "session.resume",
        "session.start",
        "system.notification",
    ];
    let piece =
        |index| ("assistant.message", json!({"content": "", "chunkIndex": index, "chunkCount": 2}));
    let others = [
        metered(1),
        say("a"),
        piece(0),
        piece(1),
        call("bash", json!({})),
        result(""),
        shutdown(u64::MAX, used(1, u64::MAX)),
    ];
    let lines = Vec::from_iter(bare.map(|kind| (kind, json!({}))).into_iter().chain(others));
    (prop::sample::select(lines), prop::option::of("[xy]")).prop_map(|(mut line, agent)| {
        line.1["agent"] = agent.into();
        line
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn events_in_any_order_give_each_request_one_response(lines in prop::collection::vec(any_line(), 0..20)) {
        prop_assert!(answers_each_request(&log(lines)));
    }
}
