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
        abridge(text, unread, &mut self.text);
        self.parse_text(then)
    }

    /// Begins a list of texts to parse at once.
    #[inline]
    pub(crate) fn list(&mut self) -> List<'_> {
        self.text.clear();
        self.text.push(b'[');
        List { parser: self, length: 0 }
    }

    #[inline]
    fn parse_text<T>(&mut self, then: impl FnOnce(Json<'_>) -> T) -> Result<T, LineFault> {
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

/// Texts that are parsed as the items of one array. A `null` follows each, to show that none has run
/// into the next or held two.
pub(crate) struct List<'p> {
    parser: &'p mut Parser,
    length: usize,
}

impl List<'_> {
    /// Adds `text`, less what is `unread`.
    #[inline]
    pub(crate) fn push(&mut self, text: &[u8], unread: Option<Unread>) {
        abridge(text, unread, &mut self.parser.text);
        // No string can hold a line feed, so a torn one cannot take in the next item.
        self.parser.text.extend_from_slice(b"\n,null,");
        self.length += 1;
    }

    /// Lends the values to `then`, if each text is one sound value.
    #[inline]
    pub(crate) fn parse<T>(self, then: impl FnOnce(&[Json<'_>]) -> T) -> Option<T> {
        self.parser.text.pop();
        self.parser.text.push(b']');
        let check = |list: Json<'_>| {
            let (mut items, mut values) = (list.items(), Vec::with_capacity(self.length));
            while let Some(value) = items.next() {
                values.push(items.next().filter(|end| !end.exists()).and(Some(value))?);
            }
            (values.len() == self.length).then(|| then(&values))
        };
        self.parser.parse_text(check).ok()?
    }
}
