//! A few words of each call, for lists that were asked for. No summary needs these.

use compact_str::CompactString;
use session_model::{Event, EventKind, Fold, LocatedCall, Role};

use crate::Rules;
use crate::errors::Diagnoser;

const EXCERPT_BYTES: usize = 200;

/// A fold that keeps an [`Excerpt`] of each call of a file, in order.
#[derive(Debug, Default)]
pub struct Excerpts {
    kept: Vec<Excerpt>,
    errors: Diagnoser,
}

/// The start of what a call asked for and, if it failed, of the error.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub(crate) call: CompactString,
    error: Option<Box<QuotedError>>,
}

#[derive(Clone, Debug)]
struct QuotedError {
    text: CompactString,
    message: CompactString,
}

impl Excerpts {
    /// A fold that knows the programs which `rules` describe, as a [`Scorer`](crate::Scorer) does.
    pub fn new(rules: &Rules) -> Self {
        Self { kept: Vec::new(), errors: rules.diagnoser() }
    }
}

impl Excerpt {
    pub(crate) fn of<'e>(call: LocatedCall<'_>, all: &'e [Vec<Self>]) -> Option<&'e Self> {
        all.get(call.file_index)?.get(call.id.index())
    }

    pub(crate) fn error(&self) -> Option<&str> {
        self.error.as_ref().map(|error| &*error.text)
    }

    pub(crate) fn message(&self) -> Option<&str> {
        self.error.as_ref().map(|error| &*error.message)
    }
}

impl Fold for Excerpts {
    type Records = Vec<Excerpt>;

    fn observe(&mut self, event: &Event<'_>) {
        if let EventKind::Call(call) = &event.kind {
            let path = call.path.filter(|_| call.role != Role::Search);
            let gist = call.command.or(path).or(call.arguments.str());
            let call = gist.map_or_else(|| start_of(&call.arguments.to_string()), start_of);
            self.kept.push(Excerpt { call, error: None });
        }
        if let Some(error) = self.errors.observe(event)
            && let Some(excerpt) = self.kept.get_mut(error.call.index())
        {
            let (text, message) = (start_of(error.text), error.message.into());
            excerpt.error = Some(Box::new(QuotedError { text, message }));
        }
    }

    fn finish(&mut self) -> Vec<Excerpt> {
        self.errors.clear();
        std::mem::take(&mut self.kept)
    }
}

fn start_of(text: &str) -> CompactString {
    let text = text.trim();
    let mut start = CompactString::from(&text[..text.floor_char_boundary(EXCERPT_BYTES)]);
    if start.len() < text.len() {
        start.push('…');
    }
    start
}
