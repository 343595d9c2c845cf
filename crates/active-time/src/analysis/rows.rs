//! Adding time up by session, prompt, model, hour or phase.

use std::collections::hash_map::Entry;

use jiff::tz::TimeZone;
use rayon::prelude::*;
use serde::Serialize;
use session_model::{Host, Millis, Timestamp};

use super::{Analysis, Figures, Place};
use crate::timeline::overlap;

const HOUR: Millis = Millis::from_secs(3600);

/// What to give a row to.
#[derive(Clone, Debug)]
pub enum Grouping {
    /// Each session, and each subagent.
    Session,
    /// Each prompt or slash command, until the next.
    Prompt,
    /// Each model.
    Model,
    /// Each hour of the day in this time zone.
    Hour(TimeZone),
    /// Each phase of the settings.
    Phase,
}

impl Grouping {
    /// The name used in reports and JSON.
    pub fn id(&self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Prompt => "prompt",
            Self::Model => "model",
            Self::Hour(_) => "hour",
            Self::Phase => "phase",
        }
    }

    /// By hour or phase, a subagent adds its work to its parent's row.
    fn has_nested_rows(&self) -> bool {
        !matches!(self, Self::Hour(_) | Self::Phase)
    }
}

/// The figures of one group.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    /// Which group.
    #[serde(flatten)]
    pub key: RowKey,
    /// Whether this is time of subagents that their parents' rows already hold. The other rows add
    /// up to the total.
    pub nested: bool,
    /// Its figures.
    #[serde(flatten)]
    pub figures: Figures,
}

/// What a [`Row`] is for.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "the fields name themselves")]
pub enum RowKey {
    Session {
        host: Host,
        session: String,
        subagent: Option<String>,
        project: Option<String>,
        path: String,
    },
    /// Prompts count from 1; 0 is the time before the first. `text` is there if it was asked for.
    Prompt {
        session: String,
        subagent: Option<String>,
        prompt: usize,
        path: String,
        line: Option<u32>,
        text: Option<String>,
    },
    Model {
        model: Option<String>,
    },
    Hour {
        hour: u8,
    },
    /// `None` is the time before any phase opens.
    Phase {
        phase: Option<String>,
    },
}

/// A cheap stand-in for a [`RowKey`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key<'k> {
    Session(Host, &'k str, Option<&'k str>, Option<usize>),
    Prompt(usize, usize, usize),
    Name(Option<&'k str>),
    Hour(u8),
}

