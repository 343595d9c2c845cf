//! What a recorded set of tools costs each request.

use std::collections::HashMap;
use std::sync::Arc;

use session_model::{Identity, Tokens, Toolset};

use crate::{cost, prompt, recorded};

/// Each tool's name and its tokens in one request.
pub(super) type Prices = Arc<[(Arc<str>, Tokens)]>;

/// Prices sets of tools. Most sessions declare what the last one did, so it remembers.
#[derive(Debug, Default)]
pub(super) struct Pricer {
    sets: HashMap<Identity, Prices>,
    /// The characters of each declaration seen, or none if it is not in the context.
    declarations: HashMap<Identity, Option<u64>>,
}

impl Pricer {
    pub(super) fn price(&mut self, toolset: &Toolset) -> Prices {
        // Of the hosts that record their tools, only Pi gives them a line in the prompt.
        let listing = toolset.system_prompt.iter().find(|part| part.starts_with("<tools>"));
        let listing = listing.map_or("", |part| part);
        let identities: Vec<_> =
            toolset.tools.iter().map(|tool| Identity::of(&tool.name).and(&tool.json)).collect();
        let identity = identities.iter().copied().fold(Identity::of(listing), Identity::join);

        let prices = self.sets.entry(identity).or_insert_with(|| {
            let snippets = prompt::take_listings(&mut listing.into(), |_| true);
            let snippets: HashMap<_, _> =
                snippets.iter().map(|snippet| (&*snippet.name, &*snippet.line)).collect();
            let priced = toolset.tools.iter().zip(identities).filter_map(|(tool, identity)| {
                let declaration = *self.declarations.entry(identity).or_insert_with(|| {
                    let declaration = recorded::read(tool).filter(|read| !read.defer_loading)?;
                    Some(cost::characters(&declaration.body.to_string()))
                });
                let snippet = snippets.get(&*tool.name).map_or(0, |line| cost::characters(line));
                Some((tool.name.as_str().into(), cost::estimate(declaration? + snippet)))
            });
            priced.collect()
        });
        Arc::clone(prices)
    }
}
