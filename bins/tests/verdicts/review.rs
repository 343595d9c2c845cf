//! Blind review.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::samples::{ARMS, experiment, rewrite};
use crate::{assert_has, assert_refused, json, words};

fn key(path: &Path) -> Vec<Value> {
    let key: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    key["transcripts"].as_array().unwrap().clone()
}

#[test]
fn every_arm_gets_the_same_tasks_and_no_file_gives_an_arm_away() {
    let scratch = experiment();
    let printed = words(scratch.path(), "review all --sample 3");
    let key = key(&scratch.path().join("all/review-key.json"));
    let tasks = ARMS.map(|arm| {
        key.iter()
            .filter(|entry| entry["arm"] == arm)
            .map(|entry| entry["task"].to_string())
            .collect::<BTreeSet<_>>()
    });
    assert_eq!((tasks[0].len(), &tasks[0]), (3, &tasks[1]));

    let files = fs::read_dir(scratch.path().join("all/review")).unwrap();
    let texts: Vec<_> =
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert_eq!(texts.len(), 7);
    let everything = texts.concat() + &printed;
    for giveaway in ARMS.into_iter().chain(["tool-ab-x"]) {
        assert!(!everything.contains(giveaway), "{giveaway} in {everything}");
    }
    for content in
        ["Raise the limit.", "Call 4: bash (failed)", "/workspace/src/a.ts", "12:3fa|limit = 5"]
    {
        assert_has(&everything, content);
    }
}

#[test]
fn the_seed_decides_the_draw() {
    let scratch = experiment();
    let [first, again, other] = [("a", 1), ("b", 1), ("c", 2)].map(|(name, seed)| {
        words(scratch.path(), &format!("review all --seed {seed} --at {name}"));
        key(&scratch.path().join(format!("{name}-key.json")))
    });
    assert_eq!(first, again);
    assert_ne!(first, other);
}

#[test]
fn notes_are_never_overwritten_and_are_revealed_under_their_arm() {
    let scratch = experiment();
    let home = scratch.path();
    assert_refused(home, "review all --reveal", "there is no review to reveal");
    words(home, "review all");
    rewrite(&home.join("all/review/notes.md"), |notes| {
        format!(
            "\u{feff}{}",
            notes.replace("## r02\n", "## R02: lost\n### Why\nBad path.\n").replace('\n', "\r\n")
        )
    });
    assert_refused(home, "review all --seed 8", "may hold your notes");

    let revealed = json(home, "review all --reveal");
    let noted: Vec<_> = revealed["notes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| !entry["note"].is_null())
        .collect();
    assert_eq!((noted.len(), &noted[0]["note"]), (1, &json!("lost\n### Why\nBad path.")));
    assert_eq!(noted[0]["arm"], key(&home.join("all/review-key.json"))[1]["arm"]);
}

#[test]
fn a_key_of_the_first_format_still_opens() {
    let scratch = tempfile::tempdir().unwrap();
    fs::create_dir(scratch.path().join("review")).unwrap();
    fs::write(scratch.path().join("review-key.json"), include_str!("review-key-v1.json")).unwrap();
    fs::write(scratch.path().join("review/notes.md"), "## r01\nRead the file twice.\n").unwrap();
    assert_has(
        &words(scratch.path(), "review . --reveal"),
        "stock r01: due-date, stub/sonnet, repeat 2, timeout Read the file twice.",
    );
}
