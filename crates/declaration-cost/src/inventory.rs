//! The text that a request spends on tools, sorted by whose it is.

use std::collections::HashMap;

use bill::Prices;
use serde::{Deserialize, Serialize};
use session_model::{Bytes, Host};

use crate::Flaw;
use crate::declaration::{Declaration, is_placeholder, split_mcp_name};
use crate::prompt::{self, List};
use crate::selection::picks_tool;

/// What was measured.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// Where the declarations came from.
    #[serde(rename = "source")]
    pub origin: Origin,
    /// The host that sent them.
    pub host: Option<Host>,
    /// Its version.
    pub version: Option<String>,
    /// The model they are for, which changes what a host declares and how many tokens that makes.
    pub model: Option<String>,
}

impl Source {
    pub(crate) fn new(origin: Origin) -> Self {
        Self { origin, host: None, version: None, model: None }
    }
}

/// Where declarations came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A host, run for the purpose.
    Live,
    /// MCP servers, with no host.
    Servers,
    /// A saved request.
    Request,
    /// A saved list of tools.
    ToolList,
    /// A session log.
    Log,
}

impl Origin {
    /// Whether the tools were measured as listed, and not as a host words them.
    pub fn is_hostless(self) -> bool {
        matches!(self, Self::Servers | Self::ToolList)
    }
}

/// Whether a tool's declaration is in the model's context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// In every request.
    Declared,
    /// Only once the model has looked it up.
    Deferred,
    /// Only if the user turns it on.
    OffByDefault,
    /// Taken away for this measurement.
    Excluded,
}

/// Something that limits a measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Caveat {
    /// The prompt does not say which tool each guideline is for, so they count as shared.
    GuidelinesUnattributed,
    /// The log records only a part of the system prompt, or none of it.
    PartOfPrompt,
    /// The saved list ends with a cursor to a page that was not saved.
    MorePages,
    /// What deferred tools cost once loaded is their server's own declaration, not the host's.
    LoadedAsListed,
    /// Pi declares `codemode` or `tool_search` only because there are MCP tools to reach.
    ReachedIndirectly,
    /// Codex declares more web tools to its built-in provider than to any other, such as the stub.
    CustomProvider,
}

/// The text of one tool.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    pub(crate) declaration: Option<Declaration>,
    /// With its `- name: ` and its newline.
    pub(crate) snippet: Option<String>,
    /// Each with its `- ` and its newline.
    pub(crate) guidelines: Vec<String>,
    /// An MCP server's, with what the host writes around them.
    pub(crate) instructions: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub(crate) name: String,
    pub(crate) server: Option<String>,
    pub(crate) is_namespace: bool,
    pub(crate) from_extension: bool,
    pub(crate) state: State,
    /// What it puts in the context; if it is off or excluded, what it would.
    pub(crate) texts: Texts,
    /// For a deferred tool, what it puts there once loaded.
    pub(crate) loaded: Option<Texts>,
    pub(crate) wire_bytes: Option<Bytes>,
}

impl Tool {
    pub(crate) fn named(name: &str, state: State) -> Self {
        Self {
            name: name.into(),
            server: split_mcp_name(name).map(|(server, _)| server.into()),
            is_namespace: false,
            from_extension: false,
            state,
            texts: Texts::default(),
            loaded: None,
            wire_bytes: Some(Bytes::ZERO),
        }
    }

    pub(crate) fn declared(declaration: Declaration) -> Self {
        let is_deferred = declaration.defer_loading;
        let tool = Self {
            is_namespace: declaration.is_namespace,
            wire_bytes: Some(declaration.wire_bytes),
            ..Self::named(&declaration.name, State::Declared)
        };
        let tool =
            Self { texts: Texts { declaration: Some(declaration), ..Texts::default() }, ..tool };
        if is_deferred { tool.deferred() } else { tool }
    }

    /// The same tool, kept out of the context until it is loaded.
    pub(crate) fn deferred(self) -> Self {
        Self { state: State::Deferred, texts: Texts::default(), loaded: Some(self.texts), ..self }
    }

