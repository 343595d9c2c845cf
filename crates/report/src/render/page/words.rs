//! Sentences, and their links to the page's sections.

use maud::{Markup, html};

use crate::block::Block;
use crate::text::plain;
use crate::{Evidence, Statement};

/// The headings that can be linked to.
pub(super) struct Sections<'a>(Vec<&'a str>);

impl<'a> Sections<'a> {
    pub(super) fn of(blocks: &[&'a Block]) -> Self {
        let headings = blocks.iter().filter_map(|block| match block {
            Block::Heading(text) => Some(text.as_str()),
            _ => None,
        });
        Self(headings.collect())
    }

    pub(super) fn headings(&self) -> &[&'a str] {
        &self.0
    }

    pub(super) fn statement(&self, Statement { text, evidence }: &Statement) -> Markup {
        html! { (with_code(text)) (self.see(evidence.as_ref())) }
    }

    /// A statement whose first sentence stands out, so that a list of them can be skimmed.
    pub(super) fn finding(&self, Statement { text, evidence }: &Statement) -> Markup {
        let (first, rest) = text.split_at(text.find(". ").map_or(text.len(), |at| at + 1));
        html! { span.lead { (with_code(first)) } (with_code(rest)) (self.see(evidence.as_ref())) }
    }

    fn see(&self, evidence: Option<&Evidence>) -> Markup {
        html! {
            @if let Some(Evidence { command, section, cells }) = evidence {
                " "
                @if self.0.contains(&section.as_str()) {
                    @let cells: Vec<_> = cells.iter().map(|cell| plain(cell)).collect();
                    @let cells = (!cells.is_empty()).then(|| cells.join("\t"));
                    a.see href={ "#" (anchor(section)) } data-cells=[cells] title=(plain(section)) { "See the rows" }
                } @else {
                    "See " code { (plain(command)) } "."
                }
            }
        }
    }
}

pub(super) fn anchor(heading: &str) -> String {
    let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

/// Like [`prose`], with what stands between backticks set as code.
fn with_code(text: &str) -> Markup {
    if text.matches('`').count() % 2 == 1 {
        return prose(text);
    }
    html! {
        @for (at, part) in text.split('`').enumerate() {
            @if at % 2 == 1 { code { (prose(part)) } } @else { (prose(part)) }
        }
    }
}

/// A sentence, in which no command-line flag or date breaks at its dashes.
pub(super) fn prose(text: &str) -> Markup {
    const LONGEST_FLAG: usize = 24;
    html! {
        @for word in plain(text).split_inclusive(' ') {
            @let flag = word.trim_end_matches([' ', '.', ',', ';', ':']);
            @let is_flag = flag.starts_with("--") && (3..=LONGEST_FLAG).contains(&flag.len());
            @if is_flag || (flag.len() == 10 && flag.parse::<jiff::civil::Date>().is_ok()) {
                span.flag { (flag) } (word[flag.len()..])
            } @else {
                (word)
            }
        }
    }
}
