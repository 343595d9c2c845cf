//! What the Claude Code reader does not use: the host's copies of results, a subagent's whole
//! history inside each echo, and snapshots. It reads a result's text only if the call failed or
//! the host wrote it.

use crate::input::{BodyPlace, Marker, Unused};

/// An entry's envelope ends within this many bytes, unless its folder has a very long name.
const HEAD: usize = 640;

const UNUSED_ENTRIES: [&[u8]; 2] =
    [br#"{"type":"api-request-blob""#, br#"{"type":"file-history-snapshot""#];

static USER: Marker = Marker::new(r#""message":{"role":"user""#);
static TEXT: Marker = Marker::new(r#"","type":"tool_result","content":"#);
static ECHO: Marker = Marker::new(r#""type":"progress","data":{"message":"#);
static SNAPSHOT: Marker = Marker::new(r#""attachment":{"type":"prompt_snapshot""#);
static COPY: Marker = Marker::new(r#","toolUseResult":"#);
static HISTORY: Marker = Marker::new(r#"},"normalizedMessages":"#);

pub(super) fn find(line: &[u8], from: usize) -> Option<Unused> {
    bulk(line, from).map(Unused::LongMembers)
}

fn bulk(line: &[u8], from: usize) -> Option<usize> {
    let copy_in =
        |entry: &[u8]| COPY.end(entry, USER.end_in_head(entry, HEAD).filter(|_| from == 0)?);
    if let Some(echo) = ECHO.end_in_head(line, HEAD) {
        let history = HISTORY.end(line, from.max(echo));
        return copy_in(&line[..history.unwrap_or(line.len())]).or(history);
    }
    let snapshot =
        || Some(SNAPSHOT.end_in_head(line, HEAD)? - r#"{"type":"prompt_snapshot""#.len());
    let unused = || UNUSED_ENTRIES.iter().any(|start| line.starts_with(start)).then_some(0);
    copy_in(line).or_else(unused).or_else(snapshot).filter(|&start| start >= from)
}

pub(super) fn body(line: &[u8]) -> Option<BodyPlace> {
    let message = USER.end_in_head(line, HEAD)?;
    let text = message + TEXT.end_in_head(&line[message..], HEAD / 4)?;
    // The entry, its message and one block; an echo lies in two more objects.
    let is_own = match memchr::memchr_iter(b'{', &line[..text]).count() {
        3 => true,
        5 => ECHO.end_in_head(line, message).is_some(),
        _ => false,
    };
    let is_output = matches!(line[text..], [b'"', first, ..] if first != b'<');
    let endings = &[r#""}]}"#, r#"","is_error":false}]}"#];
    (is_own && is_output).then_some(BodyPlace { start: text + 1, endings })
}
