//! One history under every measure: each request and call, counted once and filtered once.
//!
//! ```text
//! events ── builder ──> a log's rows ── copies ──> marked rows ── totals ──> History
//! ```
//!
//! A copy keeps its row, so an id from an [`Event`](crate::Event) stays valid. A measure's fold
//! keeps its own columns under the same ids, and looks them up as it walks the history.

mod builder;
mod copies;
mod paths;
mod remainder;
mod rows;
mod toolsets;
mod totals;

use std::ops::Deref;

pub(crate) use self::builder::RowBuilder;
pub(crate) use self::paths::PathFinder;
pub use self::rows::{CallRow, Counted, OutputCount, RequestKind, RequestRow, ResultRow};
pub(crate) use self::toolsets::ToolsetWatch;
pub use self::totals::Disagreement;
use bitcode::{Decode, Encode};

use crate::{
    CallId, Conversation, Corpus, Filter, Identity, Intake, LogFile, Outcome, RequestId,
    SkippedFile,
};

/// What a log holds only until it is merged with the others.
#[derive(Clone, Debug, Default, Encode, Decode)]
pub(crate) struct Unmerged {
    /// Further identities, each with its row.
    request_aliases: Vec<(Identity, u32)>,
    call_aliases: Vec<(Identity, u32)>,
    totals: Vec<totals::TotalRow>,
}

impl Corpus {
    /// Each call of one of [`Self::files`], copies included.
    pub fn calls_in(&self, file_index: usize) -> impl Iterator<Item = LocatedCall<'_>> {
        let file = &self.files[file_index];
        let rows = file.calls.iter().enumerate();
        rows.map(move |(index, row)| Located { file_index, file, id: CallId::at(index), row })
    }

    /// Each request of one of them, likewise.
    pub fn requests_in(&self, file_index: usize) -> impl Iterator<Item = LocatedRequest<'_>> {
        let file = &self.files[file_index];
        let rows = file.requests.iter().enumerate();
        rows.map(move |(index, row)| Located { file_index, file, id: RequestId::at(index), row })
    }

    /// Merges logs that were [read one by one](crate::read_file).
    pub fn new(files: Vec<LogFile>, skipped: Vec<SkippedFile>) -> Self {
        let mut corpus = Self { files, skipped, ..Self::default() };
        corpus.mark_copies();
        corpus.settle_totals();
        for file in &mut corpus.files {
            (file.unmerged, file.sidecars) = Default::default();
        }
        corpus
    }

    /// The requests and calls that count and pass `filter`.
    pub fn history<'a>(&'a self, filter: &'a Filter) -> History<'a> {
        History { corpus: self, filter }
    }
}

/// The requests and calls of a [`Corpus`] that count and pass a [`Filter`].
///
/// ```
/// use session_model::{Filter, Logs};
///
/// # let folder = tempfile::tempdir()?;
/// # let log = r#"{"type":"session","version":3,"id":"s","cwd":"/app"}
/// # {"type":"message","id":"e","message":{"role":"assistant","content":[{"type":"toolCall","id":"1","name":"read","arguments":{"path":"a.rs"}}]}}"#;
/// # std::fs::write(folder.path().join("a.jsonl"), log)?;
/// # std::fs::write(folder.path().join("copy.jsonl"), log)?;
/// let (corpus, _) = Logs::find([&folder])?.read(|| ())?;
/// let filter = Filter::default();
/// let calls: Vec<_> = corpus.history(&filter).calls().collect();
/// assert_eq!((corpus.files.len(), calls.len()), (2, 1));
/// assert_eq!(calls[0].tool_name(), "read");
/// assert!(calls[0].paths().eq(["/app/a.rs"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct History<'a> {
    corpus: &'a Corpus,
    filter: &'a Filter,
}

/// A row, with the log that it stands in.
#[derive(Debug)]
pub struct Located<'a, Id, Row> {
    /// The log's place in [`Corpus::files`], and so among any fold's records.
    pub file_index: usize,
    /// The log.
    pub file: &'a LogFile,
    /// The row's place in the log.
    pub id: Id,
    /// The row.
    pub row: &'a Row,
}

/// A request of a [`History`].
pub type LocatedRequest<'a> = Located<'a, RequestId, RequestRow>;

/// A call of a [`History`].
pub type LocatedCall<'a> = Located<'a, CallId, CallRow>;

