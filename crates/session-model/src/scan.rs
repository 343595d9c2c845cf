//! Reading one file: lines to records, records to a reader, events to a callback.

use std::io::Read;
use std::path::Path;

use serde::de::IgnoredAny;

use crate::input::{self, Lines, Parser};
use crate::readers::{Dispatch, Sink};
use crate::{Bytes, Event, LineFault, LogFile, NotASession, Roles};

/// A file is foreign if no reader knows any of its first lines.
const LINES_TO_SNIFF: u32 = 1000;

/// Passes each event of the log at `path` to `observe`.
pub fn read_file(
    path: impl AsRef<Path>,
    roles: &Roles,
    mut observe: impl FnMut(&Event<'_>),
) -> Result<LogFile, NotASession> {
    Scanner::new().scan_path(path.as_ref(), roles, &|_| {}, &mut observe)
}

/// Passes each event of the log in `input` to `observe`.
pub fn read_events(
    input: impl Read,
    roles: &Roles,
    mut observe: impl FnMut(&Event<'_>),
) -> Result<LogFile, NotASession> {
    Scanner::new().scan(input, roles, &mut observe)
}

/// The buffers that one thread reuses from file to file.
pub(crate) struct Scanner {
    chunk: Vec<u8>,
    parser: Parser,
}

impl Scanner {
    pub(crate) fn new() -> Self {
        Self { chunk: Vec::new(), parser: Parser::default() }
    }

    pub(crate) fn scan_path(
        &mut self,
        path: &Path,
        roles: &Roles,
        progress: &dyn Fn(Bytes),
        observe: &mut dyn FnMut(&Event<'_>),
    ) -> Result<LogFile, NotASession> {
        let input = input::open(path, progress)
            .map_err(|error| NotASession::Unreadable(error.to_string()))?;
        Ok(LogFile { path: path.into(), ..self.scan(input, roles, observe)? })
    }

    fn scan(
        &mut self,
        input: impl Read,
        roles: &Roles,
        observe: &mut dyn FnMut(&Event<'_>),
    ) -> Result<LogFile, NotASession> {
        let mut lines = Lines::new(input::decode(input), &mut self.chunk);
        let mut dispatch = Dispatch::new(Sink::new(roles, observe));
        let mut number = 0u32;
        while let Some(line) = lines.next() {
            number = number.saturating_add(1);
            dispatch.sink.origin.line = number;
            let mut last = false;
            let read = match line.map(<[u8]>::trim_ascii) {
                Ok(b"") => Ok(()),
                Ok(&[opening @ (b'{' | b'[')]) if dispatch.is_untouched() => {
                    lines.peek().and_then(|next| {
                        // Otherwise this is only a line torn after its first byte.
                        last = matches!((opening, next), (b'{', Some(b'"')) | (b'[', Some(b'{')));
                        let rest =
                            if last { lines.rest()? } else { return Err(LineFault::Invalid) };
                        read_document(
                            &[&[opening, b'\n'], rest].concat(),
                            &mut self.parser,
                            &mut dispatch,
                        )
                    })
                }
                Ok(line) => read_line(line, &mut self.parser, &mut dispatch),
                Err(fault) => Err(fault),
            };
            if let Err(fault) = read {
                dispatch.sink.skip_line(fault);
            }
            if last || dispatch.is_refused() || (number >= LINES_TO_SNIFF && !dispatch.is_known()) {
                break;
            }
        }
        Ok(LogFile { size: lines.size(), ..dispatch.finish()? })
    }
}

#[inline]
fn read_line(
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
            dispatch.note_foreign_line();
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

/// Reads a file that is pretty-printed JSON.
fn read_document(
    document: &[u8],
    parser: &mut Parser,
    dispatch: &mut Dispatch<'_>,
) -> Result<(), LineFault> {
    let lines_before = dispatch.sink.origin.line - 1;
    dispatch.map_lines(document);
    read_line(document, parser, dispatch).inspect_err(|_| {
        let mut values = serde_json::Deserializer::from_slice(document).into_iter::<IgnoredAny>();
        let line = values.find_map(Result::err).map_or(1, |error| error.line() as u32);
        dispatch.sink.origin.line = lines_before.saturating_add(line);
    })
}
