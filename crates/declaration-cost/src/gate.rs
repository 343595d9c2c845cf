//! Limits on size and on growth.

use std::str::FromStr;

use serde::Serialize;
use session_model::Tokens;

use crate::{Caveat, Comparison, Cost, Error, Flaw, Measurement, Selection, Shift};

/// A size against a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Gate {
    /// The limit.
    pub max_tokens: Tokens,
    /// The tokens of the default set, or those of a selection once it is all loaded.
    pub tokens: Tokens,
    /// The same in characters divided by four.
    pub tokens_estimate: Tokens,
    /// Whether `tokens` are known to be within the limit, which they are not if a list was cut short.
    pub passed: bool,
}

/// How much growth is allowed: `50` or `5%`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GrowthLimit {
    /// This many tokens.
    Tokens(Tokens),
    /// This percentage of the baseline's tokens.
    Percent(f64),
}

/// Growth since a baseline against a limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GrowthGate {
    /// The limit.
    pub max_growth: GrowthLimit,
    /// Whether what every request carries, and the size with every tool loaded, are both known to
    /// have grown by no more.
    pub passed: bool,
}

impl Measurement {
    /// Holds the default set to `max_tokens`, or else all that `selection` picks, once loaded.
    pub fn gate(&self, max_tokens: Tokens, selection: &Selection) -> Gate {
        let Cost { tokens, tokens_estimate, .. } = if selection.is_empty() {
            self.default_total
        } else {
            selection.among(&self.tools).iter().map(|tool| tool.full_cost()).sum()
        };
        Gate {
            max_tokens,
            tokens,
            tokens_estimate,
            passed: self.is_whole() && tokens <= max_tokens,
        }
    }

    /// Holds the growth that `comparison` found to `max_growth`.
    pub fn growth_gate(&self, comparison: &Comparison, max_growth: GrowthLimit) -> GrowthGate {
        let shifts = [comparison.every_request, comparison.all_loaded];
        let passed = self.is_whole() && shifts.into_iter().all(|shift| max_growth.allows(shift));
        GrowthGate { max_growth, passed }
    }

    fn is_whole(&self) -> bool {
        !self.flaws.iter().any(Flaw::cuts_list_short) && !self.caveats.contains(&Caveat::MorePages)
    }
}

impl GrowthLimit {
    /// Whether `shift` is within the limit.
    pub fn allows(self, shift: Shift) -> bool {
        let growth = shift.after - shift.before;
        match self {
            Self::Tokens(most) => growth <= most,
            Self::Percent(most) => growth.0 as f64 * 100.0 <= shift.before.0 as f64 * most,
        }
    }
}

impl FromStr for GrowthLimit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let limit = match text.trim().strip_suffix('%') {
            Some(number) => {
                let percent = number.trim_end().parse::<f64>().ok();
                percent.filter(|percent| percent.is_finite() && *percent >= 0.0).map(Self::Percent)
            }
            None => text.trim().parse().ok().map(|count| Self::Tokens(Tokens(count))),
        };
        limit.ok_or(Error::BadGrowthLimit)
    }
}
