//! Charging each tool for its text.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use session_model::{Bytes, Tokens};
use xxhash_rust::xxh3::Xxh3;

use crate::cost::Counter;
use crate::inventory::{Texts, Tool, picks};
use crate::{Caveat, Cost, CrossReference, Error, Flaw, Inventory, Source, State, references};

/// What each tool adds to a request.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measurement {
    /// What was measured.
    #[serde(flatten)]
    pub source: Source,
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
    /// That sum's share of [`Measurement::total`], by bytes.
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
    /// The default set's estimated tokens.
    pub tokens_estimate: Tokens,
    /// Whether they are known to be within it, which they are not if a list was cut short.
    pub passed: bool,
}

impl Inventory {
    /// Charges each tool, with tokens only estimated.
    pub fn measure(&self) -> Measurement {
        self.charge_all(None)
    }

    /// Charges each tool, and counts o200k tokens too. The first call loads the tokenizer.
    #[cfg(feature = "tokenizer")]
    pub fn measure_with_tokenizer(&self) -> Measurement {
        self.charge_all(Some(crate::o200k))
    }

    fn charge_all(&self, counter: Counter) -> Measurement {
        let charges = self.tools.iter().map(|tool| self.charge(tool, counter));
        let (excluded, tools): (Vec<_>, Vec<_>) =
            charges.partition(|charge| charge.state == State::Excluded);
        let (off, on): (Vec<_>, Vec<_>) =
            tools.iter().partition(|charge| charge.state == State::OffByDefault);
        let sum = |charges: &[&Charge]| charges.iter().map(|charge| charge.cost).sum::<Cost>();
        let shared = Cost::of(self.shared.iter().map(String::as_str), counter);
        let default_total = shared + sum(&on);
        let total = default_total + sum(&off);

        let mut servers: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for charge in &tools {
            if let Some(server) = &charge.server {
                servers.entry(server).or_default().push(charge);
            }
        }
        Measurement {
            source: self.source.clone(),
            shared,
            total,
            default_total,
            off_by_default: off.iter().map(|charge| charge.name.clone()).collect(),
            servers: servers
                .iter()
                .map(|(name, members)| Group::of(name, members, total))
                .collect(),
            cross_references: references::find(&self.tools),
            unknown_tools: self.unknown_tools.clone(),
            caveats: self.caveats.clone(),
            flaws: self.flaws.clone(),
            fingerprint: self.fingerprint(),
            tools,
            excluded,
        }
    }

    fn charge(&self, tool: &Tool, counter: Counter) -> Charge {
        let texts = &tool.texts;
        let attributed = !self.caveats.contains(&Caveat::GuidelinesUnattributed);
        Charge {
            name: tool.name.clone(),
            server: tool.server.clone(),
            added: tool.from_extension || tool.server.is_some(),
            state: tool.state,
            is_namespace: tool.is_namespace,
            declaration: Bytes::of(&texts.declaration_json()),
            snippet: texts.snippet.iter().map(|line| Bytes::of(line)).sum(),
            guidelines: attributed
                .then(|| texts.guidelines.iter().map(|line| Bytes::of(line)).sum()),
            cost: texts.cost(counter),
            wire_bytes: tool.wire_bytes,
            loaded: tool.loaded.as_ref().map(|loaded| loaded.cost(counter)),
            parts: tool.full_texts().parts(),
        }
    }

    fn fingerprint(&self) -> u128 {
        let mut hasher = Xxh3::new();
        self.shared.iter().for_each(|text| hasher.update(text.as_bytes()));
        for tool in
            self.tools.iter().filter(|tool| matches!(tool.state, State::Declared | State::Deferred))
        {
            for texts in [&tool.texts].into_iter().chain(&tool.loaded) {
                hasher.update(texts.declaration_json().as_bytes());
                texts.lines().for_each(|line| hasher.update(line.as_bytes()));
            }
        }
        hasher.digest128()
    }
}

impl Texts {
    pub(crate) fn cost(&self, counter: Counter) -> Cost {
        Cost::of(self.lines().chain([self.declaration_json().as_str()]), counter)
    }

    fn declaration_json(&self) -> String {
        self.declaration
            .as_ref()
            .map(|declaration| declaration.body.to_string())
            .unwrap_or_default()
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.snippet.iter().chain(&self.guidelines).map(String::as_str)
    }

    fn parts(&self) -> Vec<Part> {
        let declared = self.declaration.iter().flat_map(|declaration| declaration.pieces());
        let snippet = self.snippet.iter().map(|line| ("snippet".into(), line.clone()));
        let guidelines = self.guidelines.iter().zip(1..);
        let guidelines =
            guidelines.map(|(line, number)| (format!("guideline {number}"), line.clone()));
        let pieces = declared.chain(snippet).chain(guidelines);
        let mut parts: Vec<_> =
            pieces.map(|(place, text)| Part { place, bytes: Bytes::of(&text) }).collect();
        parts.sort_by_key(|part| Reverse(part.bytes));
        parts
    }
}

impl Charge {
    /// Its cost in full: once loaded if it is deferred and that is known, and otherwise as it is.
    pub fn full_cost(&self) -> Cost {
        self.loaded.unwrap_or(self.cost)
    }
}

impl Group {
    fn of(name: &str, members: &[&Charge], total: Cost) -> Self {
        let cost: Cost = members.iter().map(|charge| charge.cost).sum();
        let tools = members.iter().filter(|charge| !charge.is_namespace);
        let mut deferred =
            tools.clone().filter(|charge| charge.state == State::Deferred).peekable();
        let is_known = deferred.peek().is_some() && deferred.all(|charge| charge.loaded.is_some());
        Self {
            name: name.into(),
            tools: tools.map(|charge| charge.name.clone()).collect(),
            cost,
            share: cost.bytes.share_of(total.bytes),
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

    /// Holds the default set's estimated tokens to `max_tokens`.
    pub fn gate(&self, max_tokens: Tokens) -> Gate {
        let tokens_estimate = self.default_total.tokens_estimate;
        let is_whole = !self.flaws.iter().any(Flaw::cuts_list_short);
        Gate { max_tokens, tokens_estimate, passed: is_whole && tokens_estimate <= max_tokens }
    }
}
