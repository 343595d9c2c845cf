//! Reading one word: quotes, escapes and substitutions.

use std::ops::Range;

use super::Script;
use super::lexer::{Lexer, MAX_SUBSTITUTION_DEPTH};

/// Whether each byte ends a word or needs a closer look.
static SPECIAL: [bool; 256] = {
    let special = b" \t\r\n;&|()<>'\"\\$`";
    let mut table = [false; 256];
    let mut index = 0;
    while index < special.len() {
        table[special[index] as usize] = true;
        index += 1;
    }
    table
};

impl Lexer<'_> {
    /// Appends the next word to the script's text, unquoted, and returns where it stands.
    pub(super) fn word(&mut self) -> Range<usize> {
        let start = self.script.text.len();
        loop {
            self.keep(self.rest().iter().take_while(|&&byte| !SPECIAL[usize::from(byte)]).count());
            match self.rest() {
                [b'\'', ..] => {
                    self.at += 1;
                    self.keep(memchr::memchr(b'\'', self.rest()).unwrap_or(self.rest().len()));
                    self.skip_closing();
                }
                [b'"', ..] => self.double_quoted(),
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', ..] => self.escaped(),
                [b'$', b'\'', ..] => {
                    self.at += 1;
                    self.skip_escaped_until(b'\'');
                    self.script.text.push('$');
                }
                [b'$' | b'`', ..] | [b'<' | b'>', b'(', ..] => self.expansion(),
                [b'(', ..] if self.script.text[start..].ends_with('=') => {
                    self.skip_balanced(b'(', b')')
                }
                _ => return start..self.script.text.len(),
            }
        }
    }

    fn double_quoted(&mut self) {
        self.at += 1;
        loop {
            self.keep(self.rest().iter().take_while(|byte| !b"\"\\$`".contains(byte)).count());
            match self.rest() {
                [b'\\', b'"' | b'\\' | b'$' | b'`', ..] => self.escaped(),
                [b'\\', ..] => self.keep(1),
                [b'$' | b'`', ..] => self.expansion(),
                _ => return self.skip_closing(),
            }
        }
    }

    fn escaped(&mut self) {
        self.at += 1;
        // Any other character is ordinary, and is kept with what follows it.
        self.keep(usize::from(self.rest().first().is_some_and(u8::is_ascii)));
    }

    /// Skips a substitution, whose output goes to the shell, and leaves a `$` in its place.
    fn expansion(&mut self) {
        self.script.text.push('$');
        match self.rest() {
            [b'`', ..] => self.skip_escaped_until(b'`'),
            [b'$', b'{', ..] => {
                self.at += 1;
                self.skip_balanced(b'{', b'}');
            }
            [_, b'(', next @ ..]
                if next.first() == Some(&b'(') || self.depth == MAX_SUBSTITUTION_DEPTH =>
            {
                self.at += 1;
                self.skip_balanced(b'(', b')');
            }
            // It may hold quotes and here-documents, so its end takes a lexer to find.
            [_, b'(', ..] => {
                let mut discarded = Script::default();
                let mut inner = Lexer::new(self.source, &mut discarded);
                (inner.at, inner.depth) = (self.at + 2, self.depth + 1);
                inner.run();
                self.at = inner.at;
            }
            _ => self.at += 1,
        }
    }

    fn keep(&mut self, length: usize) {
        self.script.text.push_str(&self.source[self.at..self.at + length]);
        self.at += length;
    }

    fn skip_closing(&mut self) {
        self.at = self.source.len().min(self.at + 1);
    }

    pub(super) fn skip_to(&mut self, byte: u8) {
        self.at += memchr::memchr(byte, self.rest()).unwrap_or(self.rest().len());
    }

    /// Skips from an opening quote past its closing one.
    fn skip_escaped_until(&mut self, quote: u8) {
        self.at += 1;
        let mut escaped = false;
        let inside = |&&byte: &&u8| {
            let was_escaped = std::mem::replace(&mut escaped, false);
            escaped = !was_escaped && byte == b'\\';
            was_escaped || byte != quote
        };
        self.at += self.rest().iter().take_while(inside).count();
        self.skip_closing();
    }

    /// Skips from an opening bracket past the one that closes it.
    pub(super) fn skip_balanced(&mut self, opening: u8, closing: u8) {
        let mut depth = 0i64;
        let inside = |&&byte: &&u8| {
            depth += i64::from(byte == opening) - i64::from(byte == closing);
            depth > 0
        };
        self.at += self.rest().iter().take_while(inside).count();
        self.skip_closing();
    }
}
