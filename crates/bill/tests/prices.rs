//! What a request pays. The expected figures are worked from the makers' list prices.
#![allow(clippy::unwrap_used)]

use bill::{ModelPrices, PriceSource, Prices, PricesError, Usd};
use proptest::prelude::*;
use serde_json::json;
use session_model::{Filter, Logs, RequestKind, RequestRow, Service, Timestamp, Tokens, Usage};

/// A request with its input, output, cache reads and cache writes, and the cost that Pi logged.
fn logged(tokens: [u64; 4], cost: f64) -> RequestRow {
    let at = "2026-11-01T12:00:00.000Z";
    let header = json!({"type": "session", "version": 3, "id": "s", "timestamp": at, "cwd": "/"});
    let answer = json!({"type": "message", "id": "a", "timestamp": at, "message": {
        "role": "assistant", "model": "m", "content": [],
        "usage": {"input": 1, "output": 1, "cost": {"total": cost}}}});
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("log.jsonl"), format!("{header}\n{answer}\n")).unwrap();
    let (corpus, _) = Logs::find([folder.path()]).unwrap().read(|| ()).unwrap();
    let mut row: RequestRow = *corpus.history(&Filter::default()).requests().next().unwrap();
    let [input, output, cache_read, cache_write] = tokens.map(Tokens);
    row.usage = Usage { input, output, cache_read, cache_write }.into();
    row
}

fn request(tokens: [u64; 4]) -> RequestRow {
    logged(tokens, 0.0)
}

fn cost(prices: &Prices, model: &str, request: &RequestRow) -> Option<f64> {
    prices.of(Some(model)).cost(request).map(|cost| cost.usd.dollars())
}

fn listed(model: &str, request: &RequestRow) -> Option<f64> {
    cost(&Prices::default(), model, request)
}

fn own(table: &str) -> Prices {
    format!("[prices]\n{table}").parse().unwrap()
}

/// Prices each key's input at its index.
fn numbered(keys: &[&str]) -> Prices {
    let line = |(n, key)| format!("'{key}' = {{ input = {n}, output = 0 }}\n");
    own(&keys.iter().enumerate().map(line).collect::<String>())
}

/// Which of the [`numbered`] keys gave a model its price.
fn key_of<'k>(keys: &[&'k str], prices: ModelPrices<'_>) -> Option<&'k str> {
    let cost = prices.cost(&request([1_000_000, 0, 0, 0]))?;
    (cost.source == PriceSource::Own).then(|| keys[cost.usd.dollars() as usize])
}

#[test]
fn each_kind_of_token_has_its_rate() {
    let request = request([1000, 100, 10_000, 2000]);
    assert_eq!(listed("claude-sonnet-4-6", &request), Some(0.015));
    // Its cache reads cost a twentieth of input.
    assert_eq!(listed("claude-opus-5-6", &request), Some(0.018));
}

#[test]
fn hour_long_writes_and_searches_cost_more() {
    let mut request = request([0, 0, 0, 100_000]);
    request.terms.hour_writes = 40_000;
    assert_eq!(listed("claude-sonnet-4-6", &request), Some(0.465));
    request.terms.hour_writes = u32::MAX;
    request.terms.searches = 3;
    assert_eq!(listed("claude-sonnet-4-6", &request), Some(0.63));
}

#[test]
fn a_long_context_reprices_one_request_but_not_a_sum() {
    assert_eq!(listed("gpt-5.5", &request([2000, 1000, 270_000, 0])), Some(0.175));
    let mut long = request([3000, 1000, 270_000, 0]);
    assert_eq!(listed("gpt-5.5", &long), Some(0.345));
    long.kind = RequestKind::Remainder;
    assert_eq!(listed("gpt-5.5", &long), Some(0.18));
}

#[test]
fn a_request_pays_the_price_of_its_time() {
    let mut request = request([1_000_000, 0, 0, 0]);
    let mut at = |model, time| {
        request.origin.at = Timestamp::parse(time);
        listed(model, &request)
    };
    assert_eq!(at("o3", "2025-06-09T23:59:59Z"), Some(10.0));
    assert_eq!(at("o3", "2025-06-10T00:00:00Z"), Some(2.0));
    assert_eq!(at("o3", "unknown"), Some(2.0));
    assert_eq!(at("deepseek-v4-pro", "2026-09-01T02:00:00Z"), Some(1.32));
    assert_eq!(at("deepseek-v4-pro", "2026-09-01T04:00:00Z"), Some(0.66));
    assert_eq!(at("deepseek-v4-pro", "2026-08-01T02:00:00Z"), Some(0.435));
}

