//! What a reader can do with a table.

use report::{Cell, Column, Document, Evidence, Table, render};
use session_model::Bytes;
use tempfile::NamedTempFile;

use crate::browser::Browser;

const NAMES: &str = "tbody td:first-child";

fn open(document: &Document) -> (Browser, NamedTempFile) {
    let page = tempfile::Builder::new().suffix(".html").tempfile().unwrap();
    std::fs::write(&page, render::html(document)).unwrap();
    let mut browser = Browser::start();
    browser.open(page.path());
    browser.resize(1280);
    (browser, page)
}

/// 400 rows, of which the last has by far the widest name and figure.
fn long_table() -> Document {
    let mut table = Table::new(["name", "host", "size", "a", "b", "c", "d"].map(Column::new));
    for n in 1..400 {
        let cells = [format!("tool{n}").into(), ["pi", "codex"][n % 2].into(), n.into()];
        table.row(cells.into_iter().chain([(); 4].map(|()| Cell::Count(100_000))));
    }
    table.row(["the widest name of them all".into(), "pi".into(), Cell::Count(9_000_000_000)]);
    let evidence = Evidence::new("--list all", "Tools").rows(["codex", "tool333"]);
    let mut document = Document::new("Sizes");
    document.finding(evidence.after("One is odd.")).heading("Tools").table(table);
    document
}

#[test]
#[ignore = "needs chromium"]
fn rows_sort_by_value_with_unknowns_last() {
    let mut table = Table::new(["name", "size"].map(Column::new));
    for (name, size) in [("b10", Some(900)), ("c", None), ("b9", Some(2000)), ("a", Some(0))] {
        table.row([Cell::from(name), size.map(Bytes).into()]);
    }
    table.cap(2);
    let (mut browser, _page) = open(Document::new("Sizes").table(table));
    let (name, size) = ("th:first-child", "th:last-child");
    for (clicked, expected) in
        [(size, "b9,b10"), (".more", "b9,b10,a,c"), (size, "a,b10,b9,c"), (name, "a,b9,b10,c")]
    {
        browser.click(clicked);
        assert_eq!(browser.texts(NAMES).join(","), expected);
    }
}

#[test]
#[ignore = "needs chromium"]
fn clicks_on_one_spot_sort_one_column_and_move_none() {
    const EDGES: &str = "[...document.querySelectorAll('th')].map(it => it.offsetLeft)";
    let (mut browser, _page) = open(&long_table());
    let (spot, edges) = (browser.find("th:nth-child(3)"), browser.evaluate(EDGES));
    for first in ["the widest name of them all", "tool1", "the widest name of them all"] {
        browser.click_at(spot);
        assert_eq!(browser.texts(NAMES)[0], first);
        assert_eq!(browser.evaluate(EDGES), edges);
    }
}

#[test]
#[ignore = "needs chromium"]
fn the_filter_finds_folded_rows_by_every_word() {
    let (mut browser, _page) = open(&long_table());
    assert_eq!(browser.texts(NAMES).len(), 15);
    browser.click("input");
    browser.call("Input.insertText", serde_json::json!({ "text": "PI tool39" }));
    assert_eq!(browser.texts(NAMES), ["tool390", "tool392", "tool394", "tool396", "tool398"]);
    assert_eq!(browser.texts(".bar span"), ["5 of 400 rows match"]);
    browser.click("th:nth-child(3)");
    assert_eq!(browser.texts(NAMES), ["tool398", "tool396", "tool394", "tool392", "tool390"]);
}

#[test]
#[ignore = "needs chromium"]
fn showing_all_keeps_the_focus_and_can_be_undone() {
    let (mut browser, _page) = open(&long_table());
    browser.evaluate("document.querySelector('.more').focus()");
    for rows in [400, 15] {
        browser.press("Enter");
        assert_eq!(browser.texts(NAMES).len(), rows);
        assert_eq!(browser.evaluate("document.activeElement.className"), "more");
    }
}

#[test]
#[ignore = "needs chromium"]
fn headings_and_names_stay_in_view() {
    let (mut browser, _page) = open(&long_table());
    browser.click(".more");
    for width in [1280, 390] {
        browser.resize(width);
        browser.find("tr:nth-child(200) td:last-child");
        for selector in ["th:last-child", "tr:nth-child(200) td:first-child"] {
            let is_on_top = browser.evaluate(&format!(
                "{{ const it = document.querySelector('{selector}'), box = it.getBoundingClientRect();
                    it.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)) }}"
            ));
            assert_eq!(is_on_top, true, "{selector} at {width}");
        }
    }
}

#[test]
#[ignore = "needs chromium"]
fn on_a_phone_a_long_name_leaves_room_for_a_figure() {
    let columns = ["tool", "server", "state", "tokens"];
    let mut table = Table::new(columns.map(Column::new).map(Column::essential));
    table.row([
        "mcp__tracker__search_issues_and_pull_requests_by_label".into(),
        "the issue tracker".into(),
        "off by default".into(),
        Cell::Count(1204),
    ]);
    let (mut browser, _page) = open(Document::new("Sizes").table(table));
    browser.resize(390);
    let fits = "document.querySelector('td:not(.text)').getBoundingClientRect().right < 390";
    assert_eq!(browser.evaluate(fits), true);
}

#[test]
#[ignore = "needs chromium"]
fn a_link_to_evidence_brings_its_row_out_of_the_fold() {
    let (mut browser, _page) = open(&long_table());
    browser.click(".see");
    assert_eq!(browser.texts(".picked td:first-child"), ["tool333"]);
    let is_in_view =
        "document.querySelector('.picked').getBoundingClientRect().bottom <= innerHeight";
    assert_eq!(browser.evaluate(is_in_view), true);
}
