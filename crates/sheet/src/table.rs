//! A table in memory, and its rows.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use unicode_normalization::UnicodeNormalization;

use crate::Error;
use crate::layout::{Header, Record, find_header, records, same_name};
use crate::number::{Decimal, Evidence, Readings, unambiguous};

pub(crate) const MAX_BYTES: u64 = 100_000_000;
/// Columns with no name do not count: a spreadsheet can save thousands of them.
const MAX_COLUMNS: usize = 1000;

/// A table with named columns.
#[derive(Clone, Debug)]
pub struct Sheet {
    path: PathBuf,
    separator: u8,
    names: Vec<String>,
    records: Vec<Record>,
    evidence: Vec<Evidence>,
    all_evidence: Evidence,
}

impl Sheet {
    /// Reads the file at `path`, whose header is the first row to name every `required` column.
    pub fn open(path: impl AsRef<Path>, required: &[&str]) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|source| Error::Io { path: path.into(), source })?;
        Self::read(path, file, required)
    }

    /// Like [`Sheet::open`], from any `source`. Errors call it `path`.
    pub fn read(
        path: impl Into<PathBuf>,
        source: impl Read,
        required: &[&str],
    ) -> Result<Self, Error> {
        let path = path.into();
        let text = decode(&path, source)?;
        let header = match find_header(&text, required) {
            Some(header) if header.missing.is_empty() => header,
            nearest => {
                let required: Vec<_> = required.iter().map(|name| (*name).to_owned()).collect();
                let missing = nearest.map_or_else(|| required.clone(), |header| header.missing);
                return Err(Error::MissingColumns { path, missing, required });
            }
        };
        let Header { separator, line, names, .. } = header;
        if names.iter().filter(|name| !name.is_empty()).count() > MAX_COLUMNS {
            return Err(Error::Row {
                path,
                line,
                problem: format!("the header has over {MAX_COLUMNS} columns"),
            });
        }

        // Files that were joined end to end repeat their header.
        let is_data = |record: &Record| {
            record.line > line
                && !record.cells.iter().map(|cell| cell.trim_start_matches('\u{feff}')).eq(&names)
        };
        let records: Vec<_> = records(&text, separator).filter(is_data).collect();
        let mut evidence = vec![Evidence::default(); names.len()];
        for record in &records {
            evidence.iter_mut().zip(&record.cells).for_each(|(column, cell)| column.observe(cell));
        }
        let all_evidence = evidence.iter().copied().fold(Evidence::default(), Evidence::union);
        let sheet = Self { path, separator, names, records, evidence, all_evidence };
        sheet.check_names(line)?;
        sheet.rows().try_for_each(Row::check_shape)?;
        Ok(sheet)
    }

    /// Whether the header names `column`.
    pub fn has(&self, column: &str) -> bool {
        self.position(column).is_some()
    }

    /// The names in the header that are none of `known`.
    pub fn other_columns<'a>(&'a self, known: &'a [&str]) -> impl Iterator<Item = &'a str> {
        let names = self.names.iter().map(String::as_str);
        names.filter(|name| !name.is_empty() && !known.iter().any(|known| same_name(name, known)))
    }

    /// The rows below the header that hold anything.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row { sheet: self, record })
    }

    /// Fails if two cells of `column` differ only in letter case, spacing, a final full stop or
    /// Unicode form. Where cells are names to group by, such a slip would silently split a group.
    pub fn check_spellings(&self, column: &str) -> Result<(), Error> {
        let mut seen = HashMap::new();
        for (row, cell) in self.rows().filter_map(|row| Some((row, row.text(column)?))) {
            let letters = cell.trim_end_matches('.').nfkc().filter(|c| !c.is_whitespace());
            let folded: String = letters.flat_map(char::to_lowercase).collect();
            let (first, line) = *seen.entry(folded).or_insert((cell, row.line()));
            if first != cell {
                let fix = "spell them alike, or make them clearly different";
                return Err(
                    row.invalid(column, format!("is nearly \"{first}\" of line {line}; {fix}"))
                );
            }
        }
        Ok(())
    }

    fn position(&self, column: &str) -> Option<usize> {
        self.names.iter().position(|name| same_name(name, column))
    }

    fn check_names(&self, line: u64) -> Result<(), Error> {
        let mut named = self.names.iter().enumerate().filter(|(_, name)| !same_name(name, ""));
        match named.find(|&(at, name)| self.position(name) != Some(at)) {
            Some((_, name)) => {
                let problem = format!("two columns are named `{name}`; rename or remove one");
                Err(Error::Row { path: self.path.clone(), line, problem })
            }
            None => Ok(()),
        }
    }

    /// The decimal mark of an ambiguous `cell`, as its column shows it, or else the whole file.
    fn decimal_of(&self, cell: &str, column: usize) -> Option<Decimal> {
        let own = self.evidence[column];
        match if own.is_empty() { self.all_evidence } else { own } {
            // Where commas separate cells, a point is what programs and most locales write.
            none if none.is_empty() => {
                (self.separator == b',' && cell.contains('.')).then_some(Decimal::Point)
            }
            evidence => evidence.decimal(),
        }
    }
}

