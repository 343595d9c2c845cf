//! Texts of one tool that name another.

use std::collections::HashSet;

use declaration_cost::{CrossReference, Measurement};

use super::tables::part_name;
use crate::text::shorten;
use crate::{Cell, Column, Document, Priority, Table};

const ROWS: usize = 10;

pub(super) fn add_dangling(document: &mut Document, measurement: &Measurement) {
    let dangling = measurement.cross_references.iter().filter(|reference| reference.dangling);
    let table = references(dangling.map(|reference| (reference, &reference.excluded_names)));
    document.heading("Texts that name an excluded tool").table(table);
}

pub(super) fn add_others(document: &mut Document, measurement: &Measurement, whole: bool) {
    let sound = measurement.cross_references.iter().filter(|reference| !reference.dangling);
    let added: HashSet<_> =
        measurement.tools.iter().filter(|tool| tool.added).map(|tool| &tool.name).collect();
    let (ours, others): (Vec<_>, Vec<_>) =
        sound.partition(|reference| added.contains(&reference.tool));
    let mut table =
        references(ours.into_iter().chain(others).map(|reference| (reference, &reference.names)));
    if !whole {
        table.cap(ROWS);
    }
    document.heading("Texts that name another tool").table(table);
}

fn references<'a>(rows: impl Iterator<Item = (&'a CrossReference, &'a Vec<String>)>) -> Table {
    let mut table = Table::new([
        Column::new("tool").essential(),
        Column::new("where").essential(),
        Column::new("names")
            .essential()
            .define("The tools whose names are in the text. Some may be meant as plain words."),
        Column::new("text").priority(Priority::High),
    ]);
    for (reference, names) in rows {
        let texts = [
            reference.tool.clone(),
            part_name(&reference.place),
            names.join(", "),
            excerpt(reference),
        ];
        table.row(texts.map(Cell::Text));
    }
    table
}

/// The words around the name.
fn excerpt(reference: &CrossReference) -> String {
    const LEAD: usize = 40;
    const WIDTH: usize = 90;
    let text = &reference.text;
    let wanted = text.floor_char_boundary(reference.offset.saturating_sub(LEAD));
    let skips = wanted > 0 && text.len() > WIDTH;
    let words = text[if skips { wanted } else { 0 }..].split_whitespace();
    // The first word may be only the end of one.
    let words: Vec<_> = skips.then_some("…").into_iter().chain(words.skip(skips.into())).collect();
    shorten(&words.join(" "), WIDTH)
}
