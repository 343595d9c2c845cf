//! What changed since an earlier measurement.

mod pairs;
mod size;

use std::cmp::{Ordering, Reverse};
use std::io::Read;

use bill::Family;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use session_model::Bytes;

pub use self::pairs::Shift;
use self::pairs::{Pair, Row};
pub use self::size::{Figure, Size};
use crate::declaration::is_placeholder;
use crate::{Error, Measurement, Selection, Source, State, input};

/// The version of the JSON document that a baseline is read from.
const SCHEMA: u64 = 1;

/// What `tool-cost --declarations --json` saved: one measurement, or one for each of several hosts.
#[derive(Clone, Debug)]
pub struct Baseline(Vec<Saved>);

#[derive(Clone, Debug, Deserialize)]
struct Saved {
    #[serde(flatten)]
    source: Source,
    /// The family that its `tokens` are for, if it has any.
    family: Option<Family>,
    tools: Vec<Row>,
    shared: Size,
    default_total: Size,
}

/// A measurement against a baseline.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What the baseline measured.
    #[serde(flatten)]
    pub source: Source,
    /// The best figure that means the same on both sides, and so the one to compare.
    pub figure: Figure,
    /// The baseline's shared prompt.
    pub shared: Size,
    /// The baseline's default set.
    pub default_total: Size,
    /// The shared prompt now, counted as the baseline counts it.
    #[serde(skip)]
    pub shared_now: Size,
    /// The tools that changed, largest change first.
    pub changes: Vec<Change>,
    /// What every request carries of the selected tools, or with no selection of everything.
    pub every_request: Shift,
    /// The same with every tool loaded or turned on.
    pub all_loaded: Shift,
    /// Whether servers' instructions are compared as shared text, because the baseline has them so.
    pub instructions_shared: bool,
}

/// How one tool differs from the baseline. A deferred tool is compared as it is once loaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The tool.
    pub name: String,
    /// What happened to it.
    #[serde(rename = "change")]
    pub kind: ChangeKind,
    /// Its size in the baseline; zero if it came.
    pub before: Size,
    /// Its size now; zero if it went.
    pub after: Size,
    /// Its state in the baseline.
    pub state_before: Option<State>,
    /// Its state now.
    pub state_after: Option<State>,
}

/// What happened to a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// It has more bytes.
    Grew,
    /// It has fewer.
    Shrank,
    /// It is new.
    Came,
    /// It is gone.
    Went,
    /// It has the same size in another [`State`].
    Switched,
}

impl Baseline {
    /// Reads a saved measurement.
    ///
    /// # Errors
    /// When `input` is not one, or is from a later release with another format.
    pub fn read(input: impl Read) -> Result<Self, Error> {
        let text = input::text(&input::head(input)?)?;
        let unreadable = |error: serde_json::Error| Error::NotABaseline(error.to_string());
        let document: Value = serde_json::from_str(&text).map_err(unreadable)?;
        let declarations = match (&document["declarations"], &document["declarations_by_host"]) {
            (one @ Value::Object(_), _) => std::slice::from_ref(one),
            (_, Value::Array(several)) => several,
            _ => return Err(Error::NotABaseline("it has no `declarations`".into())),
        };
        if document["schema"] != SCHEMA {
            let found = &document["schema"];
            return Err(Error::NotABaseline(format!(
                "its schema is {found}, and this release reads {SCHEMA}"
            )));
        }
        let read = |declarations| {
            let mut saved = Saved::deserialize(declarations).map_err(unreadable)?;
            saved.tools.retain(|tool| !is_placeholder(&tool.name));
            Ok(saved)
        };
        declarations.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    /// Checks that it has a measurement of the same host as `now`.
    ///
    /// # Errors
    /// When it has none.
    pub fn check_host(&self, now: &Measurement) -> Result<(), Error> {
        self.of_same_host(now).map(drop)
    }

    /// Says what grew, shrank, came and went, and how much `selection` grew in all.
    ///
    /// # Errors
    /// When it holds several hosts, and none is that of `now`.
    pub fn compare(&self, now: &Measurement, selection: &Selection) -> Result<Comparison, Error> {
        let saved = if let [only] = &self.0[..] { only } else { self.of_same_host(now)? };
        Ok(saved.compare(now, selection))
    }

    fn of_same_host(&self, now: &Measurement) -> Result<&Saved, Error> {
        let host = now.source.host;
        self.0.iter().find(|saved| saved.source.host == host).ok_or(Error::HostNotInBaseline(host))
    }
}

impl Saved {
    fn compare(&self, now: &Measurement, selection: &Selection) -> Comparison {
        // Counting more than the baseline could is no growth, so `now` is counted in its way.
        let is_undivided = self.tools.iter().any(|tool| tool.instructions.is_none());
        let undivided_prompt = now.undivided_prompt.filter(|_| is_undivided);
        let rows = now.tools.iter();
        let rows =
            rows.filter(|tool| undivided_prompt.is_none() || tool.instructions == Bytes::ZERO);
        let rows: Vec<_> = rows.map(Row::from).collect();
        let shared_now = undivided_prompt.unwrap_or(now.shared).into();

        let pairs = pairs::pair([&self.tools, &rows], now.servers.len() > 1);
        let mut changes: Vec<_> = pairs.iter().filter_map(change).collect();
        changes.sort_by_key(|change| Reverse(change.after.bytes.0.abs_diff(change.before.bytes.0)));

        let figure = self.common_figure(now);
        let selected = pairs.iter().filter(|pair| selection.is_empty() || pair.is_in(selection));
        let shared = selection.is_empty().then_some([Some(self.shared), Some(shared_now)]);
        Comparison {
            source: self.source.clone(),
            figure,
            shared: self.shared,
            default_total: self.default_total,
            shared_now,
            changes,
            every_request: Shift::sum(selected.clone().map(Pair::sent).chain(shared), figure),
            all_loaded: Shift::sum(selected.map(Pair::full).chain(shared), figure),
            instructions_shared: undivided_prompt.is_some(),
        }
    }

    fn common_figure(&self, now: &Measurement) -> Figure {
        let counted = [self.default_total.tokens_o200k, now.default_total.tokens_o200k];
        let [was_counted, is_counted] = counted.map(|tokens| tokens.is_some());
        // For this family, `tokens` is a count where one was made and an estimate elsewhere.
        let is_found_alike = now.family != Family::O200k || was_counted == is_counted;
        if self.family == Some(now.family) && is_found_alike {
            Figure::Tokens
        } else if was_counted && is_counted {
            Figure::TokensO200k
        } else {
            Figure::TokensEstimate
        }
    }
}

fn change(pair: &Pair<'_>) -> Option<Change> {
    let ([before, after], [state_before, state_after]) = (pair.full(), pair.states());
    let kind = match (before, after) {
        (None, _) => ChangeKind::Came,
        (_, None) => ChangeKind::Went,
        (Some(before), Some(after)) => match after.bytes.cmp(&before.bytes) {
            Ordering::Greater => ChangeKind::Grew,
            Ordering::Less => ChangeKind::Shrank,
            Ordering::Equal if state_before != state_after => ChangeKind::Switched,
            Ordering::Equal => return None,
        },
    };
    let (before, after) = (before.unwrap_or(Size::ZERO), after.unwrap_or(Size::ZERO));
    Some(Change { name: pair.name().into(), kind, before, after, state_before, state_after })
}
