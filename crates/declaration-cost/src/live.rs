//! Measuring a real host.
//!
//! One capture shows what the host sends. Where it may hold tools back, a second one, beside it,
//! makes it declare them all, and so shows what deferred, excluded and off-by-default tools cost.

use std::collections::HashMap;
use std::{panic, thread};

use agent_host::{Agent, Capture, Scope, Setup, Tools, WaitLimit};
use session_model::Bytes;
use wildmatch::WildMatch;

use crate::instructions::Given;
use crate::inventory::{Texts, Tool};
use crate::{Caveat, Error, Inventory, Origin, State, request};

impl Inventory {
    /// Runs a real host against a stub provider, and reads its first request. It costs nothing
    /// and works offline.
    ///
    /// # Errors
    /// When the host, an extension or an MCP server fails or hangs.
    pub fn capture(agent: &Agent, setup: &Setup, wait_limit: &WaitLimit) -> Result<Self, Error> {
        Self::capture_with_request(agent, setup, wait_limit).map(|(inventory, _)| inventory)
    }

    /// The same, with the request that it was read from.
    ///
    /// # Errors
    /// As for [`Self::capture`].
    pub fn capture_with_request(
        agent: &Agent,
        setup: &Setup,
        wait_limit: &WaitLimit,
    ) -> Result<(Self, Capture), Error> {
        let capture = |scope| agent.capture(setup, scope, wait_limit);
        let both = if agent.may_hold_back_tools(setup) {
            together(
                setup,
                || capture(Scope::AsConfigured),
                || capture(Scope::Everything).map(Some),
            )
        } else {
            capture(Scope::AsConfigured).map(|sent| (sent, None))
        };
        #[cfg(feature = "mcp")]
        let both = both.map_err(|error| crate::mcp::explain(error, &setup.mcp_servers, wait_limit));
        let (sent, everything) = both?;

        // A host may drop a bad tool without a word, or name only a deferred server. So the
        // servers themselves are asked too.
        #[cfg(feature = "mcp")]
        let alone = Some(Self::list(&setup.mcp_servers, wait_limit));
        #[cfg(not(feature = "mcp"))]
        let alone = None::<Result<Self, Error>>;
        let given = alone.iter().flatten().flat_map(Self::instructions).collect();

        let mut inventory = read(&sent, setup, &given)?;
        inventory.source.origin = Origin::Live;
        inventory.source.host = Some(agent.host());
        inventory.source.version.clone_from(&sent.version);
        if let Some(everything) = &everything {
            inventory.add_held_back(everything, setup, &given)?;
        }
        let tools = &agent.profile().tools;
        if tools.depend_on_provider {
            inventory.caveats.push(Caveat::CustomProvider);
        }
        if let Some(alone) = alone {
            inventory.add_listed(alone, setup, tools, wait_limit)?;
        }
        if sent.registered.iter().any(|tool| tool.deferred && tool.namespace.is_some()) {
            inventory.caveats.push(Caveat::ReachedIndirectly);
        }
        for tool in &mut inventory.tools {
            tool.from_extension =
                sent.registered.iter().any(|known| known.added && known.name == tool.name);
        }
        inventory.check_names(setup, tools, everything.as_ref().unwrap_or(&sent));
        Ok((inventory, sent))
    }

    fn instructions(&self) -> impl Iterator<Item = (String, String)> {
        self.tools
            .iter()
            .filter_map(|tool| tool.server.clone().zip(tool.texts.instructions.clone()))
    }

    fn add_held_back(
        &mut self,
        everything: &Capture,
        setup: &Setup,
        given: &Given,
    ) -> Result<(), Error> {
        let places: HashMap<_, _> =
            self.tools.iter().enumerate().map(|(place, tool)| (tool.name.clone(), place)).collect();
        for full in read(everything, setup, given)?.tools {
            let added =
                everything.registered.iter().find(|tool| tool.name == full.name && tool.added);
            if let Some(&place) = places.get(&full.name) {
                if self.tools[place].state == State::Deferred && full.state == State::Declared {
                    self.tools[place].loaded = Some(full.texts);
                }
            } else if is_excluded(&full.name, setup) {
                self.tools.push(Tool { state: State::Excluded, ..full });
            } else if added.is_some_and(|tool| tool.deferred && tool.namespace.is_some()) {
                self.tools.push(Tool { wire_bytes: Some(Bytes::ZERO), ..full.deferred() });
            } else if added.is_some() || setup.tools.names().any(|name| name == full.name) {
                self.tools.push(Tool { state: State::OffByDefault, ..full });
            }
        }
        Ok(())
    }

