//! What the Pi reader does not use: the bulk of results' `details`, the parts of a cost, and a
//! stream's repeats of each message. It reads a result's text only if the call failed.

use crate::input::{BodyPlace, Marker, Unread, Unused};

/// The type, and a message's role, come within this many bytes.
const HEAD: usize = 160;

/// An answer's usage comes within this many bytes of its end.
const TAIL: usize = 384;

/// What follows an answer's own usage.
const STOP: &[u8] = br#"}},"stopReason":"#;

static ARGUMENTS: Marker = Marker::new(r#"","arguments":"#);
static COST: Marker = Marker::new(r#","cost":{"input":"#);
static TOTAL: Marker = Marker::new(r#","total":"#);
static TYPE: Marker = Marker::new(r#""type":""#);
static RESULT: Marker = Marker::new(r#""message":{"role":"toolResult""#);
static TEXT: Marker = Marker::new(r#","content":[{"type":"text","text":""#);
static SUBAGENT: Marker = Marker::new(r#","toolName":"subagent""#);
static DETAILS: Marker = Marker::new(r#"],"details":"#);

pub(super) fn finder(needs_content: bool) -> Unread {
    if needs_content { find::<true> } else { find::<false> }
}

fn find<const NEEDS_CONTENT: bool>(line: &[u8], from: usize) -> Option<Unused> {
    let written = || (!NEEDS_CONTENT).then(|| written_text(line, from)).flatten();
    bulk(line, from).or_else(written).map(Unused::LongMembers).or_else(|| parts_of_cost(line, from))
}

/// The arguments of the next edit or write. They are a quarter of what is parsed, and full of escapes.
fn written_text(line: &[u8], from: usize) -> Option<usize> {
    let mut starts = std::iter::successors(Some(from), |&at| ARGUMENTS.end(line, at)).skip(1);
    let writers = [&br#","name":"edit","arguments":"#[..], br#","name":"write","arguments":"#];
    starts.find(|&start| writers.iter().any(|call| line[..start].ends_with(call)))
}

/// Only the total is used. A cost's other four figures are a tenth of the work on an answer.
fn parts_of_cost(line: &[u8], from: usize) -> Option<Unused> {
    let first = COST.end(line, line.len().saturating_sub(TAIL).max(from))? - r#""input":"#.len();
    let total = TOTAL.end(line, first)? - r#""total":"#.len();
    let end = total + memchr::memchr(b'}', &line[total..])?;
    line[end..].starts_with(STOP).then_some(Unused::Numbers(first..total))
}

fn bulk(line: &[u8], from: usize) -> Option<usize> {
    let kind = &line[TYPE.end_in_head(line, HEAD).filter(|_| from == 0)?..];
    if [&b"turn_end\""[..], b"agent_end\"", b"tool_execution_"]
        .iter()
        .any(|name| kind.starts_with(name))
    {
        return is_first_type(line, kind).then_some(0);
    }
    let message = RESULT.end_in_head(line, HEAD)?;
    if SUBAGENT.end_in_head(line, message + 2 * HEAD).is_some() {
        return None;
    }
    let details = DETAILS.end(line, message)?;
    // An error's text may be the only sign of a failure, or of a refusal.
    let openings = [&br#"{"error":"#[..], br#"{"status":"error""#];
    (!openings.iter().any(|opening| line[details..].starts_with(opening))).then_some(details)
}

pub(super) fn body(line: &[u8]) -> Option<BodyPlace> {
    let message = RESULT.end_in_head(line, HEAD)?;
    let start = TEXT.end_in_head(line, message + 2 * HEAD)?;
    let is_own = memchr::memchr_iter(b'{', line.get(message..start)?).count() == 1;
    is_own.then_some(BodyPlace { start, endings: &[r#""}],"isError":false"#] })
}

/// Whether `kind` is the record's own type, and not that of something inside it.
fn is_first_type(line: &[u8], kind: &[u8]) -> bool {
    !line[1..line.len() - kind.len()].contains(&b'{')
}
