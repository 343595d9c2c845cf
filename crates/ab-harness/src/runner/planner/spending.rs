//! What a trace has cost.

use agent_host::{ModelTotal, Profile};
use bill::{Cost, ModelPrices, PriceSource, Prices};
use session_model::{History, Usage};

use crate::Usd;
use crate::runner::prepared::SCRIPTED_MODEL;
use crate::stored::CostBasis;

/// What is known of an attempt's cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Spending {
    /// The cost of the responses that have a price.
    pub(super) known: Usd,
    /// How they were priced; none if no response used any tokens.
    pub(super) basis: Option<CostBasis>,
    /// A model that used tokens at no price.
    pub(super) unpriced: Option<String>,
    /// The web searches that `known` includes.
    searches: u64,
}

/// What a host's closing totals come to, side calls included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Billed {
    tokens: Usd,
    searches: u64,
    /// For one search, at the dearest model that made any.
    search_fee: Usd,
}

/// The experiment's prices, as they apply to a run of one model.
#[derive(Clone, Copy)]
pub(super) struct Tariff<'a> {
    pub(super) prices: &'a Prices,
    pub(super) model: &'a str,
    /// A script's tokens are free unless something prices them.
    pub(super) rehearsal: bool,
}

impl Tariff<'_> {
    /// Prices every response in `history`, subagents' included.
    pub(super) fn apply(&self, history: History<'_>) -> Spending {
        let mut spending = Spending::default();
        if self.rehearsal || self.is_free() {
            spending.basis = Some(CostBasis::Prices);
        }
        for request in history.requests() {
            let (has_tokens, model) =
                (request.usage.at_least() != Usage::default(), request.model());
            match self.of(model).cost(&request).filter(|cost| self.counts(cost)) {
                Some(cost) if has_tokens || cost.usd > Usd::ZERO => {
                    spending.known += cost.usd;
                    spending.searches += u64::from(request.terms.searches);
                    spending.basis = Some(match cost.source {
                        PriceSource::Host => CostBasis::Host,
                        _ => CostBasis::Prices,
                    });
                }
                None if has_tokens && !self.rehearsal => {
                    let logged = model.filter(|logged| !self.model.ends_with(logged));
                    spending.unpriced = Some(logged.unwrap_or(self.model).to_owned());
                }
                _ => {}
            }
        }
        spending
    }

    /// Prices a host's closing totals. Its own figure is taken only for a model with no price, so
    /// that all attempts are charged alike however they end.
    pub(super) fn of_totals(&self, totals: &[ModelTotal]) -> Billed {
        let mut billed = Billed::default();
        for total in totals {
            let (prices, now) = (self.of(Some(&total.model)), jiff::Timestamp::now().into());
            let cost = |usage, searches| {
                let cost = prices.cost_of_sum(usage, searches, now);
                cost.filter(|cost| self.counts(cost)).map(|cost| cost.usd)
            };
            let reported = total.cost_usd.filter(|_| !self.rehearsal).and_then(Usd::from_dollars);
            billed.tokens += cost(total.usage, 0).or(reported).unwrap_or_default();
            if let Some(fee) = cost(Usage::default(), 1).filter(|_| total.searches > 0) {
                billed.searches += u64::from(total.searches);
                billed.search_fee = billed.search_fee.max(fee);
            }
        }
        billed
    }

    /// Whether the run's model has a price before the host has logged anything.
    pub(super) fn is_known(&self, profile: &Profile) -> bool {
        self.of(None).is_known()
            || (profile.takes_family_names && Prices::lists_claude_alias(self.model))
    }

    pub(super) fn is_free(&self) -> bool {
        self.of(None).is_free()
    }

    /// The prices of the model that a log calls `logged`, or of the run's own.
    fn of(&self, logged: Option<&str>) -> ModelPrices<'_> {
        self.prices.in_session_of(self.model, logged)
    }

    /// A rehearsal that names no model logs the host's default, whose list price nobody asked for.
    fn counts(&self, cost: &Cost) -> bool {
        self.model != SCRIPTED_MODEL || cost.source != PriceSource::Table
    }
}

impl Spending {
    /// Adds what only the host's totals show. They tell no cache lifetime or level of service, so
    /// the trace's tokens may come to more. Claude Code logs its searches nowhere else.
    pub(super) fn include(&mut self, billed: Billed) {
        let fees = |searches| billed.search_fee * searches;
        let with_all_searches = self.known + fees(billed.searches.saturating_sub(self.searches));
        self.known = with_all_searches.max(billed.tokens + fees(billed.searches));
        self.searches = self.searches.max(billed.searches);
    }

    /// What to charge, given the dearest run so far. `whole` says that the trace lacks nothing.
    pub(super) fn charge(&self, dearest: Usd, whole: bool) -> (Usd, CostBasis) {
        match self.basis {
            Some(basis) if whole && self.unpriced.is_none() => (self.known, basis),
            _ => (self.known.max(dearest), CostBasis::Assumed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Price;

    #[test]
    fn an_answer_that_a_cut_stream_only_announced_is_charged_once() {
        let trace = tempfile::tempdir().unwrap();
        let message = serde_json::json!({"id": "m", "model": "large", "role": "assistant", "content": [],
            "usage": {"input_tokens": 1_000_000, "output_tokens": 1}});
        let write = |name, lines: &[serde_json::Value]| {
            let text: Vec<_> = lines.iter().map(ToString::to_string).collect();
            std::fs::write(trace.path().join(name), text.join("\n")).unwrap();
        };
        let price = Price { input: Usd::from_dollars(1.0).unwrap(), ..Price::FREE };
        let prices = Prices::new([("large".to_owned(), price)].into());
        let cost = || {
            let tariff = Tariff { prices: &prices, model: "large", rehearsal: false };
            crate::runner::planner::activity::Activity::of(trace.path(), tariff, true)
                .spending
                .known
        };

        write(
            "stream.jsonl",
            &[
                serde_json::json!({"type": "system", "subtype": "init", "session_id": "s"}),
                serde_json::json!({"type": "stream_event", "session_id": "s", "event": {"type": "message_start", "message": message}}),
            ],
        );
        assert_eq!(cost(), price.input);
        write(
            "session.jsonl",
            &[
                serde_json::json!({"type": "assistant", "sessionId": "s", "uuid": "u", "timestamp": "2026-01-01T00:00:00.000Z", "message": message}),
            ],
        );
        assert_eq!(cost(), price.input);
    }
}
