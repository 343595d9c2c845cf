//! The stub as an HTTP client sees it. `agent-host` tests it against the real hosts.
#![cfg(test)]

use std::io::{BufRead, BufReader};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use session_model::{Millis, Tokens, Usage};
use stub_provider::{Api, Reply, Script, Served, StubProvider, ToolCall};
use ureq::http::Response;

fn post(stub: &StubProvider, path: &str, body: &Value) -> Response<ureq::Body> {
    let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build();
    let request = agent.new_agent().post(stub.url() + path).header("X-Api-Key", "dummy");
    request.send(body.to_string()).unwrap()
}

fn events(stub: &StubProvider, path: &str, body: &Value) -> Vec<Value> {
    let text = post(stub, path, body).into_body().read_to_string().unwrap();
    let data = text.lines().filter_map(|line| line.strip_prefix("data: "));
    data.map(|data| serde_json::from_str(data).unwrap_or_else(|_| data.into())).collect()
}

fn joined(events: &[Value], pointer: &str) -> String {
    events.iter().filter_map(|event| event.pointer(pointer)?.as_str()).collect()
}

fn full_reply() -> StubProvider {
    let usage = Usage {
        input: Tokens(5),
        output: Tokens(7),
        cache_read: Tokens(30),
        cache_write: Tokens(2),
    };
    let call = ToolCall::function("read", json!({"path": "é"}));
    let reply = Reply::new().thinking("Hmm.").text("ééé").call(call).usage(usage);
    StubProvider::start(Script::always(reply)).unwrap()
}

#[test]
fn streams_anthropic_messages() {
    let stub = full_reply();
    let events = events(&stub, "/v1/messages?beta=true", &json!({"model": "m"}));
    assert_eq!(joined(&events, "/delta/thinking"), "Hmm.");
    assert_eq!(joined(&events, "/delta/text"), "ééé");
    assert_eq!(joined(&events, "/delta/partial_json"), r#"{"path":"é"}"#);
    assert_eq!(joined(&events, "/delta/stop_reason"), "tool_use");
    assert_eq!(events[events.len() - 2]["usage"]["input_tokens"], 5);

    let [request] = &stub.requests()[..] else { panic!("one request was sent") };
    assert_eq!((request.api, request.model()), (Api::Messages, Some("m")));
    assert_eq!(request.header("X-API-KEY"), Some("dummy"));
}

#[test]
fn streams_chat_completions() {
    let events = events(&full_reply(), "/v1/chat/completions", &json!({}));
    assert_eq!(joined(&events, "/choices/0/delta/content"), "ééé");
    let arguments = joined(&events, "/choices/0/delta/tool_calls/0/function/arguments");
    assert_eq!(arguments, r#"{"path":"é"}"#);
    assert_eq!(events[events.len() - 2]["usage"]["prompt_tokens"], 37);
    assert_eq!(events.last().unwrap(), "[DONE]");
}

#[test]
fn streams_responses() {
    let events = events(&full_reply(), "/v1/responses", &json!({}));
    assert_eq!(joined(&events, "/delta"), r#"Hmm.ééé{"path":"é"}"#);
    let response = &events.last().unwrap()["response"];
    assert_eq!(response["output"][2]["arguments"], r#"{"path":"é"}"#);
    assert_eq!(response["usage"]["input_tokens"], 37);
}

#[test]
fn speaks_gemini_with_a_stream_or_without() {
    let stub = full_reply();
    let body = json!({
        "contents": [{"role": "user"}, {"role": "model"}, {"role": "user"}],
        "tools": [{"functionDeclarations": [{"name": "read"}]}],
    });
    let events = events(&stub, "/v1beta/models/m:streamGenerateContent?alt=sse", &body);
    assert_eq!(joined(&events, "/candidates/0/content/parts/0/text"), "Hmm.ééé");
    assert_eq!(joined(&events, "/candidates/0/content/parts/0/functionCall/args/path"), "é");
    assert_eq!(events.last().unwrap()["usageMetadata"]["promptTokenCount"], 37);

    let whole = post(&stub, "/v1beta/models/m:generateContent", &body).into_body().into_reader();
    let whole: Value = serde_json::from_reader(whole).unwrap();
    assert_eq!(whole["candidates"][0]["content"]["parts"][1]["text"], "ééé");

    let Served { request, usage, .. } = &stub.served()[0];
    assert_eq!((request.model(), request.turn(), request.declares("read")), (Some("m"), 1, true));
    assert_eq!(usage.map(|usage| [usage.input, usage.cache_write]), Some([Tokens(7), Tokens(0)]));
}

#[test]
fn tells_what_it_served() {
    let call = ToolCall::function("read", json!({}));
    let replies = [Reply::error(500, "broken"), Reply::new().call(call.clone())];
    let stub = StubProvider::start(Script::in_order(replies)).unwrap();
    for _ in 0..2 {
        post(&stub, "/v1/messages", &json!({}));
    }
    let [error, answer] = &stub.served()[..] else { panic!("two replies were served") };
    assert_eq!((error.usage, answer.usage.map(|usage| usage.input)), (None, Some(Tokens(100))));
    assert_eq!(answer.calls, [call]);
}

#[test]
fn a_retry_moves_on_in_order_but_keeps_its_turn() {
    let replies = || [Reply::error(429, "slow down").header("retry-after", "1"), Reply::new()];
    let in_order = StubProvider::start(Script::in_order(replies())).unwrap();
    let by_turn = StubProvider::start(Script::by_turn(replies())).unwrap();
    let first = json!({"input": [{"role": "user"}]});
    let status = |stub, body| post(stub, "/responses", body).status().as_u16();

    assert_eq!(post(&in_order, "/responses", &first).headers()["retry-after"], "1");
    assert_eq!([status(&in_order, &first), status(&in_order, &first)], [200, 200]);
    assert_eq!([status(&by_turn, &first), status(&by_turn, &first)], [429, 429]);

    let second = json!({"input": [
        {"role": "user"}, {"type": "reasoning"}, {"type": "function_call"},
        {"type": "function_call_output"},
    ]});
    assert_eq!(status(&by_turn, &second), 200);
    assert_eq!(by_turn.requests()[2].turn(), 1);
}

#[test]
fn other_paths_are_not_model_requests() {
    let stub = full_reply();
    assert_eq!(post(&stub, "/api/hello", &json!({})).status(), 404);
    assert!(stub.requests().is_empty());
}

#[test]
fn delays_add_up() {
    let wait = Millis(40);
    let reply = Reply::new().headers_after(wait).pause(wait).text("Hi.").lasting(wait);
    let stub = StubProvider::start(Script::always(reply)).unwrap();
    let start = Instant::now();
    events(&stub, "/v1/messages", &json!({}));
    assert!(start.elapsed() >= Duration::from_millis(120));
}

#[test]
fn a_stall_never_finishes_and_ends_with_the_provider() {
    let stub = StubProvider::start(Script::always(Reply::new().text("Hi.").stall())).unwrap();
    let body = post(&stub, "/v1/messages", &json!({})).into_body();
    let mut lines = BufReader::new(body.into_reader()).lines().map_while(Result::ok);
    assert!(lines.any(|line| line == "event: content_block_stop"));
    drop(stub);
    assert!(lines.all(|line| line != "event: message_stop"));
}
