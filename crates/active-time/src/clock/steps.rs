use session_model::{Identity, Origin, Timestamp};

use super::answer::OpenAnswer;
use super::watch::Watch;
use crate::record::Step;

/// Cuts a conversation into steps.
#[derive(Debug, Default)]
pub(super) struct Cutter {
    /// Where the open step begins, in time and among the calls.
    pub(super) start: Option<Timestamp>,
    first_call: u32,
    /// Tells a step with no answer from those of other sessions: the last answer, and the prompts since.
    lineage: Identity,
}

impl Cutter {
    pub(super) fn note_prompt(&mut self, text: &str) {
        self.lineage = self.lineage.and(text);
    }

    /// Closes the open step at the latest stamp, unless it has neither an answer nor any time.
    pub(super) fn cut(
        &mut self,
        answer: Option<OpenAnswer>,
        origin: Origin,
        watch: &mut Watch,
        calls: u32,
    ) -> Option<Step> {
        let span = self.start.or(watch.start).unwrap_or(watch.now)..watch.now;
        if answer.is_none() && span.is_empty() {
            return None;
        }
        self.start = watch.start.map(|_| span.end);
        let identity = answer.as_ref().and_then(|answer| answer.identity);
        self.lineage = identity.unwrap_or(self.lineage);
        let origin = answer.as_ref().map_or(origin, |answer| answer.origin);
        let finished = answer.as_ref().and_then(OpenAnswer::finished);
        Some(Step {
            identity: identity.unwrap_or_else(|| {
                self.lineage.and_time(Some(span.start)).and_time(Some(span.end))
            }),
            origin: Origin { at: finished.map(|answer| answer.end).or(origin.at), ..origin },
            span,
            calls: std::mem::replace(&mut self.first_call, calls)..calls,
            silence: std::mem::take(&mut watch.silence).into(),
            answer: finished.map(Into::into),
        })
    }
}
