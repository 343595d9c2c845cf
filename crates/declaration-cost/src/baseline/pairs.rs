//! Each tool of a baseline beside the same tool now.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use session_model::{Bytes, Tokens};

use super::{Figure, Size};
use crate::{Charge, Selection, State};

/// What a baseline holds of a [`Charge`].
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Row {
    pub(super) name: String,
    server: Option<String>,
    state: State,
    /// None in a baseline that counts servers' instructions as shared text.
    pub(super) instructions: Option<Bytes>,
    #[serde(flatten)]
    cost: Size,
    loaded: Option<Size>,
}

impl From<&Charge> for Row {
    fn from(tool: &Charge) -> Self {
        Self {
            name: tool.name.clone(),
            server: tool.server.clone(),
            state: tool.state,
            instructions: Some(tool.instructions),
            cost: tool.cost.into(),
            loaded: tool.loaded.map(Into::into),
        }
    }
}

/// One tool before and now. At least one side is there.
pub(super) struct Pair<'a>([Option<&'a Row>; 2]);

/// Pairs the rows by name, and with `has_several_servers` by server too.
///
/// Servers measured alone may share a tool's name. A lone server's own name is a guess from its
/// command, and a saved list has none, so then it must not matter.
pub(super) fn pair<'a>(sides: [&'a [Row]; 2], has_several_servers: bool) -> Vec<Pair<'a>> {
    let by_server = has_several_servers && sides[0].iter().all(|row| row.server.is_some());
    let mut pairs = BTreeMap::new();
    for (side, rows) in sides.into_iter().enumerate() {
        for row in rows {
            // The row of its instructions is named after it.
            let is_lone_servers = !has_several_servers && row.instructions > Some(Bytes::ZERO);
            let name = (!is_lone_servers).then_some(&row.name);
            let key = (name, row.server.as_ref().filter(|_| by_server));
            let namesakes: &mut Vec<Pair<'_>> = pairs.entry(key).or_default();
            match namesakes.iter_mut().find(|pair| pair.0[side].is_none()) {
                Some(open) => open.0[side] = Some(row),
                None => namesakes.push(Pair([0, 1].map(|it| (it == side).then_some(row)))),
            }
        }
    }
    pairs.into_values().flatten().collect()
}

impl Pair<'_> {
    fn rows(&self) -> impl DoubleEndedIterator<Item = &Row> {
        self.0.into_iter().flatten()
    }

    pub(super) fn name(&self) -> &str {
        self.rows().next_back().map_or("", |row| &row.name)
    }

    pub(super) fn is_in(&self, selection: &Selection) -> bool {
        self.rows().any(|row| selection.picks(&row.name, row.server.as_deref()))
    }

    pub(super) fn states(&self) -> [Option<State>; 2] {
        self.0.map(|row| Some(row?.state))
    }

    /// What each side adds to every request.
    pub(super) fn sent(&self) -> [Option<Size>; 2] {
        self.0.map(|row| row.filter(|row| row.state != State::OffByDefault).map(|row| row.cost))
    }

    /// Each side once loaded or turned on. If one side's loaded size is not known, the other's
    /// would pass for growth, so neither counts.
    pub(super) fn full(&self) -> [Option<Size>; 2] {
        let is_known = self.rows().all(|row| row.state != State::Deferred || row.loaded.is_some());
        self.0.map(|row| row.map(|row| row.loaded.filter(|_| is_known).unwrap_or(row.cost)))
    }
}

/// Some tokens in the baseline and now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shift {
    /// In the baseline.
    pub before: Tokens,
    /// Now.
    pub after: Tokens,
}

impl Shift {
    pub(super) fn sum(sizes: impl Iterator<Item = [Option<Size>; 2]>, figure: Figure) -> Self {
        let tokens =
            |size: Option<Size>| size.and_then(|size| size.get(figure)).unwrap_or_default();
        sizes.fold(Self::default(), |sum, [before, after]| Self {
            before: sum.before + tokens(before),
            after: sum.after + tokens(after),
        })
    }
}
