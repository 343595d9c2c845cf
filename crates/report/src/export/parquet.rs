//! Rows as Parquet, a row group at a time.

use std::io::Write;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;

use super::{Field, Kind, Value};

const ROWS_PER_GROUP: usize = 32 << 10;

pub(super) fn write<'a>(
    fields: &[Field],
    rows: impl Iterator<Item = impl Iterator<Item = Value<'a>>>,
    out: impl Write + Send,
) -> Result<()> {
    let mut writer =
        SerializedFileWriter::new(out, Arc::new(schema(fields)?), Arc::new(properties(fields)))?;
    let mut columns: Vec<_> = fields.iter().map(|_| Column::default()).collect();
    let mut rows = rows.peekable();
    while rows.peek().is_some() {
        for row in rows.by_ref().take(ROWS_PER_GROUP) {
            row.zip(&mut columns).for_each(|(value, column)| column.push(value));
        }
        let mut group = writer.next_row_group()?;
        for (column, (_, kind)) in columns.iter_mut().zip(fields) {
            if let Some(column_writer) = group.next_column()? {
                column.flush(*kind, column_writer)?;
            }
        }
        group.close()?;
    }
    writer.close().map(drop)
}

fn schema(fields: &[Field]) -> Result<parquet::schema::types::Type> {
    let declare = |(name, kind): &Field| match kind {
        Kind::Identity | Kind::Text => format!("optional binary {name} (STRING);"),
        Kind::Count => format!("optional int64 {name};"),
        Kind::Dollars => format!("optional double {name};"),
        Kind::Flag => format!("optional boolean {name};"),
        Kind::Time => format!("optional int64 {name} (TIMESTAMP(MILLIS, true));"),
    };
    parse_message_type(&format!(
        "message row {{ {} }}",
        fields.iter().map(declare).collect::<String>()
    ))
}

/// Names repeat and so get a dictionary; times get statistics, for queries to skip by.
fn properties(fields: &[Field]) -> WriterProperties {
    let common = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let common =
        common.set_dictionary_enabled(false).set_statistics_enabled(EnabledStatistics::None);
    let tuned = fields.iter().fold(common, |builder, &(name, kind)| match kind {
        Kind::Text => builder.set_column_dictionary_enabled(name.into(), true),
        Kind::Time => builder.set_column_statistics_enabled(name.into(), EnabledStatistics::Chunk),
        _ => builder,
    });
    tuned.build()
}

/// One column of a row group. Only the values of its own kind are used.
#[derive(Default)]
struct Column {
    /// 1 for each row that has a value, 0 for each that has none.
    levels: Vec<i16>,
    texts: Vec<ByteArray>,
    numbers: Vec<i64>,
    dollars: Vec<f64>,
    flags: Vec<bool>,
    /// Each distinct text once: copies of a `ByteArray` share its bytes.
    known: foldhash::HashMap<String, ByteArray>,
}

impl Column {
    fn push(&mut self, value: Value<'_>) {
        self.levels.push((value != Value::Unknown).into());
        match value {
            Value::Unknown => {}
            Value::Identity(identity) => self.texts.push(identity.to_string().into_bytes().into()),
            Value::Text(text) => {
                let above = self.texts.last().filter(|above| above.data() == text.as_bytes());
                let shared = above.or_else(|| self.known.get(text)).cloned();
                self.texts.push(shared.unwrap_or_else(|| {
                    self.known.entry(text.into()).or_insert(text.into()).clone()
                }));
            }
            Value::Count(count) => self.numbers.push(count.try_into().unwrap_or(i64::MAX)),
            Value::Dollars(usd) => self.dollars.push(usd.dollars()),
            Value::Flag(flag) => self.flags.push(flag),
            Value::Time(time) => self.numbers.push(time.unix_millis()),
        }
    }

    fn flush(&mut self, kind: Kind, mut writer: SerializedColumnWriter<'_>) -> Result<()> {
        let levels = Some(&self.levels[..]);
        match kind {
            Kind::Identity | Kind::Text => {
                writer.typed::<ByteArrayType>().write_batch(&self.texts, levels, None)
            }
            Kind::Count | Kind::Time => {
                writer.typed::<Int64Type>().write_batch(&self.numbers, levels, None)
            }
            Kind::Dollars => writer.typed::<DoubleType>().write_batch(&self.dollars, levels, None),
            Kind::Flag => writer.typed::<BoolType>().write_batch(&self.flags, levels, None),
        }?;
        self.levels.clear();
        self.texts.clear();
        self.numbers.clear();
        self.dollars.clear();
        self.flags.clear();
        self.known.clear();
        writer.close()
    }
}