#[test]
fn a_level_of_service_scales_tokens_and_not_fees() {
    let mut request = request([100_000, 0, 0, 0]);
    request.terms.searches = 1;
    let mut served = |model, service| {
        request.terms.service = service;
        listed(model, &request)
    };
    assert_eq!(served("gpt-5.5", Service::Priority), Some(1.26));
    assert_eq!(served("gpt-5.5", Service::Flex), Some(0.26));
    assert_eq!(served("claude-opus-4-8", Service::Fast), Some(1.01));
    assert_eq!(served("claude-opus-4-6", Service::Fast), Some(3.01));
    assert_eq!(served("claude-opus-4-8", Service::Batch), Some(0.26));
    assert_eq!(served("claude-haiku-4-5", Service::Fast), None);
}

#[test]
fn a_model_is_found_however_a_log_writes_it() {
    let request = request([100_000, 0, 0, 0]);
    for (model, dollars) in [
        ("claude-sonnet-4-5-20250929", 0.3),
        ("claude-sonnet-4-20250514", 0.3),
        ("claude-opus-4-20250514", 1.5),
        ("claude-opus-4-6[1m]", 0.5),
        ("openrouter/anthropic/claude-opus-4.6", 0.5),
        ("claude-opus-4-5@20251101", 0.5),
        ("claude-3-5-sonnet-v2@20241022", 0.3),
        ("global.anthropic.claude-opus-4-6-v1", 0.5),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.33),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-6", 0.33),
        ("openai-codex/GPT-5.4-2026-03-05", 0.25),
        ("gpt-4o-2024-08-06", 0.25),
        ("gpt-4o-2024-05-13", 0.5),
        ("gpt-5", 0.125),
        ("gpt-5-pro", 1.5),
        ("models/gemini-2.5-flash", 0.03),
    ] {
        assert_eq!(listed(model, &request), Some(dollars), "{model}");
    }
}

#[test]
fn no_model_is_priced_as_another_or_at_zero() {
    let request = request([1000, 0, 0, 0]);
    let unknown = ["aide-gpt-5", "gpt-5-turbo", "claude-opus-4-9", "gpt-5.5:free", "sonnet", ""];
    for model in unknown.into_iter().chain(["gemma-4-31b-it", "<synthetic>", "gpt-5-12345678"]) {
        assert_eq!(listed(model, &request), None, "{model}");
    }
    assert_eq!(Prices::default().of(None).rates(&request), None);
}

#[test]
fn the_users_price_comes_first_then_the_hosts_then_the_tables() {
    let priced = |prices: Prices, host| {
        let cost = prices.of(Some("gpt-5.5")).cost(&logged([100_000, 0, 0, 0], host)).unwrap();
        (cost.usd.dollars(), cost.source)
    };
    assert_eq!(priced(own("'gpt-5.5' = { input = 1, output = 1 }"), 0.7), (0.1, PriceSource::Own));
    assert_eq!(priced(own("'gpt-5.5' = { input = 0, output = 0 }"), 0.7), (0.0, PriceSource::Own));
    assert_eq!(priced(Prices::default(), 0.7), (0.7, PriceSource::Host));
    for no_price in [0.0, -1.0, 1e300] {
        assert_eq!(priced(Prices::default(), no_price), (0.5, PriceSource::Table));
    }
}

#[test]
fn a_hosts_cost_is_divided_in_the_models_proportions() {
    let request = logged([1000, 1000, 0, 0], 0.5);
    for (model, output_to_input) in [("gpt-5", 8.0), ("unheard-of", 5.0)] {
        let rates = Prices::default().of(Some(model)).rates(&request).unwrap();
        assert!((rates.output / rates.input - output_to_input).abs() < 1e-9, "{model}");
    }
}

#[test]
fn an_own_price_does_not_undercharge_what_it_leaves_out() {
    let mut request = request([0, 0, 1_000_000, 1_000_000]);
    (request.terms.hour_writes, request.terms.searches) = (1_000_000, 100);
    let at =
        |model, price: &str| cost(&own(&format!("'{model}' = {{ {price} }}")), model, &request);
    assert_eq!(at("m", "input = 3, output = 1, cache_write = 3.75"), Some(3.0 + 6.0 + 1.0));
    assert_eq!(at("m", "input = 3, output = 1, cache_write = 8"), Some(3.0 + 8.0 + 1.0));
    assert_eq!(at("gemini-2.5-pro", "input = 3, output = 1"), Some(3.0 + 6.0 + 3.5));
    let whole = "input = 3, output = 1, cache_write_1h = 4, thousand_searches = 0";
    assert_eq!(at("m", whole), Some(3.0 + 4.0));
    assert_eq!(at("m", "input = 0, output = 0"), Some(0.0));
}

