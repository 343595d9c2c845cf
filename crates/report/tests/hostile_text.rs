//! Text from logs stays text, wherever it stands and whatever the format.

use anstream::adapter::strip_str;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, Tag};
use report::chart::{
    Axis, Bars, Branch, Chart, Control, ControlPoint, Effect, Forest, Grid, Growth, Histogram,
    Histograms, Ink, Mark, Paired, Plot, Point, Scatter, Series, Span, Tile, Timeline, Tree, Trend,
};
use report::render::{self, Terminal};
use report::text::plain;
use report::{Cell, Column, Document, Evidence, Recommendation, Table, Unit};
use session_model::Millis;
use unicode_width::UnicodeWidthStr;

const PIECES: [&str; 40] = [
    "<script>",
    "</svg>",
    "\"",
    "'",
    "&amp;",
    "=",
    "+",
    "-",
    "@a",
    "|",
    "\n",
    "\r",
    "\t",
    "\x1b[2J",
    "\x1b]0;x\x07",
    "\u{9b}",
    "\u{202e}",
    "\0",
    "`",
    "```",
    "*",
    "_",
    "__",
    "~",
    "[a](b)",
    "![",
    "#",
    ">",
    "1.",
    "1)",
    "\\",
    " ",
    "    ",
    "a",
    "漢",
    "$",
    "http://a.b",
    ",",
    ":",
    "---",
];

fn hostile() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&PIECES[..]), 0..7)
        .prop_map(|pieces| pieces.concat() + "z")
}

fn plots(text: &str, figure: f64) -> [Plot; 11] {
    let (text, unit, known) = (|| text.to_owned(), Unit::Duration, Some(figure));
    let series = || vec![Series::new(text(), Ink::Red)];
    let axis = |log| Axis { title: text(), unit, log };
    let span = Span { start: Millis(0), end: Millis(figure as u64), series: 0 };
    let point = ControlPoint { label: text(), value: figure, moving_range: known, left_out: true };
    let effect = Effect {
        label: text(),
        reading: text(),
        estimate: figure,
        interval: Some([figure, 1.0]),
        settled: true,
    };
    let mark = Mark { kind: series().remove(0), tip: text(), label: Some(text()) };
    let tile = Tile { text: text(), shade: figure, flaw: Some(text()) };
    [
        Plot::Bars(Bars {
            unit,
            series: series(),
            rows: vec![(text(), vec![figure])],
            normalized: false,
        }),
        Plot::Scatter(Scatter {
            x: axis(true),
            y: axis(false),
            series: series(),
            points: vec![Point { label: text(), x: figure, y: figure, series: 0 }],
        }),
        Plot::Histograms(Histograms {
            unit,
            bounds: vec![figure, f64::INFINITY],
            panels: vec![Histogram { label: text(), detail: text(), counts: vec![1, 0] }],
        }),
        Plot::Trend(Trend {
            unit,
            steps: vec![text()],
            lines: vec![(series().remove(0), vec![known])],
        }),
        Plot::Timeline(Timeline {
            series: series(),
            lanes: vec![(text(), vec![span])],
            marks: vec![(0, span.end, mark.clone())],
        }),
        Plot::Columns(Bars {
            unit,
            series: series(),
            rows: vec![(text(), vec![figure])],
            normalized: false,
        }),
        Plot::Growth(Growth {
            unit,
            step: text(),
            series: series(),
            steps: vec![vec![figure]],
            marks: vec![(0, mark)],
        }),
        Plot::Control(Control {
            unit,
            points: vec![point],
            mean: known,
            limit: known,
            mean_moving_range: None,
            moving_range_limit: known,
        }),
        Plot::Paired(Paired {
            unit,
            names: [text(), text()],
            pairs: vec![(text(), [figure, 0.0])],
        }),
        Plot::Forest(Forest { sides: [text(), text()], rows: vec![effect] }),
        Plot::Grid(Grid { columns: vec![text()], rows: vec![(text(), vec![Some(tile)])] }),
    ]
}

fn table(text: &str) -> Table {
    let mut table =
        Table::new([Column::new(text).key(text).define(text).essential(), Column::new("n")]);
    table.row([text.into(), Cell::Count(7)]);
    table
}

