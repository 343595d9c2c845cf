//! Every call of a corpus, counted once.

use session_model::{Copied, Corpus, Filter, LogFile, ResponseRecord};

use crate::summary::Tally;
use crate::{CallRecord, FileRecords, Rules, Summary};

/// The calls and responses of a corpus that pass a filter, with copied history dropped.
#[derive(Debug)]
pub struct ToolUse<'a> {
    pub(crate) corpus: &'a Corpus,
    pub(crate) rules: &'a Rules,
    pub(crate) records: Vec<FileRecords>,
    /// The calls that were dropped as copies.
    pub(crate) copies: Vec<Copied>,
}

impl<'a> ToolUse<'a> {
    /// Merges what a [`Scorer`](crate::Scorer) with these `rules` kept of each file of `corpus`.
    pub fn new(
        corpus: &'a Corpus,
        mut records: Vec<FileRecords>,
        rules: &'a Rules,
        filter: &Filter,
    ) -> Self {
        records.truncate(corpus.files.len());
        let (calls, responses): (Vec<_>, Vec<_>) =
            records.iter_mut().map(|file| (&mut file.calls, &mut file.responses)).unzip();
        let (mut copies, _) =
            rayon::join(|| corpus.count_once(calls), || corpus.count_once(responses));

        if *filter != Filter::default() {
            copies.retain(|copy| filter.admits(&corpus.files[copy.file], &copy.origin));
            for (file, records) in corpus.files.iter().zip(&mut records) {
                records.calls.retain(|call| filter.admits(file, &call.origin));
                records.responses.retain(|response| filter.admits(file, &response.origin));
            }
        }
        Self { corpus, rules, records, copies }
    }

    /// Keeps only the calls of the tools named, in any letter case. Token totals stay whole.
    pub fn keep_tools(&mut self, names: &[String]) {
        for (file, records) in self.corpus.files.iter().zip(&mut self.records) {
            let is_named = |tool: &str| names.iter().any(|name| name.eq_ignore_ascii_case(tool));
            records.calls.retain(|call| is_named(file.tool(call.tool)));
        }
    }

    /// The rules that the calls were judged by.
    pub fn rules(&self) -> &'a Rules {
        self.rules
    }

    /// Each call with its file, in order of file and line.
    pub fn calls(&self) -> impl Iterator<Item = (&'a LogFile, &CallRecord)> {
        let files = self.corpus.files.iter().zip(&self.records);
        files.flat_map(|(file, records)| records.calls.iter().map(move |call| (file, call)))
    }

    /// Each response with its file.
    pub fn responses(&self) -> impl Iterator<Item = (&'a LogFile, &ResponseRecord)> {
        let files = self.corpus.files.iter().zip(&self.records);
        files.flat_map(|(file, records)| records.responses.iter().map(move |one| (file, one)))
    }

    /// The figures of all the calls.
    pub fn summary(&self) -> Summary {
        let mut tally = Tally::new(self.rules);
        self.calls().for_each(|(file, call)| tally.add_call(file, call));
        self.responses().for_each(|(_, response)| tally.add_response(response));
        tally.copied_calls = self.copies.len() as u64;
        tally.finish()
    }
}
