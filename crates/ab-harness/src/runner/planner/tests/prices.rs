//! What runs are charged.

use serde_json::{Value, json};

use super::{Act, Lab, passing, usd};
use crate::runner::Halt;
use crate::stored::CostBasis;

/// A response of `model` that ends the turn.
fn answer(model: &str, usage: Value) -> Act {
    let message = json!({"id": "m", "model": model, "role": "assistant", "usage": usage,
        "stop_reason": "end_turn", "content": [{"type": "text", "text": "Done."}]});
    Act::Print(json!({"type": "assistant", "session_id": "s", "message": message}))
}

fn totals(by_model: Value) -> Act {
    let line =
        json!({"type": "result", "subtype": "success", "session_id": "s", "modelUsage": by_model});
    Act::Print(line)
}

fn lab_of(model: &str, acts: &[Act]) -> Lab {
    let mut lab = Lab::playing(acts);
    lab.settings.models = vec![model.into()];
    lab
}

fn input(tokens: u64) -> Value {
    json!({"input_tokens": tokens, "output_tokens": 0})
}

#[test]
fn a_listed_model_needs_no_price() {
    for asked in ["claude-sonnet-4-6", "sonnet", "sonnet[1m]"] {
        let lab = lab_of(asked, &[answer("claude-sonnet-4-6", input(100_000))]);
        assert_eq!(lab.run().halt, None);
        let results = lab.results();
        assert_eq!((results.spent(), results.records[0].cost_basis), (usd(30), CostBasis::Prices));
        assert_eq!(results.manifest.price_table.as_deref(), Some(bill::Prices::TABLE_DATE));
    }
}

#[test]
fn a_model_with_no_price_is_refused_or_stops_the_experiment() {
    assert!(lab_of("unlisted", &passing()).refusal().contains("`unlisted` needs a price"));

    let codex = lab_of("sonnet", &passing());
    codex.replace("tool-ab.toml", "'claude'", "'codex'");
    assert!(codex.refusal().contains("`sonnet` needs a price"));

    let mut newer = lab_of("sonnet", &[answer("claude-sonnet-99", input(100_000))]);
    newer.settings.repeat = 3;
    assert_eq!(newer.run().halt, Some(Halt::Unpriced("claude-sonnet-99".into())));
    assert_eq!(newer.records().len(), 1);
}

#[test]
fn the_files_price_for_an_alias_comes_before_the_list_price() {
    let lab = lab_of("sonnet", &[answer("claude-sonnet-4-6", input(100_000))]);
    lab.replace("tool-ab.toml", "prices.large", "prices.sonnet");
    lab.run();
    assert_eq!(lab.results().spent(), usd(10));
}

#[test]
fn hour_long_writes_and_searches_are_charged_once_wherever_they_are_logged() {
    for (model, writes_in_cents) in [("claude-sonnet-4-6", 60), ("large", 20)] {
        for (in_answer, in_totals) in [(5, 0), (5, 5), (2, 5), (0, 5)] {
            let usage = json!({"input_tokens": 0, "output_tokens": 0,
                "cache_creation_input_tokens": 100_000,
                "cache_creation": {"ephemeral_1h_input_tokens": 100_000},
                "server_tool_use": {"web_search_requests": in_answer}});
            let total =
                json!({"cacheCreationInputTokens": 100_000, "webSearchRequests": in_totals});
            let lab = lab_of(model, &[answer(model, usage), totals(json!({model: total}))]);
            lab.run();
            assert_eq!(lab.results().spent(), usd(writes_in_cents + 5), "{model} {in_answer}");
        }
    }
}

#[test]
fn a_rehearsal_pays_list_prices_only_for_a_model_that_it_names() {
    for (models, cents) in [(vec![], 0), (vec!["sonnet".to_owned()], 30)] {
        let total = json!({"claude-sonnet-4-6": {"inputTokens": 100_000, "costUSD": 1}});
        let mut lab = Lab::playing(&[answer("claude-sonnet-4-6", input(100_000)), totals(total)]);
        (lab.settings.models, lab.settings.rehearse) = (models, true);
        lab.run();
        assert_eq!(lab.results().spent(), usd(cents));
    }
}

#[test]
fn a_resume_cannot_reprice_a_model_that_has_been_charged() {
    let mut lab = lab_of("claude-sonnet-4-6", &[answer("claude-sonnet-4-6", input(100_000))]);
    lab.run();
    lab.settings.repeat = 2;
    lab.replace(
        "tool-ab.toml",
        "prices.large",
        "prices.claude-sonnet-4-6 = { input = 9, output = 9 }\nprices.large",
    );
    assert!(lab.refusal().contains("price"));
}
