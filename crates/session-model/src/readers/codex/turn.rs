//! Where answers begin and end, and the place in a turn by which a record meets its copies.

use super::held::Held;
use crate::readers::Sink;
use crate::{EventKind, Identity, Kept, Metered, Origin, OutputKind, Response, Timestamp};

/// A turn id of this length is a UUID. Shorter ones recur in other sessions.
const UNIQUE_ID: usize = 32;

#[derive(Default)]
pub(super) struct Turn {
    family: Identity,
    /// The turn's id or, in versions without one, the prompts so far.
    key: Identity,
    has_id: bool,
    has_prompt: bool,
    answers: u64,
    calls: u64,
    /// Where the open answer's last item stands, and whether the model has been told more since.
    answer: Option<Origin>,
    answered: bool,
    announced: Option<Option<Timestamp>>,
    pub(super) held: Held,
}

impl Turn {
    pub(super) fn set_family(&mut self, family: Identity) {
        if self.family != family {
            (self.family, self.key) = (family, family);
        }
    }

    pub(super) fn name(&mut self, id: Option<&str>) {
        if id.is_some() {
            self.has_id = true;
            self.move_to(self.key_of(id));
        }
    }

    pub(super) fn note_prompt(&mut self, text: &str, sink: &mut Sink<'_>) {
        self.close_answer(sink);
        self.has_prompt = true;
        if !self.has_id {
            self.move_to(self.key.and(text));
        }
    }

    /// Whether this or an earlier turn had a prompt.
    pub(super) fn has_prompt(&self) -> bool {
        self.has_prompt
    }

    fn move_to(&mut self, key: Identity) {
        if self.key != key {
            (self.key, self.answers, self.calls) = (key, 0, 0);
            self.announced = None;
        }
    }

    /// What stands for the turn with this id, or for the current one.
    #[inline]
    pub(super) fn key_of(&self, id: Option<&str>) -> Identity {
        match id {
            Some(id) if id.len() >= UNIQUE_ID => Identity::of(id),
            Some(id) => self.family.and(id),
            None => self.key,
        }
    }

    /// Counts a call, and gives its turn and its number there.
    #[inline]
    pub(super) fn next_call(&mut self) -> (Identity, u64) {
        self.calls += 1;
        (self.key, self.calls)
    }

    /// Notes that an event has told of the next block, and when that began if it says.
    #[inline]
    pub(super) fn announce_output(&mut self, started: Option<Timestamp>) {
        self.announced = Some(started.or(self.announced.flatten()));
    }

    /// Emits a block, and before an answer's first its request.
    #[inline]
    pub(super) fn output(&mut self, kind: OutputKind, text: &str, sink: &mut Sink<'_>) {
        if std::mem::take(&mut self.answered) {
            self.close_answer(sink);
        }
        let (is_first, announced) =
            (self.answer.replace(sink.origin).is_none(), self.announced.take());
        if is_first {
            self.held.release(sink);
            self.answers += 1;
        }
        if kind != OutputKind::Call && announced.is_none() && (is_first || !self.held.is_empty()) {
            return self.held.add(sink.origin, kind, text);
        }
        self.held.release(sink);
        if is_first {
            sink.emit(EventKind::Request { sent: None });
        }
        sink.output(kind, announced.flatten(), text);
    }

    /// Notes a result or a message, after which any output is a new answer.
    #[inline]
    pub(super) fn note_input(&mut self) {
        self.answered = true;
    }

    #[inline]
    pub(super) fn is_answering(&self) -> bool {
        self.answer.is_some()
    }

    /// Takes the open answer to give it its usage, and says where it ended.
    #[inline]
    pub(super) fn take_answer(&mut self) -> Option<Origin> {
        self.answer.take()
    }

    /// Ends the open answer, for which no usage came, and emits what is held of it.
    pub(super) fn close_answer(&mut self, sink: &mut Sink<'_>) {
        self.respond_unmetered(sink);
        self.held.release(sink);
    }

    pub(super) fn compact(&mut self, sink: &mut Sink<'_>) {
        self.respond_unmetered(sink);
        self.held.release_as_summary(sink);
        sink.emit(EventKind::Compaction);
        sink.emit(EventKind::Kept(Kept::Prompts));
    }

    fn respond_unmetered(&mut self, sink: &mut Sink<'_>) {
        if let Some(end) = self.answer.take() {
            let identity = self.key.and("answer").and_number(self.answers);
            self.held.respond(end, Response::new(identity, Metered::UNKNOWN), sink);
        }
    }
}