#[test]
fn a_model_finds_the_closest_of_the_users_prices() {
    let keys = [
        "sonnet",
        "claude-sonnet-4.6",
        "claude-sonnet-4-6[1m]",
        "big-1",
        "one/big",
        "two/big",
        "one/small",
    ];
    let prices = numbered(&keys);
    let key = |model| key_of(&keys, prices.of(Some(model)));
    assert_eq!(key("claude-sonnet-5-5"), Some("sonnet"));
    assert_eq!(key("anthropic/claude-sonnet-4-6-20260101"), Some("claude-sonnet-4.6"));
    assert_eq!(key("claude-sonnet-4.6[1M]"), Some("claude-sonnet-4-6[1m]"));
    assert_eq!(key("two/big"), Some("two/big"));
    assert_eq!(key("small"), Some("one/small"));
    for other in ["claude-opus-5-6", "big-1-pro", "big", "three/small", "small-2"] {
        assert_eq!(key(other), None, "{other}");
    }
}

#[test]
fn a_session_lends_its_models_provider_to_the_logged_name() {
    let keys = [
        "sonnet",
        "opus[1m]",
        "opus",
        "claude-haiku-4-5",
        "gpt-5",
        "one/large",
        "two/large",
        "router/maker/big",
    ];
    let prices = numbered(&keys);
    let key = |asked, logged| key_of(&keys, prices.in_session_of(asked, logged));
    assert_eq!(key("sonnet", None), Some("sonnet"));
    assert_eq!(key("sonnet", Some("claude-sonnet-5-5")), Some("sonnet"));
    assert_eq!(key("sonnet", Some("claude-haiku-4-5-20251001")), Some("claude-haiku-4-5"));
    assert_eq!(key("sonnet", Some("claude-fable-5")), None);
    assert_eq!(key("opus[1m]", Some("claude-opus-5-6")), Some("opus[1m]"));
    assert_eq!(key("gpt-5", Some("gpt-5-pro")), None);
    assert_eq!(key("one/large", Some("large")), Some("one/large"));
    assert_eq!(key("two/large", Some("large")), Some("two/large"));
    assert_eq!(key("three/large", Some("large")), None);
    assert_eq!(key("router/maker/big", Some("maker/big")), Some("router/maker/big"));
    assert_eq!(key("other", Some("maker/big")), Some("router/maker/big"));
}

#[test]
fn an_experiment_file_saved_on_windows_is_a_prices_file() {
    let text = "\u{feff}format = 1\r\n[prices]\r\nm = { input = 2, output = 8.5 }\r\n[[arm]]\r\nname = 'a'\r\n";
    assert_eq!(cost(&text.parse().unwrap(), "m", &request([1000, 1000, 0, 0])), Some(0.0105));
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    for (line, cause) in [
        ("m = { input = -1, output = 1 }", "zero or more"),
        ("m = { input = nan, output = 1 }", "zero or more"),
        ("m = { input = 1 }", "missing field `output`"),
        ("m = { input = 1, output = 1, cached = 1 }", "unknown field `cached`"),
        ("m = { input = '$1', output = 1 }", "invalid type"),
        ("gpt-5.5 = { input = 1, output = 1 }", "needs quotes"),
        ("m = ", ""),
    ] {
        let error =
            format!("\u{feff}# ours\r\n[prices]\r\n{line}\r\n").parse::<Prices>().unwrap_err();
        let error = error.to_string();
        assert!(error.starts_with("line 3: ") && error.contains(cause), "{error}");
    }
    let no_header = "m = { input = 1, output = 1 }".parse::<Prices>();
    assert_eq!(no_header.unwrap_err(), PricesError::NoTable);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_rates_come_to_the_cost_that_the_host_logged(
        tokens in prop::array::uniform4(prop_oneof![Just(0), 0..1_000_000_u64, any::<u64>()]),
        micros in 1..50_000_000_u32,
        hour_writes in any::<u32>(),
        searches in 0..500_u16,
        model in "gpt-5.5|claude-opus-5-6|unheard-of",
    ) {
        let dollars = f64::from(micros) / 1e6;
        let mut request = logged(tokens, dollars);
        (request.terms.hour_writes, request.terms.searches) = (hour_writes, searches);
        let prices = Prices::default();
        let prices = prices.of(Some(&model));
        prop_assert_eq!(prices.cost(&request).map(|cost| cost.usd), Usd::from_dollars(dollars));
        let rates = prices.rates(&request).unwrap();
        let all = [rates.input, rates.output, rates.cache_read, rates.cache_write, rates.fees];
        prop_assert!(all.iter().all(|rate| rate.is_finite() && *rate >= 0.0));
    }

    #[test]
    fn any_name_finds_its_own_price(name in r"(anthropic\.|-v1|-20260101|[-./@\[é a0]){0,8}") {
        let prices = Prices::new([(name.clone(), bill::Price::FREE)].into());
        prop_assert!(prices.of(Some(&name)).is_known());
        prop_assert!(!Prices::default().of(Some(&name)).is_known());
    }
}
