//! Captures of the real hosts.
#![cfg(test)]
#![cfg(feature = "live")]

use std::fs;
use std::time::Duration;

use agent_host::{Agent, Scope, Setup, ToolChoice, WaitLimit};
use declaration_cost::{Error, Inventory, Measurement, State};
use serde_json::{Value, json};
use session_model::{Bytes, Host};

fn capture(host: Host, setup: &Setup) -> Result<Measurement, Error> {
    Ok(Inventory::capture(&Agent::find(host)?, setup, &WaitLimit::default())?.measure())
}

fn choosing(add: &[&str], exclude: &[&str]) -> Setup {
    let owned = |names: &[&str]| names.iter().map(|&name| name.into()).collect();
    Setup {
        tools: ToolChoice { only: None, add: owned(add), exclude: owned(exclude) },
        ..Setup::default()
    }
}

/// The bytes of an Anthropic request's prompt and loaded declarations, worked out apart from the crate.
fn bytes_sent(request: &Value) -> Bytes {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let messages =
        list(&request["messages"]).into_iter().filter(|message| message["role"] == "system");
    let blocks =
        messages.flat_map(|message| list(&message["content"])).chain(list(&request["system"]));
    let tools = list(&request["tools"]).into_iter().filter(|tool| tool["defer_loading"] != true);
    let declarations = tools.map(|tool| {
        json!({"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}).to_string()
    });
    let texts = blocks.map(|block| block["text"].as_str().unwrap().to_owned());
    texts.chain(declarations).map(|text| Bytes::of(&text)).sum()
}

#[test]
#[ignore = "needs pi and claude"]
fn rows_add_up_to_the_request() {
    for host in [Host::Pi, Host::Claude] {
        let agent = Agent::find(host).unwrap();
        let sent =
            agent.capture(&Setup::default(), Scope::AsConfigured, &WaitLimit::default()).unwrap();
        let measurement = capture(host, &Setup::default()).unwrap();
        let rows: Bytes = measurement.tools.iter().map(|tool| tool.cost.bytes).sum();
        assert_eq!(rows + measurement.shared.bytes, bytes_sent(&sent.request), "{host}");
    }
}

#[test]
#[ignore = "needs pi, claude and codex"]
fn two_captures_are_equal_until_the_tools_differ() {
    for (host, tool) in [(Host::Pi, "write"), (Host::Claude, "Write"), (Host::Codex, "view_image")]
    {
        let fingerprint = |setup| capture(host, &setup).unwrap().fingerprint;
        let stock = fingerprint(Setup::default());
        assert_eq!(stock, fingerprint(Setup::default()), "{host}");

        let without = capture(host, &choosing(&[], &[tool])).unwrap();
        assert_ne!(stock, without.fingerprint, "{host}");
        assert_eq!((&*without.excluded[0].name, without.unknown_tools.len()), (tool, 0));
    }
}

#[test]
#[ignore = "needs pi and claude"]
fn tools_can_be_added_and_a_typo_is_reported() {
    for (host, tool, off_anyway) in [(Host::Pi, "grep", "ls"), (Host::Claude, "Grep", "Glob")] {
        let measurement = capture(host, &choosing(&[tool, "gerp"], &[off_anyway, "nope"])).unwrap();
        assert!(
            measurement.tools.iter().any(|it| it.name == tool && it.state == State::Declared),
            "{host}"
        );
        assert_eq!(measurement.unknown_tools, ["gerp", "nope"], "{host}");
    }
}

#[test]
#[ignore = "needs pi"]
fn an_extension_that_throws_or_hangs_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("broken.js");
    let setup = Setup { extensions: vec![path.clone()], ..Setup::default() };
    for source in [
        "throw new Error('no luck')",
        "export default (pi) => pi.on('session_start', () => { throw new Error('no luck') })",
    ] {
        fs::write(&path, source).unwrap();
        let error = capture(Host::Pi, &setup).unwrap_err();
        assert!(error.to_string().contains("no luck"), "{error}");
    }

    fs::write(&path, "export default () => new Promise((done) => setTimeout(done, 600000))")
        .unwrap();
    let wait_limit = WaitLimit { timeout: Duration::from_secs(2), ..WaitLimit::default() };
    let error =
        Inventory::capture(&Agent::find(Host::Pi).unwrap(), &setup, &wait_limit).unwrap_err();
    assert!(error.to_string().contains("no request within 2 s"), "{error}");
}
