//! JSON text as a source: a record on each line, or a pretty-printed document.

use std::io::Read;

use serde::de::IgnoredAny;

use super::Source;
use super::database::SIGNATURE;
use crate::input::{self, Lines, Parser};
use crate::readers::Dispatch;
use crate::{Bytes, LineFault, NotASession};

/// A file is foreign if no reader knows any of its first lines, or of its first records.
const OPENING: u32 = 1000;

/// Parsing takes up to 15 times a text's size, so a longer one must first look like a log.
const PARSED_ON_TRUST: usize = 256 << 10;

/// How many lines are parsed at once. More would not stay in the processor's nearest caches.
const BATCH: usize = 32;

/// What one thread reuses from text to text.
#[derive(Default)]
pub(crate) struct Buffers {
    chunk: Vec<u8>,
    pub(super) parser: Parser,
}

/// Records that are located by line.
pub(crate) struct Text<'b, R> {
    pub(crate) input: R,
    pub(crate) buffers: &'b mut Buffers,
}

impl<R: Read> Source for Text<'_, R> {
    fn feed(self, dispatch: &mut Dispatch<'_>) -> Bytes {
        let Buffers { chunk, parser } = self.buffers;
        let mut lines = Lines::new(input::decode(self.input), chunk);
        let mut number = 0u32;
        while let Some(line) = lines.next() {
            number = number.saturating_add(1);
            dispatch.move_to(number);
            let mut last = false;
            let read = match line.map(<[u8]>::trim_ascii) {
                Ok(b"") => Ok(()),
                Ok(&[opening @ (b'{' | b'[')]) if dispatch.is_untouched() => {
                    lines.peek().and_then(|next| {
                        // Otherwise this is only a line torn after its first byte.
                        last = matches!((opening, next), (b'{', Some(b'"')) | (b'[', Some(b'{')));
                        if !last {
                            return Err(LineFault::Invalid);
                        }
                        read_document(
                            lines.rest_after(&[opening, b'\n'])?,
                            number,
                            parser,
                            dispatch,
                        )
                    })
                }
                Ok(line) if number == 1 && line.starts_with(SIGNATURE) => {
                    dispatch.refuse(NotASession::StreamedDatabase);
                    Ok(())
                }
                Ok(line) if is_foreign_bulk(line, parser, dispatch) => Ok(()),
                Ok(line) => read_line(line, parser, dispatch),
                Err(fault) => Err(fault),
            };
            if let Err(fault) = read {
                dispatch.skip(fault);
            }
            if !last && dispatch.is_known() {
                read_lines(lines.take_ready(), &mut number, parser, dispatch);
            }
            if last || dispatch.is_refused() || (number >= OPENING && !dispatch.is_known()) {
                break;
            }
        }
        lines.size()
    }
}

/// Reads whole lines of a known format. `number` is that of the line before them, and then of the last.
fn read_lines(text: &[u8], number: &mut u32, parser: &mut Parser, dispatch: &mut Dispatch<'_>) {
    let mut start = 0;
    let lines = memchr::memchr_iter(b'\n', text).map(|end| {
        *number = number.saturating_add(1);
        (*number, text[std::mem::replace(&mut start, end + 1)..end].trim_ascii())
    });
    let lines = Vec::from_iter(lines.filter(|(_, line)| !line.is_empty()));
    for batch in lines.chunks(BATCH) {
        for &(number, line) in &batch[dispatch.read_batch(batch, parser)..] {
            if dispatch.is_refused() {
                return;
            }
            dispatch.move_to(number);
            if let Err(fault) = read_line(line, parser, dispatch) {
                dispatch.skip(fault);
            }
        }
    }
}

/// Whether `text` is long, and no reader knows the outline of any of its first records.
#[inline]
fn is_foreign_bulk(text: &[u8], parser: &mut Parser, dispatch: &mut Dispatch<'_>) -> bool {
    if text.len() <= PARSED_ON_TRUST || dispatch.is_known() {
        return false;
    }
    let is_foreign = !input::outlines(text)
        .take(OPENING as usize)
        .flat_map(|outline| input::salvage(&outline).0)
        .any(|(_, outline)| parser.parse(outline.as_bytes(), None, Dispatch::knows) == Ok(true));
    if is_foreign {
        dispatch.note_foreign_text();
    }
    is_foreign
}

#[inline]
pub(super) fn read_line(
    line: &[u8],
    parser: &mut Parser,
    dispatch: &mut Dispatch<'_>,
) -> Result<(), LineFault> {
    let mut read = |offset: usize, text: &[u8]| match text.first() {
        Some(b'{') => dispatch.read_text(text, offset, parser),
        // `claude --output-format json` and `jq --slurp` put all the records in one array.
        Some(b'[') if text[1..].trim_ascii_start().starts_with(b"{") => {
            parser.parse(text, None, |records| dispatch.read(records.items(), offset))
        }
        _ => {
            dispatch.note_foreign_text();
            Err(LineFault::Invalid)
        }
    };
    match read(0, line) {
        Err(LineFault::Invalid) => {
            let (records, whole) = input::salvage(line);
            let outcomes: Vec<_> =
                records.iter().map(|(offset, text)| read(*offset, text.as_bytes())).collect();
            outcomes.into_iter().chain((!whole).then_some(Err(LineFault::Invalid))).collect()
        }
        outcome => outcome,
    }
}

fn read_document(
    document: &[u8],
    first_line: u32,
    parser: &mut Parser,
    dispatch: &mut Dispatch<'_>,
) -> Result<(), LineFault> {
    if is_foreign_bulk(document, parser, dispatch) {
        return Ok(());
    }
    dispatch.map_lines(document);
    read_line(document, parser, dispatch).inspect_err(|_| {
        let mut values = serde_json::Deserializer::from_slice(document).into_iter::<IgnoredAny>();
        let line = values.find_map(Result::err).map_or(1, |error| error.line() as u32);
        dispatch.move_to((first_line - 1).saturating_add(line));
    })
}
