//! The time of a whole corpus, counted once.

mod delegation;
mod durations;
mod estimates;
mod figures;
mod gaps;
mod grouping;
mod lanes;
mod merge;
mod recurring;
mod requests;
mod rows;

use session_model::{
    CallId, CallRow, Conversation, Corpus, Counted, Filter, History, LogFile, RequestRow, Timestamp,
};

use self::delegation::{Address, Delegation};
pub use self::durations::{CommandTimes, Durations, ToolTimes};
pub use self::estimates::{ModelEstimate, ModelTime};
pub use self::figures::{CallsByTool, Figures};
pub use self::gaps::{Before, Gap, GapKind, GapPrompt};
pub use self::grouping::{Grouping, RowKey};
pub use self::lanes::{Lane, SessionTimeline};
pub use self::recurring::RecurringWait;
pub use self::requests::Request;
pub use self::rows::Row;
use crate::cause::Cause;
use crate::record::{CallTime, PromptMark, Track};
use crate::step::{Answer, Step};
use crate::timeline::{Cursor, Span, overlap};
use crate::{Error, FileTimes, Settings};

/// The part of the logs to report on.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The hosts, models and projects. Its times are a window that clips intervals at its edges.
    pub filter: Filter,
    /// The one phase to keep, by name.
    pub phase: Option<String>,
}

/// The time of a corpus within a [`Scope`], with copied history dropped.
#[derive(Debug)]
pub struct Analysis<'a> {
    corpus: &'a Corpus,
    settings: &'a Settings,
    records: Vec<FileTimes>,
    scope: Scope,
    window: Span,
    delegation: Delegation,
}

/// A step with all that it refers to.
#[derive(Clone, Copy)]
struct Place<'p> {
    file_index: usize,
    file: &'p LogFile,
    conversation: &'p Conversation,
    track: &'p Track,
    step: Step<'p>,
    /// Whether its time is already in a parent's.
    is_nested: bool,
}

struct MadeCall<'p> {
    id: CallId,
    row: &'p CallRow,
    at: Timestamp,
    is_timed: bool,
}

impl<'p> Place<'p> {
    /// The step's calls that count. Where it times a request that counts in another log, its calls
    /// stand for that log's.
    fn calls(self) -> impl Iterator<Item = MadeCall<'p>> {
        let stands_in = move || {
            self.step.answer().is_some_and(|answer| self.request(&answer).counted != Counted::Here)
        };
        let calls = self.track.calls.get(self.step.calls()).unwrap_or_default();
        let calls = calls.iter().map(move |&CallTime { id, is_timed }| {
            let row = &self.file.calls[id.index()];
            MadeCall { id, row, at: row.origin.at.unwrap_or(self.step.span().end), is_timed }
        });
        calls.filter(move |call| call.row.counted == Counted::Here || stands_in())
    }

    fn address(&self) -> Address {
        (self.file_index, self.step.origin().conversation.index())
    }

    fn request(&self, answer: &Answer) -> &'p RequestRow {
        self.file.request(answer.request)
    }

    /// How many prompts have come by `at`, and the last of them.
    fn prompt_at(&self, at: Timestamp) -> (usize, Option<&'p PromptMark>) {
        let count = self.track.prompts.partition_point(|mark| mark.at <= at);
        (count, self.track.prompts[..count].last())
    }
}

impl<'a> Analysis<'a> {
    /// Merges what a [`Clock`](crate::Clock) with these `settings` kept of each file of `corpus`.
    /// It is an error if `scope` holds nothing.
    pub fn new(
        corpus: &'a Corpus,
        mut records: Vec<FileTimes>,
        settings: &'a Settings,
        scope: Scope,
    ) -> Result<Self, Error> {
        records.truncate(corpus.files.len());
        let copies = merge::count_once(corpus, &mut records);
        let delegation = Delegation::of(corpus, &records, &copies, &scope.filter);
        let window = scope.filter.since.unwrap_or(Timestamp::MIN)
            ..scope.filter.until.unwrap_or(Timestamp::MAX);
        let analysis = Self { corpus, settings, records, scope, window, delegation };
        analysis.ensure_not_empty()?;
        Ok(analysis)
    }

