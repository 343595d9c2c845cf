//! The same figures for each group of a [`Grouping`].

use std::collections::BTreeMap;

use serde::Serialize;
use session_model::{GroupKey, Grouper, Grouping};

use crate::summary::Tally;
use crate::{Summary, ToolUse};

/// The figures of one group.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    /// Its [name](GroupKey::name); `None` where that is not logged.
    pub name: Option<String>,
    /// Its figures.
    #[serde(flatten)]
    pub summary: Summary,
}

impl ToolUse<'_> {
    /// The figures of each group, in order of name.
    pub fn grouped(&self, grouping: &Grouping) -> Vec<Group> {
        let (history, mut grouper) = (self.history(), Grouper::new(grouping));
        let mut tallies = BTreeMap::new();
        let new = || Tally::new(self.rules);
        for (call, score) in self.calls() {
            for key in grouper.of_call(call) {
                tallies.entry(key).or_insert_with(new).add_call(call, score);
            }
        }
        for request in history.requests() {
            if let Some(key) = grouper.of_request(request) {
                tallies.entry(key).or_insert_with(new).add_request(&request);
            }
        }
        for copy in history.copied_calls() {
            for key in grouper.of_call(copy) {
                tallies.entry(key).and_modify(|tally| tally.add_copy(&copy));
            }
        }
        for script in history.hiding_scripts() {
            for key in grouper.of_call(script) {
                tallies
                    .entry(key)
                    .and_modify(|tally| tally.add_hiding_script(script.conversation().host));
            }
        }
        let group = |(key, tally): (GroupKey<'_>, Tally<'_>)| Group {
            name: key.name(),
            summary: tally.finish(),
        };
        tallies.into_iter().map(group).collect()
    }
}
