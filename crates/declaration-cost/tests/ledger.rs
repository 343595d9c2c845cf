//! The ledger over small sessions, with answers worked by hand.
#![cfg(test)]

use bill::{BillFold, Billing, DeclarationSize, Family, Prices};
use declaration_cost::{Entry, Error, Inventory, Ledger, LedgerFold, Measurement};
use log_builder::{Answer, Call};
use serde_json::{Value, json};
use session_model::{Filter, Host, Logs, Timestamp, Tokens};

/// A Pi session whose context starts at 1000 tokens, and grows by what is said.
#[derive(Clone)]
struct Session {
    log: log_builder::Session,
    context: u64,
}

impl Session {
    fn new() -> Self {
        Self { log: log_builder::Session::new(Host::Pi, "s"), context: 1000 }
    }

    fn system(mut self, mut message: Value) -> Self {
        message["role"] = "system".into();
        self.log.entry(json!({"type": "message", "message": message}));
        self
    }

    fn declare(self, names: &[&str]) -> Self {
        self.system(json!({"toolsAdded": names.iter().map(|name| tool(name)).collect::<Value>()}))
    }

    fn answer(mut self, answer: Answer, added: u64) -> Self {
        self.log.answer(answer.tokens([self.context, 0, 1]));
        Self { context: self.context + 1 + added, ..self }
    }

    fn say(self) -> Self {
        self.answer(Answer::saying("Well."), 0)
    }

    /// A request that calls `name`, and a result of `tokens`.
    fn call(self, name: &str, tokens: u64) -> Self {
        self.answer(Answer::calling([Call::named(name, json!({})).giving("Some text.")]), tokens)
    }
}

fn tool(name: &str) -> Value {
    json!({"name": name, "description": "Does some things. ".repeat(20), "parameters": {}})
}

fn size(text: &str) -> f64 {
    DeclarationSize::of(text).tokens(Family::O200k)
}

/// The tokens of a tool's declaration over some requests.
fn declared(name: &str, requests: u64) -> u64 {
    (size(&tool(name).to_string()) * requests as f64).round() as u64
}

