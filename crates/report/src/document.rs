//! The format-neutral layout of a report.

use crate::block::{self, Block};
use crate::chart::{Chart, Tree};
use crate::{Recommendation, Statement, Table};

/// What stands over the recommendations.
pub(crate) const ADVICE: &str = "What to change";

/// The heading of the ledger, to which advice links.
#[cfg(any(feature = "confusion", feature = "declarations"))]
pub(crate) const LEDGER: &str = "What each tool cost, and how much it was used";

/// A report, laid out once for every format: a title, the findings and recommendations, then blocks
/// in the order added.
///
/// Every string is plain text. Each renderer escapes it, and no markup is read from it but the
/// backticks of a [`Statement`].
///
/// A [`fold`](Self::fold), a [row that opens](Table::opening_to) and what is
/// [`page_only`](Self::page_only) each take a *part*: a default document, of which only the blocks
/// are used.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub(crate) title: String,
    pub(crate) subtitle: Option<String>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) recommendations: Vec<Recommendation>,
    pub(crate) overview: Option<Table>,
    pub(crate) blocks: Vec<Block>,
    data: Option<Data>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub(crate) statement: Statement,
    pub(crate) is_warning: bool,
}

/// The table that CSV and TSV get.
#[derive(Clone, Debug, PartialEq)]
enum Data {
    Block(usize),
    Apart(Table),
}

impl Document {
    /// A document with only a title.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Sets the line under the title that says what was measured.
    pub fn subtitle(&mut self, text: impl Into<String>) -> &mut Self {
        self.subtitle = Some(text.into());
        self
    }

    /// Adds a finding in plain words. Findings come before everything else.
    pub fn finding(&mut self, text: impl Into<Statement>) -> &mut Self {
        self.findings.push(Finding { statement: text.into(), is_warning: false });
        self
    }

    /// Adds a finding that stands out as a warning.
    pub fn warning(&mut self, text: impl Into<Statement>) -> &mut Self {
        self.findings.push(Finding { statement: text.into(), is_warning: true });
        self
    }

    /// Adds the next recommendation in rank. They all come right after the first finding.
    pub fn recommendation(&mut self, recommendation: Recommendation) -> &mut Self {
        self.recommendations.push(recommendation);
        self
    }

    /// Opens a section, which [`Evidence`](crate::Evidence) can name by its heading.
    pub fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Heading(text.into()))
    }

    /// Opens a part of a section.
    pub fn subheading(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Subheading(text.into()))
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Paragraph(text.into()))
    }

    /// Adds a quieter paragraph, for a caveat or a hint.
    pub fn note(&mut self, text: impl Into<Statement>) -> &mut Self {
        self.push(Block::Note(text.into()))
    }

    /// Adds a bulleted list.
    pub fn list(&mut self, items: impl IntoIterator<Item = impl Into<String>>) -> &mut Self {
        self.push(Block::List(items.into_iter().map(Into::into).collect()))
    }

    /// Adds text whose lines are kept as they are, such as a command or a tool's output.
    pub fn verbatim(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Verbatim(text.into()))
    }

    /// Adds a table. People are not shown one that has no rows.
    pub fn table(&mut self, table: Table) -> &mut Self {
        self.push(Block::Table(table))
    }

    /// Adds the table that CSV and TSV get too. Without one, they get the first table.
    pub fn main_table(&mut self, table: Table) -> &mut Self {
        self.data = Some(Data::Block(self.blocks.len()));
        self.table(table)
    }

    /// Sets a table for CSV and TSV alone, where people are better served by several small ones.
    pub fn data_table(&mut self, table: Table) -> &mut Self {
        self.data = Some(Data::Apart(table));
        self
    }

    /// Adds a chart. A page draws every chart, and a terminal draws [some](Chart::in_terminal).
    pub fn chart(&mut self, chart: Chart) -> &mut Self {
        self.push(Block::Chart(chart))
    }

    /// Adds bars that open, which only a page shows.
    pub fn tree(&mut self, tree: Tree) -> &mut Self {
        self.push(Block::Tree(tree))
    }

    /// Sets the table that sums the report up. A page opens with it, and other formats have it
    /// right after the findings.
    pub fn overview(&mut self, table: Table) -> &mut Self {
        self.overview = Some(table.clone());
        self.push(Block::OffPage(vec![Block::Table(table)]))
    }

    /// Adds a `part` that a page folds away behind its `title` and a `gist` of a few words. Other
    /// formats show it whole, with the title as a subheading.
    pub fn fold(
        &mut self,
        title: impl Into<String>,
        gist: impl Into<String>,
        part: Self,
    ) -> &mut Self {
        self.push(Block::Fold { title: title.into(), gist: gist.into(), blocks: part.blocks })
    }

    /// Adds a `part` that only a page shows. It may have headings of its own.
    pub fn page_only(&mut self, part: Self) -> &mut Self {
        self.push(Block::PageOnly(part.blocks))
    }

    /// Adds a `part` for every format but a page, such as a list that a page has as a table.
    pub fn off_page(&mut self, part: Self) -> &mut Self {
        self.push(Block::OffPage(part.blocks))
    }

    /// The same document, but a page has `part` in place of its blocks. So a list, whose paths a
    /// terminal can open, may be a table there.
    #[must_use]
    pub fn with_page(self, part: Self) -> Self {
        let data = self.data().cloned().map(Data::Apart);
        Self {
            blocks: vec![Block::OffPage(self.blocks), Block::PageOnly(part.blocks)],
            data,
            ..self
        }
    }

    /// Adds all that `other` holds, and its main table if this document has none.
    pub fn append(&mut self, other: Self) -> &mut Self {
        self.data = self.data.take().or(other.data.map(|data| match data {
            Data::Block(index) => Data::Block(index + self.blocks.len()),
            apart @ Data::Apart(_) => apart,
        }));
        self.overview = self.overview.take().or(other.overview);
        self.findings.extend(other.findings);
        self.recommendations.extend(other.recommendations);
        self.blocks.extend(other.blocks);
        self
    }

    /// The document's charts, in order, but for those that rows open to show.
    pub fn charts(&self) -> impl Iterator<Item = &Chart> {
        block::charts(&self.blocks).into_iter()
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }

    /// The findings that come before the recommendations, and those that come after.
    pub(crate) fn findings_around_advice(&self) -> (&[Finding], &[Finding]) {
        let leading = if self.recommendations.is_empty() { usize::MAX } else { 1 };
        self.findings.split_at(leading.min(self.findings.len()))
    }

    /// The table for programs.
    pub(crate) fn data(&self) -> Option<&Table> {
        let from = match &self.data {
            Some(Data::Apart(table)) => return Some(table),
            Some(Data::Block(index)) => *index,
            None => 0,
        };
        self.blocks[from..].iter().find_map(|block| match block {
            Block::Table(table) => Some(table),
            _ => None,
        })
    }
}
