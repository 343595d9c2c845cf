//! Adding time up by group.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;
use session_model::{Millis, Timestamp};

use super::delegation::Address;
use super::grouping::{Grouper, Key};
use super::{Analysis, Figures, Grouping, Place, RowKey};
use crate::timeline::{Cursor, overlap};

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

/// Rows in the making. Steps come in runs with one key, so the last row is kept at hand.
struct Rows<'k> {
    grouper: Grouper<'k>,
    grouping: &'k Grouping,
    indices: HashMap<(Key<'k>, bool), usize>,
    rows: Vec<(Key<'k>, Row)>,
    last: usize,
    /// The conversation that the last row holds all of, if it does.
    whole: Option<Address>,
}

impl<'k> Rows<'k> {
    fn new(analysis: &'k Analysis<'k>, grouping: &'k Grouping) -> Self {
        let (indices, rows, last, whole) = Default::default();
        Self { grouper: Grouper::new(analysis, grouping), grouping, indices, rows, last, whole }
    }

    #[inline]
    fn at(&mut self, place: &Place<'k>, at: Timestamp) -> &mut Figures {
        if self.whole != Some(place.address()) {
            self.find(place, at);
        }
        &mut self.rows[self.last].1.figures
    }

    fn find(&mut self, place: &Place<'k>, at: Timestamp) {
        let (key, nested) =
            (self.grouper.key(place, at), place.is_nested && self.grouping.has_nested_rows());
        if self.rows.get(self.last).is_none_or(|(last, row)| (*last, row.nested) != (key, nested)) {
            self.last = *self.indices.entry((key, nested)).or_insert_with(|| {
                let name = self.grouper.name(key, place, at);
                self.rows.push((key, Row { key: name, nested, figures: Figures::default() }));
                self.rows.len() - 1
            });
        }
        self.whole = self.grouping.keeps_conversations_whole().then(|| place.address());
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
        Figures::total_of(&self.rows(&Grouping::Host))
    }

    /// A row for each group: sessions and prompts in order of time, each session followed by its
    /// subagents; hours and periods by the clock; the others by first use.
    pub fn rows(&self, grouping: &Grouping) -> Vec<Row> {
        let files = (0..self.records.len()).into_par_iter();
        let add_file = |mut rows, file| {
            let mut cursor = Cursor::default();
            self.places_in(file).for_each(|place| self.add_step(&mut rows, &place, &mut cursor));
            rows
        };
        let all = files.fold(|| Rows::new(self, grouping), add_file).reduce_with(Rows::merged);
        let mut rows = all.map(|all| all.rows).unwrap_or_default();

        let session = |key| match key {
            Key::Session(_, session, ..) => session,
            Key::Prompt(file, own, _) => &self.corpus.files[file].conversations[own].session,
            _ => "",
        };
        let mut session_starts = HashMap::default();
        for (key, row) in &rows {
            let start = session_starts.entry(session(*key)).or_insert(Timestamp::MAX);
            *start = row.figures.start.map_or(*start, |own| own.min(*start));
        }
        rows.par_sort_by_cached_key(|&(key, ref row)| {
            let start = row.figures.start.filter(|_| !grouping.is_in_time());
            let is_subagent = row.key.is_subagent() || row.nested;
            (session_starts[session(key)], session(key), is_subagent, start, key, row.nested)
        });
        rows.into_iter().map(|(_, row)| row).collect()
    }

    fn add_step<'k>(&'k self, rows: &mut Rows<'k>, place: &Place<'k>, cursor: &mut Cursor) {
        if !place.is_nested || rows.grouping.has_nested_rows() {
            self.each_stretch(place, cursor, |mut rest, cause| {
                while !rest.is_empty() {
                    let cut = rows.grouper.cut(&rest, cause);
                    rows.at(place, rest.start).add_time(&(rest.start..cut), cause);
                    rest.start = cut;
                }
            });
        }
        if let Some(answer) = self.answer(place) {
            let row = rows.at(place, answer.after.at);
            row.requests += 1;
            row.requests_split += u64::from(answer.first_token_known);
            let request = place.request(&answer);
            row.requests_without_output += u64::from(request.output().is_none());
            row.tokens += request.usage;
        }
        let in_scope = overlap(&place.step.span(), &self.window)
            .filter(|span| self.in_phase(place, span.end - Millis(1)));
        let silence = place.step.silence();
        if let Some(span) = in_scope.filter(|_| silence > Millis::ZERO) {
            let row = rows.at(place, span.end - Millis(1));
            row.longest_silence = row.longest_silence.max(silence.min(span.end - span.start));
        }
        for call in self.calls(*place) {
            rows.at(place, call.at).calls_by_tool.add(place.file.tool(call.row.tool), 1);
        }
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
