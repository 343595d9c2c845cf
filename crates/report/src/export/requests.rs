use std::io::Write;

use active_time::Analysis;

use super::{Error, Field, Format, Kind, Value, source};

const FIELDS: [Field; 14] = [
    ("time", Kind::Time),
    ("first_token", Kind::Time),
    ("answer_end", Kind::Time),
    ("nested", Kind::Flag),
    ("calls", Kind::Count),
    ("input_tokens", Kind::Count),
    ("output_tokens", Kind::Count),
    ("cache_read_tokens", Kind::Count),
    ("cache_write_tokens", Kind::Count),
    ("generation_ms", Kind::Count),
    ("tool_ms", Kind::Count),
    ("idle_ms", Kind::Count),
    ("unsplit_ms", Kind::Count),
    ("human_ms", Kind::Count),
];

/// Writes one row for each request.
pub fn requests(
    analysis: &Analysis<'_>,
    format: Format,
    out: impl Write + Send,
) -> Result<(), Error> {
    let rows = analysis.requests().map(|request| {
        let (usage, times) = (request.usage, request.times);
        let own = [
            Value::Time(request.start),
            Value::or_unknown(Value::Time, request.first_token),
            Value::Time(request.end),
            Value::Flag(request.nested),
            Value::Count(request.calls),
            Value::tokens(usage.input()),
            Value::tokens(usage.output()),
            Value::tokens(usage.cache_read()),
            Value::tokens(usage.cache_write()),
            Value::Count(times.generation.0),
            Value::Count(times.tool.0),
            Value::Count(times.idle.0),
            Value::Count(times.unsplit.0),
            Value::Count(times.human.0),
        ];
        (source(request.identity, request.standing, request.file, &request.origin), own)
    });
    format.write(FIELDS, rows, out)
}
