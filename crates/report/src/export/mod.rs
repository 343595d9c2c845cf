//! One row for each call or request, to pool many machines' logs in DuckDB or Spark.
//!
//! Rows carry identities, names and figures, but no prompt, argument or result text.

mod calls;
mod costs;
#[cfg(feature = "parquet")]
mod parquet;
mod requests;
mod text;

use std::io::Write;
use std::path::Path;

use bill::Usd;
use session_model::{Identity, LogFile, Origin, Timestamp, Tokens};

pub use self::calls::calls;
pub use self::costs::request_costs;
pub use self::requests::requests;

/// A file format for rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Parquet, compressed with Snappy.
    #[cfg(feature = "parquet")]
    Parquet,
    /// CSV with a header.
    Csv,
    /// One JSON object a line.
    JsonLines,
}

impl Format {
    /// The format that a file's ending names.
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            #[cfg(feature = "parquet")]
            Some("parquet") => Ok(Self::Parquet),
            Some("csv") => Ok(Self::Csv),
            Some("jsonl" | "ndjson") => Ok(Self::JsonLines),
            _ => Err(Error::UnknownEnding),
        }
    }

    fn write<'a, const N: usize>(
        self,
        fields: [Field; N],
        rows: impl Iterator<Item = ([Value<'a>; SOURCE.len()], [Value<'a>; N])>,
        out: impl Write + Send,
    ) -> Result<(), Error> {
        let fields: Vec<_> = SOURCE.into_iter().chain(fields).collect();
        let rows = rows.map(|(source, own)| source.into_iter().chain(own));
        match self {
            #[cfg(feature = "parquet")]
            Self::Parquet => Ok(parquet::write(&fields, rows, out)?),
            Self::Csv => Ok(text::csv(&fields, rows, out)?),
            Self::JsonLines => Ok(text::json_lines(&fields, rows, out)?),
        }
    }
}

/// Why rows could not be exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file's ending names no format.
    #[error("end its name in {}.csv or .jsonl", if cfg!(feature = "parquet") { ".parquet, " } else { "" })]
    UnknownEnding,
    /// Writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Writing Parquet failed.
    #[cfg(feature = "parquet")]
    #[error(transparent)]
    Parquet(#[from] ::parquet::errors::ParquetError),
}

type Field = (&'static str, Kind);

#[derive(Clone, Copy)]
enum Kind {
    Identity,
    Text,
    Count,
    Dollars,
    Flag,
    Time,
}

#[derive(Clone, Copy, PartialEq)]
enum Value<'a> {
    Unknown,
    Identity(Identity),
    Text(&'a str),
    Count(u64),
    Dollars(Usd),
    Flag(bool),
    Time(Timestamp),
}

impl<'a> Value<'a> {
    fn or_unknown<T>(known: fn(T) -> Self, value: Option<T>) -> Self {
        value.map_or(Self::Unknown, known)
    }

    fn tokens(tokens: impl Into<Option<Tokens>>) -> Self {
        Self::or_unknown(Self::Count, tokens.into().map(|tokens| tokens.0))
    }
}

/// The columns that every row begins with: which copy of what it is, and where it is from.
const SOURCE: [Field; 11] = [
    ("identity", Kind::Identity),
    ("standing", Kind::Count),
    ("log_start", Kind::Time),
    ("log_end", Kind::Time),
    ("host", Kind::Text),
    ("session", Kind::Text),
    ("subagent", Kind::Text),
    ("project", Kind::Text),
    ("model", Kind::Text),
    ("path", Kind::Text),
    ("line", Kind::Count),
];

fn source<'a>(
    identity: Identity,
    standing: u64,
    file: &'a LogFile,
    origin: &Origin,
) -> [Value<'a>; SOURCE.len()] {
    let conversation = file.conversation(origin);
    [
        Value::Identity(identity),
        Value::Count(standing),
        Value::or_unknown(Value::Time, file.span.map(|(start, _)| start)),
        Value::or_unknown(Value::Time, file.span.map(|(_, end)| end)),
        Value::Text(conversation.host.id()),
        Value::Text(&conversation.session),
        Value::or_unknown(Value::Text, conversation.subagent.as_deref()),
        Value::or_unknown(Value::Text, conversation.project.as_deref()),
        Value::or_unknown(Value::Text, file.model(origin)),
        Value::or_unknown(Value::Text, file.path.to_str()),
        Value::Count(origin.line.into()),
    ]
}