    /// Its texts in full, as far as they are known.
    pub(crate) fn full_texts(&self) -> &Texts {
        self.loaded.as_ref().unwrap_or(&self.texts)
    }
}

/// The text that a request spends on tools, sorted by whose it is.
#[derive(Clone, Debug)]
pub struct Inventory {
    pub(crate) source: Source,
    pub(crate) tools: Vec<Tool>,
    /// The parts of the system prompt, less what is charged to a tool.
    pub(crate) shared: Vec<String>,
    /// The same with any servers' instructions that the system prompt holds, if there are any
    /// instructions. Baselines that do not give them apart are compared with this.
    pub(crate) undivided_prompt: Option<Vec<String>>,
    pub(crate) prices: Prices,
    pub(crate) unknown_tools: Vec<String>,
    pub(crate) caveats: Vec<Caveat>,
    pub(crate) flaws: Vec<Flaw>,
}

impl Inventory {
    pub(crate) fn new(
        source: Source,
        mut prompt: Vec<String>,
        declarations: Vec<Declaration>,
    ) -> Self {
        let real = declarations.into_iter().filter(|tool| !is_placeholder(&tool.name));
        let mut tools: Vec<_> = real.map(Tool::declared).collect();
        let mut places: HashMap<_, _> =
            tools.iter().enumerate().map(|(place, tool)| (tool.name.clone(), place)).collect();
        for text in &mut prompt {
            for listing in prompt::take_listings(text, |name| places.contains_key(name)) {
                let place = *places.entry(listing.name).or_insert_with_key(|name| {
                    let is_namespace = listing.list == List::DeferredNamespaces;
                    tools.push(Tool { is_namespace, ..Tool::named(name, State::Deferred) });
                    tools.len() - 1
                });
                tools[place].texts.snippet.get_or_insert_default().push_str(&listing.line);
            }
        }
        let unattributed = prompt.iter().any(|text| prompt::has_guidelines(text));
        let caveats = unattributed.then_some(Caveat::GuidelinesUnattributed).into_iter().collect();
        Self {
            source,
            tools,
            shared: prompt,
            undivided_prompt: None,
            prices: Prices::default(),
            unknown_tools: Vec::new(),
            caveats,
            flaws: Vec::new(),
        }
    }

    /// Names the model whose tokens are to be counted, in place of any that the source names.
    pub fn set_model(&mut self, model: &str) {
        self.source.model = Some(model.into());
    }

    /// Sets the prices to use, in place of the built-in ones alone.
    pub fn set_prices(&mut self, prices: Prices) {
        self.prices = prices;
    }

    /// Charges each guideline to the first of the given tools that has it.
    pub fn attribute_guidelines<'a>(
        &mut self,
        owners: impl IntoIterator<Item = (&'a str, &'a [String])>,
    ) {
        for (name, guidelines) in owners {
            let declared = |tool: &&mut Tool| tool.name == name && tool.state == State::Declared;
            let Some(tool) = self.tools.iter_mut().find(declared) else { continue };
            for guideline in guidelines {
                let mut parts = self.shared.iter_mut();
                tool.texts
                    .guidelines
                    .extend(parts.find_map(|text| prompt::take_guideline(text, guideline)));
            }
        }
        self.caveats.retain(|&caveat| caveat != Caveat::GuidelinesUnattributed);
    }

    /// Takes tools away by name, where `*` stands for any text. The other tools' texts stay as
    /// they are, although a host might change them: give a live host its exclusions instead.
    pub fn exclude(&mut self, patterns: &[String]) {
        for pattern in patterns {
            let mut picked = self
                .tools
                .iter_mut()
                .filter(|tool| picks_tool(pattern, &tool.name, tool.server.as_deref()))
                .peekable();
            if picked.peek().is_none() {
                self.unknown_tools.push(pattern.clone());
            }
            picked.for_each(|tool| tool.state = State::Excluded);
        }
    }
}
