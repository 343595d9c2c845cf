//! One hand-built document in every format.

use anstream::adapter::strip_str;
use insta::assert_snapshot;
use report::chart::{Bars, Chart, Ink, Plot, Series, Span, Timeline};
use report::render::{self, Terminal};
use report::{Cell, Column, Document, Evidence, Priority, Recommendation, Table, Unit};
use session_model::{Bytes, Millis, Tokens};

fn document() -> Document {
    let mut table = Table::new([
        Column::new("tool").essential(),
        Column::new("calls").essential().define("Calls issued."),
        Column::new("error rate"),
        Column::new("result size").key("result_bytes").priority(Priority::Low),
        Column::new("time").key("time_ms").priority(Priority::High),
        Column::new("id").priority(Priority::DataOnly),
    ]);
    table
        .stressed_row([
            "mcp__files__read".into(),
            Cell::Count(1204),
            Cell::share(1, 3),
            Bytes(14_250).into(),
            Millis(185_000).into(),
            "a".into(),
        ])
        .row(["grep".into(), Cell::Count(0), Cell::share(0, 0)])
        .row(["ls".into(), Cell::Count(2)])
        .total(["all".into(), Cell::Count(1206)])
        .cap(2);
    let mut document = Document::new("Tool use");
    document
        .subtitle("3 tools")
        .finding("One call in three of mcp__files__read fails.")
        .warning("2 lines were skipped.");
    document.heading("Empty").table(Table::new([Column::new("nothing")]));
    document.heading("Tools").main_table(table).note("A note.");
    document
}

fn at_width(document: &Document, width: usize) -> String {
    strip_str(&render::terminal(document, Terminal::of_width(width))).to_string()
}

