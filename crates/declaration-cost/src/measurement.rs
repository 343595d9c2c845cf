//! What each tool adds to a request.

use bill::Family;
use serde::Serialize;
use session_model::{Bytes, Tokens};

use crate::{Caveat, Cost, CrossReference, Flaw, InputPrice, Selection, Source, State};

/// What each tool adds to a request.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measurement {
    /// What was measured.
    #[serde(flatten)]
    pub source: Source,
    /// The family of its model, which every `tokens` figure is for.
    pub family: Family,
    /// What its model charges, if that is known.
    pub price: Option<InputPrice>,
    /// Each tool that is not excluded, in the order sent.
    pub tools: Vec<Charge>,
    /// The rest of the system prompt.
    pub shared: Cost,
    /// The same as baselines have it that do not give servers' instructions apart, if that differs.
    #[serde(skip)]
    pub(crate) undivided_prompt: Option<Cost>,
    /// The sum of `tools` and `shared`.
    pub total: Cost,
    /// The same without the tools that are off by default: what every request carries.
    pub default_total: Cost,
    /// The names of the tools that are off by default.
    pub off_by_default: Vec<String>,
    /// The excluded tools, with what they would have cost.
    pub excluded: Vec<Charge>,
    /// Each MCP server: its tools, its line in the host's list and its instructions, together.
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
    /// Whether this is the text of a server or another group of tools, and no tool itself.
    pub is_namespace: bool,
    /// `{name, description, parameters}` as compact JSON.
    pub declaration: Bytes,
    /// Its line in the system prompt's list of tools.
    pub snippet: Bytes,
    /// Its guidelines in the system prompt, if the source says whose they are.
    pub guidelines: Option<Bytes>,
    /// An MCP server's instructions, where they are a text of their own.
    pub instructions: Bytes,
    /// The four together.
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
    /// `description`, `snippet`, `guideline 2`, `instructions`, or a parameter's path.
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
    /// Sums the tools that `selection` picks; none if it names nothing.
    pub fn group(&self, selection: &Selection) -> Option<Group> {
        let sum = || Group::of(&selection.name(), &selection.among(&self.tools), self.total);
        (!selection.is_empty()).then(sum)
    }
}
