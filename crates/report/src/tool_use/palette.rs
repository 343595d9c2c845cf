//! What the charts of a bill measure, and in which inks.

use bill::{Bill, Part, Usd};
use session_model::Tokens;

use crate::Unit;
use crate::chart::Ink;

/// The parts of a context, in as many kinds as there are inks.
pub(super) const LAYERS: [(&str, Ink, &[Part]); 6] = [
    ("prefix", Ink::Grey, &[Part::Prefix]),
    ("results", Ink::Blue, &[Part::Results]),
    ("arguments", Ink::Green, &[Part::Arguments]),
    ("thinking", Ink::Purple, &[Part::Thinking]),
    ("other text", Ink::Orange, &[Part::Prompts, Part::Injected, Part::Text, Part::Summaries]),
    ("cause unknown", Ink::Red, &[Part::Inherited, Part::Unexplained]),
];

/// What the charts of a bill are drawn in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    Dollars,
    /// Where nothing has a price.
    InputTokens,
}

impl Measure {
    pub(super) fn of(bill: &Bill) -> Self {
        if bill.usd > Some(Usd::ZERO) { Self::Dollars } else { Self::InputTokens }
    }

    pub(super) fn unit(self) -> Unit {
        if self == Self::Dollars { Unit::Money } else { Unit::Tokens }
    }

    pub(super) fn size(self, usd: Option<Usd>, tokens: Tokens) -> f64 {
        if self == Self::Dollars { usd.unwrap_or_default().dollars() } else { tokens.0 as f64 }
    }

    /// What a caption must say first.
    pub(super) fn preface(self) -> &'static str {
        if self == Self::Dollars { "" } else { "With no dollars to show, these are input tokens. " }
    }
}

pub(super) fn ink(part: Part) -> Ink {
    match LAYERS.iter().find(|(.., parts)| parts.contains(&part)) {
        None if part == Part::CacheMisses => Ink::Red,
        None | Some((_, Ink::Red, _)) => Ink::Grey,
        Some(&(_, ink, _)) => ink,
    }
}
