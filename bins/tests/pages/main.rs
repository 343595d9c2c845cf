//! Each program's page, in a real browser.
#![cfg(test)]
#![cfg(unix)]

mod browser;

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::{Value, json};

use self::browser::Browser;

/// A name that would complain on the console, were it ever taken for markup.
const HOSTILE: &str = "</svg><script>console.error(1)</script>";

/// A Pi session that calls `read` and a hostile tool, a week apart, at a pace of `seconds`.
fn session(seconds: u64) -> String {
    let declared = [HOSTILE, "read", "unused"]
        .map(|name| json!({ "name": name, "description": name, "parameters": {} }));
    let mut lines = vec![
        json!({ "type": "session", "version": 3, "id": format!("s{seconds}"), "cwd": "/app" }),
    ];
    for (day, tool) in [(10, "read"), (17, HOSTILE), (24, "read")] {
        let id = format!("{day}-{seconds}");
        let usage = json!({ "input": 900, "output": 40, "cacheRead": 0, "cacheWrite": 0 });
        let text = |text: &str| json!([{ "type": "text", "text": text }]);
        let messages = [
            json!({ "role": "system", "content": "", "toolsAdded": declared }),
            json!({ "role": "user", "content": text(HOSTILE) }),
            json!({ "role": "assistant", "model": HOSTILE, "usage": usage, "stopReason": "toolUse",
                    "content": [{ "type": "toolCall", "id": id, "name": tool, "arguments": { "path": HOSTILE } }] }),
            json!({ "role": "toolResult", "toolCallId": id, "isError": tool == HOSTILE, "content": text(HOSTILE) }),
            json!({ "role": "assistant", "model": HOSTILE, "usage": usage, "stopReason": "stop", "content": text("Done.") }),
        ];
        lines.extend((0..).zip(messages).map(|(step, message): (u64, _)| {
            let timestamp = format!("2026-03-{day}T09:00:{:02}Z", step * seconds);
            json!({ "type": "message", "timestamp": timestamp, "message": message })
        }));
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn write_inputs(home: &Path) {
    for (folder, paces) in [("a", [1, 2, 3]), ("b", [4, 12, 5])] {
        fs::create_dir(home.join(folder)).unwrap();
        for (scenario, seconds) in ["<b>one", "two", "three"].into_iter().zip(paces) {
            fs::write(home.join(format!("{folder}/{scenario}.jsonl")), session(seconds)).unwrap();
        }
    }
    let tools = [HOSTILE, "read"]
        .map(|name| json!({ "name": name, "description": "Like read.", "inputSchema": {} }));
    fs::write(home.join("tools.json"), json!({ "tools": tools }).to_string()).unwrap();
    let runs = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/ab/runs.csv"))
        .unwrap();
    fs::write(home.join("runs.csv"), runs.replace("grep", HOSTILE).replace("late-fee", HOSTILE))
        .unwrap();
}

fn write_page(home: &Path, program: &str, arguments: &str) -> PathBuf {
    write_inputs(home);
    let mut command = Command::new(program);
    command.env_clear().env("HOME", home).current_dir(home);
    command.args(arguments.split(' ')).args(["-o", "page.html"]).assert().success();
    home.join("page.html")
}

/// Opens the page on a desktop, on a phone, in the dark and on paper.
fn check_page(program: &str, arguments: &str, least_charts: u64) {
    let home = tempfile::tempdir().unwrap();
    let mut browser = Browser::start();
    browser.open(&write_page(home.path(), program, arguments));

    assert_eq!(browser.evaluate("document.scripts.length"), 1);
    assert_eq!(browser.evaluate("/<script>console|<b>one/.test(document.body.innerText)"), true);
    assert_eq!(
        browser.evaluate("document.querySelector('main').firstElementChild.className"),
        "findings"
    );
    for width in [1280, 360] {
        let screen =
            json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        browser.call("Emulation.setDeviceMetricsOverride", screen);
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "at {width}"
        );
        let drawn = browser.evaluate("[...document.querySelectorAll('figure svg')].filter(svg => svg.clientHeight > 20).length");
        assert_eq!(
            drawn,
            browser.evaluate("document.querySelectorAll('figure').length"),
            "at {width}"
        );
        assert!(drawn.as_u64() >= Some(least_charts), "{drawn} charts");
    }

    let [light, dark] = ["light", "dark"].map(|scheme| {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        browser.call("Emulation.setEmulatedMedia", json!({ "features": features }));
        browser.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    });
    assert_ne!(light, dark);

    browser.evaluate("document.querySelectorAll('th').forEach(heading => heading.click())");
    browser.call("Page.printToPDF", json!({}));
    assert_eq!(browser.evaluate("document.querySelector('.definitions').open"), true);
    assert_eq!(browser.complaints(), [] as [&Value; 0]);
}

#[test]
#[ignore = "needs chromium"]
fn tool_cost_on_sessions() {
    check_page(env!("CARGO_BIN_EXE_tool-cost"), "a b", 4);
}

#[test]
#[ignore = "needs chromium"]
fn tool_cost_on_declarations() {
    check_page(env!("CARGO_BIN_EXE_tool-cost"), "--declarations --from tools.json", 1);
}

#[test]
#[ignore = "needs chromium"]
fn active_time_on_one_session() {
    check_page(env!("CARGO_BIN_EXE_active-time"), "a/<b>one.jsonl --by model", 2);
}

#[test]
#[ignore = "needs chromium"]
fn active_time_on_pairs() {
    check_page(env!("CARGO_BIN_EXE_active-time"), "pairs a b", 2);
}

#[test]
#[ignore = "needs chromium"]
fn tool_ab_on_runs() {
    check_page(env!("CARGO_BIN_EXE_tool-ab"), "report runs.csv", 2);
}

#[test]
#[ignore = "needs chromium"]
fn a_table_sorts_all_its_rows_by_value_with_unknowns_last() {
    use report::{Cell, Column, Document, Table};
    use session_model::Bytes;

    let mut table = Table::new(["name", "size"].map(Column::new));
    for (name, size) in [("b10", Some(900)), ("c", None), ("b9", Some(2000)), ("a", Some(0))] {
        table.row([Cell::from(name), size.map(Bytes).into()]);
    }
    table.cap(2);
    let page = tempfile::Builder::new().suffix(".html").tempfile().unwrap();
    fs::write(&page, report::render::html(Document::new("Sizes").table(table))).unwrap();
    let mut browser = Browser::start();
    browser.open(page.path());
    let (name, size) = ("th:first-child", "th:last-child");
    for (clicked, expected) in
        [(size, "b9,b10"), (".more", "b9,b10,a,c"), (size, "a,b10,b9,c"), (name, "a,b9,b10,c")]
    {
        browser.evaluate(&format!("document.querySelector('{clicked}').click()"));
        let names = "[...document.querySelectorAll('tr:not([hidden]) td:first-child')].map(cell => cell.textContent).join()";
        assert_eq!(browser.evaluate(names), expected);
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_browser_would_notice_an_error_or_a_request() {
    let home = tempfile::tempdir().unwrap();
    let mut browser = Browser::start();
    for (name, content, noticed) in [
        ("error.html", HOSTILE, "Runtime.consoleAPICalled"),
        ("request.html", "<img src=missing.png>", "Network.requestWillBeSent"),
    ] {
        fs::write(home.path().join(name), content).unwrap();
        browser.open(&home.path().join(name));
        assert!(browser.complaints().iter().any(|event| event["method"] == noticed), "{name}");
    }
}
