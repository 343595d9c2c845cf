//! Tables whose columns know what they mean and how much they are needed.

use crate::block::Block;
use crate::text::counted;
use crate::{Cell, Document};

/// How much a column is needed. A narrow terminal drops the least needed first, from the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Written to CSV and TSV only.
    DataOnly,
    /// The first to go.
    Low,
    /// The default.
    Normal,
    /// Kept while anything less can go.
    High,
    /// Never dropped; its text wraps instead.
    Essential,
}

impl Priority {
    /// This if a column has anything to tell, and otherwise [`Self::DataOnly`].
    #[must_use]
    pub fn only_if(self, is_telling: bool) -> Self {
        if is_telling { self } else { Self::DataOnly }
    }
}

/// A column of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub(crate) heading: String,
    page_heading: Option<String>,
    pub(crate) key: String,
    pub(crate) definition: Option<String>,
    pub(crate) priority: Priority,
    pub(crate) is_tied: bool,
}

impl Column {
    /// A column of normal priority, whose CSV header is `heading` in snake case.
    pub fn new(heading: impl Into<String>) -> Self {
        let heading = heading.into();
        let words: Vec<_> =
            heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let key = words.join("_").to_lowercase();
        Self {
            heading,
            page_heading: None,
            key,
            definition: None,
            priority: Priority::Normal,
            is_tied: false,
        }
    }

    /// Sets the CSV header, which should name the raw unit: `total_ms`.
    #[must_use]
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: key.into(), ..self }
    }

    /// Says what the column's figures mean, in a sentence or two.
    #[must_use]
    pub fn define(self, definition: impl Into<String>) -> Self {
        Self { definition: Some(definition.into()), ..self }
    }

    /// Sets how much the column is needed.
    #[must_use]
    pub fn priority(self, priority: Priority) -> Self {
        Self { priority, ..self }
    }

    /// Makes a narrow terminal drop the column before this one with it, where one alone would mislead.
    #[must_use]
    pub fn tied_to_previous(self) -> Self {
        Self { is_tied: true, ..self }
    }

    /// Marks the column as [`Priority::Essential`].
    #[must_use]
    pub fn essential(self) -> Self {
        self.priority(Priority::Essential)
    }

    pub(crate) fn page_heading(&self) -> &str {
        self.page_heading.as_ref().unwrap_or(&self.heading)
    }
}

/// Rows of [`Cell`]s under [`Column`]s.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Row>,
    pub(crate) total: Option<Vec<Cell>>,
    pub(crate) cap: usize,
    /// The keys of the columns that a page puts first.
    pub(crate) leading: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Row {
    pub(crate) cells: Vec<Cell>,
    pub(crate) is_stressed: bool,
    /// What it opens to show on a page.
    pub(crate) details: Vec<Block>,
}

impl Table {
    /// A table with no rows yet.
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self {
            columns: columns.into_iter().collect(),
            rows: Vec::new(),
            total: None,
            cap: usize::MAX,
            leading: Vec::new(),
        }
    }

    /// Adds a row. Cells missing at its end are unknown.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Self {
        self.add(cells, false)
    }

    /// Adds a row that people see in bold.
    pub fn stressed_row(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Self {
        self.add(cells, true)
    }

    /// Makes the last row open, on a page, to show the charts, tables and sentences of `part`.
    ///
    /// ```
    /// use report::{Column, Document, Table, render};
    ///
    /// let mut part = Document::default();
    /// part.paragraph("It ran for an hour.");
    /// let mut table = Table::new([Column::new("session")]);
    /// table.row(["3f2a".into()]).opening_to(part);
    ///
    /// let mut document = Document::new("Sessions");
    /// document.table(table);
    /// assert!(render::html(&document).contains("an hour"));
    /// assert!(!render::markdown(&document).contains("an hour"));
    /// ```
    pub fn opening_to(&mut self, part: Document) -> &mut Self {
        if let Some(row) = self.rows.last_mut() {
            row.details = part.blocks;
        }
        self
    }

    /// Sets a closing row for people. CSV and TSV leave it out, so that their columns can be summed.
    pub fn total(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Self {
        self.total = Some(self.padded(cells));
        self
    }

    /// Shows people only the first `rows`, and says how many more there are. A page folds the
    /// others away, and CSV and TSV stay whole.
    pub fn cap(&mut self, rows: usize) -> &mut Self {
        self.cap = rows;
        self
    }

    /// Puts the columns of these `keys` first on a page, where a phone shows only the first few.
    pub fn lead_with(&mut self, keys: impl IntoIterator<Item = impl Into<String>>) -> &mut Self {
        self.leading = keys.into_iter().map(Into::into).collect();
        self
    }

    /// Gives a page a fuller heading for the column that a terminal knows as `heading`.
    pub fn spell_out(&mut self, heading: &str, fuller: &str) -> &mut Self {
        for column in self.columns.iter_mut().filter(|column| column.heading == heading) {
            column.page_heading = Some(fuller.into());
        }
        self
    }

    /// Whether the table has no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn add(&mut self, cells: impl IntoIterator<Item = Cell>, is_stressed: bool) -> &mut Self {
        self.rows.push(Row { cells: self.padded(cells), is_stressed, details: Vec::new() });
        self
    }

    fn padded(&self, cells: impl IntoIterator<Item = Cell>) -> Vec<Cell> {
        cells.into_iter().chain(std::iter::repeat(Cell::Unknown)).take(self.columns.len()).collect()
    }

    /// The rows that people see off the page.
    pub(crate) fn shown_rows(&self) -> &[Row] {
        &self.rows[..self.rows.len().min(self.cap)]
    }

    /// The columns that people see.
    pub(crate) fn shown_columns(&self) -> Vec<ShownColumn<'_>> {
        self.columns_shown_with(self.shown_rows())
    }

    /// The same, where they see `rows`.
    pub(crate) fn columns_shown_with(&self, rows: &[Row]) -> Vec<ShownColumn<'_>> {
        let columns = self.columns.iter().enumerate();
        columns
            .filter(|(_, column)| column.priority > Priority::DataOnly)
            .map(|(index, column)| {
                let textual = rows.iter().any(|row| matches!(row.cells[index], Cell::Text(_)));
                ShownColumn { index, column, textual }
            })
            .collect()
    }

    /// The heading and definition of each shown column that has one.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = (&str, &str)> {
        let shown = self.columns.iter().filter(|column| column.priority > Priority::DataOnly);
        shown.filter_map(|column| Some((column.heading.as_str(), column.definition.as_deref()?)))
    }

    /// The sentence that owns up to showing only the first rows, if there are more.
    pub(crate) fn cap_note(&self) -> Option<String> {
        let hidden = self.rows.len().saturating_sub(self.cap);
        (hidden > 0).then(|| format!("{} not shown.", counted(hidden, "more row")))
    }
}

/// A column as people see it.
pub(crate) struct ShownColumn<'a> {
    /// Its place in each row.
    pub(crate) index: usize,
    pub(crate) column: &'a Column,
    /// Text is set to the left and may wrap; figures are set to the right and never do.
    pub(crate) textual: bool,
}
