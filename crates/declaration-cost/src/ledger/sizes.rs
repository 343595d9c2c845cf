//! What a recorded set of tools costs each request.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use session_model::{Identity, Tokens, Toolset};

use crate::{cost, prompt, recorded};

/// What one tool adds to one request.
#[derive(Debug)]
pub(super) struct Declared {
    pub(super) name: String,
    pub(super) tokens: Tokens,
    /// The request only names it.
    pub(super) is_deferred: bool,
}

pub(super) type DeclaredSet = Arc<[Declared]>;

/// DeclaredSet sets of tools. Most sessions declare what the last one did, so it remembers.
#[derive(Debug, Default)]
pub(super) struct Sizer {
    sets: HashMap<Identity, DeclaredSet>,
    /// The characters of each declaration seen, or none if it is not in the context.
    declarations: HashMap<Identity, Option<u64>>,
}

impl Sizer {
    pub(super) fn size(&mut self, toolset: &Toolset) -> DeclaredSet {
        // Of the hosts that record their tools, only Pi gives them a line in the prompt.
        let listing = toolset.system_prompt.iter().find(|part| part.starts_with("<tools>"));
        let listing = listing.map_or("", |part| part);
        let declared = toolset.tools.iter().map(|tool| identify(tool));
        let deferred = toolset.deferred.iter().map(|name| Identity::of(name));
        let identity = declared.chain(deferred).fold(Identity::of(listing), Identity::join);

        if let Some(set) = self.sets.get(&identity) {
            return Arc::clone(set);
        }
        let set = self.size_anew(toolset, listing);
        self.sets.insert(identity, Arc::clone(&set));
        set
    }

    fn size_anew(&mut self, toolset: &Toolset, listing: &str) -> DeclaredSet {
        let snippets = prompt::take_listings(&mut listing.into(), |_| true);
        let snippets: HashMap<_, _> =
            snippets.iter().map(|snippet| (&*snippet.name, &*snippet.line)).collect();
        let declared = toolset.tools.iter().filter_map(|tool| {
            let declaration = *self.declarations.entry(identify(tool)).or_insert_with(|| {
                let declaration = recorded::read(tool).filter(|read| !read.defer_loading)?;
                Some(cost::characters(&declaration.body.to_string()))
            });
            let snippet = snippets.get(&*tool.name).map_or(0, |line| cost::characters(line));
            let tokens = cost::estimate(declaration? + snippet);
            Some(Declared { name: tool.name.to_string(), tokens, is_deferred: false })
        });
        let loaded: HashSet<_> = toolset.tools.iter().map(|tool| &tool.name).collect();
        let deferred = toolset.deferred.iter().filter(|name| !loaded.contains(name)).map(|name| {
            let tokens = cost::estimate(cost::characters(name) + 1);
            Declared { name: name.to_string(), tokens, is_deferred: true }
        });
        declared.chain(deferred).collect()
    }
}

fn identify(tool: &session_model::Declaration) -> Identity {
    Identity::of(&tool.name).and(&tool.json)
}
