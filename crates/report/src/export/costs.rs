use std::io::Write;

use bill::Charges;
use session_model::{History, RequestKind};

use super::{Error, Field, Format, Kind, Value, source};

const FIELDS: [Field; 11] = [
    ("time", Kind::Time),
    ("side", Kind::Flag),
    ("input_tokens", Kind::Count),
    ("output_tokens", Kind::Count),
    ("cache_read_tokens", Kind::Count),
    ("cache_write_tokens", Kind::Count),
    ("usd", Kind::Dollars),
    ("estimated_usd", Kind::Dollars),
    ("miss_cause", Kind::Text),
    ("miss_tokens", Kind::Count),
    ("miss_usd", Kind::Dollars),
];

/// Writes one row for each request of the bill.
pub fn request_costs(
    history: History<'_>,
    charges: &Charges<'_>,
    format: Format,
    out: impl Write + Send,
) -> Result<(), Error> {
    let rows = history.requests().map(|request| {
        let (usage, charge, miss) =
            (request.usage, charges.of_request(request), charges.miss_of(request));
        let own = [
            Value::or_unknown(Value::Time, request.origin.at),
            Value::Flag(request.kind != RequestKind::Answer),
            Value::tokens(usage.input()),
            Value::tokens(usage.output()),
            Value::tokens(usage.cache_read()),
            Value::tokens(usage.cache_write()),
            Value::or_unknown(Value::Dollars, charge.and_then(|charge| charge.usd)),
            Value::or_unknown(
                Value::Dollars,
                charge.and_then(|charge| charge.usd.and(Some(charge.estimated_usd))),
            ),
            Value::or_unknown(Value::Text, miss.map(|miss| miss.cause.id())),
            Value::tokens(miss.map(|miss| miss.tokens)),
            Value::or_unknown(Value::Dollars, miss.and_then(|miss| miss.usd)),
        ];
        (source(request.identity, request.standing(), request.file, &request.origin), own)
    });
    format.write(FIELDS, rows, out)
}
