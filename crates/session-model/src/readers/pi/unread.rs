//! What the Pi reader does not use: results' `details`, and a stream's repeats of each message.

use crate::input::Marker;

/// The type, and a message's role, come within this many bytes.
const HEAD: usize = 160;

static TYPE: Marker = Marker::new(r#""type":""#);
static RESULT: Marker = Marker::new(r#""message":{"role":"toolResult""#);
static DETAILS: Marker = Marker::new(r#"],"details":"#);

pub(super) fn find(line: &[u8], from: usize) -> Option<usize> {
    let kind = &line[TYPE.end_in_head(line, HEAD).filter(|_| from == 0)?..];
    if [&b"turn_end\""[..], b"agent_end\"", b"tool_execution_"]
        .iter()
        .any(|name| kind.starts_with(name))
    {
        return is_first_type(line, kind).then_some(0);
    }
    DETAILS.end(line, RESULT.end_in_head(line, HEAD)?)
}

/// Whether `kind` is the record's own type, and not that of something inside it.
fn is_first_type(line: &[u8], kind: &[u8]) -> bool {
    !line[1..line.len() - kind.len()].contains(&b'{')
}