impl<'a> History<'a> {
    /// The logs that it is drawn from, whatever the filter.
    pub fn corpus(self) -> &'a Corpus {
        self.corpus
    }

    /// Its filter.
    pub fn filter(self) -> &'a Filter {
        self.filter
    }

    /// The conversations whose host, project and session pass the filter.
    pub fn conversations(self) -> impl Iterator<Item = &'a Conversation> {
        let all = self.corpus.files.iter().flat_map(|file| &file.conversations);
        all.filter(move |one| self.filter.admits_conversation(one))
    }

    /// Whether they are all of one session.
    pub fn is_one_session(self) -> bool {
        let mut sessions = self.conversations().map(|one| &one.session);
        let first = sessions.next();
        sessions.all(|session| Some(session) == first)
    }

    /// Each request, in order of log and line.
    pub fn requests(self) -> impl Iterator<Item = LocatedRequest<'a>> {
        (0..self.corpus.files.len()).flat_map(move |file| self.requests_in(file))
    }

    /// The requests of one of [`Corpus::files`].
    pub fn requests_in(self, file_index: usize) -> impl Iterator<Item = LocatedRequest<'a>> {
        self.corpus.requests_in(file_index).filter(move |one| self.has_request(one.file, one.row))
    }

    /// Whether a request of `file` counts and passes.
    #[inline]
    pub fn has_request(self, file: &LogFile, row: &RequestRow) -> bool {
        row.counted == Counted::Here && self.filter.admits(file, &row.origin)
    }

    /// Whether a call of `file` counts and passes.
    #[inline]
    pub fn has_call(self, file: &LogFile, row: &CallRow) -> bool {
        row.counted == Counted::Here
            && self.has_tool(file, row)
            && self.filter.admits(file, &row.origin)
    }

    /// Each call, nested ones included, in order of log and line.
    pub fn calls(self) -> impl Iterator<Item = LocatedCall<'a>> {
        (0..self.corpus.files.len()).flat_map(move |file| self.calls_in(file))
    }

    /// The calls of one of [`Corpus::files`].
    pub fn calls_in(self, file_index: usize) -> impl Iterator<Item = LocatedCall<'a>> {
        self.corpus.calls_in(file_index).filter(move |call| self.has_call(call.file, call.row))
    }

    /// The calls that pass the filter, but are copies.
    pub fn copied_calls(self) -> impl Iterator<Item = LocatedCall<'a>> {
        self.calls_where(move |call| {
            call.counted != Counted::Here && self.has_tool(call.file, call.row)
        })
    }

    /// The scripts that [hide calls](ResultRow::hides_calls). Those may be of any tool, so the
    /// filter's tools do not apply.
    pub fn hiding_scripts(self) -> impl Iterator<Item = LocatedCall<'a>> {
        self.calls_where(|call| {
            call.counted == Counted::Here && call.result.is_some_and(|end| end.hides_calls)
        })
    }

    fn calls_where(
        self,
        is_wanted: impl Fn(&LocatedCall<'a>) -> bool,
    ) -> impl Iterator<Item = LocatedCall<'a>> {
        let all = (0..self.corpus.files.len()).flat_map(move |file| self.corpus.calls_in(file));
        all.filter(move |call| is_wanted(call) && self.filter.admits(call.file, &call.origin))
    }

    /// Whether a call's tool passes.
    #[inline]
    pub fn has_tool(self, file: &LogFile, row: &CallRow) -> bool {
        self.filter.tools.is_empty() || self.filter.admits_tool(file.tool(row.tool))
    }

    /// How much was read of the logs that the filter leaves anything of.
    pub fn intake(self) -> Intake {
        self.corpus.intake_of(|file| self.filter.admits_log(file))
    }
}

impl<Id: Copy, Row> Clone for Located<'_, Id, Row> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Id: Copy, Row> Copy for Located<'_, Id, Row> {}

impl<Id, Row> Deref for Located<'_, Id, Row> {
    type Target = Row;

    fn deref(&self) -> &Row {
        self.row
    }
}

impl<'a> LocatedRequest<'a> {
    /// Its conversation.
    pub fn conversation(&self) -> &'a Conversation {
        self.file.conversation(&self.origin)
    }

    /// Its model, if the log names it.
    pub fn model(&self) -> Option<&'a str> {
        self.file.model(&self.origin)
    }
}

impl<'a> LocatedCall<'a> {
    /// Its conversation.
    pub fn conversation(&self) -> &'a Conversation {
        self.file.conversation(&self.origin)
    }

    /// The calls after it in its log, of any conversation and copies included.
    pub fn later(&self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let (this, rows) = (*self, self.file.calls.iter().enumerate().skip(self.id.index() + 1));
        rows.map(move |(index, row)| Self { id: CallId::at(index), row, ..this })
    }

    /// Whether it failed inside a script that did not, so that no other call has its error.
    pub fn failed_inside_script(&self) -> bool {
        let has_failed = |call: &CallRow| call.outcome().is_some_and(Outcome::is_error);
        let script = self.parent.and_then(|script| self.file.calls.get(script.index()));
        has_failed(self.row) && script.is_some_and(|script| !has_failed(script))
    }

    /// Its tool's name.
    pub fn tool_name(&self) -> &'a str {
        self.file.tool(self.tool)
    }

    /// The label of the shell command that it runs or polls.
    pub fn command_label(&self) -> Option<&'a str> {
        self.command.map(|command| &*self.file.commands[command.index()])
    }

    /// The files that it reads, prints or changes.
    pub fn paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let file = self.file;
        file.paths_of(self.id).iter().map(move |path| &*file.paths[path.index()])
    }
}
