//! Reports on what tools cost in context: one measurement, several hosts side by side, and the
//! ledger of cost against use.

mod changes;
mod findings;
mod hosts;
mod ledger;
mod notes;
mod references;
mod tables;
mod warnings;

use declaration_cost::{Comparison, Gate, Group, GrowthGate, Measurement, Origin, Source, State};
use serde::Serialize;
use session_model::Tokens;

pub use hosts::across_hosts;
pub use ledger::{join_ledger, ledger};

use crate::{Cell, Document};

/// A measurement, with whatever was asked about it.
#[derive(Clone, Debug, Serialize)]
pub struct Declarations {
    /// What each tool costs.
    #[serde(flatten)]
    pub measurement: Measurement,
    /// The selected tools together. The gates are then about these alone.
    pub group: Option<Group>,
    /// What changed since a baseline.
    pub baseline: Option<Comparison>,
    /// Its size against a limit.
    pub gate: Option<Gate>,
    /// Its growth since the baseline against a limit.
    pub growth_gate: Option<GrowthGate>,
}

impl From<Measurement> for Declarations {
    fn from(measurement: Measurement) -> Self {
        Self { measurement, group: None, baseline: None, gate: None, growth_gate: None }
    }
}

impl Declarations {
    /// Whether it is within every limit that was set.
    pub fn passes(&self) -> bool {
        self.gate.is_none_or(|gate| gate.passed) && self.growth_gate.is_none_or(|gate| gate.passed)
    }
}

/// Lays out a measurement. With `whole`, long lists are not cut short.
pub fn document(declarations: &Declarations, whole: bool) -> Document {
    let measurement = &declarations.measurement;
    let mut document = Document::new(match measurement.source.host {
        Some(host) => format!("What each tool costs on {host}"),
        None => "What each tool costs in context".into(),
    });
    document.subtitle(describe(&measurement.source));
    warnings::add(&mut Findings::of(&mut document), declarations, whole);
    findings::add(&mut document, declarations);
    if let Some(comparison) = &declarations.baseline {
        document.heading("Since the baseline").table(changes::table(declarations, comparison));
    }
    references::add_dangling(&mut document, measurement);
    tables::add_charges(&mut document, measurement);
    for note in notes::about(measurement) {
        document.note(note);
    }
    tables::add_servers(&mut document, measurement);
    tables::add_parts(&mut document, measurement, whole);
    references::add_others(&mut document, measurement, whole);
    document
}

/// Where the findings about one measurement go. Among several, each says whose it is.
struct Findings<'a> {
    document: &'a mut Document,
    prefix: String,
}

impl<'a> Findings<'a> {
    fn of(document: &'a mut Document) -> Self {
        Self { document, prefix: String::new() }
    }

    fn say(&mut self, text: impl AsRef<str>) {
        self.document.finding([&self.prefix, text.as_ref()].concat());
    }

    fn warn(&mut self, text: impl AsRef<str>) {
        self.document.warning([&self.prefix, text.as_ref()].concat());
    }
}

fn describe(source: &Source) -> String {
    let origin = match source.origin {
        Origin::Live => "From a request of the real host",
        Origin::Servers => "From the MCP servers themselves, with no host",
        Origin::Request => "From a saved request",
        Origin::ToolList => "From a saved list of tools",
        Origin::Log => "From the last tools that a log records",
    };
    match subject(source) {
        none if none.is_empty() => origin.into(),
        subject => format!("{origin}: {subject}"),
    }
}

/// The host with its version, and the model, as far as they are known.
fn subject(source: &Source) -> String {
    let host = source.host.map(|host| match &source.version {
        Some(version) => format!("{host} {version}"),
        None => host.to_string(),
    });
    let model = source.model.as_ref().map(|model| format!("model {model}"));
    Vec::from_iter(host.into_iter().chain(model)).join(", ")
}

fn state_name(state: State) -> &'static str {
    match state {
        State::Declared => "declared",
        State::Deferred => "deferred",
        State::OffByDefault => "off by default",
        State::Excluded => "excluded",
    }
}

/// Tokens in a sentence, rounded as tables round them.
fn tokens(count: Tokens) -> String {
    format!("{} {}", Cell::Tokens(count), by_number(count.0, "token", "tokens"))
}

fn by_number<'a>(count: impl TryInto<u64>, one: &'a str, several: &'a str) -> &'a str {
    if count.try_into().ok() == Some(1) { one } else { several }
}
