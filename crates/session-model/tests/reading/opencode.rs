//! OpenCode's export, and its database.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rusqlite::{Connection, params};
use serde_json::{Value, json};
use session_model::{
    Corpus, ErrorKind, EventKind, Filter, Host, Kept, Logs, NotASession, Roles, read_events,
    read_file,
};

use crate::{answers_each_request, calls, counts, described, outcomes, prompts, tokens};

const START: i64 = 1_800_000_000_000;

fn user(at: i64, parts: Value) -> Value {
    json!({"info": {"id": format!("msg_{at}"), "role": "user", "time": {"created": START + at}}, "parts": parts})
}

fn typed(at: i64, text: &str) -> Value {
    user(at, json!([{"type": "text", "text": text}]))
}

fn step(mut parts: Vec<Value>, tokens: Value) -> Vec<Value> {
    parts.insert(0, json!({"type": "step-start"}));
    parts.push(json!({"type": "step-finish", "tokens": tokens, "cost": 0}));
    parts
}

fn message(at: i64, parts: Vec<Value>) -> Value {
    let time = json!({"created": START + at, "completed": START + at + 900});
    json!({"info": {"id": format!("msg_{at}"), "role": "assistant", "modelID": "m", "time": time, "finish": "stop"}, "parts": parts})
}

fn answer(at: i64, parts: Vec<Value>) -> Value {
    message(at, step(parts, json!({"input": 10, "output": 5, "cache": {"read": 0, "write": 0}})))
}

fn tool(name: &str, [start, end]: [i64; 2], mut state: Value) -> Value {
    state["status"] = if state.get("error").is_some() { "error" } else { "completed" }.into();
    state["time"] = json!({"start": START + start, "end": START + end});
    json!({"type": "tool", "tool": name, "callID": "call", "state": state})
}

fn export(created: i64, messages: &[Value]) -> String {
    let time = json!({"created": START + created});
    let info = json!({"id": format!("ses_{created}"), "version": "1.19.5", "directory": "/w", "time": time});
    format!("{:#}", json!({"info": info, "messages": messages}))
}

#[test]
fn a_completed_call_may_have_failed_or_never_run() {
    let shell = |output: &str, exit: Value| {
        tool("bash", [1, 2], json!({"output": output, "metadata": {"exit": exit}}))
    };
    let note = |text| format!("…\n\n<shell_metadata>\n{text}\n</shell_metadata>");
    let unknown =
        "The arguments provided to the tool are invalid: Model tried to call unavailable tool 'x'.";
    let log = export(
        0,
        &[answer(
            0,
            vec![
                shell("User aborted the command", 0.into()),
                shell("", 3.into()),
                shell(&note("stopped after exceeding timeout 5 ms."), Value::Null),
                shell(&note("User aborted the command"), Value::Null),
                tool("invalid", [1, 2], json!({"input": {"tool": "x"}, "output": unknown})),
                tool("edit", [1, 2], json!({"error": "Could not find oldString in the file."})),
                tool("edit", [1, 2], json!({"error": "The user rejected permission to use it."})),
            ],
        )],
    );
    assert_eq!(
        outcomes(&log),
        ["success", "failed", "failed", "denied", "rejected", "failed", "denied"]
    );
    assert_eq!(calls(&log)[4], "x");
    let kinds = described(&log, |event| match event.kind {
        EventKind::Result(result) => {
            Host::OpenCode.error_kind(result.outcome, &Host::OpenCode.output(result.text).to_str())
        }
        _ => None,
    });
    assert_eq!(kinds, [ErrorKind::UnknownTool, ErrorKind::EditMismatch, ErrorKind::Denied]);
}

#[test]
fn each_step_counts_and_reasoning_counts_once_in_either_convention() {
    let count = |output, total| json!({"input": 10, "output": output, "reasoning": 4, "total": total, "cache": {"read": 100, "write": 1}});
    let steps = [
        step(vec![], count(2, json!(117))),
        step(vec![], count(6, json!(117))),
        step(vec![], count(6, Value::Null)),
    ];
    assert_eq!(tokens(&[&export(0, &[message(0, steps.concat())])]), [30, 18, 300, 3].map(Some));
}

#[test]
fn a_fork_counts_only_what_it_adds() {
    let history = [typed(1, "Go"), answer(2, vec![tool("read", [3, 4], json!({"output": "a"}))])];
    let fork =
        export(5000, &[&history[..], &[answer(6000, vec![])]].concat()).replace("msg_", "msg_new");
    assert_eq!(counts(&[&fork, &export(0, &history)]), (2, 1, 20));
}

