//! The transcripts of a blind review, and its notes once revealed.

use ab_harness::review::{Revealed, RevealedNote, Transcript, Turn};

use super::caveats::REHEARSAL;
use crate::text::{counted, shorten};
use crate::{Cell, Column, Document, Table};

/// A reader needs the start of a long result and its size; the trace has the rest.
const RESULT_LINES: usize = 40;
const RESULT_COLUMNS: usize = 300;

/// One run, to be read without knowing its arm.
pub fn transcript(transcript: &Transcript, is_rehearsal: bool) -> Document {
    let Transcript { id, task, model, outcome, turns, diff } = transcript;
    let mut document = Document::new(format!("Transcript {id}"));
    document.subtitle(format!("{task} · {model}"));
    if is_rehearsal {
        document.warning(REHEARSAL);
    }
    let mut calls = 0;
    for turn in turns {
        match turn {
            Turn::Subagent => document.heading("A subagent"),
            Turn::Prompt(text) => document.subheading("Prompt").verbatim(text),
            Turn::Thinking(text) => document.subheading("The model thinks").verbatim(text),
            Turn::Text(text) => document.subheading("The model says").verbatim(text),
            Turn::NestedCall { tool, failed } => document
                .note(format!("It called {tool}{}.", if *failed { ", which failed" } else { "" })),
            Turn::Call { tool, input, result, failed } => {
                calls += 1;
                document.subheading(format!(
                    "Call {calls}: {tool}{}",
                    if *failed { " (failed)" } else { "" }
                ));
                add_result(document.verbatim(input), result.as_deref())
            }
        };
    }
    document.heading(format!("Outcome: {outcome}"));
    if diff.is_empty() {
        document.note("Nothing was changed.")
    } else {
        document.verbatim(diff)
    };
    document
}

fn add_result<'a>(document: &'a mut Document, result: Option<&str>) -> &'a mut Document {
    let Some(result) = result else { return document.note("No result came.") };
    if result.is_empty() {
        return document.note("The result was empty.");
    }
    let start: Vec<_> = result
        .lines()
        .take(RESULT_LINES)
        .map(|line| shorten(&line.replace('\t', "    "), RESULT_COLUMNS))
        .collect();
    document.verbatim(start.join("\n"));
    match result.lines().count() - start.len() {
        0 => document,
        more => document.note(format!("And {}.", counted(more, "more line"))),
    }
}

/// A review's notes, by arm.
pub fn revealed(revealed: &Revealed) -> Document {
    let mut document = Document::new("Review, revealed");
    let written = revealed.notes.iter().filter(|note| note.note.is_some()).count();
    document
        .subtitle(format!("{}, {written} with notes", counted(revealed.notes.len(), "transcript")));
    if revealed.rehearsal {
        document.warning(REHEARSAL);
    }
    let mut data =
        Table::new(["arm", "id", "task", "model", "repeat", "outcome", "note"].map(Column::new));
    for arm in revealed.notes.chunk_by(|a, b| a.entry.key.arm == b.entry.key.arm) {
        document.heading(&arm[0].entry.key.arm);
        for RevealedNote { entry, note } in arm {
            let (id, key, outcome) = (&entry.id, &entry.key, entry.outcome);
            document.subheading(format!(
                "{id}: {}, {}, repeat {}, {outcome}",
                key.task, key.model, key.repeat
            ));
            match note {
                Some(note) => note
                    .lines()
                    .filter(|line| !line.trim().is_empty())
                    .fold(&mut document, |document, line| document.paragraph(line)),
                None => document.note("No note."),
            };
            let names = [&key.arm, id, &key.task, &key.model].map(Cell::text);
            data.row(names.into_iter().chain([
                Cell::Count(key.repeat.into()),
                Cell::text(outcome),
                note.clone().into(),
            ]));
        }
    }
    document.data_table(data);
    document
}
