//! The bill, as it is reported.

use serde::Serialize;
use session_model::{Host, Tokens};

use crate::{MissCause, Part, Usd};

/// What some requests cost, and what the money went on.
///
/// Dollars are those of the requests that have a price. A figure is `None` where it would be zero
/// only for want of one.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bill {
    /// The whole: the sum of [`Self::parts`].
    pub usd: Option<Usd>,
    /// How much of it is for output that the logs do not count, and that is estimated.
    pub estimated_usd: Usd,
    /// The models that used tokens and have no price.
    pub unpriced_models: Vec<String>,
    /// The requests, side requests included.
    pub requests: u64,
    /// Those with no price, or no count of their tokens.
    pub unpriced_requests: u64,
    /// The mean cost of those with a price.
    pub usd_per_request: Option<Usd>,
    /// The mean context of the answers that have a count of it.
    pub mean_context: Option<Tokens>,
    /// Every part.
    pub parts: Vec<PartRow>,
    /// Each tool's arguments and results, the dearest first.
    pub tools: Vec<ToolRow>,
    /// The same for each shell command.
    pub commands: Vec<CommandRow>,
    /// The cache misses of each cause, the dearest first.
    pub misses: Vec<MissRow>,
}

/// One part of a [`Bill`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PartRow {
    /// The part.
    pub name: Part,
    /// Its cost.
    pub usd: Option<Usd>,
    /// Its tokens, once for each request that carried them. These add up to all input.
    pub input_tokens: Tokens,
}

/// What some calls cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CallFigures {
    /// How many calls.
    pub calls: u64,
    /// The tokens of their arguments.
    pub argument_tokens: Tokens,
    /// The tokens of their results.
    pub result_tokens: Tokens,
    /// Both, once for each request that carried them.
    pub carried_tokens: Tokens,
    /// What both cost over their whole stay.
    pub usd: Option<Usd>,
    /// The cost of the requests that made the calls, less any miss. This is a second view of the
    /// same money, and is not added to the first.
    pub round_trip_usd: Option<Usd>,
}

/// One tool of a [`Bill`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolRow {
    /// The host.
    pub host: Host,
    /// The tool.
    pub name: String,
    /// The calls that the model issued.
    #[serde(flatten)]
    pub figures: CallFigures,
}

/// One shell command of a [`Bill`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CommandRow {
    /// Its label.
    pub name: String,
    /// The calls that ran it or polled it, those of scripts included.
    #[serde(flatten)]
    pub figures: CallFigures,
    /// Those that only polled it.
    pub polls: u64,
    /// Those that ran other programs too, so that the label is rough.
    pub compound_calls: u64,
}

/// One cause of cache misses.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MissRow {
    /// The cause.
    pub name: MissCause,
    /// The requests that missed.
    pub requests: u64,
    /// The tokens that they carried and did not read from the cache.
    pub tokens: Tokens,
    /// What those cost beyond the price of a cache read.
    pub usd: Option<Usd>,
}

impl Bill {
    /// One part's cost.
    pub fn part(&self, part: Part) -> Option<Usd> {
        self.parts.iter().find(|row| row.name == part)?.usd
    }
}