#[test]
fn the_hosts_own_messages_are_no_prompts_and_no_requests() {
    let synthetic = |at, text| user(at, json!([{"type": "text", "text": text, "synthetic": true}]));
    let mut summary = answer(5, vec![json!({"type": "text", "text": "So far."})]);
    summary["info"]["summary"] = true.into();
    let log = export(
        0,
        &[
            typed(1, "Go"),
            synthetic(2, "The user ran this"),
            message(3, vec![tool("bash", [3, 4], json!({"output": "a"}))]),
            user(4, json!([{"type": "compaction", "tail_start_id": "msg_2"}])),
            summary,
        ],
    );
    assert_eq!(prompts(&log), ["Typed Go", "Injected The user ran this"]);
    assert_eq!((crate::requests(&log), counts(&[&log])), (0, (1, 0, 10)));
    let lines = described(&log, |event| match event.kind {
        EventKind::Prompt(_) => Some(event.origin.line),
        EventKind::Kept(Kept::FromLine(line)) => Some(line),
        _ => None,
    });
    assert!(lines[0] < lines[1] && lines[1] == lines[2], "{lines:?}");
}

/// A database as the host keeps it open.
struct Database {
    folder: tempfile::TempDir,
    connection: Connection,
}

impl Database {
    fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("a #1?").tempdir().unwrap();
        let connection = Connection::open(folder.path().join("opencode.db")).unwrap();
        connection
            .execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 0;
                 CREATE TABLE session (id, parent_id, directory, version, permission, time_created);
                 CREATE TABLE message (id, session_id, time_created, data);
                 CREATE TABLE part (id INTEGER PRIMARY KEY, message_id, time_created, data);",
            )
            .unwrap();
        Self { folder, connection }
    }

    /// Each part's row is written 100 ms after its message's.
    fn add(&self, session: &str, parent: Option<&str>, version: &str, messages: &[Value]) {
        let run = |sql: &str, values: &[&dyn rusqlite::ToSql]| {
            self.connection.execute(sql, values).unwrap()
        };
        run(
            "INSERT INTO session VALUES (?, ?, '/w', ?, NULL, ?)",
            params![session, parent, version, START],
        );
        for message in messages {
            let (id, at) = (
                message["info"]["id"].as_str(),
                message["info"]["time"]["created"].as_i64().unwrap(),
            );
            run(
                "INSERT INTO message VALUES (?, ?, ?, ?)",
                params![id, session, at, message["info"].to_string()],
            );
            for part in message["parts"].as_array().unwrap() {
                run(
                    "INSERT INTO part VALUES (NULL, ?, ?, ?)",
                    params![id, at + 100, part.to_string()],
                );
            }
        }
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("opencode.db")
    }
}

fn read(path: &Path) -> Corpus {
    Logs::find([path]).unwrap().read(|| ()).unwrap().0
}

#[test]
fn each_session_is_a_log_and_a_subagents_subagent_works_for_the_top_one() {
    let database = Database::new();
    for (at, session, parent) in [
        (1, "ses_a", None),
        (2, "ses_b", Some("ses_a")),
        (3, "ses_c", Some("ses_b")),
        (4, "ses_d", Some("ses_d")),
    ] {
        database.add(session, parent, "1.19.5", &[answer(at, vec![])]);
    }
    let corpus = read(database.folder.path());
    let found = corpus.files.iter().map(|log| &log.conversations[0]);
    let found: Vec<_> = found.map(|one| (&*one.session, one.subagent.as_deref())).collect();
    assert_eq!(found[..3], [("ses_a", None), ("ses_a", Some("ses_b")), ("ses_a", Some("ses_c"))]);
    assert_eq!(
        Vec::from_iter(corpus.files.iter().map(|log| log.requests[0].origin.line)),
        [1, 2, 3, 4]
    );
}

#[test]
fn a_call_begins_with_its_row_and_an_older_commands_start_is_not_trusted() {
    for (version, called, duration) in [("1.19.5", 700, Some(100)), ("1.18.10", 100, None)] {
        let database = Database::new();
        database.add(
            "ses_a",
            None,
            version,
            &[answer(0, vec![tool("bash", [700, 800], json!({"output": ""}))])],
        );
        let mut found = Vec::new();
        let since = |at: Option<session_model::Timestamp>| at.map(|at| at.unix_millis() - START);
        read_file(database.path(), &Roles::new(), |event| match event.kind {
            EventKind::Output(output) => found.push(since(output.started)),
            EventKind::Call(_) => found.push(since(event.origin.at)),
            EventKind::Result(result) => found.push(result.duration.map(|took| took.0 as i64)),
            _ => {}
        })
        .unwrap();
        assert_eq!(found, [Some(100), Some(called), duration], "{version}");
    }
}

