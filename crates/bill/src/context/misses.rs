//! Why a cache would have missed.

use session_model::{Millis, Tokens};

use super::growth::Growth;
use super::{Contexts, Node};
use crate::MissCause;
use crate::fold::{Changes, Note};

/// How long a cache lasts unused. Only Anthropic promises this; elsewhere it is the least seen.
const SHORT_LIFETIME: Millis = Millis::from_secs(5 * 60);
pub(crate) const LONG_LIFETIME: Millis = Millis::from_secs(60 * 60);

/// The cache of a branch, after a request.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cache {
    has_been_used: bool,
    /// Whether the last write was for an hour.
    is_long_lived: bool,
}

impl Contexts<'_> {
    pub(super) fn judge_cache(
        &self,
        place: usize,
        parent: Option<usize>,
        growth: &Growth,
    ) -> (Cache, MissCause) {
        let (node, parent) = (&self.nodes[place], parent.map(|parent| &self.nodes[parent]));
        let (usage, before) =
            (node.request.usage.at_least(), parent.map(|parent| parent.cache).unwrap_or_default());
        let cache = Cache {
            has_been_used: before.has_been_used
                || usage.cache_read + usage.cache_write > Tokens::ZERO,
            is_long_lived: match usage.cache_write {
                Tokens::ZERO => before.is_long_lived,
                _ => node.request.terms.hour_writes > 0,
            },
        };
        let Some(parent) = parent else { return (cache, MissCause::Unknown) };
        let lifetime = if before.is_long_lived { LONG_LIFETIME } else { SHORT_LIFETIME };
        let pause = node.sizes.started.zip(parent.sizes.started).map(|(now, then)| now - then);
        let causes = [
            (MissCause::Compaction, growth.follows_compaction),
            (MissCause::ModelSwitch, node.request.model() != parent.request.model()),
            (MissCause::Pause, pause > Some(lifetime)),
            (MissCause::ToolsChanged, growth.changes.has(Changes::TOOLS)),
            (MissCause::SystemChanged, growth.changes.has(Changes::SYSTEM)),
            (MissCause::HistoryChanged, growth.changes.has(Changes::HISTORY)),
            (MissCause::SettingsChanged, growth.changes.has(Changes::SETTINGS)),
            (MissCause::NeverCached, !cache.has_been_used),
        ];
        (
            cache,
            causes
                .into_iter()
                .find(|(_, fits)| *fits)
                .map_or(MissCause::Unknown, |(cause, _)| cause),
        )
    }

    /// The time from the start of the request before to the start of this one.
    pub(crate) fn pause_before(&self, node: &Node<'_>) -> Option<Millis> {
        Some(node.sizes.started? - self.nodes[node.parent? as usize].sizes.started?)
    }
}

impl<'a> Node<'a> {
    /// A tool that came, went or changed just before this request.
    pub(crate) fn changed_tool(&self) -> Option<&'a str> {
        self.records.notes_on(self.request.id).find_map(|note| match note {
            Note::ToolChanged(name) => Some(&**name),
            _ => None,
        })
    }
}