    /// Takes from the servers' own lists their flaws, and what a deferred server costs once loaded.
    fn add_listed(
        &mut self,
        alone: Result<Self, Error>,
        setup: &Setup,
        tools: &Tools,
        wait_limit: &WaitLimit,
    ) -> Result<(), Error> {
        let is_deferred = |namespace: String| {
            tools.defers_whole_servers
                && self
                    .tools
                    .iter()
                    .any(|tool| tool.name == namespace && tool.state == State::Deferred)
        };
        let servers = setup.mcp_servers.iter().filter(|server| is_deferred(server.namespace()));
        let servers: Vec<_> = servers.collect();
        let alone = match alone {
            // The capture holds every figure.
            Err(_) if servers.is_empty() && !wait_limit.cancel.is_cancelled() => return Ok(()),
            alone => alone?,
        };
        self.caveats.extend((!servers.is_empty()).then_some(Caveat::LoadedAsListed));
        let mut given: Given = alone.instructions().collect();
        for server in &servers {
            let namespace = server.namespace();
            for heading in self.tools.iter_mut().filter(|tool| tool.name == namespace) {
                let instructions = given.remove(&server.name);
                heading.loaded = Some(Texts { instructions, ..heading.texts.clone() });
            }
        }
        self.flaws = alone.flaws;
        for listed in alone.tools.into_iter().filter(|tool| !tool.is_namespace) {
            let Some(server) =
                servers.iter().find(|server| listed.server.as_ref() == Some(&server.name))
            else {
                continue;
            };
            let name = format!("{}__{}", server.namespace(), listed.name);
            let state = if is_excluded(&name, setup) { State::Excluded } else { State::Deferred };
            self.tools.push(Tool { loaded: Some(listed.texts), ..Tool::named(&name, state) });
        }
        Ok(())
    }

    /// Hosts pass over a name that no tool has, and a typo would go unseen.
    fn check_names(&mut self, setup: &Setup, tools: &Tools, capture: &Capture) {
        let registered = capture.registered.iter().map(|tool| &tool.name);
        // Codex has accepted these, although in code mode they are only parts of `exec`.
        let accepted = setup.tools.exclude.iter().filter(|_| tools.checks_exclusions);
        let undeclared: Vec<_> = registered.chain(accepted).collect();

        // A tool that is off anyway can still be excluded, and then texts that name it dangle.
        for name in undeclared.iter().filter(|name| is_excluded(name, setup)) {
            if self.tools.iter().all(|tool| tool.name != **name) {
                self.tools.push(Tool::named(name, State::Excluded));
            }
        }
        let known = self.tools.iter().map(|tool| &tool.name).chain(undeclared);
        let unknown = setup.tools.names().filter(|rule| {
            // A Claude Code rule may read `Bash(git *)`.
            let pattern = rule.split('(').next().unwrap_or(rule);
            !known.clone().any(|name| picks(pattern, name))
        });
        self.unknown_tools = unknown.map(Into::into).collect();
    }
}

fn read(capture: &Capture, setup: &Setup, given: &Given) -> Result<Inventory, Error> {
    let mut inventory = request::read(&capture.request, given)?;
    let mut owners: Vec<_> = capture.registered.iter().collect();
    // In the order declared, but a shared guideline stays when an excluded owner goes.
    owners.sort_by_cached_key(|owner| {
        let place = inventory.tools.iter().position(|tool| tool.name == owner.name);
        (is_excluded(&owner.name, setup), place)
    });
    inventory
        .attribute_guidelines(owners.iter().map(|owner| (&*owner.name, &owner.guidelines[..])));
    Ok(inventory)
}

fn is_excluded(name: &str, setup: &Setup) -> bool {
    setup.tools.exclude.iter().any(|pattern| picks(pattern, name))
}

type Attempt<T> = Result<T, agent_host::Error>;

/// Runs both at once. A server that holds a port or a lock cannot run twice, so with servers in
/// play a lone failure is tried again by itself.
fn together<A, B: Send>(
    setup: &Setup,
    first: impl Fn() -> Attempt<A>,
    second: impl Fn() -> Attempt<B> + Sync,
) -> Attempt<(A, B)> {
    let results = thread::scope(|scope| {
        let other = scope.spawn(&second);
        (first(), other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
    });
    let has_servers = !setup.mcp_servers.is_empty();
    match results {
        (Err(_), Ok(b)) if has_servers => Ok((first()?, b)),
        (Ok(a), Err(_)) if has_servers => Ok((a, second()?)),
        (a, b) => Ok((a?, b?)),
    }
}

/// Whether a host takes `pattern`, a name with any `*`s or a server's `mcp__NAME`, for the tool `name`.
fn picks(pattern: &str, name: &str) -> bool {
    WildMatch::new(pattern).matches(name)
        || pattern.starts_with("mcp__")
            && name.strip_prefix(pattern).is_some_and(|rest| rest.starts_with("__"))
}
