//! A document as one self-contained web page.

mod columns;
mod table;
mod tree;
mod words;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::words::{Sections, anchor, prose};
use crate::block::{Block, Medium};
use crate::document::{ADVICE, Finding};
use crate::text::{plain, plain_lines};
use crate::{Cell, Document, Recommendation, svg};

const STYLES: [&str; 5] = [
    svg::PALETTE,
    svg::STYLE,
    include_str!("page.css"),
    include_str!("table.css"),
    include_str!("tree.css"),
];
const SCRIPT: &str = concat!(include_str!("tables.js"), include_str!("tips.js"));
/// The browser itself refuses any request, should one ever be written into the page.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// The document as one self-contained page, which loads nothing and works without its script.
///
/// The page holds every row of a table, up to 5,000, and folds away all but the first. It gives a
/// long table a filter, and keeps the headings and the names in view. Each chart is drawn for a
/// phone, a tablet and a desktop.
pub fn html(document: &Document) -> String {
    let blocks = Medium::Page.shown(&document.blocks);
    let sections = Sections::of(&blocks);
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
                style { @for style in STYLES { (PreEscaped(style)) } }
            }
            body {
                (svg::shared_textures())
                header {
                    p.brand { "toolgauge" }
                    h1 { (plain(&document.title)) }
                    @if let Some(subtitle) = &document.subtitle { p.subtitle { (prose(subtitle)) } }
                    @if sections.headings().len() > 2 {
                        nav aria-label="Sections" {
                            @for text in sections.headings() { a href={ "#" (anchor(text)) } { (plain(text)) } }
                        }
                    }
                }
                main {
                    @if let Some(overview) = document.overview.as_ref().filter(|it| !it.is_empty()) {
                        (table::table(overview, &sections))
                    }
                    (findings(leading, &sections))
                    (advice(&document.recommendations, &sections))
                    (findings(other, &sections))
                    @for run in blocks.chunk_by(|_, next| !matches!(next, Block::Heading(_))) {
                        section { (in_order(run.to_vec(), &sections)) }
                    }
                }
                footer { "Made by toolgauge " (env!("CARGO_PKG_VERSION")) ". This page loads nothing and sends nothing." }
                script type="module" { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

fn findings(findings: &[Finding], sections: &Sections<'_>) -> Markup {
    html! {
        @if !findings.is_empty() {
            ul.findings aria-label="Findings" {
                @for it in findings { li.warning[it.is_warning] { (sections.finding(&it.statement)) } }
            }
        }
    }
}

fn advice(recommendations: &[Recommendation], sections: &Sections<'_>) -> Markup {
    html! {
        @if !recommendations.is_empty() {
            h2.advised { (ADVICE) }
            ol.advice {
                @for advice in recommendations {
                    li {
                        p.stake {
                            strong { (plain(&advice.stake)) }
                            @if let Some(share) = advice.share { " " span { (Cell::Share(share)) } }
                        }
                        p { (prose(&advice.summary)) }
                        @if advice.has_remedy() { p.remedy { (sections.statement(&advice.remedy)) } }
                    }
                }
            }
        }
    }
}

/// What a fold or a row holds.
fn nested(blocks: &[Block], sections: &Sections<'_>) -> Markup {
    in_order(Medium::Page.shown(blocks), sections)
}

/// The blocks, with each chart ahead of the tables under the same heading.
fn in_order(mut blocks: Vec<&Block>, sections: &Sections<'_>) -> Markup {
    for run in blocks.split_mut(|block| matches!(block, Block::Heading(_) | Block::Subheading(_))) {
        if let Some(first_table) = run.iter().position(|block| matches!(block, Block::Table(_))) {
            run[first_table..].sort_by_key(|block| !matches!(block, Block::Chart(_)));
        }
    }
    html! { @for shown in blocks { (block(shown, sections)) } }
}

fn block(block: &Block, sections: &Sections<'_>) -> Markup {
    html! {
        @match block {
            Block::Heading(text) => h2 id=(anchor(text)) { (plain(text)) },
            Block::Subheading(text) => h3 { (plain(text)) },
            Block::Paragraph(text) => p { (prose(text)) },
            Block::Note(note) => p.note { (sections.statement(note)) },
            Block::List(items) => ul { @for item in items { li { (prose(item)) } } },
            Block::Verbatim(text) => pre { (plain_lines(text)) },
            Block::Table(rows) => (table::table(rows, sections)),
            Block::Tree(tree) => (tree::tree(tree)),
            Block::Chart(chart) => figure {
                h4 { (plain(&chart.title)) }
                (svg::embedded(chart))
                @if !chart.caption.is_empty() { figcaption { (plain(&chart.caption)) } }
            },
            Block::Fold { title, gist, blocks } => details.fold {
                summary { strong { (plain(title)) } " " span { (plain(gist)) } }
                div { (nested(blocks, sections)) }
            },
            Block::PageOnly(_) | Block::OffPage(_) => {},
        }
    }
}
