//! What a trace has cost.

use std::collections::BTreeMap;

use agent_host::ModelTotal;
use session_model::{History, Usage};

use crate::stored::CostBasis;
use crate::{Price, Usd};

/// What is known of an attempt's cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Spending {
    /// The cost of the responses that have a price.
    pub(super) known: Usd,
    /// How they were priced; none if no response used any tokens.
    pub(super) basis: Option<CostBasis>,
    /// A model that used tokens at no price.
    pub(super) unpriced: Option<String>,
}

/// The experiment's prices, as they apply to a run of one model.
#[derive(Clone, Copy)]
pub(super) struct Tariff<'a> {
    pub(super) prices: &'a BTreeMap<String, Price>,
    pub(super) model: &'a str,
    /// A script's tokens are free unless something prices them.
    pub(super) rehearsal: bool,
}

impl Tariff<'_> {
    /// Prices every response in `history`, subagents' included. The experiment's prices
    /// come before the host's, so that all attempts are charged alike however they end.
    pub(super) fn apply(&self, history: History<'_>) -> Spending {
        let mut spending = Spending::default();
        if self.rehearsal || self.price(None).is_some_and(|price| price.is_free()) {
            spending.basis = Some(CostBasis::Prices);
        }
        for request in history.requests() {
            let (usage, model) = (request.usage.at_least(), request.model());
            let reported =
                request.cost_usd().and_then(Usd::from_dollars).filter(|&cost| cost > Usd::ZERO);
            let (cost, basis) = match (self.price(model), reported) {
                (_, None) if usage == Usage::default() => continue,
                (Some(price), _) => (price.of(usage), CostBasis::Prices),
                (None, Some(cost)) => (cost, CostBasis::Host),
                (None, None) if self.rehearsal => continue,
                (None, None) => {
                    let logged = model.filter(|logged| !self.model.ends_with(logged));
                    spending.unpriced = Some(logged.unwrap_or(self.model).to_owned());
                    continue;
                }
            };
            spending.known += cost;
            spending.basis = Some(basis);
        }
        spending
    }

    /// What a host's closing totals come to. A model that only they name is at the host's price.
    pub(super) fn of_totals(&self, totals: &[ModelTotal]) -> Usd {
        let cost = |total: &ModelTotal| match self.price(Some(&total.model)) {
            Some(price) => Some(price.of(total.usage)),
            None => Usd::from_dollars(total.cost_usd.filter(|_| !self.rehearsal)?),
        };
        totals.iter().filter_map(cost).sum()
    }

    /// The price of the model that a log calls `logged`, or of the run's own.
    pub(super) fn price(&self, logged: Option<&str>) -> Option<&Price> {
        let logged = logged.unwrap_or(self.model);
        // Logs leave out the provider, and spell out an alias such as `sonnet`.
        let id = |name: &'_ str| name.rsplit('/').next().unwrap_or(name).to_owned();
        let is_own = is_alias(&id(self.model), &id(logged));
        let exact =
            self.prices.iter().find(|(name, _)| *name == logged || (is_own && *name == self.model));
        let others = self
            .prices
            .iter()
            .filter(|(name, _)| is_alias(name, logged) || (!is_own && id(name) == id(logged)));
        exact.or(others.max_by_key(|(name, _)| name.len())).map(|(_, price)| price)
    }
}

/// Whether `name` is `id`, `id` without its date, or a family word in it. A prefix is not enough:
/// `gpt-5` must not price `gpt-5-pro`.
fn is_alias(name: &str, id: &str) -> bool {
    // Claude Code marks a longer context as `[1m]`.
    let [name, id] = [name, id].map(|model| model.split('[').next().unwrap_or(model));
    let is_date =
        |end: &str| end.len() > 8 && end.chars().all(|c| c.is_ascii_digit() || "-@".contains(c));
    let is_family = name.chars().all(char::is_alphabetic) && id.split('-').any(|word| word == name);
    name == id || is_family || id.strip_prefix(name).is_some_and(is_date)
}

impl Spending {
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
        let prices = [("large".to_owned(), price)].into();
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

    #[test]
    fn a_logged_model_finds_its_own_price_only() {
        let names = ["sonnet", "claude-haiku-4-5", "gpt-5", "one/large", "two/large"];
        let price = |n: usize| Price { input: Usd::from_dollars(n as f64).unwrap(), ..Price::FREE };
        let prices = (0..).zip(names).map(|(n, name)| (name.to_owned(), price(n))).collect();
        let found = |model, logged| {
            let tariff = Tariff { prices: &prices, model, rehearsal: false };
            tariff.price(Some(logged)).map(|price| names[price.input.dollars() as usize])
        };
        assert_eq!(found("sonnet", "claude-sonnet-5-5"), Some("sonnet"));
        assert_eq!(found("sonnet", "claude-haiku-4-5-20251001"), Some("claude-haiku-4-5"));
        assert_eq!(found("sonnet", "claude-opus-5-6"), None);
        assert_eq!(found("gpt-5", "gpt-5-pro"), None);
        assert_eq!(found("one/large", "large"), Some("one/large"));
        assert_eq!(found("two/large", "large"), Some("two/large"));
        assert_eq!(found("three/large", "large"), None);
    }
}
