//! A few words of each call, for lists that were asked for. No summary needs these.

use compact_str::CompactString;
use session_model::{Event, EventKind, Fold};

const EXCERPT_BYTES: usize = 200;

/// A fold that keeps an [`Excerpt`] of each call of a file, in order.
#[derive(Debug, Default)]
pub struct Excerpts(Vec<Excerpt>);

/// The start of what a call asked for and, if it failed, of the error.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub(crate) call: CompactString,
    pub(crate) error: Option<CompactString>,
}

impl Fold for Excerpts {
    type Records = Vec<Excerpt>;

    fn observe(&mut self, event: &Event<'_>) {
        match &event.kind {
            EventKind::Call(call) => {
                let is_search = call.role == session_model::Role::Search;
                let gist =
                    call.command.or(call.path.filter(|_| !is_search)).or(call.arguments.str());
                let call = gist.map_or_else(|| start_of(&call.arguments.to_string()), start_of);
                self.0.push(Excerpt { call, error: None });
            }
            EventKind::Result(result) if result.outcome.is_error() => {
                if let Some(excerpt) = self.0.get_mut(result.call.index()) {
                    excerpt.error = Some(start_of(&result.text.to_str()));
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self) -> Vec<Excerpt> {
        std::mem::take(&mut self.0)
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
