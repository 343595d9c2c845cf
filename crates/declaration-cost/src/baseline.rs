//! What changed since an earlier measurement.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;
use std::io::Read;

use bill::Family;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use session_model::{Bytes, Tokens};

use crate::{Cost, Error, Measurement, Source, State, input};

/// The version of the JSON document that a baseline is read from.
const SCHEMA: u64 = 1;

/// An earlier measurement, as `tool-cost --declarations --json` saved it.
#[derive(Clone, Debug, Deserialize)]
pub struct Baseline {
    #[serde(flatten)]
    source: Source,
    /// The family that its `tokens` are for, if it has any.
    family: Option<Family>,
    tools: Vec<SavedTool>,
    shared: Size,
    default_total: Size,
}

#[derive(Clone, Debug, Deserialize)]
struct SavedTool {
    name: String,
    server: Option<String>,
    state: State,
    #[serde(flatten)]
    cost: Size,
    loaded: Option<Size>,
}

/// A [`Cost`], as a baseline holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Size {
    /// UTF-8 bytes.
    pub bytes: Bytes,
    /// Tokens for the model that was measured. A baseline from release 0.1 has none.
    pub tokens: Option<Tokens>,
    /// Characters divided by four.
    pub tokens_estimate: Tokens,
    /// Tokens in OpenAI's o200k encoding, if they were counted.
    pub tokens_o200k: Option<Tokens>,
}

impl Size {
    const ZERO: Self = Self {
        bytes: Bytes::ZERO,
        tokens: Some(Tokens::ZERO),
        tokens_estimate: Tokens::ZERO,
        tokens_o200k: Some(Tokens::ZERO),
    };

    /// One of its figures of tokens.
    pub fn get(self, figure: Figure) -> Option<Tokens> {
        match figure {
            Figure::Tokens => self.tokens,
            Figure::TokensO200k => self.tokens_o200k,
            Figure::TokensEstimate => Some(self.tokens_estimate),
        }
    }
}

/// One of a [`Size`]'s figures of tokens, named after its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    /// Tokens for the model.
    Tokens,
    /// The o200k count.
    TokensO200k,
    /// Characters divided by four.
    TokensEstimate,
}

impl From<Cost> for Size {
    fn from(cost: Cost) -> Self {
        let Cost { bytes, tokens, tokens_estimate, tokens_o200k, .. } = cost;
        Self { bytes, tokens: Some(tokens), tokens_estimate, tokens_o200k }
    }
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
    /// The tools that changed, largest change first.
    pub changes: Vec<Change>,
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
        let declarations = document.get("declarations").filter(|value| value.is_object());
        let declarations =
            declarations.ok_or_else(|| Error::NotABaseline("it has no `declarations`".into()))?;
        if document["schema"] != SCHEMA {
            let found = &document["schema"];
            return Err(Error::NotABaseline(format!(
                "its schema is {found}, and this release reads {SCHEMA}"
            )));
        }
        Self::deserialize(declarations).map_err(unreadable)
    }

    /// Says what grew, shrank, came and went.
    pub fn compare(&self, now: &Measurement) -> Comparison {
        let mut sides = BTreeMap::<_, [Option<(Size, State)>; 2]>::new();
        // Servers measured alone may share a tool's name. A lone server's own name is a guess from
        // its command, and a saved list has none, so then it must not matter.
        let by_server =
            now.servers.len() > 1 && self.tools.iter().all(|tool| tool.server.is_some());
        let key = |name, server: Option<_>| (name, server.filter(|_| by_server));
        for tool in &self.tools {
            let size = tool.loaded.unwrap_or(tool.cost);
            sides.entry(key(&tool.name, tool.server.as_ref())).or_default()[0] =
                Some((size, tool.state));
        }
        for tool in &now.tools {
            let size = tool.full_cost().into();
            sides.entry(key(&tool.name, tool.server.as_ref())).or_default()[1] =
                Some((size, tool.state));
        }
        let changes = sides
            .into_iter()
            .filter_map(|((name, _), [before, after])| change(name, before, after));
        let mut changes: Vec<_> = changes.collect();
        changes.sort_by_key(|change| Reverse(change.after.bytes.0.abs_diff(change.before.bytes.0)));
        Comparison {
            source: self.source.clone(),
            figure: self.common_figure(now),
            shared: self.shared,
            default_total: self.default_total,
            changes,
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

fn change(
    name: &str,
    before: Option<(Size, State)>,
    after: Option<(Size, State)>,
) -> Option<Change> {
    let ((before, state_before), (after, state_after)) = (before.unzip(), after.unzip());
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
    Some(Change { name: name.into(), kind, before, after, state_before, state_after })
}