fn ledger(sessions: &[Session], filter: &Filter, assumed: Option<&Measurement>) -> Ledger {
    let folder = log_builder::folder(sessions.iter().map(|session| session.log.text())).unwrap();
    let folds = || (BillFold::default(), LedgerFold::default());
    let (corpus, records) = Logs::find([&folder]).unwrap().read(folds).unwrap();
    let (sizes, stays): (_, Vec<_>) = records.into_iter().unzip();
    let prices: Prices =
        "prices.model-a = { input = 1, cache_read = 1, output = 0 }".parse().unwrap();
    Ledger::new(&Billing::new(&corpus, sizes, &prices, filter), &stays, assumed)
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
fn a_server_is_charged_for_its_line_while_the_prompt_has_it() {
    let line = "- mcp__db: Plan before you query.\n";
    let list = |text: Value| json!({"sections": {"mcp_servers": text}});
    let session = Session::new().declare(&["grep"]);
    let session = session.system(list(format!("<mcp_servers>\n{line}</mcp_servers>").into()));
    let ledger = recorded(&[session.say().say().system(list(Value::Null)).say()]);
    let [server] = &ledger.servers[..] else { panic!("one server") };
    assert_eq!(
        (server.deferred_requests, server.deferred_tokens.0),
        (2, (size(line) * 2.0).round() as u64)
    );
    assert_eq!(Vec::from_iter(ledger.tools.iter().map(|tool| &*tool.name)), ["grep"]);
}

#[test]
fn a_result_is_carried_until_a_compaction() {
    let mut session = Session::new().declare(&["grep", "idle"]).call("grep", 40).say().say();
    session.log.compact("So far.");
    let ledger = recorded(&[session.say()]);

    let (grep, input) = (&ledger.tools[0], 1000 + 1041 + 1042 + 1043);
    assert_eq!(figures(&ledger.tools, "grep"), [4, declared("grep", 4), 1, 40, 80]);
    assert_eq!(ledger.coverage[0].input_tokens, Some(Tokens(input)));
    assert_eq!(grep.carried_share, Some(80.0 / input as f64));
    let millionths = [grep.declaration_usd, grep.calls_usd]
        .map(|usd| (usd.unwrap().dollars() * 1e6).round() as u64);
    assert_eq!(millionths, [declared("grep", 4), 82]);
    let never_called: Vec<_> = ledger.tools.iter().map(Entry::is_never_called).collect();
    assert_eq!(never_called, [false, true]);
}

#[test]
fn a_tool_is_paid_for_with_its_snippet_and_only_while_it_is_declared() {
    let sections = json!({"tools": "<tools>\n- late: Does things\n</tools>"});
    let change = json!({"toolsRemoved": [{"name": "early"}], "toolsAdded": [tool("late")], "sections": sections});
    let ledger = recorded(&[Session::new().declare(&["early"]).say().system(change).say().say()]);
    assert_eq!(figures(&ledger.tools, "early"), [1, declared("early", 1), 0, 0, 0]);
    let late = 2.0 * (size(&tool("late").to_string()) + size("- late: Does things\n"));
    assert_eq!(figures(&ledger.tools, "late"), [2, late.round() as u64, 0, 0, 0]);
}

#[test]
fn a_declaration_takes_more_tokens_of_a_model_that_needs_more() {
    let mut session = Session::new().declare(&["a"]);
    session.log.model("claude-opus-4-7");
    let expected = DeclarationSize::of(&tool("a").to_string()).tokens(Family::LaterClaude);
    assert_eq!(figures(&recorded(&[session.say()]).tools, "a")[1], expected.round() as u64);
}

#[test]
fn declarations_shrink_to_fit_the_prefix_unless_its_count_is_absurd() {
    let share = |context| {
        let ledger = recorded(&[Session { context, ..Session::new() }.declare(&["a"]).say()]);
        (ledger.tools[0].declaration_share, ledger.tools[0].declaration_usd.is_some())
    };
    assert_eq!([share(declared("a", 1) - 20), share(10)], [(Some(1.0), true), (None, false)]);
}

#[test]
fn a_result_on_an_abandoned_branch_is_carried_only_there() {
    let start = Session::new().declare(&["a", "b"]).call("a", 10);
    let mut session = start.clone().call("b", 7).say();
    session.log.back_to(&start.log);
    let ledger = recorded(&[Session { context: start.context, ..session }.say().say()]);
    assert_eq!(figures(&ledger.tools, "a"), [5, declared("a", 5), 1, 10, 40]);
    assert_eq!(figures(&ledger.tools, "b"), [5, declared("b", 5), 1, 7, 7]);
}

#[test]
fn a_fork_repeats_no_request_or_call_but_carries_the_results_again() {
    let original = Session::new().declare(&["a"]).call("a", 10).say();
    let fork = Session { log: original.log.fork("t"), ..original }.say().say();
    for sessions in [[original.clone(), fork.clone()], [fork, original]] {
        assert_eq!(figures(&recorded(&sessions).tools, "a"), [4, 2 * declared("a", 2), 1, 10, 30]);
    }
}

#[test]
fn a_server_sums_its_tools_and_counts_each_request_once() {
    let tools = ["mcp__db__query", "mcp__db__plan", "mcp__mail__send"];
    let ledger = recorded(&[Session::new().declare(&tools).call(tools[0], 5).say()]);
    assert_eq!(
        figures(&ledger.servers, "db"),
        [2, declared(tools[0], 2) + declared(tools[1], 2), 1, 5, 5]
    );
    assert!(ledger.servers[1].is_never_called());
}

#[test]
fn a_tool_that_any_log_shows_called_is_not_never_called() {
    let unrecorded =
        Session { log: log_builder::Session::new(Host::Pi, "t"), context: 1000 }.call("a", 5);
    let ledger = recorded(&[Session::new().declare(&["a"]).say(), unrecorded]);
    assert_eq!((ledger.tools[0].calls, ledger.tools[0].calls_elsewhere), (0, 1));
    assert!(!ledger.tools[0].is_never_called());
}

#[test]
fn a_filter_keeps_what_its_requests_carried() {
    let session = Session::new().declare(&["a"]).call("a", 10).say().say();
    let filter = Filter { since: Timestamp::parse(&log_builder::at(4000)), ..Filter::default() };
    assert_eq!(
        figures(&ledger(&[session], &filter, None).tools, "a"),
        [1, declared("a", 1), 0, 0, 10]
    );
}

#[test]
fn logs_without_declarations_need_a_measurement() {
    let session = Session::new().call("mcp__mine__query", 5).say();
    assert!(recorded(std::slice::from_ref(&session)).tools.is_empty());
    assert!(matches!(Inventory::read(session.log.text().as_bytes()), Err(Error::NothingRecorded)));

    let list = json!([tool("query"), tool("plan")]).to_string();
    let measurement = Inventory::read(list.as_bytes()).unwrap().measure();
    let ledger = ledger(&[session], &Filter::default(), Some(&measurement));
    assert_eq!(figures(&ledger.tools, "mcp__mine__query"), [2, declared("query", 2), 1, 5, 5]);
    assert_eq!(
        figures(&ledger.servers, "mine"),
        [2, declared("query", 2) + declared("plan", 2), 1, 5, 5]
    );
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
    let measurement = Inventory::read(session.log.text().as_bytes()).unwrap().measure();
    assert_eq!(measurement.tools.len(), 2);
    assert_eq!(
        (measurement.source.model.as_deref(), measurement.tools[0].wire_bytes),
        (Some("model-a"), None)
    );
}
