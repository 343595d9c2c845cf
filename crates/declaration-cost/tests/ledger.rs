//! The ledger over small Pi sessions, with answers worked by hand.
#![cfg(test)]

use std::fs;

use declaration_cost::{Entry, Error, Inventory, Ledger, LedgerFold, Measurement};
use serde_json::{Value, json};
use session_model::{Filter, Logs, Timestamp, Tokens};

/// A Pi session. Entry `n` has the id `n`, and is stamped `n` seconds in.
#[derive(Clone)]
struct Session {
    entries: Vec<Value>,
    parent: Option<String>,
}

impl Session {
    fn new() -> Self {
        Self {
            entries: vec![json!({"type": "session", "version": 3, "id": "s", "cwd": "/p"})],
            parent: None,
        }
    }

    fn entry(mut self, mut entry: Value) -> Self {
        let n = self.entries.len();
        entry["id"] = n.to_string().into();
        entry["parentId"] = self.parent.replace(n.to_string()).into();
        entry["timestamp"] = format!("2027-01-01T00:00:{n:02}Z").into();
        self.entries.push(entry);
        self
    }

    fn message(self, message: Value) -> Self {
        self.entry(json!({"type": "message", "message": message}))
    }

    /// Declares tools of 100 tokens each.
    fn declare(self, names: &[&str]) -> Self {
        let tools: Vec<_> = names.iter().map(|name| tool(name)).collect();
        self.message(json!({"role": "system", "toolsAdded": tools}))
    }

    fn answer(self, content: Value) -> Self {
        let usage = json!({"input": 100, "cacheRead": 900, "cacheWrite": 0, "output": 1});
        self.message(json!({"role": "assistant", "model": "m", "content": content, "usage": usage}))
    }

    fn say(self) -> Self {
        self.answer(json!([{"type": "text", "text": "Well."}]))
    }

    /// A request that calls `name`, and a result of `tokens`.
    fn call(self, name: &str, tokens: usize) -> Self {
        let id = format!("call{}", self.entries.len());
        let content = json!([{"type": "text", "text": "é".repeat(tokens * 4)}]);
        self.answer(json!([{"type": "toolCall", "id": id, "name": name, "arguments": {}}])).message(
            json!({"role": "toolResult", "toolCallId": id, "toolName": name, "content": content}),
        )
    }

    fn back_to(self, entry: usize) -> Self {
        Self { parent: Some(entry.to_string()), ..self }
    }

    fn text(&self) -> String {
        self.entries.iter().map(|entry| format!("{entry}\n")).collect()
    }
}

fn tool(name: &str) -> Value {
    json!({"name": name, "description": "x".repeat(356 - name.len()), "parameters": {}})
}

fn ledger(sessions: &[Session], filter: &Filter, assumed: Option<&Measurement>) -> Ledger {
    let folder = tempfile::tempdir().unwrap();
    for (n, session) in sessions.iter().enumerate() {
        fs::write(folder.path().join(format!("{n}.jsonl")), session.text()).unwrap();
    }
    let fold = if assumed.is_some() { LedgerFold::keeping_unrecorded } else { LedgerFold::default };
    let (corpus, records) = Logs::find([&folder]).unwrap().read(fold).unwrap();
    Ledger::new(&corpus, records, filter, assumed)
}

fn recorded(sessions: &[Session]) -> Ledger {
    ledger(sessions, &Filter::default(), None)
}

/// Requests, declaration tokens, calls, result tokens and carried tokens.
fn figures(entries: &[Entry], name: &str) -> [u64; 5] {
    let it = entries.iter().find(|entry| entry.name == name).unwrap();
    [
        it.declared_requests,
        it.declaration_tokens.0,
        it.calls,
        it.result_tokens.0,
        it.carried_result_tokens.0,
    ]
}

#[test]
fn a_result_is_carried_until_a_compaction() {
    let session = Session::new().declare(&["grep", "idle"]).call("grep", 40).say().say();
    let ledger =
        recorded(&[session.entry(json!({"type": "compaction", "summary": "So far."})).say()]);

    assert_eq!(figures(&ledger.tools, "grep"), [4, 400, 1, 40, 80]);
    assert_eq!(ledger.coverage[0].input_tokens, Some(Tokens(4000)));
    assert_eq!(
        (ledger.tools[0].declaration_share, ledger.tools[0].carried_share),
        (Some(0.1), Some(0.02))
    );
    let never_called: Vec<_> = ledger.tools.iter().map(Entry::is_never_called).collect();
    assert_eq!(never_called, [false, true]);
}

