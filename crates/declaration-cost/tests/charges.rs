//! Charging the tools of saved requests and lists.
#![cfg(test)]

use declaration_cost::{Caveat, Charge, Error, Inventory, Measurement, Selection, State};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use session_model::{Bytes, Tokens};

const LOOK: &str = r#"{"name":"look","description":"Looks é.","parameters":{"z":1,"a":2}}"#;

fn inventory(body: &Value) -> Inventory {
    Inventory::read(body.to_string().as_bytes()).unwrap()
}

fn measure(body: &Value) -> Measurement {
    inventory(body).measure()
}

fn charge<'a>(measurement: &'a Measurement, name: &str) -> &'a Charge {
    measurement.tools.iter().find(|tool| tool.name == name).unwrap()
}

fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "input_schema": {}})
}

fn request(system: &str, tools: &[Value]) -> Value {
    json!({"model": "m", "system": system, "messages": [], "tools": tools})
}

#[test]
fn every_envelope_gives_the_same_declaration() {
    let schema = json!({"z": 1, "a": 2});
    let with =
        |key: &str| json!({"strict": true, key: schema, "description": "Looks é.", "name": "look"});
    let chat = json!({"type": "function", "function": with("parameters")});
    let prompt = |role| json!({"role": role, "content": [{"text": "Be kind."}]});
    let hello = json!({"role": "user", "content": "Hello"});
    let added = json!({"type": "additional_tools", "tools": [with("format")]});
    for (wire, body, shared) in [
        (with("input_schema"), request("Be kind.", &[with("input_schema")]), 8),
        (chat.clone(), json!({"messages": [prompt("system"), hello], "tools": [chat]}), 8),
        (with("format"), json!({"model": "m", "input": [added, prompt("developer"), hello]}), 8),
        (
            with("parameters"),
            json!({"model": "m", "instructions": "Be kind.", "input": "Hello", "tools": [with("parameters")]}),
            8,
        ),
        (with("inputSchema"), json!({"result": {"tools": [with("inputSchema")]}}), 0),
        (with("inputSchema"), json!([with("inputSchema")]), 0),
    ] {
        let measurement = measure(&body);
        let look = charge(&measurement, "look");
        assert_eq!(look.declaration, Bytes::of(LOOK), "{body}");
        assert_eq!(look.wire_bytes, Some(Bytes::of(&wire.to_string())));
        // 68 bytes are 67 characters.
        assert_eq!((look.cost.bytes, look.cost.tokens_estimate), (Bytes(68), Tokens(17)));
        assert_eq!(
            (measurement.shared.bytes, measurement.total.bytes),
            (Bytes(shared), Bytes(68 + shared))
        );
    }
}

#[test]
fn a_nameless_tool_is_its_type_and_a_namespace_is_flattened() {
    let search = json!({"type": "web_search", "live": false});
    let files = json!({"type": "namespace", "name": "mcp__files", "description": "Files.", "tools": [tool("open", "")]});
    let plain = json!({"type": "namespace", "name": "functions", "description": "", "tools": [tool("run", "")]});
    let measurement = measure(&json!({"model": "m", "input": [], "tools": [search, files, plain]}));

    let names: Vec<_> = measurement.tools.iter().map(|tool| &*tool.name).collect();
    assert_eq!(names, ["web_search", "mcp__files", "mcp__files__open", "run"]);
    assert_eq!(measurement.tools[0].declaration, Bytes::of(&search.to_string()));
    assert_eq!(measurement.servers[0].name, "files");
    assert_eq!(measurement.servers[0].tools, ["mcp__files__open"]);
}

#[test]
fn snippets_and_guidelines_leave_the_shared_prompt() {
    let prompt = "<tools>\n- a: First\n- b: Second\n- c: Gone\n</tools>\n\n<rules>\n- Both.\n- Only b,\nat length.\n- Be brief.\n</rules>\n- a: no snippet";
    let mut inventory = inventory(&request(prompt, &[tool("a", ""), tool("b", "")]));
    let unattributed = inventory.measure();
    assert_eq!(unattributed.caveats, [Caveat::GuidelinesUnattributed]);
    assert_eq!(
        (unattributed.tools[0].snippet, unattributed.tools[0].guidelines),
        (Bytes(11), None)
    );

    let (of_a, of_b) =
        (["Both.".to_owned()], ["Both.".to_owned(), " Only b,\nat length. ".to_owned()]);
    inventory.attribute_guidelines([("a", &of_a[..]), ("b", &of_b[..])]);
    let measurement = inventory.measure();
    assert_eq!(charge(&measurement, "a").guidelines, Some(Bytes::of("- Both.\n")));
    assert_eq!(charge(&measurement, "b").guidelines, Some(Bytes::of("- Only b,\nat length.\n")));
    assert_eq!(measurement.total.bytes, unattributed.total.bytes);
}

