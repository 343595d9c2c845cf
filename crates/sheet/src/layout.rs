//! Finds the separator and the header, and splits text into records.

use csv::StringRecord;

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How far down a header is looked for.
const TITLE_ROWS: usize = 50;

/// A row that holds something.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) line: u64,
    pub(crate) cells: StringRecord,
    /// Whether a quote opens in it and swallows the lines that follow.
    pub(crate) is_unclosed: bool,
}

/// The row that names the most required columns.
pub(crate) struct Header {
    pub(crate) separator: u8,
    pub(crate) line: u64,
    pub(crate) names: Vec<String>,
    pub(crate) missing: Vec<String>,
}

/// Whether two spellings name one column: `Input tokens`, `input_tokens`, `inputTokens`.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    a == b || letters(a).eq(letters(b))
}

/// `text` must end its lines with LF.
pub(crate) fn find_header(text: &str, required: &[&str]) -> Option<Header> {
    let first_line = text.lines().next().unwrap_or_default().trim_matches('"');
    let declared = first_line.strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    let separators = declared.filter(u8::is_ascii).into_iter().chain(SEPARATORS);
    let candidates = separators.flat_map(|separator| {
        records(text, separator).take(TITLE_ROWS).map(move |Record { line, cells, .. }| {
            let missing =
                required.iter().filter(|name| !cells.iter().any(|cell| same_name(cell, name)));
            let missing = missing.map(|name| (*name).to_owned()).collect();
            Header { separator, line, names: cells.iter().map(Into::into).collect(), missing }
        })
    });
    candidates.min_by_key(|header| header.missing.len())
}

/// The rows of `text` that hold anything, with their cells trimmed.
pub(crate) fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let next = move || {
        let (start, mut cells) = (reader.position().clone(), StringRecord::new());
        // Splitting text in memory at ASCII marks cannot fail.
        reader.read_record(&mut cells).ok().filter(|found| *found)?;
        let raw = text.get(start.byte() as usize..reader.position().byte() as usize)?;
        let row = raw.trim_start_matches('\n');
        let line = start.line() + (raw.len() - row.len()) as u64;
        let is_unclosed = row.trim_end().contains('\n') && row.matches('"').count() % 2 == 1;
        Some(Record { line, cells, is_unclosed })
    };
    std::iter::from_fn(next).filter(|record| record.cells.iter().any(|cell| !cell.is_empty()))
}
