//! The format-neutral layout of a report.

use crate::chart::Chart;
use crate::{Recommendation, Statement, Table};

/// What stands over the recommendations.
pub(crate) const ADVICE: &str = "What to change";

/// A report, laid out once for every format: a title, the findings and recommendations, then blocks
/// in the order added.
///
/// Every string is plain text. No markup is read from it, and each renderer escapes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub(crate) title: String,
    pub(crate) subtitle: Option<String>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) recommendations: Vec<Recommendation>,
    pub(crate) blocks: Vec<Block>,
    data: Option<Data>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub(crate) statement: Statement,
    pub(crate) is_warning: bool,
}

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
        let (findings, recommendations, blocks) = Default::default();
        Self { title: title.into(), subtitle: None, findings, recommendations, blocks, data: None }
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

    /// Adds a chart. HTML draws every chart, and a terminal draws timelines and stacked bars.
    pub fn chart(&mut self, chart: Chart) -> &mut Self {
        self.push(Block::Chart(chart))
    }

    /// Adds all that `other` holds, and its main table if this document has none.
    pub fn append(&mut self, other: Self) -> &mut Self {
        self.data = self.data.take().or(other.data.map(|data| match data {
            Data::Block(index) => Data::Block(index + self.blocks.len()),
            apart @ Data::Apart(_) => apart,
        }));
        self.findings.extend(other.findings);
        self.recommendations.extend(other.recommendations);
        self.blocks.extend(other.blocks);
        self
    }

    /// The same document with nothing but its findings and recommendations.
    #[must_use]
    pub fn findings_alone(self) -> Self {
        Self { blocks: Vec::new(), data: None, ..self }
    }

    /// The document's charts, in order.
    pub fn charts(&self) -> impl Iterator<Item = &Chart> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Chart(chart) => Some(chart),
            _ => None,
        })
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

    /// The blocks of a format that draws the charts which pass `draws`, less any that would be
    /// empty and any heading left with nothing under it.
    pub(crate) fn shown_blocks(&self, draws: impl Fn(&Chart) -> bool) -> Vec<&Block> {
        let mut shown: Vec<&Block> = Vec::new();
        for block in self.blocks.iter().rev() {
            let next = shown.last();
            let has_content = match block {
                Block::Heading(_) => !matches!(next, None | Some(Block::Heading(_))),
                Block::Subheading(_) => {
                    !matches!(next, None | Some(Block::Heading(_) | Block::Subheading(_)))
                }
                Block::List(items) => !items.is_empty(),
                Block::Table(table) => !table.is_empty(),
                Block::Chart(chart) => !chart.plot.is_empty() && draws(chart),
                Block::Paragraph(_) | Block::Note(_) | Block::Verbatim(_) => true,
            };
            if has_content {
                shown.push(block);
            }
        }
        shown.reverse();
        shown
    }
}