#[test]
fn a_deferred_tool_costs_its_line_now_and_its_declaration_once_loaded() {
    let deferred = |name| json!({"name": name, "input_schema": {}, "defer_loading": true});
    let prompt = "The following deferred tools exist:\nmcp__db__query\n\nMore\n<tools>\nDeferred tool namespaces:\n- goals: Aims.\n</tools>";
    let mut body = request(
        prompt,
        &[
            deferred("later"),
            deferred("found"),
            deferred("a_placeholder"),
            deferred("DeferredToolPlaceholder"),
        ],
    );
    let reference = json!({"type": "tool_reference", "tool_name": "found"});
    body["messages"] =
        json!([{"role": "user", "content": [{"type": "tool_result", "content": [reference]}]}]);

    let measurement = measure(&body);
    let rows = measurement.tools.iter().map(|tool| {
        (&*tool.name, tool.state, tool.cost.bytes.0, tool.loaded.map(|cost| cost.bytes.0))
    });
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            ("later", State::Deferred, 0, Some(32)),
            ("found", State::Declared, 32, None),
            ("a_placeholder", State::Deferred, 0, Some(40)),
            ("mcp__db__query", State::Deferred, 15, None),
            ("goals", State::Deferred, 15, None),
        ]
    );
}

#[test]
fn a_server_is_charged_for_its_instructions_in_either_place_that_claude_code_puts_them() {
    let list = "The following deferred tools exist:\nmcp__my_db__query\n";
    let block = "# MCP Server Instructions\n\nObey.\n\n## my db\nPlan first.";
    let reminder = format!("<system-reminder>\n{block}\n</system-reminder>");
    let mut for_older_model = request(list, &[]);
    for_older_model["messages"] =
        json!([{"role": "user", "content": [{"text": reminder}, {"text": "Hi"}]}]);
    for (body, added) in [
        (request(&format!("{list}\n{block}"), &[]), format!("\n\n{block}")),
        (for_older_model, reminder),
    ] {
        let measurement = measure(&body);
        assert_eq!(charge(&measurement, "mcp__my_db").instructions, Bytes::of(&added));
        assert_eq!(measurement.servers[0].tools, ["mcp__my_db__query"]);
        assert_eq!(measurement.servers[0].cost.bytes, Bytes::of(&added) + Bytes(18));
    }
}

#[test]
fn a_declaration_is_priced_for_a_thousand_requests_that_read_it_from_the_cache() {
    let mut inventory = inventory(&request("Be kind.", &[tool("a", "Does things.")]));
    assert_eq!(inventory.measure().total.usd_per_1000_requests, None);
    inventory.set_prices("prices.m = { input = 10, cache_read = 2, output = 1 }".parse().unwrap());
    let Charge { cost, .. } = inventory.measure().tools.remove(0);
    assert_eq!(cost.usd_per_1000_requests.unwrap().dollars(), cost.tokens.0 as f64 / 500.0);
}

#[test]
fn parts_are_listed_costliest_first() {
    let properties = json!({"a": {}, "b": {"description": "word ".repeat(10)}});
    let description = "Runs.\n### `inner`\nA nested tool's text.";
    let body = json!([{"name": "t", "description": description, "parameters": {"properties": properties}}]);
    let parts = measure(&body).tools.remove(0).parts;
    let parts: Vec<_> = parts.iter().map(|part| (&*part.place, part.bytes.0)).collect();
    assert_eq!(
        parts,
        [
            ("$.properties.b", 74),
            ("description of inner", 31),
            ("$.properties.a", 8),
            ("description", 7)
        ]
    );
}

#[test]
fn cross_references_are_whole_case_sensitive_words_and_dangling_ones_come_first() {
    let schema = json!({"properties": {"default": {"anyOf": [{"description": "From ls."}]}}, "default": {"description": "ls"}});
    let mut inventory = inventory(&request(
        "<tools>\n- ls: Not grep\n</tools>",
        &[
            tool("grep", "Not Ls, tools, ls_all or éls. This grep is itself."),
            tool("ls", ""),
            json!({"name": "sg", "description": "Like ast-grep.", "input_schema": schema}),
            tool("mcp__db__query", ""),
            tool("mcp__db__plan", "Explains a query."),
            tool("other", "Takes a query."),
            tool("get-docs", ""),
            tool("help", "Not get-docs2, but (get-docs)."),
        ],
    ));
    inventory.exclude(&["l*".into(), "nope".into()]);
    let measurement = inventory.measure();

    let found = measurement
        .cross_references
        .iter()
        .map(|it| (&*it.tool, &*it.place, it.names.join(","), it.dangling));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            ("sg", "$.properties.default.anyOf[0]", "ls".into(), true),
            ("sg", "description", "grep".into(), false),
            ("mcp__db__plan", "description", "mcp__db__query".into(), false),
            ("help", "description", "get-docs".into(), false),
        ]
    );
    assert_eq!(measurement.unknown_tools, ["nope"]);
    assert_eq!(measurement.excluded[0].snippet, Bytes(15));
    assert!(measurement.tools.iter().all(|tool| tool.name != "ls"));
}

