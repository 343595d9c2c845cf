//! Rows as CSV and as JSON Lines.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};

use super::{Field, Value};
use crate::render::spreadsheet_text;

const BUFFER: usize = 256 << 10;

pub(super) fn csv<'a>(
    fields: &[Field],
    rows: impl Iterator<Item = impl Iterator<Item = Value<'a>>>,
    out: impl Write,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(BUFFER).from_writer(out);
    writer.write_record(fields.iter().map(|(name, _)| name))?;
    // Most cells repeat the one above, so each column keeps its last text.
    let mut cells = vec![(Value::Unknown, String::new()); fields.len()];
    for row in rows {
        for (value, (last, text)) in row.zip(&mut cells).filter(|(value, (last, _))| value != last)
        {
            *last = value;
            text.clear();
            match value {
                Value::Unknown => Ok(()),
                Value::Identity(identity) => write!(text, "{identity}"),
                Value::Text(value) => text.write_str(&spreadsheet_text(value)),
                Value::Count(count) => write!(text, "{count}"),
                Value::Dollars(usd) => write!(text, "{}", usd.dollars()),
                Value::Flag(flag) => write!(text, "{flag}"),
                Value::Time(time) => write!(text, "{time}"),
            }
            .map_err(io::Error::other)?;
        }
        writer.write_record(cells.iter().map(|(_, text)| text))?;
    }
    writer.flush()
}

pub(super) fn json_lines<'a>(
    fields: &[Field],
    rows: impl Iterator<Item = impl Iterator<Item = Value<'a>>>,
    out: impl Write,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER, out);
    for row in rows {
        let members = fields.iter().map(|(name, _)| name).zip(row);
        serde_json::Serializer::new(&mut out).collect_map(members)?;
        out.write_all(b"\n")?;
    }
    out.flush()
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unknown => serializer.serialize_none(),
            Self::Identity(identity) => serializer.collect_str(identity),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Count(count) => serializer.serialize_u64(*count),
            Self::Dollars(usd) => usd.serialize(serializer),
            Self::Flag(flag) => serializer.serialize_bool(*flag),
            Self::Time(time) => time.serialize(serializer),
        }
    }
}