#[test]
fn a_tool_is_paid_for_with_its_snippet_and_only_while_it_is_declared() {
    let sections = json!({"tools": "<tools>\n- late: Does things\n</tools>"});
    let session = Session::new().declare(&["early"]).say().message(json!({
        "role": "system", "toolsRemoved": [{"name": "early"}], "toolsAdded": [tool("late")], "sections": sections,
    }));
    let ledger = recorded(&[session.say().say()]);
    assert_eq!(figures(&ledger.tools, "early"), [1, 100, 0, 0, 0]);
    assert_eq!(figures(&ledger.tools, "late"), [2, 210, 0, 0, 0]);
}

#[test]
fn a_result_on_an_abandoned_branch_is_carried_only_there() {
    let session = Session::new().declare(&["a", "b"]).call("a", 10).call("b", 7).say();
    let ledger = recorded(&[session.back_to(3).say().say()]);
    assert_eq!(figures(&ledger.tools, "a"), [5, 500, 1, 10, 40]);
    assert_eq!(figures(&ledger.tools, "b"), [5, 500, 1, 7, 7]);
}

#[test]
fn a_fork_repeats_no_request_or_call_but_carries_the_results_again() {
    let original = Session::new().declare(&["a"]).call("a", 10).say();
    let mut fork = original.clone().say().say();
    fork.entries[0]["parentSession"] = "/elsewhere.jsonl".into();
    for sessions in [[original.clone(), fork.clone()], [fork, original]] {
        assert_eq!(figures(&recorded(&sessions).tools, "a"), [4, 400, 1, 10, 30]);
    }
}

#[test]
fn a_server_sums_its_tools_and_counts_each_request_once() {
    let tools = ["mcp__db__query", "mcp__db__plan", "mcp__mail__send"];
    let ledger = recorded(&[Session::new().declare(&tools).call("mcp__db__query", 5).say()]);
    assert_eq!(figures(&ledger.servers, "db"), [2, 400, 1, 5, 5]);
    assert!(ledger.servers[1].is_never_called());
}

#[test]
fn a_share_above_the_whole_input_is_unknown() {
    let ledger = recorded(&[Session::new().declare(&["a"]).call("a", 2001).say()]);
    assert_eq!(
        (ledger.tools[0].declaration_share, ledger.tools[0].carried_share),
        (Some(0.1), None)
    );
}

#[test]
fn a_filter_keeps_what_its_requests_carried() {
    let session = Session::new().declare(&["a"]).call("a", 10).say().say();
    let filter = Filter { since: Timestamp::parse("2027-01-01T00:00:05Z"), ..Filter::default() };
    assert_eq!(figures(&ledger(&[session], &filter, None).tools, "a"), [1, 100, 0, 0, 10]);
}

#[test]
fn logs_without_declarations_need_a_measurement() {
    let session = Session::new().call("mcp__mine__query", 5).say();
    assert!(recorded(std::slice::from_ref(&session)).tools.is_empty());
    assert!(matches!(Inventory::read(session.text().as_bytes()), Err(Error::NothingRecorded)));

    let list = json!([tool("query"), tool("plan")]).to_string();
    let measurement = Inventory::read(list.as_bytes()).unwrap().measure();
    let ledger = ledger(&[session], &Filter::default(), Some(&measurement));
    assert_eq!(figures(&ledger.tools, "mcp__mine__query"), [2, 200, 1, 5, 5]);
    assert_eq!(figures(&ledger.servers, "mine"), [2, 400, 1, 5, 5]);
    assert!(ledger.tools.iter().all(|entry| entry.assumed));
    assert_eq!(ledger.coverage[0].assumed_requests, 2);
}

#[test]
fn what_a_log_records_beats_a_measurement() {
    let measurement = Inventory::read(json!([tool("b")]).to_string().as_bytes()).unwrap().measure();
    let ledger =
        ledger(&[Session::new().declare(&["a"]).say()], &Filter::default(), Some(&measurement));
    let rows: Vec<_> = ledger.tools.iter().map(|entry| (&*entry.name, entry.assumed)).collect();
    assert_eq!(rows, [("a", false)]);
}

#[test]
fn a_log_is_measured_by_its_last_set() {
    let session = Session::new().declare(&["a"]).say().declare(&["b"]).say();
    let measurement = Inventory::read(session.text().as_bytes()).unwrap().measure();
    assert_eq!(measurement.total.tokens_estimate, Tokens(200));
    assert_eq!(
        (measurement.source.model.as_deref(), measurement.tools[0].wire_bytes),
        (Some("m"), None)
    );
}
