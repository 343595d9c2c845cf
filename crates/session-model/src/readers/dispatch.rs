//! Choosing the reader for a file.

use std::path::Path;

use super::line_map::LineMap;
use super::{Format, Reader, Sink, Sniff, look_alike};
use crate::input::{Body, Parser, Unread, lift};
use crate::{Host, Json, LineFault, LogFile, NotASession};

/// Hands each record to the reader of its format. A record that the reader does not use is
/// sniffed again, so logs of several hosts can be piped in one after another.
pub(crate) struct Dispatch<'s> {
    sink: Sink<'s>,
    path: Option<&'s Path>,
    reader: Option<Box<dyn Reader>>,
    format: Option<&'static Format>,
    /// The line without its body.
    rest: Vec<u8>,
    refusal: Option<NotASession>,
    saw_record: bool,
    saw_foreign_text: bool,
}

impl<'s> Dispatch<'s> {
    pub(crate) fn new(sink: Sink<'s>, path: Option<&'s Path>) -> Self {
        Self {
            sink,
            path,
            reader: None,
            format: None,
            rest: Vec::new(),
            refusal: None,
            saw_record: false,
            saw_foreign_text: false,
        }
    }

    pub(crate) fn is_untouched(&self) -> bool {
        !self.saw_record
    }

    /// Whether some reader would take `record` as the start of its log.
    pub(crate) fn knows(record: Json<'_>) -> bool {
        let is_claimed = |host: &Host| matches!((host.format().sniff)(record), Sniff::Mine);
        Host::ALL.iter().any(is_claimed) && look_alike::imitated(record).is_none()
    }

    /// Gives the location of what comes next.
    #[inline]
    pub(crate) fn move_to(&mut self, location: u32) {
        self.sink.origin.line = location;
    }

    /// Notes that what stands at this location cannot be read.
    pub(crate) fn skip(&mut self, fault: LineFault) {
        self.sink.skip_line(fault);
    }

    /// Notes text that is no record of any format.
    pub(crate) fn note_foreign_text(&mut self) {
        self.saw_foreign_text = true;
    }

    /// Leaves the whole log alone.
    pub(crate) fn refuse(&mut self, reason: NotASession) {
        self.refusal = Some(reason);
    }

    pub(crate) fn is_known(&self) -> bool {
        self.reader.is_some()
    }

    pub(crate) fn is_refused(&self) -> bool {
        self.refusal.is_some()
    }

    /// Prepares to locate the records of a pretty-printed file.
    pub(crate) fn map_lines(&mut self, document: &[u8]) {
        self.sink.line_map = LineMap::new(document, self.sink.origin.line);
    }

    /// Reads one record, parsing no more of it than the reader uses.
    #[inline]
    pub(crate) fn read_text(
        &mut self,
        text: &[u8],
        offset: usize,
        parser: &mut Parser,
    ) -> Result<(), LineFault> {
        // Leaving parts out would move what follows them off its line.
        let format = self.format.filter(|_| self.sink.line_map.is_empty());
        let mut rest = std::mem::take(&mut self.rest);
        let (text, unread, body) = reduce(text, format, &self.sink, &mut rest);
        let outcome = parser.parse(text, unread, |record| {
            self.sink.line_map.anchor(record, offset);
            self.read_record(record, body);
        });
        self.rest = rest;
        outcome
    }

    /// Reads some located `lines` with one parse, which is quicker than one for each. Returns how
    /// many it took: none unless each is one sound record, and none past a change of format.
    pub(crate) fn read_batch(&mut self, lines: &[(u32, &[u8])], parser: &mut Parser) -> usize {
        let are_objects = lines.iter().all(|(_, line)| matches!(line, [b'{', .., b'}']));
        let Some(format) = self.format.filter(|_| are_objects) else { return 0 };
        let mut list = parser.list();
        let bodies = Vec::from_iter(lines.iter().map(|&(_, line)| {
            let (text, unread, body) = reduce(line, Some(format), &self.sink, &mut self.rest);
            list.push(text, unread);
            body
        }));
        let read = |records: &[Json<'_>]| {
            let mut taken = 0;
            for ((&record, body), &(number, _)) in records.iter().zip(bodies).zip(lines) {
                if self.is_refused() || self.sink.host() != format.host {
                    break;
                }
                self.move_to(number);
                self.read_record(record, body);
                taken += 1;
            }
            taken
        };
        list.parse(read).unwrap_or(0)
    }

    /// Reads the records of one JSON value, which begins `offset` bytes into its line or document.
    #[inline]
    pub(crate) fn read<'a>(&mut self, records: impl IntoIterator<Item = Json<'a>>, offset: usize) {
        for (index, record) in records.into_iter().enumerate() {
            if index == 0 {
                self.sink.line_map.anchor(record, offset);
            }
            self.read_record(record, Body::default());
        }
    }

    #[inline]
    fn read_record(&mut self, record: Json<'_>, body: Body<'_>) {
        self.saw_record = true;
        self.sink.locate(record);
        if !self.reader.as_mut().is_some_and(|reader| reader.read(record, body, &mut self.sink)) {
            self.sniff(record, body);
        }
    }

    fn sniff(&mut self, record: Json<'_>, body: Body<'_>) {
        if let Some(imitated) = look_alike::imitated(record) {
            if self.format.is_none_or(|format| format.host == imitated) {
                self.refusal = Some(NotASession::Foreign);
            }
            return;
        }
        for format in Host::ALL.map(Host::format) {
            match (format.sniff)(record) {
                Sniff::Mine if self.is_known() && self.sink.host() == format.host => return,
                Sniff::Mine => {
                    self.finish_reader();
                    self.sink.begin_format(format);
                    self.format = Some(format);
                    self.reader.insert((format.reader)(self.path)).read(
                        record,
                        body,
                        &mut self.sink,
                    );
                    return;
                }
                Sniff::Refuse(reason) if !self.is_known() => return self.refusal = Some(reason),
                Sniff::Refuse(_) | Sniff::NotMine => {}
            }
        }
    }

    fn finish_reader(&mut self) {
        if let Some(reader) = &mut self.reader {
            reader.finish(&mut self.sink);
        }
    }

    pub(crate) fn finish(mut self) -> Result<LogFile, NotASession> {
        self.finish_reader();
        let (log, has_messages) = self.sink.finish();
        if has_messages && self.refusal.is_none() {
            return Ok(log);
        }
        Err(match (self.refusal, log.skipped_lines.into_iter().next()) {
            (Some(reason), _) => reason,
            (None, _) if (self.saw_record || self.saw_foreign_text) && self.reader.is_none() => {
                NotASession::Foreign
            }
            (None, Some(first)) => NotASession::Damaged { line: first.line, fault: first.fault },
            (None, None) => NotASession::Empty,
        })
    }
}

/// What is to be parsed of `line`, how to find the parts of that which need not be, and its body.
#[inline]
fn reduce<'l: 'r, 'r>(
    line: &'l [u8],
    format: Option<&Format>,
    sink: &Sink<'_>,
    rest: &'r mut Vec<u8>,
) -> (&'r [u8], Option<Unread>, Body<'l>) {
    let unread = format.and_then(|format| Some(format.unread?(sink.needs_content())));
    match format.and_then(|format| lift(line, format.body?, sink.needs_content(), rest)) {
        Some(body) => (rest, unread, body),
        None => (line, unread, Body::default()),
    }
}
