use std::collections::HashSet;

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use super::{terminal_chart, terminal_table};
use crate::block::{Block, Medium};
use crate::document::{ADVICE, Finding};
use crate::text::{plain, plain_lines};
use crate::{Document, Statement};

pub(super) const STRONG: Style = Style::new().bold();
pub(super) const FAINT: Style = Style::new().dimmed();
const HEADING: Style = AnsiColor::Cyan.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const REMEDY: Style = AnsiColor::Green.on_default();

/// With less room than this beside them, stakes get lines of their own.
const NARROWEST_ADVICE: usize = 50;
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
        self.wrap(marker, text, style, None)
    }

    /// Like [`Self::prose`], and then the command that gives the evidence, which is never broken.
    fn statement(self, marker: &str, statement: &Statement, style: Style) -> String {
        let see = statement.evidence.as_ref().map(|it| format!("See {}.", plain(&it.command)));
        self.wrap(marker, &statement.text, style, see)
    }

    fn wrap(self, marker: &str, text: &str, style: Style, tail: Option<String>) -> String {
        let indent = " ".repeat(display_width(marker));
        let width = self.width.min(PROSE_WIDTH).saturating_sub(indent.len());
        // A path or a flag stays whole, so that it can be copied.
        let options =
            Options::new(width).word_splitter(WordSplitter::NoHyphenation).break_words(false);
        let text = plain(text);
        let mut lines: Vec<_> =
            textwrap::wrap(&text, options).iter().map(|line| paint(style, line)).collect();
        if let Some(tail) = tail.map(|tail| paint(FAINT, &tail)) {
            match lines.last_mut() {
                Some(last) if last.is_empty() => *last = tail,
                Some(last) if display_width(last) + display_width(&tail) < width => {
                    *last += &format!(" {tail}");
                }
                _ => lines.push(tail),
            }
        }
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
    let (leading, other) = document.findings_around_advice();
    let parts = [findings(leading, layout), advice(document, layout), findings(other, layout)];
    for lines in parts.iter().filter(|lines| !lines.is_empty()) {
        out += "\n\n";
        out += &lines.join("\n");
    }
    let (mut previous, mut defined) = (None, HashSet::new());
    for block in Medium::Terminal.shown(&document.blocks) {
        let follows_closely = matches!(
            (previous, block),
            (Some(&Block::Heading(_) | &Block::Subheading(_) | &Block::Fold { .. }), _)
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

fn findings(findings: &[Finding], layout: Terminal) -> Vec<String> {
    let item = |Finding { statement, is_warning }: &Finding| {
        let marker = if *is_warning { paint(WARNING, "! ") } else { paint(HEADING, "• ") };
        layout.statement(&marker, statement, Style::new())
    };
    findings.iter().map(item).collect()
}

/// The stakes stand in a column of their own, so that the eye can run down them.
fn advice(document: &Document, layout: Terminal) -> Vec<String> {
    let ranked = (1..).zip(&document.recommendations);
    let stakes: Vec<_> =
        ranked.map(|(rank, advice)| format!("{rank}. {}", plain(&advice.headline()))).collect();
    let Some(widest) = stakes.iter().map(|stake| display_width(stake)).max() else {
        return Vec::new();
    };
    let has_room = layout.width >= widest + NARROWEST_ADVICE;
    let margin = " ".repeat(if has_room { widest + 2 } else { 3 });
    let mut lines = vec![paint(HEADING, ADVICE)];
    for (stake, advice) in stakes.iter().zip(&document.recommendations) {
        let marker = if has_room {
            paint(STRONG, stake) + &margin[display_width(stake)..]
        } else {
            lines.push(layout.prose("", stake, STRONG));
            margin.clone()
        };
        lines.push(layout.prose(&marker, &advice.summary, Style::new()));
        if advice.has_remedy() {
            let arrow = format!("{}{} ", &margin[2..], paint(REMEDY, "→"));
            lines.push(layout.statement(&arrow, &advice.remedy, REMEDY));
        }
    }
    lines
}

fn render_block(block: &Block, layout: Terminal) -> String {
    let lines: Vec<String> = match block {
        Block::Heading(text) => return layout.prose("", text, HEADING),
        Block::Subheading(text) | Block::Fold { title: text, .. } => {
            return layout.prose("", text, STRONG);
        }
        Block::Paragraph(text) => return layout.prose("", text, Style::new()),
        Block::Note(note) => return layout.statement("", note, FAINT),
        Block::List(items) => {
            items.iter().map(|item| layout.prose("- ", item, Style::new())).collect()
        }
        Block::Verbatim(text) => {
            plain_lines(text).lines().map(|line| format!("  {line}")).collect()
        }
        Block::Table(table) => terminal_table::lines(table, layout),
        Block::Chart(chart) => terminal_chart::lines(chart, layout),
        Block::Tree(_) | Block::PageOnly(_) | Block::OffPage(_) => Vec::new(),
    };
    lines.join("\n")
}
