//! Calls that repeat an earlier one since some change: redundant searches, and re-reads.
//!
//! "Earlier" follows a call's ancestry, so the calls form a forest: each points to the one before
//! it on its branch, and a change starts a new tree.
//!
//! ```text
//! grep a ── grep b ── grep a      a repeat
//!       └── grep b                none: the other `grep b` is on an abandoned branch
//! ```

use session_model::{CallId, Identity, Trail};

#[derive(Debug)]
struct Node {
    call: CallId,
    /// What a repeat has in common with it; `None` if nothing repeats it.
    key: Option<Identity>,
    parent: Option<u32>,
}

/// The calls of one file that may repeat each other.
#[derive(Debug, Default)]
pub(crate) struct Repeats(Vec<Node>);

/// One conversation's latest such call since the last change.
pub(crate) type Latest = Trail<Option<u32>>;

impl Repeats {
    /// Adds a call, and returns its place.
    pub(crate) fn add(
        &mut self,
        latest: &mut Latest,
        line: u32,
        call: CallId,
        key: Option<Identity>,
    ) -> u32 {
        let place = self.0.len() as u32;
        self.0.push(Node { call, key, parent: latest.get() });
        latest.set(line, Some(place));
        place
    }

    /// Gives the call at `place` a key that only its result could tell.
    pub(crate) fn set_key(&mut self, place: u32, key: Identity) {
        self.0[place as usize].key = Some(key);
    }

    /// Takes the calls that have an ancestor with the same key.
    ///
    /// Numbering the forest depth first makes each subtree a range, so one sorted sweep finds them
    /// however deep the branching.
    pub(crate) fn take(&mut self) -> Vec<CallId> {
        let nodes = &self.0;
        let mut sizes = vec![1u32; nodes.len()];
        for (index, node) in nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                sizes[parent as usize] += sizes[index];
            }
        }
        let (mut next_root, mut next_child) = (0, vec![0; nodes.len()]);
        let mut subtrees = Vec::with_capacity(nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            let next =
                node.parent.map_or(&mut next_root, |parent| &mut next_child[parent as usize]);
            let start = *next;
            *next += sizes[index];
            next_child[index] = start + 1;
            subtrees.extend(node.key.map(|key| (key, start, start + sizes[index], node.call)));
        }
        self.0.clear();
        subtrees.sort_unstable_by_key(|&(key, start, ..)| (key, start));

        let mut repeats = Vec::new();
        for same_key in subtrees.chunk_by(|a, b| a.0 == b.0) {
            let mut covered_until = 0;
            for &(_, start, end, call) in same_key {
                repeats.extend((start < covered_until).then_some(call));
                covered_until = covered_until.max(end);
            }
        }
        repeats
    }
}