/// The text of `source`, with LF for every line ending.
fn decode(path: &Path, source: impl Read) -> Result<String, Error> {
    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    let mut text = String::new();
    match decoder.take(MAX_BYTES + 1).read_to_string(&mut text) {
        Ok(bytes) if bytes as u64 > MAX_BYTES => Err(Error::TooLarge(path.into())),
        Ok(_) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(Error::NotText(path.into()))
        }
        Err(source) => Err(Error::Io { path: path.into(), source }),
    }
}

/// One row of a [`Sheet`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    sheet: &'a Sheet,
    record: &'a Record,
}

impl<'a> Row<'a> {
    /// The line on which the row starts, from 1.
    pub fn line(self) -> u64 {
        self.record.line
    }

    /// The cell in `column`; none if it is empty or there is no such column.
    pub fn text(self, column: &str) -> Option<&'a str> {
        self.cell(column).map(|(_, cell)| cell)
    }

    /// The cell in `column`, which must not be empty.
    pub fn required(self, column: &str) -> Result<&'a str, Error> {
        self.text(column)
            .ok_or_else(|| self.error(format!("{column} is empty; fill it in or remove the row")))
    }

    /// The finite number in `column`; none if the cell is empty or there is no such column.
    pub fn number(self, column: &str) -> Result<Option<f64>, Error> {
        let Some((at, cell)) = self.cell(column) else { return Ok(None) };
        match Readings::of(cell) {
            Readings { point: None, comma: None } => Err(self
                .invalid(column, "is no number; correct it, or leave it empty if it is unknown")),
            Readings { point: Some(point), comma: Some(comma) } if point != comma => {
                match self.sheet.decimal_of(cell, at) {
                    Some(Decimal::Point) => Ok(Some(point)),
                    Some(Decimal::Comma) => Ok(Some(comma)),
                    None => {
                        let (small, large) =
                            if point.abs() < comma.abs() { (point, comma) } else { (comma, point) };
                        let (one, other) = (unambiguous(small), unambiguous(large));
                        let fix = format!(
                            "could mean {small} or {large}; write it as {one} or as {other}"
                        );
                        Err(self.invalid(column, fix))
                    }
                }
            }
            Readings { point, comma } => Ok(point.or(comma)),
        }
    }

    /// An error that quotes the cell in `column`: `runs.csv:7: cost is "-1", which {complaint}`.
    pub fn invalid(self, column: &str, complaint: impl Display) -> Error {
        let cell: String = self.text(column).unwrap_or_default().chars().take(80).collect();
        self.error(format!("{column} is \"{cell}\", which {complaint}"))
    }

    /// An error about this row: `runs.csv:7: {problem}`.
    pub fn error(self, problem: impl Display) -> Error {
        Error::Row {
            path: self.sheet.path.clone(),
            line: self.line(),
            problem: problem.to_string(),
        }
    }

    fn cell(self, column: &str) -> Option<(usize, &'a str)> {
        let at = self.sheet.position(column)?;
        self.record.cells.get(at).filter(|cell| !cell.is_empty()).map(|cell| (at, cell))
    }

    fn check_shape(self) -> Result<(), Error> {
        let (cells, columns) = (&self.record.cells, self.sheet.names.len());
        if self.record.is_unclosed {
            Err(self.error("a quote opens here and is never closed"))
        } else if cells.iter().skip(columns).any(|cell| !cell.is_empty()) {
            let separator = char::from(self.sheet.separator);
            Err(self.error(format!(
                "the row has {} cells and the header {columns}; put quotes around any cell that holds {separator:?}",
                cells.len()
            )))
        } else {
            Ok(())
        }
    }
}