#[test]
fn a_wide_terminal_shows_every_column() {
    assert_snapshot!(at_width(&document(), 80), @r"
    Tool use
    3 tools

    • One call in three of mcp__files__read fails.
    ! 2 lines were skipped.

    Tools
    tool              calls  error rate  result size    time
    ────────────────────────────────────────────────────────
    mcp__files__read  1,204         33%      14.2 kB  3m 05s
    grep                  0           –            –       –
    ────────────────────────────────────────────────────────
    all               1,206           –            –       –
    1 more row not shown.

    A note.
    ");
}

#[test]
fn a_narrow_terminal_drops_the_least_needed_and_says_so() {
    assert_snapshot!(at_width(&document(), 36), @r"
    Tool use
    3 tools

    • One call in three of
      mcp__files__read fails.
    ! 2 lines were skipped.

    Tools
    tool              calls    time
    ───────────────────────────────
    mcp__files__read  1,204  3m 05s
    grep                  0       –
    ───────────────────────────────
    all               1,206       –
    1 more row not shown. A wider
    terminal adds: error rate, result
    size.

    A note.
    ");
}

#[test]
fn markdown_keeps_names_legible() {
    assert_snapshot!(render::markdown(&document()), @r"
    # Tool use

    3 tools

    - One call in three of mcp__files__read fails.
    - **Warning:** 2 lines were skipped.

    ## Tools

    | tool | calls | error rate | result size | time |
    | --- | --: | --: | --: | --: |
    | **mcp__files__read** | **1,204** | **33%** | **14.2 kB** | **3m 05s** |
    | grep | 0 | – | – | – |
    | **all** | **1,206** | **–** | **–** | **–** |

    1 more row not shown.

    > A note.
    ");
}

fn advice() -> Document {
    let misses = "The cache expired in 31 pauses, and their history was paid for again in full.";
    let misses = Recommendation::new(Cell::Money(41.2), misses, "Compact before a break.")
        .share(0.15)
        .evidence(Evidence::new("--list misses", "Cache misses").rows(["pause"]));
    let repeats = Recommendation::new(Cell::Money(3.0), "9 searches were repeats.", "")
        .evidence(Evidence::new("--list redundant", "Repeats"));
    let mut document = Document::new("Bill");
    document.finding("The bill is $275.").warning("2 lines were skipped.");
    document.recommendation(misses).recommendation(repeats);
    document.heading("Cache misses").paragraph("31 pauses.");
    document
}

#[test]
fn recommendations_follow_the_first_finding() {
    assert_snapshot!(at_width(&advice(), 80), @r"
    Bill

    • The bill is $275.

    What to change
    1. $41.20, 15%  The cache expired in 31 pauses, and their history was paid for
                    again in full.
                  → Compact before a break. See --list misses.
    2. $3.00        9 searches were repeats.
                  → See --list redundant.

    ! 2 lines were skipped.

    Cache misses
    31 pauses.
    ");
    assert!(at_width(&advice(), 40).contains("2. $3.00\n   9 searches were repeats.\n"));
    assert_snapshot!(render::markdown(&advice()), @r"
    # Bill

    - The bill is $275.

    ## What to change

    1. **$41.20, 15%** The cache expired in 31 pauses, and their history was paid for again in full.
       - Compact before a break. See `--list misses`.
    2. **$3.00** 9 searches were repeats.
       - See `--list redundant`.

    - **Warning:** 2 lines were skipped.

    ## Cache misses

    31 pauses.
    ");
}

#[test]
fn a_page_links_to_evidence_that_it_has_and_else_gives_the_command() {
    let page = render::html(&advice());
    assert!(page.contains(r##"href="#cache-misses" data-cells="pause""##));
    assert!(page.contains(r#"id="cache-misses""#) && !page.contains("--list misses"));
    assert!(page.contains("<code>--list redundant</code>"));
}

#[test]
fn a_page_sets_a_setting_as_code_and_leaves_a_lone_backtick() {
    let page = render::html(Document::new("Bill").note("Set `a = <1>`.").note("A tool named `x."));
    assert!(page.contains("Set <code>a = &lt;1&gt;</code>.") && page.contains("named `x."));
}

#[test]
fn csv_is_whole_unrounded_and_has_no_total() {
    let csv = "tool,calls,error_rate,result_bytes,time_ms,id\n\
               mcp__files__read,1204,0.3333333333333333,14250,185000,a\ngrep,0,,,,\nls,2,,,,\n";
    assert_eq!(render::csv(&document()).unwrap(), csv);
    assert_eq!(render::tsv(&document()).unwrap(), csv.replace(',', "\t"));
}

#[test]
fn an_appended_document_keeps_its_main_table() {
    let mut joined = Document::new("Both");
    joined.table(Table::new([Column::new("other")])).append(document());
    assert_eq!(render::csv(&joined).unwrap(), render::csv(&document()).unwrap());
    assert!(render::csv(&Document::new("No table")).is_err());
}

#[test]
fn json_leads_with_its_schema() {
    let json = render::json(&serde_json::json!({ "calls": null })).unwrap();
    assert_eq!(json, "{\n  \"schema\": 1,\n  \"calls\": null\n}\n");
}

#[test]
fn bars_and_timelines_draw_in_the_terminal() {
    let series = vec![Series::new("work", Ink::Blue), Series::new("wait", Ink::Orange)];
    let rows = vec![("first".into(), vec![3000.0, 1000.0]), ("second".into(), vec![0.0, 2000.0])];
    let bars = Bars { unit: Unit::Duration, series: series.clone(), rows, normalized: false };
    let span = |start, end, series| Span { start: Millis(start), end: Millis(end), series };
    let lanes =
        vec![("main".into(), vec![span(0, 1000, 1), span(1000, 2000, 0), span(3000, 4000, 0)])];
    let mut document = Document::new("Time");
    document.chart(Chart::new("bars", "Bars", "", Plot::Bars(bars)));
    document.chart(Chart::new(
        "timeline",
        "Timeline",
        "",
        Plot::Timeline(Timeline { series, lanes, marks: Vec::new() }),
    ));
    assert_snapshot!(at_width(&document, 38), @r"
    Time

    Bars
    first   ██████████████████▒▒▒▒▒▒ 4.0 s
    second  ▒▒▒▒▒▒▒▒▒▒▒▒ 2.0 s
    ██ work   ▒▒ wait

    Timeline
    main  ▒▒▒▒▒▒▒▒████████        ████████
          0          2.0 s           4.0 s
    ██ work   ▒▒ wait
    ");
}

#[test]
fn rounding_carries_into_the_next_unit_and_never_hides_some_or_all() {
    let cases = [
        (Bytes(999).into(), "999 B"),
        (Bytes(999_600).into(), "1.00 MB"),
        (Tokens(999_999).into(), "999,999"),
        (Tokens(1_420_000).into(), "1.42M"),
        (Millis(59_960).into(), "1m 00s"),
        (Millis(3_599_600).into(), "1h 00m"),
        (Cell::Share(0.0001), "<0.1%"),
        (Cell::Share(0.9999), ">99.9%"),
        (Cell::Money(0.002_287), "$0.00229"),
        (Cell::Money(-3.481), "-$3.48"),
        (Cell::Number(0.004_21), "0.0042"),
        (Cell::Number(f64::NAN), "–"),
        (Cell::Change(-1200), "-1,200"),
    ];
    for (cell, expected) in cases {
        assert_eq!(Cell::to_string(&cell), expected);
    }
}
