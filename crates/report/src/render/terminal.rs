use std::collections::HashSet;

use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSplitter};

use super::{terminal_chart, terminal_table};
use crate::Document;
use crate::document::{Block, Finding};
use crate::text::{plain, plain_lines};

pub(super) const STRONG: Style = Style::new().bold();
pub(super) const FAINT: Style = Style::new().dimmed();
const HEADING: Style = AnsiColor::Cyan.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// Prose is hard to read in longer lines, however wide the terminal.
const PROSE_WIDTH: usize = 100;
/// Narrower terminals get lines that overflow.
const MIN_WIDTH: usize = 30;

/// How to lay a document out in a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terminal {
    /// The columns to fit.
    pub width: usize,
    /// Whether a column is defined under the first table that has it, and charts get captions.
    pub definitions: bool,
}

impl Terminal {
    /// A terminal of `width` columns, without definitions.
    pub fn of_width(width: usize) -> Self {
        Self { width, definitions: false }
    }

    /// Wraps `text` in `style`, after `marker` and with later lines indented to match.
    pub(super) fn prose(self, marker: &str, text: &str, style: Style) -> String {
        let indent = " ".repeat(textwrap::core::display_width(marker));
        let width = self.width.min(PROSE_WIDTH) - indent.len();
        // A path or a flag stays whole, so that it can be copied.
        let options =
            Options::new(width).word_splitter(WordSplitter::NoHyphenation).break_words(false);
        let text = plain(text);
        let lines: Vec<_> =
            textwrap::wrap(&text, options).iter().map(|line| paint(style, line)).collect();
        format!("{marker}{}", lines.join(&format!("\n{indent}")))
    }
}

pub(super) fn paint(style: Style, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{style}{text}{style:#}") }
}

/// The document for a terminal, with ANSI styles; `anstream` strips them where they are unwanted.
pub fn terminal(document: &Document, layout: Terminal) -> String {
    let layout = Terminal { width: layout.width.max(MIN_WIDTH), ..layout };
    let mut out = layout.prose("", &document.title, STRONG);
    if let Some(subtitle) = &document.subtitle {
        out += "\n";
        out += &layout.prose("", subtitle, FAINT);
    }
    if !document.findings.is_empty() {
        out += "\n";
    }
    for Finding { text, is_warning } in &document.findings {
        let marker = if *is_warning { paint(WARNING, "! ") } else { paint(HEADING, "• ") };
        out += "\n";
        out += &layout.prose(&marker, text, Style::new());
    }
    let (mut previous, mut defined) = (None, HashSet::new());
    for block in document.shown_blocks(terminal_chart::can_draw) {
        let follows_closely = matches!(
            (previous, block),
            (Some(&Block::Heading(_) | &Block::Subheading(_)), _)
                | (Some(&Block::Note(_)), Block::Note(_))
        );
        out += if follows_closely { "\n" } else { "\n\n" };
        out += &render_block(block, layout);
        if let (Block::Table(table), true) = (block, layout.definitions) {
            for (heading, text) in
                table.definitions().filter(|definition| defined.insert(*definition))
            {
                out += "\n";
                out += &layout.prose("  ", &format!("{heading}: {text}"), FAINT);
            }
        }
        previous = Some(block);
    }
    out + "\n"
}

fn render_block(block: &Block, layout: Terminal) -> String {
    let lines: Vec<String> = match block {
        Block::Heading(text) => return layout.prose("", text, HEADING),
        Block::Subheading(text) => return layout.prose("", text, STRONG),
        Block::Paragraph(text) => return layout.prose("", text, Style::new()),
        Block::Note(text) => return layout.prose("", text, FAINT),
        Block::List(items) => {
            items.iter().map(|item| layout.prose("- ", item, Style::new())).collect()
        }
        Block::Verbatim(text) => {
            plain_lines(text).lines().map(|line| format!("  {line}")).collect()
        }
        Block::Table(table) => terminal_table::lines(table, layout),
        Block::Chart(chart) => terminal_chart::lines(chart, layout),
    };
    lines.join("\n")
}