/// `text` in every place that takes any.
fn document(text: &str, figure: f64) -> Document {
    let mut document = Document::new(text);
    document.subtitle(text).finding(text).heading(text).subheading(text).paragraph(text).note(text);
    let evidence = Evidence::new(text, text).rows([text]);
    document.recommendation(Recommendation::new(text, text, text).evidence(evidence));
    document.list([text]).verbatim(text).table(table(text));
    let part = document.clone();
    let mut opening = table(&text.repeat(70));
    opening.opening_to(part.clone());
    let branch =
        Branch { parts: vec![Branch::new(text, text, figure)], ..Branch::new(text, text, figure) };
    let mut on_page = Document::default();
    on_page.table(opening).fold(text, text, part);
    on_page.tree(Tree {
        caption: text.into(),
        unit: Unit::Money,
        branches: vec![(Ink::Red, branch)],
    });
    document.page_only(on_page);
    for plot in plots(text, figure) {
        document.chart(Chart::new("chart", text, text, plot));
    }
    document
}

fn has_controls(text: &str) -> bool {
    text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}')
}

/// What a Markdown parser finds: the kinds of element, and the text.
fn parsed(markdown: &str) -> (Vec<String>, String) {
    let (mut elements, mut all_text) = (Vec::new(), String::new());
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_MATH;
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Text(text) => all_text += &text.replace('\u{2060}', ""),
            Event::Start(Tag::CodeBlock(_)) | Event::Code(_) => elements.push("code".into()),
            other => elements.push(format!("{other:?}")),
        }
    }
    (elements, all_text)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn markdown_gains_no_element_and_loses_no_text(text in hostile()) {
        let markdown = render::markdown(&document(&text, 1.0));
        let (elements, found) = parsed(&markdown);
        prop_assert_eq!(elements, parsed(&render::markdown(&document("z", 1.0))).0, "{}", markdown);
        prop_assert!(found.matches(plain(&text).trim()).count() >= 10, "{}", markdown);
        prop_assert!(!has_controls(&markdown));
    }

    #[test]
    fn a_terminal_gets_only_our_own_styles(text in hostile()) {
        let styled = render::terminal(&document(&text, 1.0), Terminal { width: 80, definitions: true });
        let ours = ["0", "1", "2", "31", "32", "36"].iter().fold(styled, |text, code| text.replace(&format!("\x1b[{code}m"), ""));
        prop_assert!(!has_controls(&ours), "{:?}", ours);
    }

    #[test]
    fn a_table_fits_its_terminal(text in hostile(), width in 30..100_usize) {
        let mut document = Document::new("t");
        document.table(table(&text.repeat(9)));
        let shown = strip_str(&render::terminal(&document, Terminal::of_width(width))).to_string();
        prop_assert!(shown.lines().all(|line| line.width() <= width), "{}", shown);
    }

    #[test]
    fn a_spreadsheet_gets_two_rows_and_no_formula(text in hostile()) {
        let document = document(&text, 1.0);
        for (file, delimiter) in [(render::csv(&document)?, b','), (render::tsv(&document)?, b'\t')] {
            let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).from_reader(file.as_bytes());
            let rows = reader.records().collect::<Result<Vec<_>, _>>()?;
            prop_assert_eq!((rows.len(), file.lines().count(), &rows[1][1]), (2, 2, "7"));
            for cell in rows.iter().map(|row| &row[0]) {
                prop_assert!(cell.ends_with(&*plain(&text)) && !cell.trim_start().starts_with(['=', '+', '-', '@']));
            }
        }
    }

    #[test]
    fn json_is_exact_and_safe_to_print(text in hostile()) {
        let json = render::json(&serde_json::json!({ "name": text }))?;
        prop_assert!(!has_controls(&json));
        prop_assert_eq!(&serde_json::from_str::<serde_json::Value>(&json)?["name"], &text);
    }

    #[test]
    fn a_page_gains_no_script_and_charts_are_well_formed(text in hostile(), figure in prop::num::f64::ANY) {
        let document = document(&text, figure);
        let page = render::html(&document);
        prop_assert_eq!(page.matches("<script").count(), 1);
        prop_assert_eq!(page.matches("</svg>").count(), page.matches("<svg").count());
        prop_assert!(!has_controls(&page) && !page.replace("isNaN", "").contains("NaN"));
        for chart in document.charts() {
            let svg = render::svg(chart);
            prop_assert!(!svg.contains("var(--"));
            let tree = roxmltree::Document::parse(&svg)?;
            let title = tree.descendants().find(|node| node.has_tag_name("title")).and_then(|node| node.text());
            prop_assert_eq!(title, Some(&*plain(&text)));
        }
    }
}
