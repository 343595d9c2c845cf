//! Each program's page, in a real browser.
#![cfg(test)]
#![cfg(unix)]

mod bill;
mod browser;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::{Value, json};

use self::browser::Browser;

/// A name that would complain on the console, were it ever taken for markup.
const HOSTILE: &str = "</svg><script>console.error(1)</script>";

/// How large the text of each visible chart is drawn, in pixels.
const SIZES_OF_CHART_TEXT: &str = "[...document.querySelectorAll('.chart')]
    .filter(chart => chart.checkVisibility())
    .map(chart => 12 * chart.clientWidth / chart.viewBox.baseVal.width)";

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

/// Opens all of the page on a desktop, a tablet and a phone, in the dark and on paper.
fn check_page(program: &str, arguments: &str, least_charts: usize) {
    let home = tempfile::tempdir().unwrap();
    let mut browser = Browser::start();
    browser.open(&write_page(home.path(), program, arguments));

    assert_eq!(browser.evaluate("document.scripts.length"), 1);
    assert_eq!(browser.evaluate("/<script>console|<b>one/.test(document.body.innerText)"), true);
    browser.evaluate("document.querySelectorAll('.fold').forEach(fold => fold.open = true)");
    browser.evaluate("document.querySelectorAll('.open').forEach(row => row.click())");
    for width in [1280, 768, 390] {
        browser.resize(width);
        assert_eq!(
            browser.evaluate("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "at {width}"
        );
        let sizes = browser.evaluate(SIZES_OF_CHART_TEXT);
        let sizes: Vec<f64> = serde_json::from_value(sizes).unwrap();
        assert_eq!(
            sizes.len(),
            browser.evaluate("document.querySelectorAll('figure:not(.tree)').length"),
            "at {width}"
        );
        assert!(
            sizes.len() >= least_charts && sizes.iter().all(|&size| size >= 10.5),
            "{sizes:?} at {width}"
        );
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
fn tool_cost_when_it_quotes() {
    check_page(env!("CARGO_BIN_EXE_tool-cost"), "a b --quote", 4);
    check_page(env!("CARGO_BIN_EXE_tool-cost"), "a b --list errors", 0);
}

#[test]
#[ignore = "needs chromium"]
fn tool_cost_by_week() {
    check_page(env!("CARGO_BIN_EXE_tool-cost"), "a b --by week", 2);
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
