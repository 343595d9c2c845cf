use std::collections::HashSet;

use log_builder::{Answer, Session, at, lines};
use serde_json::{Value, json};
use session_model::{EventKind, Host, Roles, read_events};

use super::{call, count, end, header, identities, inputs, line, output, said, start, typed};
use crate::{described, prompts, tokens};

/// A version 7 UUID, made at this millisecond.
fn id(millisecond: u16) -> String {
    format!("01900000-{millisecond:04x}-7000-8000-000000000000")
}

/// The header of a subagent that was forked at millisecond 50.
fn subagent(own_from: Option<u64>) -> Value {
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}});
    let meta = json!({"id": id(50), "source": source, "subagent_history_start_ordinal": own_from});
    line("session_meta", meta)
}

fn turn(id: &str, total: u64, used: u64) -> [Value; 5] {
    [start(id), typed(id), said(), count(total, used), end()]
}

fn numbered(mut records: Vec<Value>) -> Vec<Value> {
    (0..).zip(&mut records).for_each(|(ordinal, record)| record["ordinal"] = ordinal.into());
    records
}

fn conversations(records: Vec<Value>) -> usize {
    read_events(lines(records).as_bytes(), &Roles::new(), |_| {}).unwrap().conversations.len()
}

#[test]
fn a_fork_replays_its_parent_under_new_times() {
    let mut parent = Session::new(Host::Codex, "parent");
    parent.prompt("Go").answer(Answer::saying("Done"));
    let header = lines([line("session_meta", json!({"id": "fork"}))]);
    let fork = header + &parent.text().replace("2026-06-01", "2026-07-01");
    assert_eq!(tokens(&[&fork, parent.text()])[0], Some(100));
}

#[test]
fn a_fork_that_continues_its_parents_total_counts_only_its_own() {
    let header = line("session_meta", json!({"id": "fork", "forked_from_id": "parent"}));
    assert_eq!(tokens(&[&lines([header, count(900, 400), said(), count(950, 50)])])[0], Some(50));
}

#[test]
fn a_subagent_names_the_thread_that_spawned_it() {
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}});
    let log = lines([line("session_meta", json!({"id": "child", "source": source})), said()]);
    let conversation =
        read_events(log.as_bytes(), &Roles::new(), |_| {}).unwrap().conversations.remove(0);
    assert_eq!(
        (conversation.session.as_str(), conversation.subagent.as_deref()),
        ("parent", Some("child"))
    );
}

#[test]
fn a_repeated_header_resets_nothing() {
    let log = [
        header("a"),
        line("turn_context", json!({"model": "large"})),
        said(),
        count(10, 10),
        call("exec_command", json!({})),
        header("a"),
        count(10, 10),
        output("Exit code: 1"),
    ];
    let models = described(lines(log.clone()), |event| {
        matches!(event.kind, EventKind::Result(_)).then(|| event.model.map(str::to_owned))
    });
    assert_eq!(models, [Some("large".into())]);
    assert_eq!(inputs(log.clone()), [Some(10), None]);
    assert_eq!(conversations(log.into()), 1);
}

#[test]
fn piped_logs_are_conversations_of_their_own() {
    let mut later = said();
    later["timestamp"] = json!(at(5000));
    assert_eq!(conversations(vec![header("a"), said(), header("b"), said()]), 2);
    assert_eq!(conversations(vec![header("a"), later.clone(), header("a"), later]), 2);

    let replay = [header(&id(50)), header("parent"), start(&id(1)), header("parent"), said()];
    assert_eq!(conversations(replay.to_vec()), 1);
    assert_eq!(conversations([&replay[..], &[start(&id(60)), header("parent")]].concat()), 2);
}

#[test]
fn what_a_subagent_inherits_is_left_out() {
    let by_ordinal =
        [&[subagent(Some(6))][..], &turn("old", 10, 10), &turn("new", 30, 20)].concat();
    assert_eq!(inputs(numbered(by_ordinal.clone())), [Some(20)]);
    assert_eq!(prompts(lines(numbered(by_ordinal))), ["Brief new"]);

    let turns = [turn(&id(1), 10, 10), turn(&id(60), 30, 20)].concat();
    let by_age = [&[subagent(None), header("parent")][..], &turns].concat();
    assert_eq!(inputs(by_age), [Some(20)]);
    let migrated = [&[subagent(Some(99))][..], &turns].concat();
    assert_eq!(inputs(numbered(migrated)), [Some(20)]);
}

#[test]
fn a_fork_does_not_count_its_parents_only_request() {
    let fork = line("session_meta", json!({"id": "fork", "forked_from_id": "parent"}));
    assert_eq!(inputs([fork, typed("Go"), count(10, 10), said(), count(30, 20)]), [Some(20)]);
}

#[test]
fn imported_turns_are_left_out() {
    let log = [turn("external-import-turn-1", 0, 0), turn("own", 10, 10)].concat();
    assert_eq!(inputs(log.clone()), [Some(10)]);
    assert_eq!(prompts(lines(log)), ["Typed own"]);
}

#[test]
fn records_without_useful_ids_differ_and_still_meet_their_copies() {
    for call_id in [json!(null), json!("call_0"), json!("call_aaaaaaaaaaaaaaaaaaaaaaaa")] {
        let mut step = [call("exec_command", json!({"cmd": "ls"})), output("")];
        step.iter_mut().for_each(|record| record["payload"]["call_id"] = call_id.clone());
        let original =
            [&[header("a"), typed("Go")][..], &step, &step, &[typed("Go")], &step].concat();
        let found = identities(original.clone());
        assert_eq!(found.iter().collect::<HashSet<_>>().len(), 6, "{call_id}");

        let mut fork = [vec![header("b")], original].concat();
        fork.iter_mut().for_each(|record| record["timestamp"] = json!(at(9000)));
        assert_eq!(identities(fork), found);
    }
}