/// Rows in the making. Steps come in runs with one key, so the last row is kept at hand.
#[derive(Default)]
struct Rows<'k> {
    indices: foldhash::HashMap<(Key<'k>, bool), usize>,
    rows: Vec<(Key<'k>, Row)>,
    last: usize,
}

impl<'k> Rows<'k> {
    #[inline]
    fn entry(&mut self, key: (Key<'k>, bool), name: impl FnOnce() -> RowKey) -> &mut Figures {
        if self.rows.get(self.last).is_none_or(|(last, row)| (*last, row.nested) != key) {
            self.last = *self.indices.entry(key).or_insert_with(|| {
                let row = Row { key: name(), nested: key.1, figures: Figures::default() };
                self.rows.push((key.0, row));
                self.rows.len() - 1
            });
        }
        &mut self.rows[self.last].1.figures
    }

    fn merged(mut self, other: Self) -> Self {
        for (key, row) in other.rows {
            match self.indices.entry((key, row.nested)) {
                Entry::Occupied(index) => self.rows[*index.get()].1.figures.add(&row.figures),
                Entry::Vacant(index) => {
                    index.insert(self.rows.len());
                    self.rows.push((key, row));
                }
            }
        }
        self
    }
}

impl Analysis<'_> {
    /// The figures of everything in scope. Subagents add their requests, calls and tokens, but no
    /// time beyond what their parents spent waiting for them.
    pub fn total(&self) -> Figures {
        Figures::total_of(&self.rows(&Grouping::Session))
    }

    /// A row for each group: sessions and prompts in order of time, each session followed by its
    /// subagents; hours by the clock; models and phases by first use.
    pub fn rows(&self, grouping: &Grouping) -> Vec<Row> {
        let files = (0..self.records.len()).into_par_iter();
        let add_file = |mut rows, file| {
            self.places_in(file).for_each(|place| self.add_step(&mut rows, grouping, &place));
            rows
        };
        let mut rows = files.fold(Rows::default, add_file).reduce(Rows::default, Rows::merged).rows;

        let mut session_starts = foldhash::HashMap::default();
        for (_, row) in &rows {
            let start =
                session_starts.entry(row.key.session().to_owned()).or_insert(Timestamp::MAX);
            *start = row.figures.start.map_or(*start, |own| own.min(*start));
        }
        rows.sort_by_cached_key(|(key, row)| {
            let start = row.figures.start.filter(|_| !matches!(key, Key::Hour(_)));
            let session = row.key.session();
            (
                session_starts.get(session).copied(),
                session.to_owned(),
                row.key.is_subagent() || row.nested,
                start,
                (*key, row.nested),
            )
        });
        rows.into_iter().map(|(_, row)| row).collect()
    }

    fn add_step<'k>(&'k self, rows: &mut Rows<'k>, grouping: &Grouping, place: &Place<'k>) {
        if !place.is_nested || grouping.has_nested_rows() {
            self.each_stretch(place, |mut rest, cause| {
                while !rest.is_empty() {
                    let cut = match grouping {
                        Grouping::Hour(zone) => hour_of(rest.start, zone).1.min(rest.end),
                        _ => rest.end,
                    };
                    self.row(rows, grouping, place, rest.start).add_time(&(rest.start..cut), cause);
                    rest.start = cut;
                }
            });
        }
        if let Some(answer) = self.answer(place) {
            let row = self.row(rows, grouping, place, answer.after.at);
            row.requests += 1;
            row.requests_split += u64::from(answer.first_token_known);
            row.tokens += place.request(&answer).usage;
        }
        let in_scope = overlap(&place.step.span, &self.window)
            .filter(|span| self.in_phase(place, span.end - Millis(1)));
        let silence = place.step.silence.get();
        if let Some(span) = in_scope.filter(|_| silence > Millis::ZERO) {
            let row = self.row(rows, grouping, place, span.end - Millis(1));
            row.longest_silence = row.longest_silence.max(silence.min(span.end - span.start));
        }
        for call in place.calls().filter(|call| self.holds(place, call.at)) {
            self.row(rows, grouping, place, call.at).add_calls(place.file.tool(call.row.tool), 1);
        }
    }

    #[inline]
    fn row<'r, 'k>(
        &'k self,
        rows: &'r mut Rows<'k>,
        grouping: &Grouping,
        place: &Place<'k>,
        at: Timestamp,
    ) -> &'r mut Figures {
        let key = self.key(grouping, place, at);
        let nested = place.is_nested && grouping.has_nested_rows();
        rows.entry((key, nested), || self.name(grouping, key, place, at))
    }

    #[inline]
    fn key<'k>(&'k self, grouping: &Grouping, place: &Place<'k>, at: Timestamp) -> Key<'k> {
        let conversation = place.conversation;
        match grouping {
            Grouping::Session => {
                let unnamed = conversation.session.is_empty().then_some(place.file_index);
                Key::Session(
                    conversation.host,
                    &conversation.session,
                    conversation.subagent.as_deref(),
                    unnamed,
                )
            }
            Grouping::Prompt => Key::Prompt(
                place.file_index,
                place.step.origin.conversation.index(),
                place.prompt_at(at).0,
            ),
            Grouping::Model => Key::Name(place.file.model(&place.step.origin)),
            Grouping::Hour(zone) => Key::Hour(hour_of(at, zone).0),
            Grouping::Phase => Key::Name(self.phase_at(place, at)),
        }
    }

    fn name(&self, grouping: &Grouping, key: Key<'_>, place: &Place<'_>, at: Timestamp) -> RowKey {
        let conversation = place.conversation;
        let (session, path) =
            (conversation.session.to_string(), place.file.path.display().to_string());
        let subagent = conversation.subagent.as_deref().map(str::to_owned);
        match (key, grouping) {
            (Key::Session(host, ..), _) => {
                let project = conversation.project.as_deref().map(str::to_owned);
                RowKey::Session { host, session, subagent, project, path }
            }
            (Key::Prompt(..), _) => {
                let (prompt, mark) = place.prompt_at(at);
                let text = mark.and_then(|mark| mark.quote.as_deref()).map(str::to_owned);
                RowKey::Prompt {
                    session,
                    subagent,
                    prompt,
                    path,
                    line: mark.map(|mark| mark.line),
                    text,
                }
            }
            (Key::Name(name), Grouping::Phase) => RowKey::Phase { phase: name.map(str::to_owned) },
            (Key::Name(name), _) => RowKey::Model { model: name.map(str::to_owned) },
            (Key::Hour(hour), _) => RowKey::Hour { hour },
        }
    }
}

impl RowKey {
    /// The session of a row by session or prompt; empty for the others.
    pub fn session(&self) -> &str {
        match self {
            Self::Session { session, .. } | Self::Prompt { session, .. } => session,
            _ => "",
        }
    }

    fn is_subagent(&self) -> bool {
        matches!(
            self,
            Self::Session { subagent: Some(_), .. } | Self::Prompt { subagent: Some(_), .. }
        )
    }
}

impl Figures {
    /// The total of all the rows of one grouping.
    pub fn total_of(rows: &[Row]) -> Self {
        let mut total = Self::default();
        for row in rows {
            if row.nested { total.add_work(&row.figures) } else { total.add(&row.figures) }
        }
        total
    }
}

/// The hour of the day at `at`, and when that hour ends.
fn hour_of(at: Timestamp, zone: &TimeZone) -> (u8, Timestamp) {
    let local = at.unix_millis() + i64::from(zone.to_offset(at.into()).seconds()) * 1000;
    let (hours, into_hour) = (local.div_euclid(HOUR.0 as i64), local.rem_euclid(HOUR.0 as i64));
    (hours.rem_euclid(24) as u8, at + (HOUR - Millis(into_hour as u64)))
}
