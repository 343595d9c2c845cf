//! What oh-my-pi, OpenClaw and extensions add to Pi's format.

use log_builder::lines;
use serde_json::{Value, json};
use session_model::EventKind;

use crate::pi::{calling, entry, header, result};
use crate::{conversations, described, outcomes, prompts, requests, tokens};

fn call(id: &str, name: &str, arguments: Value) -> Value {
    let mut message = calling(0, &[]);
    message["content"] =
        json!([{"type": "toolCall", "id": id, "name": name, "arguments": arguments}]);
    entry(message)
}

fn detailed(id: &str, name: &str, details: Value) -> Value {
    entry(
        json!({"role": "toolResult", "toolCallId": id, "toolName": name, "content": [], "details": details, "isError": false}),
    )
}

fn done() -> Value {
    entry(
        json!({"role": "assistant", "content": [{"type": "text", "text": "Done"}], "stopReason": "stop"}),
    )
}

#[test]
fn side_requests_count_and_a_tasks_sum_of_its_transcripts_does_not() {
    let usage = |input| json!({"input": input, "cacheRead": 0});
    let log = lines([
        header(),
        call("1", "task", json!({})),
        detailed("1", "task", json!({"usage": usage(5)})),
        json!({"type": "model_usage", "id": "a", "usage": usage(100)}),
        json!({"type": "new_kind", "id": "b", "parentId": "a", "usage": usage(1000)}),
    ]);
    assert_eq!((tokens(&[&log])[0], requests(&log)), (Some(1110), 1));
}

#[test]
fn receipts_and_notices_are_no_answers() {
    let notices = ["delivery-mirror", "gateway-injected"].map(|model| {
        let mut notice = done();
        notice["message"]["model"] = model.into();
        notice
    });
    assert_eq!(requests(lines([header(), done()].into_iter().chain(notices))), 1);
}

#[test]
fn a_failure_that_only_the_details_show_counts() {
    let cases = [
        (json!({"status": "error", "error": "gone"}), "failed"),
        (
            json!({"status": "error", "error": format!("exec denied: {}", "no ".repeat(200))}),
            "denied",
        ),
        (json!({"error": "long ".repeat(200)}), "failed"),
        (
            json!({"status": "completed", "exitCode": 2, "aggregated": "long ".repeat(200)}),
            "failed",
        ),
        (json!({"status": "completed", "exitCode": 0, "error": null}), "success"),
        (json!({"ok": false}), "failed"),
        (json!({"ok": true, "status": "killed"}), "success"),
        (json!({"status": "forbidden"}), "denied"),
        (json!({"status": "approval-pending"}), "unknown"),
    ];
    for (details, expected) in cases {
        let log =
            lines([header(), call("1", "exec", json!({})), detailed("1", "exec", details.clone())]);
        assert_eq!(outcomes(log), [expected], "{details}");
    }
}

#[test]
fn a_command_that_fails_during_a_poll_is_the_one_that_failed() {
    let poll = |id| call(id, "process", json!({"action": "poll", "sessionId": "p"}));
    let ended = json!({"status": "failed", "sessionId": "p", "exitCode": 3});
    let log = lines([
        header(),
        call("1", "exec", json!({"command": "make"})),
        detailed("1", "exec", json!({"status": "running", "sessionId": "p"})),
        poll("2"),
        detailed("2", "process", ended.clone()),
        poll("3"),
        detailed("3", "process", ended),
    ]);
    let story = described(&log, |event| match event.kind {
        EventKind::Call(call) => Some(format!("continues {}", call.continues?.index())),
        EventKind::LateEnd { call, outcome } => Some(format!("{} {}", call.index(), outcome.id())),
        _ => None,
    });
    assert_eq!(story, ["continues 0", "0 failed", "continues 0"]);
    assert_eq!(outcomes(log), ["success"; 3]);
}

#[test]
fn a_patch_names_every_file_in_either_form() {
    for (name, patch) in [
        (
            "apply_patch",
            "*** Begin Patch\n*** Update File: a\n+[x#y]\n*** Add File: b\n*** End Patch",
        ),
        ("edit", "[a#1F2E]\n+[x#y]\n[b#77AA]\n"),
    ] {
        let files =
            described(lines([header(), call("1", name, json!({"input": patch}))]), |event| {
                match event.kind {
                    EventKind::Call(call) => {
                        Some(format!("{} {}", call.path?, call.more_paths.concat()))
                    }
                    _ => None,
                }
            });
        assert_eq!(files, ["a b"]);
    }
}

#[test]
fn the_hosts_text_is_a_wake_up_only_if_it_begins_a_turn() {
    let user = |text| entry(json!({"role": "user", "content": text}));
    let note = |text| json!({"type": "custom_message", "content": text});
    let log = lines([
        header(),
        note("before"),
        user("Go"),
        entry(calling(0, &["1"])),
        entry(result("1", json!([]))),
        entry(json!({"role": "user", "content": "during", "synthetic": true})),
        done(),
        note("job ended"),
        done(),
        user("[Tue 2026-05-05 09:00 UTC] [cron:7] Water"),
        done(),
        entry(
            json!({"role": "user", "content": "Report", "provenance": {"kind": "inter_session"}}),
        ),
        done(),
        note("after"),
    ]);
    assert_eq!(
        prompts(log),
        [
            "Injected before",
            "Typed Go",
            "Injected during",
            "WakeUp job ended",
            "WakeUp [Tue 2026-05-05 09:00 UTC] [cron:7] Water",
            "WakeUp Report",
            "Injected after",
        ]
    );
}

#[test]
fn a_transcript_below_a_sessions_folder_is_its_subagent() {
    let session = |id| {
        lines([json!({"type": "title"}), json!({"type": "session", "id": id, "cwd": "/w"}), done()])
    };
    let found = conversations(&[
        ("main.jsonl", session("top")),
        ("main/Scout.jsonl", session("kid")),
        ("main/Scout/Deep.jsonl", session("grandkid")),
        ("main/2026-01-02T03-04-05-006Z_own.jsonl", session("own")),
        ("2026-01-02T03-04-05-006Z_gone/run/0/session.jsonl", session("orphan")),
    ]);
    assert_eq!(
        found,
        ["top in /w", "top/kid in /w", "top/grandkid in /w", "own in /w", "gone/orphan in /w"]
    );
}

#[test]
fn a_subagent_with_no_file_of_its_own_is_read_from_its_result() {
    let usage = json!({"input": 100});
    let runs = json!([
        {"messages": [{"role": "user", "content": "Count"}, calling(7, &["1"]), result("1", json!("long ".repeat(200)))], "usage": usage},
        {"usage": usage},
        {"usage": usage, "sessionFile": "/kept.jsonl"},
    ]);
    let mut report = detailed("1", "subagent", json!({"results": runs}));
    report["message"]["usage"] = json!({"input": 210});
    let log = lines([header(), call("1", "subagent", json!({})), report]);
    let results = described(&log, |event| match event.kind {
        EventKind::Result(result) => {
            Some((result.call.index(), event.conversation.subagent.is_some()))
        }
        _ => None,
    });
    assert_eq!(results, [(1, true), (0, false)]);
    assert_eq!((prompts(&log), tokens(&[&log])[0]), (vec!["Brief Count".into()], Some(120)));
}
