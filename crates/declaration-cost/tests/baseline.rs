//! Comparing with a saved measurement.
#![cfg(test)]

use declaration_cost::{Baseline, ChangeKind, Inventory, Measurement};
use serde_json::{Value, json};
use session_model::{Bytes, Tokens};

fn measure(tools: &[(&str, &str, bool)]) -> Measurement {
    let tool = |&(name, description, deferred)| -> Value {
        json!({"name": name, "description": description, "input_schema": {}, "defer_loading": deferred})
    };
    let tools: Value = tools.iter().map(tool).collect();
    Inventory::read(tools.to_string().as_bytes()).unwrap().measure()
}

#[test]
fn says_what_grew_shrank_came_went_and_switched() {
    let before = measure(&[
        ("same", "", false),
        ("up", "", true),
        ("down", "xx", false),
        ("old", "", false),
        ("on", "", true),
    ]);
    let after = measure(&[
        ("same", "", false),
        ("up", "x", true),
        ("down", "", false),
        ("newer", "", false),
        ("on", "", false),
    ]);
    let saved = json!({"schema": 1, "declarations": before}).to_string();

    let changes = Baseline::read(saved.as_bytes()).unwrap().compare(&after).changes;
    let changes: Vec<_> = changes.iter().map(|change| (&*change.name, change.kind)).collect();
    assert_eq!(
        changes,
        [
            ("newer", ChangeKind::Came),
            ("old", ChangeKind::Went),
            ("down", ChangeKind::Shrank),
            ("up", ChangeKind::Grew),
            ("on", ChangeKind::Switched),
        ]
    );
}

/// The fixture is never regenerated: users keep such files.
#[test]
fn a_version_1_baseline_opens_whole() {
    let baseline = Baseline::read(&include_bytes!("fixtures/baseline-v1.json")[..]).unwrap();
    let comparison = baseline.compare(&measure(&[("open_note", "", false)]));
    assert_eq!(
        (comparison.default_total.bytes, comparison.default_total.tokens_estimate),
        (Bytes(834), Tokens(209))
    );
    let sizes: Vec<_> =
        comparison.changes.iter().map(|change| (&*change.name, change.before.bytes.0)).collect();
    assert_eq!(sizes, [("search_notes", 493), ("open_note", 204), ("list_notes", 137)]);
}

#[cfg(feature = "tokenizer")]
#[test]
fn only_a_figure_that_means_the_same_on_both_sides_is_compared() {
    use declaration_cost::{Figure, Size};

    let notes = |model| {
        let list = include_bytes!("../../../testdata/declarations/notes-tools.json");
        let mut inventory = Inventory::read(&list[..]).unwrap();
        inventory.set_model(model);
        inventory
    };
    let counted = |model| notes(model).measure_with_tokenizer();
    let saved = |before| json!({"schema": 1, "declarations": before}).to_string();
    let released = || include_str!("fixtures/baseline-v1.json").to_owned();
    for (baseline, now, figure) in [
        (saved(counted("claude-opus-4-8")), counted("claude-sonnet-5"), Figure::Tokens),
        (saved(counted("gpt-5")), counted("gpt-5.5"), Figure::Tokens),
        (saved(counted("claude-opus-4-6")), counted("claude-opus-4-8"), Figure::TokensO200k),
        (saved(notes("gpt-5").measure()), counted("gpt-5"), Figure::TokensEstimate),
        (released(), counted("claude-opus-4-8"), Figure::TokensO200k),
        (released(), notes("claude-opus-4-8").measure(), Figure::TokensEstimate),
    ] {
        let comparison = Baseline::read(baseline.as_bytes()).unwrap().compare(&now);
        assert_eq!((comparison.figure, comparison.changes.len()), (figure, 0));
        let total = Size::from(now.default_total).get(figure).unwrap();
        assert_eq!(comparison.default_total.get(figure), Some(total));
    }
}

#[test]
fn other_files_are_refused_with_the_cause() {
    for (text, cause) in [
        ("# Report", "line 1"),
        (r#"{"schema": 1, "declarations": null}"#, "no `declarations`"),
        (r#"{"schema": 2, "declarations": {}}"#, "schema is 2"),
    ] {
        let message = Baseline::read(text.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
