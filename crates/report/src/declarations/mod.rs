//! Reports on what tools cost in context: one measurement, and the ledger of cost against use.

mod changes;
mod findings;
mod ledger;
mod tables;

use declaration_cost::{
    Caveat, Comparison, Family, Gate, Group, Measurement, Origin, Source, State,
};
use serde::Serialize;

pub use ledger::{ledger, ledger_table};

use crate::Document;

/// A measurement, with whatever was asked about it.
#[derive(Clone, Debug, Serialize)]
pub struct Declarations {
    /// What each tool costs.
    #[serde(flatten)]
    pub measurement: Measurement,
    /// Some of its tools together.
    pub group: Option<Group>,
    /// What changed since a baseline.
    pub baseline: Option<Comparison>,
    /// Its default set against a limit.
    pub gate: Option<Gate>,
}

impl From<Measurement> for Declarations {
    fn from(measurement: Measurement) -> Self {
        Self { measurement, group: None, baseline: None, gate: None }
    }
}

/// Lays out a measurement. With `whole`, long lists are not cut short.
pub fn document(declarations: &Declarations, whole: bool) -> Document {
    let measurement = &declarations.measurement;
    let mut document = Document::new("What each tool costs in context");
    document.subtitle(describe(&measurement.source));
    findings::add(&mut document, declarations, whole);
    if let Some(comparison) = &declarations.baseline {
        changes::add(&mut document, measurement, comparison);
    }
    tables::add_dangling(&mut document, measurement);
    tables::add_charges(&mut document, measurement);
    document.note(explain_tokens(measurement));
    for &caveat in &measurement.caveats {
        if let Some(text) = explain(caveat) {
            document.note(text);
        }
    }
    tables::add_servers(&mut document, measurement);
    tables::add_parts(&mut document, measurement, whole);
    tables::add_cross_references(&mut document, measurement, whole);
    document
}

fn describe(source: &Source) -> String {
    let origin = match source.origin {
        Origin::Live => "Captured live",
        Origin::Servers => "MCP servers alone, with no host",
        Origin::Request => "From a saved request",
        Origin::ToolList => "From a saved list of tools",
        Origin::Log => "As last recorded in a log",
    };
    let host = source.host.map(|host| match &source.version {
        Some(version) => format!("{host} {version}"),
        None => host.to_string(),
    });
    let model = source.model.as_ref().map(|model| format!("model {model}"));
    let subject: Vec<_> = host.into_iter().chain(model).collect();
    if subject.is_empty() { origin.into() } else { format!("{origin}: {}", subject.join(", ")) }
}

fn explain_tokens(measurement: &Measurement) -> String {
    match (&measurement.source.model, measurement.family) {
        (None, _) => "Tokens are those of OpenAI's o200k tokenizer. Current Claude models count \
                      nearly twice as many; --model gives the figures for one."
            .into(),
        (Some(_), Family::O200k) => "Tokens are those of OpenAI's o200k tokenizer, which stands \
                                     in for every model but Claude. Providers render tools in \
                                     their own ways, so they are exact for no bill."
            .into(),
        (Some(model), _) => format!(
            "Tokens are estimated for {model}. For English text they are usually within 10%."
        ),
    }
}

fn explain(caveat: Caveat) -> Option<&'static str> {
    Some(match caveat {
        Caveat::GuidelinesUnattributed => {
            "Only a live Pi says which tool each guideline is for, so here they count as shared."
        }
        Caveat::PartOfPrompt => {
            "This host's logs record only part of the system prompt, if any, so the shared figure \
             and the total are too low."
        }
        Caveat::LoadedAsListed => {
            "A deferred tool's loaded cost is that of its server's own declaration; the host \
             rewords it a little."
        }
        Caveat::CustomProvider => {
            "Codex declares more web tools to its built-in provider than to any other, and a \
             capture counts as another."
        }
        _ => return None,
    })
}

fn state_name(state: State) -> &'static str {
    match state {
        State::Declared => "declared",
        State::Deferred => "deferred",
        State::OffByDefault => "off by default",
        State::Excluded => "excluded",
    }
}

/// The first few of `names` as a phrase, with a count of the rest.
fn some_of(names: impl IntoIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 5;
    let mut names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    if names.len() > SHOWN + 1 {
        let rest = names.split_off(SHOWN).len();
        names.push(format!("{rest} more"));
    }
    crate::text::listed(names)
}
