//! Picking some tools of a measurement.

use wildmatch::WildMatch;

use crate::{Charge, Error, Measurement};

/// Some tools, by their names or their servers'. Hosts differ in whether they keep a `-` in a
/// name, so it is the same as `_` here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// Tools' names, where `*` stands for any text and `mcp__NAME` for a whole server.
    pub tools: Vec<String>,
    /// MCP servers, each with its tools and its own text.
    pub servers: Vec<String>,
}

impl Selection {
    /// Whether it names nothing.
    pub fn is_empty(&self) -> bool {
        self.tools.is_empty() && self.servers.is_empty()
    }

    /// Checks that each name picks something in at least one of `measurements`.
    ///
    /// # Errors
    /// Gives the first name that does not, with the names that there are.
    pub fn check(&self, measurements: &[Measurement]) -> Result<(), Error> {
        let all = || measurements.iter().flat_map(|measurement| &measurement.tools);
        let is_unknown = |name: &str, picks: fn(&str, &str, Option<&str>) -> bool| {
            !all().any(|tool| picks(name, &tool.name, tool.server.as_deref()))
        };
        if let Some(name) = self.tools.iter().find(|name| is_unknown(name, picks_tool)) {
            let known = all().map(|tool| tool.name.clone()).collect();
            return Err(Error::UnknownTool { name: name.clone(), known });
        }
        if let Some(name) = self.servers.iter().find(|name| is_unknown(name, picks_server)) {
            let servers = measurements.iter().flat_map(|measurement| &measurement.servers);
            let known = servers.map(|server| server.name.clone()).collect();
            return Err(Error::UnknownServer { name: name.clone(), known });
        }
        Ok(())
    }

    pub(crate) fn name(&self) -> String {
        [&self.tools[..], &self.servers].concat().join(", ")
    }

    pub(crate) fn picks(&self, tool: &str, server: Option<&str>) -> bool {
        self.tools.iter().any(|pattern| picks_tool(pattern, tool, server))
            || self.servers.iter().any(|name| picks_server(name, tool, server))
    }

    pub(crate) fn among<'a>(&self, tools: &'a [Charge]) -> Vec<&'a Charge> {
        tools.iter().filter(|tool| self.picks(&tool.name, tool.server.as_deref())).collect()
    }
}

/// A tool's or a server's name, spelled in the same way whichever host sent it.
pub fn common_name(name: &str) -> String {
    name.replace('-', "_")
}

pub(crate) fn picks_tool(pattern: &str, tool: &str, server: Option<&str>) -> bool {
    WildMatch::new(&common_name(pattern)).matches(&common_name(tool))
        || pattern.strip_prefix("mcp__").is_some_and(|name| picks_server(name, tool, server))
}

fn picks_server(name: &str, _tool: &str, server: Option<&str>) -> bool {
    server.is_some_and(|server| common_name(server) == common_name(name))
}