#[test]
fn a_group_has_a_sum_and_a_share_and_the_gate_is_inclusive() {
    let measurement = measure(&json!([tool("a", ""), tool("b", ""), tool("c", ""), tool("d", "")]));
    let named = |names: &[&str]| Selection {
        tools: names.iter().map(|&name| name.into()).collect(),
        ..Selection::default()
    };
    let group = measurement.group(&named(&["a", "b", "a"])).unwrap();
    assert_eq!((group.cost.bytes, group.share), (Bytes(90), Some(0.5)));
    let unknown = named(&["z"]).check(std::slice::from_ref(&measurement));
    assert!(matches!(unknown, Err(Error::UnknownTool { .. })));
    for (selection, tokens) in
        [(named(&[]), measurement.default_total.tokens), (named(&["a", "b"]), group.cost.tokens)]
    {
        assert!(measurement.gate(tokens, &selection).passed);
        assert!(!measurement.gate(tokens - Tokens(1), &selection).passed);
    }
}

#[test]
fn a_list_is_read_however_it_was_saved() {
    let page =
        |name, cursor: Value| json!({"result": {"tools": [tool(name, "é")], "nextCursor": cursor}});
    let (first, second) = (page("a", "next".into()), page("b", Value::Null));
    let pretty = format!("\u{feff}{first:#}\n{second:#}").replace('\n', "\r\n");
    let utf16: Vec<u8> = pretty.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let transcript =
        format!("{{\"result\":{{\"capabilities\":{{\"tools\":{{}}}}}}}}\n{first}\n{second}\n");
    let events = format!("event: message\r\ndata: {first}\r\n\r\nid: 2\r\ndata:{second}\r\n");

    let clean = measure(&json!([tool("a", "é"), tool("b", "é")]));
    for saved in [pretty.as_bytes(), &utf16, transcript.as_bytes(), events.as_bytes()] {
        let measurement = Inventory::read(saved).unwrap().measure();
        assert_eq!((measurement.fingerprint, measurement.caveats), (clean.fingerprint, vec![]));
    }
    assert_eq!(measure(&first).caveats, [Caveat::MorePages]);
    assert!(!measure(&first).gate(session_model::Tokens(9999), &Default::default()).passed);
}

#[test]
fn anything_else_says_what_is_read() {
    let deep = "[".repeat(100_000);
    for text in ["", "{", "null", "[]", &deep, r#"{"tools": ["a"]}"#, r#"[{"name": "Ann"}]"#] {
        let message = Inventory::read(text.as_bytes()).unwrap_err().to_string();
        assert!(message.contains("`tools/list` reply"), "{message}");
    }
    let refusal = r#"{"error": {"code": -32000, "message": "Not initialized"}}"#;
    assert!(
        Inventory::read(refusal.as_bytes()).unwrap_err().to_string().contains("Not initialized")
    );
}

#[cfg(feature = "tokenizer")]
#[test]
fn the_tokenizer_counts_only_when_asked() {
    let inventory = inventory(&request("hello world <|endoftext|>", &[]));
    assert_eq!(inventory.measure().total.tokens_o200k, None);
    assert_eq!(inventory.measure_with_tokenizer().total.tokens_o200k, Some(Tokens(9)));
}

fn any_json() -> impl Strategy<Value = Value> {
    let key = "tools|name|type|model|input|messages|content|system|description|parameters|function|result";
    let leaf =
        prop_oneof![Just(Value::Null), key.prop_map(Value::from), ".{0,4}".prop_map(Value::from)];
    leaf.prop_recursive(5, 60, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn rows_add_up_to_the_prompt_and_the_declarations(
        prompt in "((<tools>|</tools>|<codemode>|<rules>|The following deferred|# MCP Server Instructions|## [ab]|mcp__[ab]__c|- [abc]: é?|- [abc]|[abc]|)\r?\n){0,12}[abc]?",
        descriptions in prop::collection::vec("[abcé \"-]{0,6}", 2),
    ) {
        let tools = [tool("a", &descriptions[0]), tool("b", &descriptions[1])];
        let mut inventory = inventory(&request(&prompt, &tools));
        inventory.attribute_guidelines([("a", &["b".to_owned(), "c".to_owned()][..])]);
        let measurement = inventory.measure();

        let renamed = tools.iter().map(|tool| tool.to_string().replace("input_schema", "parameters"));
        let sent = Bytes::of(&prompt) + renamed.map(|text| Bytes::of(&text)).sum();
        let rows: Bytes = measurement.tools.iter().map(|tool| tool.cost.bytes).sum();
        prop_assert_eq!((rows + measurement.shared.bytes, measurement.total.bytes), (sent, sent));
    }

    #[test]
    fn any_json_is_measured_or_refused(tools in any_json(), rest in any_json()) {
        for body in [json!({"model": "m", "input": [rest], "tools": [tools]}), rest] {
            if let Ok(inventory) = Inventory::read(body.to_string().as_bytes()) {
                let measurement = inventory.measure();
                prop_assert!(measurement.shared.bytes <= measurement.total.bytes);
            }
        }
    }
}
