//! A gap between two arms, in the units that people think in.

use ab_harness::analysis::{Metric, Verdicts};
use ab_harness::stats::{Ruling, Scale};

use super::metrics::{self, Phrase};
use crate::Cell;

/// A ruling that has an estimate.
#[derive(Clone, Copy)]
pub(super) struct Gap<'a> {
    pub(super) metric: Metric,
    pub(super) ruling: &'a Ruling,
    pub(super) estimate: f64,
}

impl<'a> Gap<'a> {
    /// The gaps of the metrics that both arms have.
    pub(super) fn all(verdicts: &'a Verdicts) -> impl Iterator<Item = Self> {
        verdicts.metrics.iter().filter_map(|(&metric, judgement)| {
            let ruling = &judgement.ruling;
            Some(Self { metric, ruling, estimate: ruling.estimate? })
        })
    }

    /// `gap` as a multiple of the smallest that matters.
    pub(super) fn in_margins(self, gap: f64) -> f64 {
        if gap == 0.0 { 0.0 } else { gap / self.ruling.margin }
    }

    /// The size of `gap` without its sign: `34%`, `0.62`.
    pub(super) fn size(self, gap: f64) -> String {
        match (self.ruling.scale, self.metric) {
            (Scale::Log, _) => match gap.exp_m1().abs() {
                change @ 10.0.. => format!("{}%", Cell::Number(change * 100.0)),
                change => Cell::Share(change).to_string(),
            },
            (Scale::Linear, Metric::Pass) if gap.abs() < 0.015 => {
                format!("{} points", Cell::Number(gap.abs() * 100.0))
            }
            (Scale::Linear, Metric::Pass) => format!("{:.0} points", gap.abs() * 100.0),
            (Scale::Linear, metric) => metrics::unit(metric).cell(gap.abs()).to_string(),
        }
    }

    /// `+34%`, `-0.62`.
    pub(super) fn signed(self, gap: f64) -> String {
        let size = self.size(gap).replace(" points", " pt");
        match gap {
            _ if self.is_nil(gap) => "0".into(),
            ..0.0 => format!("-{size}"),
            _ => format!("+{size}"),
        }
    }

    /// `+15% to +55%`.
    pub(super) fn signed_interval(self) -> Option<String> {
        let [low, high] = self.ruling.interval?.map(|end| self.signed(end));
        Some(format!("{} to {high}", low.trim_end_matches(" pt")))
    }

    /// `costs 34% more`.
    pub(super) fn as_fact(self) -> String {
        let Phrase { verb, object, .. } = metrics::phrase(self.metric);
        let ending = if verb.ends_with('s') { "es" } else { "s" };
        format!("{verb}{ending} {}{object}", self.directed(self.estimate))
    }

    /// `cost 34% more`, to follow `may`.
    pub(super) fn as_guess(self) -> String {
        let Phrase { verb, object, .. } = metrics::phrase(self.metric);
        format!("{verb} {}{object}", self.directed(self.estimate))
    }

    /// ` (likely 15% to 55%)`, or ` (likely 76% fewer to 31% more)` where the ends differ in sign.
    pub(super) fn bounds(self) -> String {
        match self.ruling.interval {
            None => String::new(),
            Some([low, high]) if low == high => " (on every task)".into(),
            Some([low, high]) if low > 0.0 => {
                format!(" (likely {} to {})", self.size(low), self.size(high))
            }
            Some([low, high]) if high < 0.0 => {
                format!(" (likely {} to {})", self.size(high), self.size(low))
            }
            Some([low, high]) => {
                format!(" (likely {} to {})", self.directed(low), self.directed(high))
            }
        }
    }

    /// The metric that sets the critical value has an interval that ends a hair past zero.
    fn is_nil(self, gap: f64) -> bool {
        self.in_margins(gap).abs() < 1e-6
    }

    fn directed(self, gap: f64) -> String {
        if self.is_nil(gap) {
            return "no change".into();
        }
        format!(
            "{} {}",
            self.size(gap),
            if gap < 0.0 { metrics::phrase(self.metric).less } else { "more" }
        )
    }
}
