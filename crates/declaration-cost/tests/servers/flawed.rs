//! A flawed list gives the same tools and flaws over stdio, over HTTP and from a file.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use agent_host::WaitLimit;
use declaration_cost::{Inventory, Measurement};
use serde_json::{Value, json};
use session_model::Tokens;

use crate::{http, list, server};

fn tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

fn page(names: &[&str], cursor: impl Into<Value>) -> Value {
    json!({"tools": names.iter().copied().map(tool).collect::<Vec<_>>(), "nextCursor": cursor.into()})
}

fn members(pages: &[Value]) -> impl Iterator<Item = String> {
    let key = |page: &Value| if page.get("code").is_some() { "error" } else { "result" };
    pages.iter().map(move |page| format!("\"{}\":{page}", key(page)))
}

fn over_stdio(pages: &[Value], wait_limit: &WaitLimit) -> Measurement {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, members(pages).map(|member| member + "\n").collect::<String>()).unwrap();
    let server = server(&format!("sh listed-server.sh {}", file.path().display()));
    Inventory::list(&[server], wait_limit).unwrap().measure()
}

fn over_http(page: impl Fn(usize) -> Option<Value> + Send + Sync + 'static) -> Measurement {
    let asked = AtomicUsize::new(0);
    let url = http::serve(false, move |_| page(asked.fetch_add(1, Ordering::Relaxed)));
    list(server(&format!("{url}?key=secret"))).unwrap()
}

fn from_file(pages: &[Value]) -> Measurement {
    let replies = members(pages).map(|member| format!("{{\"jsonrpc\":\"2.0\",{member}}}\n"));
    Inventory::read(replies.collect::<String>().as_bytes()).unwrap().measure()
}

/// The tools, then each flaw's page, kind and field.
fn digest(measurement: &Measurement) -> String {
    let tools: Vec<_> = measurement.tools.iter().map(|tool| &*tool.name).collect();
    let flaws = measurement.flaws.iter().map(|flaw| {
        let flaw = json!(flaw);
        let what = flaw["field"].as_str().or(flaw["kind"].as_str()).unwrap();
        format!("; {} {what}", flaw["page"])
    });
    tools.join(" ") + &flaws.collect::<String>()
}

fn assert_read_as(pages: &[Value], expected: &str) {
    let (saved, served) = (from_file(pages), pages.to_vec());
    let stdio = over_stdio(pages, &WaitLimit::default());
    for measurement in [&saved, &stdio, &over_http(move |asked| served.get(asked).cloned())] {
        assert_eq!(digest(measurement), expected, "{pages:?}");
        assert_eq!((measurement.total, &*measurement.caveats), (saved.total, &[][..]));
    }
}

#[test]
fn a_bad_cursor_or_page_loses_no_tool_that_can_be_had() {
    let error = || json!({"code": -32602, "message": "Bad cursor"});
    for (pages, expected) in [
        (vec![page(&["a"], ())], "a"),
        (vec![page(&["a"], ""), page(&["b"], ())], "a b"),
        (vec![page(&[], "x"), page(&["a"], ())], "a"),
        (vec![page(&["a"], ""), page(&["a"], "")], "a; 1 empty_cursor"),
        (vec![page(&["a"], ""), error()], "a; 1 empty_cursor"),
        (vec![page(&["a"], 2), page(&["b"], false)], "a b; 1 mistyped_cursor"),
        (vec![page(&["a"], "x"), page(&["a"], "x")], "a; 2 repeated_page; 2 repeated_cursor"),
        (vec![page(&["a"], "x"), page(&["b"], "x"), page(&["c"], ())], "a b c; 2 repeated_cursor"),
        (
            vec![page(&["a"], "x"), page(&["b"], "y"), page(&["c"], "x"), page(&["b"], "y")],
            "a b c; 3 repeated_cursor; 4 repeated_page",
        ),
        (vec![page(&["a", "b"], "x"), page(&["b", "c", "b"], ())], "a b c; 2 duplicate_tool"),
        (vec![page(&["a"], "x"), error()], "a; 2 failed_page"),
        (vec![page(&["a"], "x"), json!({"tools": null})], "a; 2 failed_page"),
    ] {
        assert_read_as(&pages, expected);
    }
}

#[test]
fn a_bad_tool_loses_no_other() {
    let with = |field: &str, value: Value| {
        let mut tool = tool("b");
        tool[field] = value;
        tool
    };
    for (entry, expected) in [
        (json!(null), "a; 1 nameless_tool"),
        (json!("b"), "a; 1 nameless_tool"),
        (json!({"type": "function"}), "a; 1 nameless_tool"),
        (with("name", json!(null)), "a; 1 nameless_tool"),
        (with("name", json!(7)), "a; 1 nameless_tool"),
        (with("name", json!("")), "a; 1 nameless_tool"),
        (json!({"name": "b"}), "b a; 1 inputSchema"),
        (with("inputSchema", json!(null)), "b a; 1 inputSchema"),
        (with("inputSchema", json!("{}")), "b a; 1 inputSchema"),
        (with("inputSchema", json!({})), "b a; 1 inputSchema.type"),
        (with("description", json!(null)), "b a"),
        (with("description", json!(["Two", "lines"])), "b a; 1 description"),
        (with("annotations", json!(null)), "b a"),
        (with("annotations", json!("safe")), "b a; 1 annotations"),
        (with("annotations", json!({"readOnlyHint": "yes"})), "b a; 1 annotations.readOnlyHint"),
        (with("outputSchema", json!(true)), "b a; 1 outputSchema"),
    ] {
        assert_read_as(&[json!({"tools": [entry, tool("a")], "_meta": {}})], expected);
    }
}

#[test]
fn a_list_that_is_cut_short_is_measured_but_passes_no_gate() {
    let wait_limit = WaitLimit { timeout: Duration::from_secs(2), ..WaitLimit::default() };
    let hung = over_stdio(&[page(&["a"], "x")], &wait_limit);
    let dropped = over_http(|asked| (asked == 0).then(|| page(&["a"], "x")));
    let endless = over_http(|asked| Some(page(&["a"], asked.to_string())));
    for (measurement, expected) in [
        (hung, "a; 2 failed_page"),
        (dropped, "a; 2 failed_page"),
        (endless, "a; 2 repeated_page; 2000 endless"),
    ] {
        assert_eq!(digest(&measurement), expected);
        assert!(!measurement.gate(Tokens(1_000_000), &Default::default()).passed);
        assert!(!json!(measurement).to_string().contains("secret"));
    }
}
