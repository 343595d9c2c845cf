//! The page of `tool-cost`.

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use log_builder::{Answer, Call, Planted, Session};
use session_model::Host;
use tempfile::TempDir;

use crate::browser::Browser;

const SECRETS: [&str; 4] = ["secret-prompt", "secret-file", "secret-argument", "secret-message"];

/// Session `n` costs more than the one before, and has a cache miss and then a compaction.
fn session(n: u64) -> Session {
    let start =
        session_model::Timestamp::from_unix_millis(log_builder::START + n as i64 * 86_400_000);
    let mut session =
        Session::starting(Host::Claude, &format!("s{n:02}"), "/home/secret-user/shop", start);
    let test = Call::shell("npm test secret-argument").giving(&"x".repeat(9000));
    let read = Call::read("secret-file.ts").failing("secret-message");
    session.model("claude-sonnet-4-6").prompt("secret-prompt");
    session.answer(Answer::calling([test]).tokens([9000, 0, 100 * n]));
    session.answer(Answer::calling([read]).tokens([3000 + 100 * n, 9000, 50]));
    session.pause(1_200_000).prompt("Go on.").answer(Answer::saying("Yes.").tokens([
        13_000 + 100 * n,
        0,
        9,
    ]));
    session.compact("Short.").prompt("And?").answer(Answer::saying("Done.").tokens([500, 9000, 9]));
    session
}

fn tool_cost(flags: &[&str]) -> (Command, TempDir) {
    let home = tempfile::tempdir().unwrap();
    (1..=52).for_each(|n| _ = session(n).save(home.path().join("logs")).unwrap());
    (run_in(&home, flags), home)
}

fn run_in(home: &TempDir, flags: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tool-cost"));
    command.env_clear().env("HOME", home.path()).current_dir(home).arg("logs").args(flags);
    command
}

fn page(flags: &[&str]) -> (PathBuf, TempDir) {
    let (mut command, home) = tool_cost(flags);
    command.args(["-o", "page.html"]).assert().success();
    (home.path().join("page.html"), home)
}

fn page_text(flags: &[&str]) -> String {
    fs::read_to_string(&page(flags).0).unwrap()
}

#[test]
fn the_page_quotes_only_when_asked_and_never_a_prompt() {
    assert!(!page_text(&[]).contains("secret"));
    let quoting = page_text(&["--quote"]);
    assert_eq!(SECRETS.map(|secret| quoting.contains(secret)), [false, true, true, true]);
}

#[test]
fn only_a_page_takes_quote() {
    let (mut command, _home) = tool_cost(&["--quote", "--json"]);
    let stderr = command.assert().code(2).get_output().stderr.clone();
    assert!(String::from_utf8_lossy(&stderr).contains("--quote is for a page"));
}

#[test]
fn the_page_is_the_same_on_any_number_of_threads() {
    assert!(page_text(&["-j", "1"]) == page_text(&["-j", "5"]));
}

#[test]
fn a_page_by_week_has_its_own_title_finding_and_trend() {
    let page = page_text(&["--by", "week"]);
    for text in
        ["<h1>Where the money went, by week", "The dearest week began on", "Each week, by part"]
    {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_bill_opens_from_part_to_tool_to_command() {
    let (page, _home) = page(&[]);
    let mut browser = Browser::start();
    browser.open(&page);
    let shows =
        |browser: &mut Browser, label: &str| browser.texts(".label").iter().any(|it| it == label);
    for (opened, label) in
        [(".blue summary", "Bash 52 calls"), (".blue details details summary", "npm test 52 calls")]
    {
        assert!(!shows(&mut browser, label));
        browser.click(&format!(".tree {opened}"));
        assert!(shows(&mut browser, label), "{:?}", browser.texts(".label"));
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_session_opens_to_marks_that_keys_and_fingers_reach() {
    const ROWS: &str = "#sessions ~ .table > .scroll > table > tbody > tr:not(.opened)";
    let (page, _home) = page(&[]);
    let mut browser = Browser::start();
    browser.open(&page);
    browser.resize(390);
    let count = |selector: &str| format!("document.querySelectorAll('{selector}').length");
    assert_eq!(browser.evaluate(&count(ROWS)), 52);
    assert_eq!(browser.evaluate(&count(&format!("{ROWS} .open"))), 50);
    assert_eq!(browser.texts(&format!("{ROWS} .name"))[..2], ["s52", "s51"]);

    assert_eq!(browser.texts(".opened h4"), [""; 0]);
    browser.click(&format!("{ROWS} .open"));
    assert_eq!(browser.texts(".opened h4"), ["The context, request by request"]);
    assert_eq!(browser.texts(".opened td.name")[0], "Bash: npm test");

    let [x, y] = browser.find(".opened .narrow [data-tip^='A cache miss']");
    browser.tap([x + 12.0, y]);
    assert!(browser.texts(".tip")[0].starts_with("A cache miss at request 3: pause of 20m"));

    browser.evaluate("document.querySelector('.opened .narrow').focus()");
    browser.press("ArrowLeft");
    assert!(browser.texts(".tip")[0].starts_with("A compaction before request 4"));
    browser.press("Escape");
    assert_eq!(browser.texts(".tip"), [""]);

    // What a row opens to goes with it.
    browser.click("#sessions ~ .table th:nth-child(2)");
    assert_eq!(browser.texts(".opened h4").len(), 1);
    browser.click("#sessions ~ .table th:nth-child(2)");
    assert_eq!(browser.texts(".opened h4").len(), 0);
    assert_eq!(browser.complaints().len(), 0);
}

#[test]
#[ignore = "needs chromium"]
fn each_kind_of_advice_links_to_its_own_rows() {
    let (host, hook) = (Host::Claude, "PreToolUse:Write hook error: no");
    let mismatch = "<tool_use_error>String to replace not found in file.</tool_use_error>";
    let idle = Vec::from_iter((10..30).map(|n| format!("mcp__tracker__action{n}")));
    let idle = Vec::from_iter(idle.iter().map(String::as_str));
    let mut browser = Browser::start();
    for (planted, name) in [
        (Planted::unused_tools(host, &idle, 2000), "mcp__tracker__"),
        (Planted::large_results(host, |n| Call::shell(&format!("npm test {n}"))), "npm test"),
        (Planted::large_results(host, |n| Call::read(&format!("{n}.txt"))), "Read"),
        (Planted::pauses(host), "pause"),
        (Planted::long_context(host), "planted"),
        (Planted::polling(host), "sleep"),
        (Planted::recurring_fault(host, mismatch), "Edit"),
        (Planted::blocked(host, hook), "Write"),
        (Planted::rereads(host), "Read"),
        (Planted::repeats(host), "Grep"),
        (Planted::bypass(host), "grep"),
    ] {
        let home = tempfile::tempdir().unwrap();
        planted.session.save(home.path().join("logs")).unwrap();
        run_in(&home, &["-o", "page.html"]).assert().success();
        browser.open(&home.path().join("page.html"));
        browser.click(".advice a.see");
        let picked = browser.texts(".picked .name");
        assert!(
            !picked.is_empty() && picked.iter().all(|it| it.starts_with(name)),
            "{name}: {picked:?}"
        );
    }
}
