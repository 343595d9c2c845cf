//! The pieces of a document, and which of them each medium shows.

use crate::chart::{Chart, Tree};
use crate::{Statement, Table};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Block {
    Heading(String),
    Subheading(String),
    Paragraph(String),
    Note(Statement),
    List(Vec<String>),
    Verbatim(String),
    Table(Table),
    Chart(Chart),
    Tree(Tree),
    Fold { title: String, gist: String, blocks: Vec<Block> },
    PageOnly(Vec<Block>),
    OffPage(Vec<Block>),
}

/// What a format is able to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Medium {
    Page,
    Terminal,
    Markdown,
}

impl Medium {
    /// The blocks that it shows, less any that would be empty and any heading left with nothing
    /// under it. Off the page, a fold is followed by what it holds.
    pub(crate) fn shown(self, blocks: &[Block]) -> Vec<&Block> {
        let mut shown = Vec::new();
        self.add_last_first(blocks, &mut shown);
        shown.reverse();
        shown
    }

    fn add_last_first<'a>(self, blocks: &'a [Block], shown: &mut Vec<&'a Block>) {
        for block in blocks.iter().rev() {
            match (block, self == Self::Page) {
                (Block::PageOnly(inner), true)
                | (Block::OffPage(inner) | Block::Fold { blocks: inner, .. }, false) => {
                    self.add_last_first(inner, shown);
                }
                _ => {}
            }
            if self.has_content(block, shown.last().copied()) {
                shown.push(block);
            }
        }
    }

    fn has_content(self, block: &Block, next: Option<&Block>) -> bool {
        match block {
            Block::Heading(_) => !matches!(next, None | Some(Block::Heading(_))),
            Block::Subheading(_) => !matches!(
                next,
                None | Some(Block::Heading(_) | Block::Subheading(_) | Block::Fold { .. })
            ),
            Block::List(items) => !items.is_empty(),
            Block::Table(table) => !table.is_empty(),
            Block::Chart(chart) => !chart.plot.is_empty() && self.draws(chart),
            Block::Tree(tree) => self == Self::Page && !tree.branches.is_empty(),
            Block::Fold { blocks, .. } => !self.shown(blocks).is_empty(),
            Block::PageOnly(_) | Block::OffPage(_) => false,
            Block::Paragraph(_) | Block::Note(_) | Block::Verbatim(_) => true,
        }
    }

    fn draws(self, chart: &Chart) -> bool {
        match self {
            Self::Page => true,
            Self::Terminal => chart.in_terminal && chart.plot.fits_a_terminal(),
            Self::Markdown => false,
        }
    }
}

/// Every chart among `blocks` that a page would draw, but for those in rows.
pub(crate) fn charts(blocks: &[Block]) -> Vec<&Chart> {
    let mut found = Vec::new();
    for block in blocks {
        match block {
            Block::Chart(chart) => found.push(chart),
            Block::Fold { blocks, .. } | Block::PageOnly(blocks) => found.extend(charts(blocks)),
            _ => {}
        }
    }
    found
}
