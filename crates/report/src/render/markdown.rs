use crate::block::{Block, Medium};
use crate::document::{ADVICE, Finding};
use crate::text::{plain, plain_lines};
use crate::{Cell, Document, Evidence, Recommendation, Statement, Table};

/// The document as GitHub-flavoured Markdown, without its charts.
pub fn markdown(document: &Document) -> String {
    let mut parts = vec![format!("# {}", inline(&document.title))];
    parts.extend(document.subtitle.as_deref().map(paragraph));
    let (leading, other) = document.findings_around_advice();
    parts.extend(findings(leading));
    if !document.recommendations.is_empty() {
        let items: Vec<_> = (1..).zip(&document.recommendations).map(recommendation).collect();
        parts.extend([format!("## {ADVICE}"), items.join("\n")]);
    }
    parts.extend(findings(other));
    parts.extend(Medium::Markdown.shown(&document.blocks).into_iter().filter_map(block));
    parts.join("\n\n") + "\n"
}

fn findings(findings: &[Finding]) -> Option<String> {
    let item = |finding: &Finding| {
        let label = if finding.is_warning { "**Warning:** " } else { "" };
        format!("{label}{}", statement(&finding.statement))
    };
    (!findings.is_empty()).then(|| bullets(findings.iter().map(item)))
}

fn recommendation((rank, advice): (usize, &Recommendation)) -> String {
    let marker = format!("{rank}. ");
    let item =
        format!("{marker}**{}** {}", inline(advice.headline().trim()), inline(&advice.summary));
    match statement(&advice.remedy) {
        remedy if remedy.is_empty() => item,
        remedy => format!("{item}\n{}- {remedy}", " ".repeat(marker.len())),
    }
}

fn statement(Statement { text, evidence }: &Statement) -> String {
    let mut text = paragraph(text);
    let Some(Evidence { command, .. }) = evidence else { return text };
    // A `$` in code cannot be escaped, and would close a formula that a price had opened.
    if command.contains('$') {
        text = format!(" {text}").replace(" $", r" \$");
    }
    format!("{text} See {}.", code(&plain(command))).trim_start().to_owned()
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Heading(text) => format!("## {}", inline(text)),
        Block::Subheading(text) | Block::Fold { title: text, .. } => {
            format!("### {}", inline(text))
        }
        Block::Paragraph(text) => paragraph(text),
        Block::Note(note) => format!("> {}", statement(note)),
        Block::List(items) => bullets(items.iter().map(|item| paragraph(item))),
        Block::Verbatim(text) => fenced(&plain_lines(text)),
        Block::Table(rows) => table(rows),
        Block::Chart(_) | Block::Tree(_) | Block::PageOnly(_) | Block::OffPage(_) => return None,
    })
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

/// A run of backticks that is longer than any inside `text`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn fenced(text: &str) -> String {
    format!("{0}text\n{text}\n{0}", fence(text, 3))
}

fn code(text: &str) -> String {
    let padding = if text.contains('`') { " " } else { "" };
    format!("{0}{padding}{text}{padding}{0}", fence(text, 1))
}

fn table(table: &Table) -> String {
    let columns = table.shown_columns();
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let row = |cells: &[Cell], emphasis: &str| {
        let texts = columns.iter().map(|shown| inline(cells[shown.index].to_string().trim()));
        line(
            texts
                .map(
                    |text| {
                        if text.is_empty() { text } else { [emphasis, &text, emphasis].concat() }
                    },
                )
                .collect(),
        )
    };
    let mut lines = vec![
        line(columns.iter().map(|shown| inline(&shown.column.heading)).collect()),
        line(
            columns.iter().map(|shown| if shown.textual { "---" } else { "--:" }.into()).collect(),
        ),
    ];
    lines.extend(
        table.shown_rows().iter().map(|it| row(&it.cells, if it.is_stressed { "**" } else { "" })),
    );
    lines.extend(table.total.iter().map(|cells| row(cells, "**")));
    lines.extend(table.cap_note().map(|note| format!("\n{note}")));
    lines.join("\n")
}

/// Text that starts a line, where it could also open a list or a rule.
fn paragraph(text: &str) -> String {
    let mut text = inline(plain(text).trim());
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = text.len() - rest.len();
    let opens_block = match digits {
        0 => rest.starts_with(['-', '+', '=']),
        _ => rest
            .strip_prefix(['.', ')'])
            .is_some_and(|after| after.is_empty() || after.starts_with(' ')),
    };
    if opens_block {
        text.insert(digits, '\\');
    }
    text
}

/// Escapes what could be markup, a link or a mention, and leaves names such as `ast_search` legible.
fn inline(text: &str) -> String {
    let text = plain(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '#' => true,
            '_' => !is_inside_word(before, after),
            // A price that begins a word cannot close a formula.
            '$' => {
                !after.starts_with(|c: char| c.is_ascii_digit()) || before.ends_with(|c| c != ' ')
            }
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => false,
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(c);
        if c == '@' {
            // A backslash does not stop GitHub from notifying `@name`; a word joiner does.
            escaped.push_str("&#8288;");
        }
    }
    escaped
}

/// Whether one or two underscores stand between letters or digits, where they are no emphasis.
fn is_inside_word(before: &str, after: &str) -> bool {
    before.strip_suffix('_').unwrap_or(before).ends_with(char::is_alphanumeric)
        && after.strip_prefix('_').unwrap_or(after).starts_with(char::is_alphanumeric)
}
