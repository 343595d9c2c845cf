//! What each tool adds to a request.

use bill::Family;
use serde::Serialize;
use session_model::{Bytes, Tokens};

use crate::inventory::picks;
use crate::{Caveat, Cost, CrossReference, Error, Flaw, Source, State};

/// What each tool adds to a request.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measurement {
    /// What was measured.
    #[serde(flatten)]
    pub source: Source,
    /// The family of its model, which every `tokens` figure is for.
    pub family: Family,
    /// Each tool that is not excluded, in the order sent.
    pub tools: Vec<Charge>,
    /// The rest of the system prompt.
    pub shared: Cost,
    /// The sum of `tools` and `shared`.
    pub total: Cost,
    /// The same without the tools that are off by default: what every request carries.
    pub default_total: Cost,
    /// The names of the tools that are off by default.
    pub off_by_default: Vec<String>,
    /// The excluded tools, with what they would have cost.
    pub excluded: Vec<Charge>,
    /// The tools of each MCP server, together.
    pub servers: Vec<Group>,
    /// Texts of one tool that name another, dangling ones first.
    pub cross_references: Vec<CrossReference>,
    /// Names that were to be added or excluded, but that no tool has.
    pub unknown_tools: Vec<String>,
    /// What limits these figures.
    pub caveats: Vec<Caveat>,
    /// What is wrong in the MCP servers' lists of tools.
    pub flaws: Vec<Flaw>,
    /// Equal for two measurements whose requests carry the same prompt and declarations.
    #[serde(skip)]
    pub fingerprint: u128,
}

/// What one tool adds to a request; if it is off or excluded, what it would add.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Charge {
    /// The tool's name.
    pub name: String,
    /// The MCP server that it comes from.
    pub server: Option<String>,
    /// Whether an MCP server or, as far as is known, an extension brought it.
    pub added: bool,
    /// Whether its declaration is in the context.
    pub state: State,
    /// Whether this is the heading of a group of tools, and no tool itself.
    pub is_namespace: bool,
    /// `{name, description, parameters}` as compact JSON.
    pub declaration: Bytes,
    /// Its line in the system prompt's list of tools.
    pub snippet: Bytes,
    /// Its guidelines in the system prompt, if the source says whose they are.
    pub guidelines: Option<Bytes>,
    /// The three together.
    #[serde(flatten)]
    pub cost: Cost,
    /// The declaration as it was sent, envelope included.
    pub wire_bytes: Option<Bytes>,
    /// For a deferred tool, its cost once loaded, where that is known.
    pub loaded: Option<Cost>,
    /// What it is made of, costliest first. For a deferred tool, once loaded.
    pub parts: Vec<Part>,
}

/// A piece of a tool's text that its author could cut.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Part {
    /// `description`, `snippet`, `guideline 2`, or a parameter's path.
    #[serde(rename = "where")]
    pub place: String,
    /// Its size.
    pub bytes: Bytes,
    /// Its tokens, found as [`Cost::tokens`] are.
    pub tokens: Tokens,
}

/// Several tools together.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// What they are called together.
    pub name: String,
    /// Their names.
    pub tools: Vec<String>,
    /// The sum of their charges.
    #[serde(flatten)]
    pub cost: Cost,
    /// That sum's share of [`Measurement::total`], by tokens.
    pub share: Option<f64>,
    /// The sum with every deferred tool loaded, if any is deferred and all are known.
    pub loaded: Option<Cost>,
}

/// The default set against a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Gate {
    /// The limit.
    pub max_tokens: Tokens,
    /// The default set's tokens.
    pub tokens: Tokens,
    /// Its characters divided by four.
    pub tokens_estimate: Tokens,
    /// Whether `tokens` are known to be within the limit, which they are not if a list was cut short.
    pub passed: bool,
}

impl Charge {
    /// Its cost in full: once loaded if it is deferred and that is known, and otherwise as it is.
    pub fn full_cost(&self) -> Cost {
        self.loaded.unwrap_or(self.cost)
    }
}

impl Group {
    pub(crate) fn of(name: &str, members: &[&Charge], total: Cost) -> Self {
        let cost: Cost = members.iter().map(|charge| charge.cost).sum();
        let tools = members.iter().filter(|charge| !charge.is_namespace);
        let mut deferred =
            tools.clone().filter(|charge| charge.state == State::Deferred).peekable();
        let is_known = deferred.peek().is_some() && deferred.all(|charge| charge.loaded.is_some());
        Self {
            name: name.into(),
            tools: tools.map(|charge| charge.name.clone()).collect(),
            cost,
            share: cost.tokens.share_of(total.tokens),
            loaded: is_known.then(|| members.iter().map(|charge| charge.full_cost()).sum()),
        }
    }
}

impl Measurement {
    /// Sums the tools that `patterns` name, where `*` stands for any text.
    ///
    /// # Errors
    /// When a pattern picks no tool.
    pub fn group(&self, patterns: &[String]) -> Result<Group, Error> {
        let picks_none =
            |pattern: &&String| !self.tools.iter().any(|charge| picks(pattern, &charge.name));
        if let Some(name) = patterns.iter().find(picks_none) {
            let known = self.tools.iter().map(|charge| charge.name.clone()).collect();
            return Err(Error::UnknownTool { name: name.clone(), known });
        }
        let is_picked =
            |charge: &&Charge| patterns.iter().any(|pattern| picks(pattern, &charge.name));
        let members: Vec<_> = self.tools.iter().filter(is_picked).collect();
        Ok(Group::of(&patterns.join(", "), &members, self.total))
    }

    /// Holds the default set's tokens to `max_tokens`.
    pub fn gate(&self, max_tokens: Tokens) -> Gate {
        let Cost { tokens, tokens_estimate, .. } = self.default_total;
        let is_whole = !self.flaws.iter().any(Flaw::cuts_list_short);
        Gate { max_tokens, tokens, tokens_estimate, passed: is_whole && tokens <= max_tokens }
    }
}
