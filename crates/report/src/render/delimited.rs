use std::borrow::Cow;

use crate::text::plain;
use crate::{Cell, Document, Error};

/// The document's main table as CSV: every row and column, unrounded, and empty where unknown.
pub fn csv(document: &Document) -> Result<String, Error> {
    delimited(document, b',')
}

/// Like [`csv()`], with tabs, for pasting into a spreadsheet.
pub fn tsv(document: &Document) -> Result<String, Error> {
    delimited(document, b'\t')
}

/// `text` as a [`plain`] line that a spreadsheet will not take for a formula: one that starts like
/// a formula gets a leading apostrophe.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let text = plain(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}").into()
    } else {
        text
    }
}

fn delimited(document: &Document, delimiter: u8) -> Result<String, Error> {
    let table = document.data().ok_or(Error::NoTable)?;
    let mut bytes = Vec::new();
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(&mut bytes);
    writer.write_record(
        table.columns.iter().map(|column| spreadsheet_text(&column.key).into_owned()),
    )?;
    for row in &table.rows {
        writer.write_record(row.cells.iter().map(|cell| match cell {
            Cell::Text(text) => spreadsheet_text(text).into_owned(),
            _ => cell.figure().unwrap_or_default(),
        }))?;
    }
    drop(writer);
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