#[test]
fn a_database_in_use_is_read_as_committed_and_can_be_written_meanwhile() {
    let database = Database::new();
    database.add("ses_a", None, "1.19.5", &[typed(1, "Go"), answer(2, vec![])]);
    let files = || {
        ["opencode.db", "opencode.db-wal"].map(|name| {
            fs::metadata(database.folder.path().join(name)).unwrap().modified().unwrap()
        })
    };
    database.connection.execute_batch("BEGIN IMMEDIATE; DELETE FROM message").unwrap();
    let before = files();
    assert_eq!(read(&database.path()).history(&Filter::default()).requests().count(), 1);
    assert_eq!(files(), before);

    // With no time to wait, a write that was blocked would fail.
    let log = read_file(database.path(), &Roles::new(), |event| {
        if matches!(event.kind, EventKind::Prompt(_)) {
            database.connection.execute_batch("COMMIT; DELETE FROM part").unwrap();
        }
    });
    assert_eq!(log.unwrap().requests.len(), 1);
}

#[test]
#[cfg(unix)]
fn a_database_is_cached_only_while_its_journal_is_empty() {
    let (database, scratch) = (Database::new(), crate::cache::Scratch::new());
    let read = || {
        let corpus = scratch.read_from(&database.path());
        (corpus.history(&Filter::default()).requests().count(), corpus.cached)
    };
    let checkpoint = || database.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    database.add("ses_a", None, "1.19.5", &[answer(1, vec![])]);
    database.add("ses_b", None, "1.19.5", &[answer(2, vec![]), answer(3, vec![])]);
    assert_eq!([read(), read()], [(3, 0), (3, 0)]);
    checkpoint().unwrap();
    assert_eq!([read(), read()], [(3, 0), (3, 2)]);

    // Only the journal has this change.
    database.connection.execute_batch("DELETE FROM message WHERE id = 'msg_3'").unwrap();
    assert_eq!(read(), (2, 0));
    checkpoint().unwrap();
    assert_eq!(read(), (2, 0));
}

#[test]
fn a_closed_database_is_left_as_it_was_and_a_damaged_row_is_located() {
    let database = Database::new();
    database.add("ses_a", None, "1.19.5", &[typed(1, "Half"), typed(2, "Torn"), answer(3, vec![])]);
    let damage = r"UPDATE part SET data = replace(data, 'Half', '\ud83d'); UPDATE part SET data = '{' WHERE id = 2";
    database.connection.execute_batch(damage).unwrap();
    let (path, Database { folder, connection }) = (database.path(), database);
    drop(connection);
    let before = fs::read(&path).unwrap();

    let log = read(&path).files.remove(0);
    assert_eq!(
        (log.requests.len(), Vec::from_iter(log.skipped_lines.iter().map(|it| it.line))),
        (1, vec![2])
    );
    assert!(fs::read(&path).unwrap() == before && fs::read_dir(&folder).unwrap().count() == 1);

    let reason = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        read_file(&path, &Roles::new(), |_| {}).unwrap_err()
    };
    assert!(reason(&before[..200]).needs_attention());
    assert_eq!(
        read_events(&before[..], &Roles::new(), |_| {}).unwrap_err(),
        NotASession::StreamedDatabase
    );
}

#[test]
fn another_programs_database_is_foreign() {
    let database = Database::new();
    database.connection.execute_batch("DROP TABLE part").unwrap();
    assert_eq!(
        read_file(database.path(), &Roles::new(), |_| {}).unwrap_err(),
        NotASession::Foreign
    );
}

fn any_part() -> impl Strategy<Value = Value> {
    let time = || prop::sample::select(vec![Value::Null, 0.into(), START.into(), u64::MAX.into()]);
    ("step-start|step-finish|text|reasoning|tool|new", time(), time()).prop_map(|(kind, start, end)| {
        let (tokens, time) = (json!({"input": start, "output": end, "reasoning": end}), json!({"start": start, "end": end}));
        json!({"type": kind, "tool": "bash", "time": time, "tokens": tokens, "state": {"status": "completed", "time": time}})
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn parts_in_any_order_give_each_request_one_response(parts in prop::collection::vec(any_part(), 0..10)) {
        prop_assert!(answers_each_request(&export(0, &[message(0, parts)])));
    }
}
