//! Comparing with a saved measurement.
#![cfg(test)]

use declaration_cost::{
    Baseline, ChangeKind, Comparison, GrowthLimit, Inventory, Measurement, Selection,
};
use serde_json::{Value, json};
use session_model::{Bytes, Tokens};

fn measure(tools: &[(&str, &str, bool)]) -> Measurement {
    let tool = |&(name, description, deferred)| -> Value {
        json!({"name": name, "description": description, "input_schema": {}, "defer_loading": deferred})
    };
    let tools: Value = tools.iter().map(tool).collect();
    Inventory::read(tools.to_string().as_bytes()).unwrap().measure()
}

fn save(measurement: &Measurement) -> Value {
    json!({"schema": 1, "declarations": measurement})
}

fn compare(saved: &Value, now: &Measurement, selection: &Selection) -> Comparison {
    Baseline::read(saved.to_string().as_bytes()).unwrap().compare(now, selection).unwrap()
}

fn passes(saved: &Value, now: &Measurement, selection: &Selection, limit: &str) -> bool {
    now.growth_gate(&compare(saved, now, selection), limit.parse().unwrap()).passed
}

fn server(name: &str) -> Selection {
    Selection { servers: vec![name.into()], ..Selection::default() }
}

#[test]
fn growth_counts_once_loaded_and_only_within_the_selection() {
    let sized = |words| {
        measure(&[("mcp__a__find", &"word ".repeat(words), true), ("mcp__b__put", "", false)])
    };
    let (before, now) = (sized(1), sized(100));
    assert_eq!(before.default_total, now.default_total);
    let [was, is] = [&before, &now].map(|it| it.tools[0].full_cost().tokens.0);
    let (saved, all) = (save(&before), Selection::default());
    for selection in [&all, &server("a")] {
        assert!(passes(&saved, &now, selection, &(is - was).to_string()));
        assert!(!passes(&saved, &now, selection, &(is - was - 1).to_string()));
    }
    assert!(passes(&saved, &now, &server("b"), "0"));
    let percent = (is - was) * 100 / was;
    assert!(passes(&saved, &now, &server("a"), &format!("{}%", percent + 1)));
    assert!(!passes(&saved, &now, &server("a"), &format!("{} %", percent - 1)));
    assert!(
        ["", "-1", "1.5", "-2%", "inf%"].iter().all(|text| text.parse::<GrowthLimit>().is_err())
    );
}

#[test]
fn a_tool_that_is_no_longer_deferred_has_grown_in_every_request() {
    let saved = save(&measure(&[("find", "", true)]));
    assert!(!passes(&saved, &measure(&[("find", "", false)]), &Selection::default(), "0"));
}

/// Release 0.1.0 wrote the fixtures from these requests. It counted instructions as shared text in
/// the first and not at all in the second, and took the placeholder for a tool.
#[cfg(feature = "tokenizer")]
#[test]
fn counting_more_than_a_version_1_baseline_did_is_no_growth() {
    for (request, saved) in [
        (
            include_str!("fixtures/instructions-in-prompt.json"),
            include_str!("fixtures/instructions-in-prompt.baseline-v1.json"),
        ),
        (
            include_str!("fixtures/instructions-in-reminder.json"),
            include_str!("fixtures/instructions-in-reminder.baseline-v1.json"),
        ),
    ] {
        let measure =
            |text: &str| Inventory::read(text.as_bytes()).unwrap().measure_with_tokenizer();
        let (saved, now) = (serde_json::from_str(saved).unwrap(), measure(request));
        let grown = measure(&request.replace("Finds notes.", "Finds all the notes."));
        let wordier = measure(&request.replace("Search first.", "Always search first."));
        for selection in [Selection::default(), server("notes")] {
            let comparison = compare(&saved, &now, &selection);
            assert_eq!((comparison.changes, comparison.instructions_shared), (vec![], true));
            assert_eq!(comparison.all_loaded.before, comparison.all_loaded.after);
            assert!(passes(&saved, &now, &selection, "0"));
            assert!(!passes(&saved, &grown, &selection, "0"));
            assert!(!passes(&save(&now), &wordier, &selection, "0"));
        }
    }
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
    let changes = compare(&save(&before), &after, &Selection::default()).changes;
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
    let comparison =
        baseline.compare(&measure(&[("open_note", "", false)]), &Selection::default()).unwrap();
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
        let comparison = Baseline::read(baseline.as_bytes())
            .unwrap()
            .compare(&now, &Selection::default())
            .unwrap();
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
