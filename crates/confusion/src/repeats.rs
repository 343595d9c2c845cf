//! Redundant searches: those that repeat an earlier one with no edit or write between.
//!
//! "Earlier" follows a call's ancestry, so searches form a forest: each points to the search
//! before it on its branch, and an edit starts a new tree.
//!
//! ```text
//! grep a ── grep b ── grep a      redundant
//!       └── grep b                not: the other `grep b` is on an abandoned branch
//! ```

use session_model::{CallId, Identity, Trail};

#[derive(Debug)]
struct Search {
    call: CallId,
    query: Identity,
    parent: Option<usize>,
}

/// The searches of one file.
#[derive(Debug, Default)]
pub(crate) struct Searches(Vec<Search>);

/// One conversation's latest search since files last changed.
pub(crate) type LatestSearch = Trail<Option<usize>>;

impl Searches {
    pub(crate) fn add(
        &mut self,
        latest: &mut LatestSearch,
        line: u32,
        call: CallId,
        query: Identity,
    ) {
        self.0.push(Search { call, query, parent: latest.get() });
        latest.set(line, Some(self.0.len() - 1));
    }

    /// Takes the searches that have an ancestor with the same query.
    ///
    /// Numbering the forest depth first makes each subtree a range, so one sorted sweep finds them
    /// however deep the branching.
    pub(crate) fn take_redundant(&mut self) -> Vec<CallId> {
        let searches = std::mem::take(&mut self.0);
        let mut sizes = vec![1; searches.len()];
        for (index, search) in searches.iter().enumerate().rev() {
            if let Some(parent) = search.parent {
                sizes[parent] += sizes[index];
            }
        }
        let (mut next_root, mut next_child) = (0, vec![0; searches.len()]);
        let mut subtrees = Vec::with_capacity(searches.len());
        for (index, search) in searches.iter().enumerate() {
            let next = search.parent.map_or(&mut next_root, |parent| &mut next_child[parent]);
            let start = *next;
            *next += sizes[index];
            next_child[index] = start + 1;
            subtrees.push((search.query, start, start + sizes[index], search.call));
        }
        subtrees.sort_unstable();

        let mut redundant = Vec::new();
        for same_query in subtrees.chunk_by(|a, b| a.0 == b.0) {
            let mut covered_until = 0;
            for &(_, start, end, call) in same_query {
                redundant.extend((start < covered_until).then_some(call));
                covered_until = covered_until.max(end);
            }
        }
        redundant
    }
}
