use log_builder::lines;
use serde_json::{Value, json};
use session_model::EventKind;

use super::{event, inputs, line, said, start, typed, user};
use crate::{described, prompts};

/// How a turn opens.
fn opening(records: impl IntoIterator<Item = Value>) -> Vec<String> {
    described(lines(records.into_iter().chain([said()])), |event| match event.kind {
        EventKind::TurnStart => Some("start".into()),
        EventKind::Prompt(prompt) => Some(format!("{:?}", prompt.kind)),
        _ => None,
    })
}

fn mail(author: &str, recipient: &str) -> Value {
    line(
        "response_item",
        json!({"type": "agent_message", "author": author, "recipient": recipient}),
    )
}

#[test]
fn a_prompt_counts_once_however_it_is_logged() {
    let log = [
        user("<environment_context>"),
        user("# AGENTS.md instructions"),
        user("One"),
        typed("One"),
        said(),
        user("A warning"),
        user("Two"),
        typed("Two"),
    ];
    assert_eq!(prompts(lines(log)), ["Typed One", "Typed Two"]);
    assert_eq!(prompts(lines([user("Only an item")])), ["Typed Only an item"]);
}

#[test]
fn what_the_host_writes_is_no_prompt() {
    let mut labelled = user("Plain words");
    labelled["payload"]["internal_chat_message_metadata_passthrough"] =
        json!({"content_item_kinds": ["weather.report"]});
    let log = [
        user("<recommended_plugins>\n- a"),
        user("<external_editor>a"),
        user("Warning: apply_patch was requested via a shell"),
        user("<new_kind>a</new_kind>"),
        labelled,
        user("<b>Mine</b>"),
        typed("<b>Mine</b>"),
    ];
    assert_eq!(prompts(lines(log)), ["Typed <b>Mine</b>"]);
}

#[test]
fn a_turn_that_the_host_starts_opens_with_a_wake_up() {
    let instruction = line("response_item", json!({"type": "message", "role": "developer"}));
    let causes = [
        vec![user("<codex_internal_context source=\"goal\">a")],
        vec![user("<goal_context>a")],
        vec![user("<hook_prompt hook_run_id=\"1\">a")],
        vec![user("<heartbeat>a"), typed("<heartbeat>a")],
        vec![typed("Automation: Tidy\nAutomation ID: tidy")],
        vec![instruction],
    ];
    for cause in causes {
        assert_eq!(opening([vec![start("t")], cause.clone()].concat()), ["WakeUp"], "{cause:?}");
    }
    let attribution = json!({"turn_trigger": "automation_cron"});
    let scheduled = event(json!({"type": "task_started", "turn_attribution": attribution}));
    assert_eq!(opening([scheduled, user("Tidy"), typed("Tidy")]), ["WakeUp"]);
    assert_eq!(opening([start("t"), mail("/root/kid", "/root")]), ["SubagentReport"]);
}

#[test]
fn a_turn_that_a_person_starts_stays_theirs() {
    let queued = user("<subagent_notification>a");
    assert_eq!(opening([start("t"), queued, typed("Go")]), ["start", "Typed"]);
    assert_eq!(opening([start("a compaction")]), ["start"]);
    assert_eq!(opening([user("<codex_internal_context source=\"user_goal\">a")]), ["Command"]);
}

#[test]
fn mail_from_above_is_a_brief() {
    assert_eq!(opening([start("t"), mail("/root", "/root/kid")]), ["start", "Brief"]);
}

#[test]
fn mail_in_the_models_name_is_no_answer() {
    let mut relayed = said();
    relayed["payload"]["content"] =
        json!({"author": "/root/kid", "recipient": "/root"}).to_string().into();
    assert_eq!(prompts(lines([relayed.clone()])), ["SubagentReport"]);
    assert_eq!(inputs([relayed]), []);
}