    fn ensure_not_empty(&self) -> Result<(), Error> {
        let tracks = self.records.iter().flat_map(|file| &file.tracks);
        if tracks.flat_map(|track| track.steps.iter()).all(|step| step.span().is_empty()) {
            let path = self.untimed_files().next().or(self.corpus.files.first());
            return Err(Error::Untimed {
                path: path.map(|file| file.path.display().to_string()).unwrap_or_default(),
            });
        }
        let meets_window = |place: &Place<'_>| {
            let span = &place.step.span();
            overlap(span, &self.window).is_some() || self.window.contains(&span.start)
        };
        if !self.places().any(|place| meets_window(&place)) {
            let first = self.places().map(|place| place.step.span().start).min();
            let span = first.zip(self.places().map(|place| place.step.span().end).max());
            return Err(span
                .map_or(Error::NothingPasses, |(first, last)| Error::EmptyWindow { first, last }));
        }
        match &self.scope.phase {
            Some(name)
                if !self.places().any(|place| self.in_phase(&place, place.step.span().end)) =>
            {
                Err(Error::NoSuchPhase(name.clone()))
            }
            _ => Ok(()),
        }
    }

    /// The requests and calls in scope, whatever the phase.
    pub fn history(&self) -> History<'_> {
        self.corpus.history(&self.scope.filter)
    }

    /// The files with a conversation in scope that has no times, and so is left out.
    pub fn untimed_files(&self) -> impl Iterator<Item = &'a LogFile> {
        self.corpus.files.iter().zip(&self.records).filter_map(|(file, times)| {
            let mut tracks = times.tracks.iter().zip(&file.conversations);
            tracks
                .any(|(track, own)| track.untimed && self.scope.filter.admits_conversation(own))
                .then_some(file)
        })
    }

    /// The phases of the settings that no prompt opens.
    pub fn unopened_phases(&self) -> impl Iterator<Item = &'a str> {
        let marks =
            || self.records.iter().flat_map(|file| &file.tracks).flat_map(|track| &track.prompts);
        let phases = self.settings.phases.iter().enumerate();
        phases
            .filter(move |&(index, _)| !marks().any(|mark| mark.phase == Some(index)))
            .map(|(_, phase)| phase.name.as_str())
    }

    /// The steps of the hosts, models and projects in scope.
    fn places(&self) -> impl Iterator<Item = Place<'_>> {
        (0..self.records.len()).flat_map(|index| self.places_in(index))
    }

    fn places_in(&self, file_index: usize) -> impl Iterator<Item = Place<'_>> {
        let (file, times, filter) =
            (&self.corpus.files[file_index], &self.records[file_index], &self.scope.filter);
        let tracks = times.tracks.iter().zip(&file.conversations).enumerate();
        let tracks =
            tracks.filter(|(_, (_, conversation))| filter.admits_conversation(conversation));
        tracks.flat_map(move |(index, (track, conversation))| {
            let is_nested = self.delegation.parent((file_index, index)).is_some();
            let has_model = move |step: &Step<'_>| {
                filter.model.is_none() || filter.admits_model(file.model(&step.origin()))
            };
            let place =
                move |step| Place { file_index, file, conversation, track, step, is_nested };
            track.steps.iter().filter(has_model).map(place)
        })
    }

    /// The step's conversation or, for a subagent's, the one that waited for it.
    fn main_conversation<'p>(&'p self, place: &Place<'p>) -> &'p Conversation {
        let parent = self.delegation.parent(place.address());
        parent.map_or(place.conversation, |(file, index)| {
            &self.corpus.files[file].conversations[index]
        })
    }

    fn phase_at(&self, place: &Place<'_>, at: Timestamp) -> Option<&'a str> {
        let mark = match self.delegation.parent(place.address()) {
            Some((file, index)) => {
                Place { track: &self.records[file].tracks[index], ..*place }.prompt_at(at).1
            }
            None => place.prompt_at(at).1,
        };
        Some(&self.settings.phases.get(mark?.phase?)?.name)
    }

    #[inline]
    fn in_phase(&self, place: &Place<'_>, at: Timestamp) -> bool {
        self.scope.phase.as_deref().is_none_or(|name| self.phase_at(place, at) == Some(name))
    }

    #[inline]
    fn holds(&self, place: &Place<'_>, at: Timestamp) -> bool {
        self.window.contains(&at) && self.in_phase(place, at)
    }

    /// The step's answer, if its wait began in scope.
    #[inline]
    fn answer(&self, place: &Place<'_>) -> Option<Answer> {
        place.step.answer().filter(|answer| self.holds(place, answer.after.at))
    }

    /// The step's calls that count, and were made in scope.
    fn calls<'p>(&'p self, place: Place<'p>) -> impl Iterator<Item = MadeCall<'p>> {
        place.calls().filter(move |call| self.holds(&place, call.at))
    }

    /// Visits each stretch of a step that is in scope, cut at prompts. Where it waits for
    /// subagents, the stretches are theirs.
    #[inline]
    fn each_stretch(
        &self,
        place: &Place<'_>,
        cursor: &mut Cursor,
        mut visit: impl FnMut(Span, Cause),
    ) {
        let Some(mut rest) = overlap(&place.step.span(), &self.window) else { return };
        while !rest.is_empty() {
            let next_prompt = place.track.prompts.get(place.prompt_at(rest.start).0);
            let cut = next_prompt.map_or(rest.end, |mark| mark.at.min(rest.end));
            let part = std::mem::replace(&mut rest.start, cut)..cut;
            if !self.in_phase(place, part.start) {
                continue;
            }
            for (span, cause) in place.track.timeline.next_within(&part, cursor) {
                if cause.is_delegated() {
                    let away_after =
                        (cause == Cause::Delegated).then_some(self.settings.away_after);
                    let wait = place.track.timeline.around(span.start);
                    self.delegation.resolve(place, &wait, &span, away_after, &mut visit);
                } else {
                    visit(span, cause);
                }
            }
        }
    }
}
