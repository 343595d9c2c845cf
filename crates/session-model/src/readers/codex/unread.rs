//! What the Codex reader does not use: events that repeat an item, the system prompt, replaced
//! history, rate limits and encrypted reasoning. Of a command's output, it reads only the header.

use crate::input::{BodyPlace, Marker, Unused, closing_quote};

/// The payload begins within this many bytes.
const HEAD: usize = 128;

/// How the payloads begin of which only short members are used.
const ECHOES: [&[u8]; 5] = [
    br#"{"type":"agent_message","message""#,
    br#"{"type":"agent_reasoning"#,
    br#"{"type":"task_complete""#,
    br#"{"type":"exec_command_end","call_id":"call_"#,
    br#"{"type":"patch_apply_end","call_id":"call_"#,
];

static PAYLOAD: Marker = Marker::new(r#"","payload":"#);
static ENCRYPTED: Marker = Marker::new(r#","encrypted_content":"#);
static OUTPUT: Marker = Marker::new(r#","output":""#);
static HEADER_END: Marker = Marker::new(r"\nOutput:");
static COMMAND: Marker = Marker::new(r#","item":{"type":"CommandExecution","#);
static COMMAND_OUTPUT: Marker = Marker::new(r#","aggregated_output":"#);
static RATE_LIMITS: Marker = Marker::new(r#"},"rate_limits":"#);
static INSTRUCTIONS: Marker = Marker::new(r#","base_instructions":"#);

pub(super) fn find(line: &[u8], from: usize) -> Option<Unused> {
    let start = PAYLOAD.end_in_head(line, HEAD).filter(|_| from == 0)?;
    if line[start..].starts_with(br#"{"type":"token_count","info":"#) {
        // They come last, and are half the keys of every count.
        let limits = RATE_LIMITS.end(line, start)?..line.strip_suffix(b"}}")?.len();
        return Some(Unused::Object(limits));
    }
    bulk(line, start).map(Unused::LongMembers)
}

/// `start` is where the payload begins.
fn bulk(line: &[u8], start: usize) -> Option<usize> {
    let (envelope, payload) = line.split_at(start);
    let is_type = |kind: &[u8]| envelope[..start - r#"","payload":"#.len()].ends_with(kind);
    if is_type(b"\"compacted")
        || is_type(b"\"world_state")
        || ECHOES.iter().any(|echo| payload.starts_with(echo))
    {
        Some(start)
    } else if payload.starts_with(br#"{"type":"reasoning""#) {
        ENCRYPTED.end(line, start)
    } else if payload.starts_with(br#"{"type":"item_completed""#) {
        let output = COMMAND_OUTPUT.end(line, COMMAND.end_in_head(line, start + 2 * HEAD)?)?;
        // Why a script's command failed is logged nowhere else.
        line[..output].ends_with(br#""completed","aggregated_output":"#).then_some(output)
    } else if is_type(b"\"session_meta") {
        INSTRUCTIONS.end(line, start)
    } else {
        None
    }
}

pub(super) fn body(line: &[u8]) -> Option<BodyPlace> {
    let payload = PAYLOAD.end_in_head(line, HEAD)?;
    if !line[payload..].starts_with(br#"{"type":"function_call_output""#) {
        return None;
    }
    let start = OUTPUT.end_in_head(line, payload + 2 * HEAD)?;
    let is_own = !line.get(payload + 1..start)?.contains(&b'{');
    let openings: [&[u8]; 3] = [b"Chunk ID:", b"Exit code:", b"Command:"];
    if !is_own || !openings.iter().any(|opening| line[start..].starts_with(opening)) {
        return None;
    }
    let body = HEADER_END.end(line, start)?;
    let header = &line[..body];
    // After a backslash, the marker may be a quoted command's own `\n`.
    (closing_quote(header, start).is_none() && !header.ends_with(br"\\nOutput:"))
        .then_some(BodyPlace { start: body, endings: &["\""] })
}
