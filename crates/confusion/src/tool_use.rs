//! The history of a corpus, with each call's score.

use session_model::{Corpus, Filter, History, LocatedCall};

use crate::errors::{ErrorNote, final_kind};
use crate::summary::Tally;
use crate::{CallScore, FileScores, Rules, Summary};

/// The calls and requests of a [`History`], and how well each call was made.
#[derive(Debug)]
pub struct ToolUse<'a> {
    corpus: &'a Corpus,
    filter: Filter,
    pub(crate) rules: &'a Rules,
    scores: Vec<FileScores>,
}

impl<'a> ToolUse<'a> {
    /// Sets what a [`Scorer`](crate::Scorer) with these `rules` kept of each file of `corpus` beside
    /// the history that passes `filter`.
    pub fn new(
        corpus: &'a Corpus,
        scores: Vec<FileScores>,
        rules: &'a Rules,
        filter: &Filter,
    ) -> Self {
        Self { corpus, filter: filter.clone(), rules, scores }
    }

    /// The rules that the calls were judged by.
    pub fn rules(&self) -> &'a Rules {
        self.rules
    }

    /// The history that was scored.
    pub fn history(&self) -> History<'_> {
        self.corpus.history(&self.filter)
    }

    /// Each call with its score, in order of file and line.
    pub fn calls(&self) -> impl Iterator<Item = (LocatedCall<'_>, CallScore)> {
        self.history().calls().map(|call| (call, self.score(call)))
    }

    /// The score of one call.
    #[inline]
    pub fn score(&self, call: LocatedCall<'_>) -> CallScore {
        let file = self.scores.get(call.file_index);
        let score =
            file.and_then(|file| file.calls.get(call.id.index())).copied().unwrap_or_default();
        CallScore { error: final_kind(&call, score.error), ..score }
    }

    pub(crate) fn error_note(&self, call: LocatedCall<'_>) -> Option<&ErrorNote> {
        let notes = &self.scores.get(call.file_index)?.errors;
        let up_to_call = &notes[..notes.partition_point(|note| note.call <= call.id)];
        up_to_call.last().filter(|note| note.call == call.id)
    }

    /// The figures of all the calls.
    pub fn summary(&self) -> Summary {
        let mut tally = Tally::new(self.rules);
        self.calls().for_each(|(call, score)| tally.add_call(call, score));
        self.history().requests().for_each(|request| tally.add_request(&request));
        self.history().copied_calls().for_each(|call| tally.add_copy(&call));
        self.history()
            .hiding_scripts()
            .for_each(|script| tally.add_hiding_script(script.conversation().host));
        tally.finish()
    }
}
