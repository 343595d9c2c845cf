use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::document::{ADVICE, Block, Finding};
use crate::table::ShownColumn;
use crate::text::{plain, plain_lines};
use crate::{Cell, Document, Evidence, Recommendation, Statement, Table, svg};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// The browser itself refuses any request, should one ever be written into the page.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// A capped table still carries this many rows, folded away, so that sorting finds the true top.
const FOLDED_ROWS: usize = 300;
/// A table with more columns than this is set smaller.
const ROOMY_COLUMNS: usize = 11;

/// The document as one self-contained page, which loads nothing and works without its script.
pub fn html(document: &Document) -> String {
    let blocks = charts_first(document.shown_blocks(|_| true));
    let sections: Vec<&str> = (blocks.iter())
        .filter_map(|block| match block {
            Block::Heading(text) => Some(text.as_str()),
            _ => None,
        })
        .collect();
    let (leading, other) = document.findings_around_advice();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (plain(&document.title)) }
                style { (PreEscaped(svg::PALETTE)) (PreEscaped(svg::STYLE)) (PreEscaped(STYLE)) }
            }
            body {
                (svg::shared_textures())
                header {
                    p.brand { "toolgauge" }
                    h1 { (plain(&document.title)) }
                    @if let Some(subtitle) = &document.subtitle { p.subtitle { (plain(subtitle)) } }
                }
                main {
                    (findings(leading, &sections))
                    (advice(&document.recommendations, &sections))
                    (findings(other, &sections))
                    @if sections.len() > 2 {
                        nav aria-label="Sections" {
                            @for text in &sections { a href={ "#" (anchor(text)) } { (plain(text)) } }
                        }
                    }
                    @for shown in &blocks { (block(shown, &sections)) }
                }
                footer { "Made by toolgauge " (env!("CARGO_PKG_VERSION")) ". This page loads nothing and sends nothing." }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

/// Moves each chart ahead of the tables under the same heading.
fn charts_first(mut blocks: Vec<&Block>) -> Vec<&Block> {
    for section in
        blocks.split_mut(|block| matches!(block, Block::Heading(_) | Block::Subheading(_)))
    {
        if let Some(first_table) = section.iter().position(|block| matches!(block, Block::Table(_)))
        {
            section[first_table..].sort_by_key(|block| !matches!(block, Block::Chart(_)));
        }
    }
    blocks
}

fn anchor(heading: &str) -> String {
    let words: Vec<_> = heading.split(|c: char| !c.is_alphanumeric()).collect();
    words.join("-").to_lowercase()
}

fn findings(findings: &[Finding], sections: &[&str]) -> Markup {
    html! {
        @if !findings.is_empty() {
            ul.findings aria-label="Findings" {
                @for it in findings { li.warning[it.is_warning] { (statement(&it.statement, sections)) } }
            }
        }
    }
}

fn advice(recommendations: &[Recommendation], sections: &[&str]) -> Markup {
    html! {
        @if !recommendations.is_empty() {
            h2 { (ADVICE) }
            ol.advice {
                @for advice in recommendations {
                    li {
                        p { strong { (plain(&advice.headline())) } " " (prose(&advice.summary)) }
                        p { (statement(&advice.remedy, sections)) }
                    }
                }
            }
        }
    }
}

fn statement(Statement { text, evidence }: &Statement, sections: &[&str]) -> Markup {
    html! {
        (prose(text))
        @if let Some(Evidence { command, section, cells }) = evidence {
            " See "
            @if sections.contains(&section.as_str()) {
                @let cells: Vec<_> = cells.iter().map(|cell| plain(cell)).collect();
                a href={ "#" (anchor(section)) } data-cells=(cells.join("\t")) { (plain(section)) }
            } @else {
                code { (plain(command)) }
            }
            "."
        }
    }
}

fn block(block: &Block, sections: &[&str]) -> Markup {
    html! {
        @match block {
            Block::Heading(text) => h2 id=(anchor(text)) { (plain(text)) },
            Block::Subheading(text) => h3 { (plain(text)) },
            Block::Paragraph(text) => p { (prose(text)) },
            Block::Note(note) => p.note { (statement(note, sections)) },
            Block::List(items) => ul { @for item in items { li { (prose(item)) } } },
            Block::Verbatim(text) => pre { (plain_lines(text)) },
            Block::Table(rows) => (table(rows)),
            Block::Chart(chart) => figure {
                h4 { (plain(&chart.title)) }
                (svg::embedded(chart))
                figcaption { (plain(&chart.caption)) }
            },
        }
    }
}

/// A sentence, in which no command-line flag breaks at its dashes.
fn prose(text: &str) -> Markup {
    const LONGEST_FLAG: usize = 24;
    html! {
        @for word in plain(text).split_inclusive(' ') {
            @let flag = word.trim_end_matches([' ', '.', ',', ';', ':']);
            @if flag.starts_with("--") && (3..=LONGEST_FLAG).contains(&flag.len()) {
                span.flag { (flag) } (word[flag.len()..])
            } @else {
                (word)
            }
        }
    }
}

fn table(table: &Table) -> Markup {
    let columns = table.shown_columns();
    let definitions: Vec<_> = table.definitions().collect();
    let carried = table.cap.max(FOLDED_ROWS);
    html! {
        div.table {
            div.scroll tabindex="0" {
                table class=[(columns.len() > ROOMY_COLUMNS).then_some("dense")] {
                    thead { tr {
                        @for ShownColumn { column, textual, .. } in &columns {
                            th.text[*textual] scope="col" title=[column.definition.as_deref().map(plain)] {
                                button type="button" { (plain(&column.heading)) }
                            }
                        }
                    } }
                    tbody {
                        @for (at, (cells, is_stressed)) in table.all_rows().take(carried).enumerate() {
                            tr class=[is_stressed.then_some("stressed")] hidden[at >= table.cap] {
                                (row(&columns, cells))
                            }
                        }
                    }
                    @if let Some(cells) = &table.total { tfoot { tr { (row(&columns, cells)) } } }
                }
            }
            @if let Some(note) = table.cap_note(table.cap) {
                p.note data-unfolded=[table.cap_note(carried)] { (note) }
            }
            @if !definitions.is_empty() {
                details {
                    summary { "What the columns mean" }
                    dl { @for (heading, text) in definitions { dt { (plain(heading)) } dd { (plain(text)) } } }
                }
            }
        }
    }
}

fn row(columns: &[ShownColumn<'_>], cells: &[Cell]) -> Markup {
    /// Shorter text stays on one line.
    const LONG_TEXT: usize = 32;
    html! {
        @for shown in columns {
            @let cell = &cells[shown.index];
            @let text = cell.to_string();
            @let class = match (shown.textual, cell.is_faint()) {
                (true, _) if text.len() > LONG_TEXT => Some("text long"),
                (true, _) => Some("text"),
                (false, faint) => faint.then_some("faint"),
            };
            td class=[class] data-value=[cell.figure()] { (plain(&text)) }
        }
    }
}
