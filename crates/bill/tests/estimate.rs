//! Model families, and the estimates against real tokenizers' counts.

use bill::{DeclarationSize, Family};
use proptest::prelude::*;

const FAMILIES: [Family; 3] = [Family::O200k, Family::EarlyClaude, Family::LaterClaude];

#[track_caller]
fn assert_family(family: Family, models: &[&str]) {
    for model in models {
        assert_eq!(Family::of(model), family, "{model}");
    }
}

#[test]
fn claude_up_to_4_6_is_early_however_it_is_written() {
    let models = [
        "claude-sonnet-4-6",
        "claude-opus-4-6[1m]",
        "claude-opus-4-20250514",
        "claude-sonnet-4-2025-08-14",
        "claude-haiku-4-5@20251001",
        "claude-3-7-sonnet-latest",
        "claude-35-sonnet",
        "claude-opus-41",
        "claude-4.5-sonnet-thinking",
        "openrouter/anthropic/claude-opus-4.6",
        "anthropic:claude-sonnet-4-0",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "arn:aws:bedrock:us-east-1:7:inference-profile/global.anthropic.claude-opus-4-6-v1",
        "Claude Sonnet 4.6",
        "opus4.5",
    ];
    assert_family(Family::EarlyClaude, &models);
}

#[test]
fn claude_from_4_7_on_is_later_and_so_is_an_alias() {
    let models = [
        "claude-opus-4-7",
        "claude-opus-4-8[1m]",
        "claude-opus-4-10",
        "anthropic/claude-opus-4.7",
        "claude-4.7-opus",
        "eu.anthropic.claude-opus-4-7-v1:0",
        "claude-sonnet-5",
        "claude-haiku-5-5",
        "claude-fable-5",
        "anthropic.claude-mythos-preview-v1:0",
        "claude-ballad-6",
        "sonnet",
        "opus[1m]",
        "opusplan",
        "Haiku",
    ];
    assert_family(Family::LaterClaude, &models);
}

#[test]
fn other_models_count_as_o200k() {
    let models = [
        "",
        "gpt-5.5",
        "gemini-3-pro",
        "claude-proxy/glm-4.7",
        "octopus-v2",
        "Qwen3.5-27B-Claude-4.6-Opus-Reasoning-Distilled",
    ];
    assert_family(Family::O200k, &models);
}

/// The counts are tiktoken's and ctok 1.3.0's. None of these texts was part of the fit.
#[test]
fn estimates_are_near_the_tokenizers_counts() {
    let english = concat!(
        r#"{"name":"search_notes","description":"Finds notes by their text, newest first. Use "#,
        r#"openNote to read one.","parameters":{"type":"object","properties":{"query":{"type":"#,
        r#""string","description":"Words to look for, or an ISO date such as 2026-03-01."},"#,
        r#""limit":{"type":"integer","maximum":100}},"required":["query"]}}"#,
    );
    let chinese = concat!(
        r#"{"name":"search_notes","description":"按内容查找笔记，最新的排在最前面。"#,
        r#"返回每条笔记的标题和编号。","parameters":{"type":"object","properties":{"query":"#,
        r#"{"type":"string","description":"要查找的关键词，多个关键词用空格分开。"}}}}"#,
    );
    let line =
        "- search_notes: Find notes by their text, and prefer it to listing a large notebook\n";
    for (text, counts) in
        [(english, [77, 103, 133]), (chinese, [66, 98, 110]), (line, [19, 20, 28])]
    {
        for (family, count) in FAMILIES.into_iter().zip(counts.map(f64::from)) {
            let estimate = DeclarationSize::of(text).tokens(family);
            let allowed = 0.04 * count + 2.0;
            assert!((estimate - count).abs() < allowed, "{family:?}: {estimate} for {text}");
        }
    }
}

proptest! {
    #[test]
    fn a_provider_never_changes_the_family(provider in "\\PC*", model in "(claude-)?\\PC{0,12}") {
        prop_assert_eq!(Family::of(&format!("{provider}/{model}")), Family::of(&model));
    }

    #[test]
    fn sizes_add_up_to_that_of_the_whole(first in "-\\PC* ", second in "-\\PC*") {
        let parts = DeclarationSize::of(&first) + DeclarationSize::of(&second);
        prop_assert_eq!(parts, DeclarationSize::of(&(first + &second)));
    }
}
