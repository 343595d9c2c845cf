use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use session_model::ResultText;
use tempfile::SpooledTempFile;

/// Past this, a task's text moves to a temporary file that has no name.
const HELD_IN_MEMORY: usize = 16 << 20;

/// The arguments and results of a task, kept until its edit says which file to look for.
#[derive(Debug)]
pub(super) struct Spool {
    store: SpooledTempFile,
    length: u64,
}

impl Default for Spool {
    fn default() -> Self {
        Self { store: SpooledTempFile::new(HELD_IN_MEMORY), length: 0 }
    }
}

impl Spool {
    pub(super) fn clear(&mut self) {
        self.length = 0;
        if self.store.is_rolled() || self.store.rewind().is_err() {
            *self = Self::default();
        }
    }

    pub(super) fn push(&mut self, text: &[u8]) -> io::Result<Range<u64>> {
        self.store.write_all(text)?;
        let start = self.length;
        self.length += text.len() as u64;
        Ok(start..self.length)
    }

    pub(super) fn push_result(&mut self, text: ResultText<'_>) -> io::Result<[Range<u64>; 2]> {
        Ok([self.push(text.head.as_bytes())?, self.push(text.escaped_body.as_bytes())?])
    }

    pub(super) fn read_result<'b>(
        &mut self,
        [head, body]: &[Range<u64>; 2],
        buffer: &'b mut Vec<u8>,
    ) -> io::Result<ResultText<'b>> {
        let both = self.read(&(head.start..body.end), buffer)?;
        let both = simdutf8::basic::from_utf8(both).map_err(io::Error::other)?;
        let (head, escaped_body) = both.split_at((head.end - head.start) as usize);
        Ok(ResultText { head, escaped_body })
    }

    /// Reads a text back. Nothing may be pushed after this until [`Self::clear`].
    pub(super) fn read<'b>(
        &mut self,
        text: &Range<u64>,
        buffer: &'b mut Vec<u8>,
    ) -> io::Result<&'b [u8]> {
        let length = (text.end - text.start) as usize;
        buffer.resize(buffer.len().max(length), 0);
        self.store.seek(SeekFrom::Start(text.start))?;
        self.store.read_exact(&mut buffer[..length])?;
        Ok(&buffer[..length])
    }
}
