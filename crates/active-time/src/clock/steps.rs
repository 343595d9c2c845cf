use session_model::{ConversationId, Identity, Origin, Timestamp};

use super::answer::OpenAnswer;
use super::watch::Watch;
use crate::step::{Steps, StoredStep};

/// Cuts a conversation into steps.
#[derive(Debug, Default)]
pub(super) struct Cutter {
    /// Where the open step begins.
    pub(super) start: Option<Timestamp>,
    /// Tells a step with no answer from those of other sessions: the last answer, and the prompts since.
    lineage: Identity,
    stored: Vec<StoredStep>,
    identities: Vec<Identity>,
}

impl Cutter {
    pub(super) fn note_prompt(&mut self, text: &str) {
        self.lineage = self.lineage.and(text);
    }

    /// Closes the open step at the latest stamp, unless it has neither an answer nor any time.
    pub(super) fn cut(
        &mut self,
        answer: Option<&OpenAnswer>,
        origin: &Origin,
        watch: &mut Watch,
        calls: u32,
    ) {
        let span = self.start.or(watch.start).unwrap_or(watch.now)..watch.now;
        if answer.is_none() && span.is_empty() {
            return;
        }
        self.start = watch.start.map(|_| span.end);
        let identity = answer.and_then(|answer| answer.identity);
        self.lineage = identity.unwrap_or(self.lineage);
        let finished = answer.and_then(OpenAnswer::finished);
        if finished.is_none() {
            let own = || self.lineage.and_time(Some(span.start)).and_time(Some(span.end));
            self.identities.push(identity.unwrap_or_else(own));
        }
        let (origin, silence) =
            (answer.map_or(origin, |it| &it.origin), std::mem::take(&mut watch.silence));
        self.stored.push(StoredStep::new(origin, span.end, calls, silence, finished));
    }

    pub(super) fn finish(self, conversation: ConversationId, start: Timestamp) -> Steps {
        let (stored, identities) = (self.stored[..].into(), self.identities[..].into());
        Steps { conversation, start: Some(start), stored, identities }
    }
}
