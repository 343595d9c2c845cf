use simd_json::{Buffers, ErrorType, INPUT_PADDING, Tape};

use super::abridge::abridge;
use super::{MAX_DEPTH, Unread};
use crate::{Json, LineFault};

/// Parses one JSON text after another without allocating.
pub(crate) struct Parser {
    /// The parser unescapes strings in place, so it works on a copy: a line that fails can then
    /// still be salvaged.
    text: Vec<u8>,
    buffers: Buffers,
    tape: Tape<'static>,
}

impl Default for Parser {
    fn default() -> Self {
        Self {
            text: Vec::new(),
            buffers: Buffers::with_max_depth(0, MAX_DEPTH),
            tape: Tape(Vec::new()),
        }
    }
}

impl Parser {
    /// Parses `text`, less what is `unread`, and lends the value to `then`.
    #[inline]
    pub(crate) fn parse<T>(
        &mut self,
        text: &[u8],
        unread: Option<Unread>,
        then: impl FnOnce(Json<'_>) -> T,
    ) -> Result<T, LineFault> {
        self.text.clear();
        match unread {
            Some(unread) => abridge(text, unread, &mut self.text),
            None => self.text.extend_from_slice(text),
        }
        let length = self.text.len();
        self.text.extend_from_slice(&[b' '; INPUT_PADDING]);

        let mut tape = std::mem::replace(&mut self.tape, Tape(Vec::new())).reset();
        let parsed =
            simd_json::fill_tape_padded(&mut self.text, length, &mut self.buffers, &mut tape);
        let outcome = match parsed {
            Ok(()) => Ok(then(Json::new(&tape.0))),
            Err(error) if matches!(error.error(), ErrorType::DepthLimitExceeded) => {
                Err(LineFault::TooDeep)
            }
            Err(_) => Err(LineFault::Invalid),
        };
        self.tape = tape.reset();
        outcome
    }
}
