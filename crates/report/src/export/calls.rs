use std::io::Write;

use bill::Charges;
use confusion::{ErrorKind, Pick, ToolUse};
use session_model::Outcome;

use super::{Error, Field, Format, Kind, Value, source};

const FIELDS: [Field; 24] = [
    ("time", Kind::Time),
    ("tool", Kind::Text),
    ("role", Kind::Text),
    ("nested", Kind::Flag),
    ("outcome", Kind::Text),
    ("result_bytes", Kind::Count),
    ("redundant", Kind::Flag),
    ("scored", Kind::Flag),
    ("wrong_tool", Kind::Text),
    ("wrong_tool_inferred", Kind::Text),
    ("calls_before_touch", Kind::Count),
    ("first_touch_tool", Kind::Text),
    ("first_touch_fresh", Kind::Flag),
    ("command", Kind::Text),
    ("argument_tokens", Kind::Count),
    ("result_tokens", Kind::Count),
    ("carried_tokens", Kind::Count),
    ("usd", Kind::Dollars),
    ("round_trip_usd", Kind::Dollars),
    ("error_kind", Kind::Text),
    ("fault", Kind::Flag),
    ("reread", Kind::Flag),
    ("cut_short", Kind::Flag),
    ("poll", Kind::Flag),
];

/// Writes one row for each tool call.
pub fn calls(
    calls: &ToolUse<'_>,
    charges: &Charges<'_>,
    format: Format,
    out: impl Write + Send,
) -> Result<(), Error> {
    let rows = calls.calls().map(|(call, score)| {
        let (recorded, inferred) = match score.pick {
            Some(Pick::Recorded(target)) => (Some(calls.rules().target(target)), None),
            Some(Pick::Inferred(target)) => (None, Some(calls.rules().target(target))),
            None => (None, None),
        };
        let (touch, charge) = (score.first_touch, charges.of_call(call));
        let own = [
            Value::or_unknown(Value::Time, call.origin.at),
            Value::Text(call.tool_name()),
            Value::Text(call.role.id()),
            Value::Flag(call.is_nested()),
            Value::or_unknown(Value::Text, call.outcome().map(Outcome::id)),
            Value::or_unknown(Value::Count, call.size().map(|size| size.0)),
            Value::Flag(score.redundant),
            Value::Flag(call.tools_recorded),
            Value::or_unknown(Value::Text, recorded),
            Value::or_unknown(Value::Text, inferred),
            Value::or_unknown(Value::Count, touch.map(|touch| touch.calls_before.into())),
            Value::or_unknown(Value::Text, touch.map(|touch| call.file.tool(touch.tool))),
            Value::or_unknown(Value::Flag, touch.map(|touch| touch.fresh)),
            Value::or_unknown(Value::Text, call.command_label()),
            Value::tokens(charge.argument_tokens),
            Value::tokens(charge.result_tokens),
            Value::tokens(charge.carried_tokens),
            Value::or_unknown(Value::Dollars, charge.usd),
            Value::or_unknown(Value::Dollars, charge.round_trip_usd),
            Value::or_unknown(Value::Text, score.error.map(ErrorKind::id)),
            Value::Flag(score.error.is_some_and(ErrorKind::is_fault)),
            Value::Flag(score.reread),
            Value::Flag(score.cut_short),
            Value::Flag(call.is_poll),
        ];
        (source(call.identity, call.standing(), call.file, &call.origin), own)
    });
    format.write(FIELDS, rows, out)
}
