//! Splitting input at line feeds without copying it.

use std::io::{ErrorKind, Read};

use super::MAX_RECORD;
use crate::{Bytes, LineFault};

/// Small enough for a chunk to stay in the processor's cache until it is parsed.
const CHUNK: usize = 256 << 10;

/// The lines of one input, lent from a buffer that outlives it.
pub(crate) struct Lines<'b, R> {
    input: R,
    buffer: &'b mut Vec<u8>,
    /// `buffer[start..end]` is read but not yet handed out.
    start: usize,
    end: usize,
    ended: bool,
    size: Bytes,
}

impl<'b, R: Read> Lines<'b, R> {
    pub(crate) fn new(input: R, buffer: &'b mut Vec<u8>) -> Self {
        Self { input, buffer, start: 0, end: 0, ended: false, size: Bytes::ZERO }
    }

    pub(crate) fn size(&self) -> Bytes {
        self.size
    }

    /// The next line, without its line feed.
    #[inline]
    pub(crate) fn next(&mut self) -> Option<Result<&[u8], LineFault>> {
        let (mut searched, mut too_long) = (0, false);
        loop {
            let pending = &self.buffer[self.start..self.end];
            let length = match memchr::memchr(b'\n', &pending[searched..]) {
                Some(offset) => searched + offset,
                None if self.ended && pending.is_empty() && !too_long => return None,
                None if self.ended => pending.len(),
                None => {
                    searched = pending.len();
                    if searched > MAX_RECORD {
                        (self.start, searched, too_long) = (self.end, 0, true);
                    }
                    if let Err(fault) = self.fill() {
                        return Some(Err(fault));
                    }
                    continue;
                }
            };
            let line = self.start..self.start + length;
            self.start = self.end.min(line.end + 1);
            let fits = !too_long && length <= MAX_RECORD;
            return Some(if fits { Ok(&self.buffer[line]) } else { Err(LineFault::TooLong) });
        }
    }

    /// All the whole lines that have been read already, each with its line feed.
    #[inline]
    pub(crate) fn take_ready(&mut self) -> &[u8] {
        let pending = &self.buffer[self.start..self.end];
        let length = memchr::memrchr(b'\n', pending).map_or(0, |feed| feed + 1);
        self.start += length;
        &pending[..length]
    }

    /// The next byte that is not white space, if it is near.
    pub(crate) fn peek(&mut self) -> Result<Option<u8>, LineFault> {
        loop {
            let pending = &self.buffer[self.start..self.end];
            match pending.trim_ascii_start().first() {
                None if !self.ended && pending.len() < CHUNK => self.fill()?,
                byte => return Ok(byte.copied()),
            }
        }
    }

    /// `opening` and all that is left, in one piece.
    pub(crate) fn rest_after(&mut self, opening: &[u8]) -> Result<&[u8], LineFault> {
        self.buffer.splice(self.start..self.start, opening.iter().copied());
        self.end += opening.len();
        while !self.ended {
            if self.end - self.start > MAX_RECORD {
                return Err(LineFault::TooLong);
            }
            self.fill()?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    fn fill(&mut self) -> Result<(), LineFault> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.buffer.len() < self.end + CHUNK {
            self.buffer.resize(self.end + CHUNK, 0);
        }
        match self.input.read(&mut self.buffer[self.end..self.end + CHUNK]) {
            Ok(count) => {
                self.end += count;
                self.size += Bytes(count as u64);
                self.ended = count == 0;
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => {
                (self.start, self.ended) = (self.end, true);
                return Err(LineFault::Unreadable(error.to_string()));
            }
        }
        Ok(())
    }
}
