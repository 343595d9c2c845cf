//! The order and the widths of a table's columns. Widths come from all its rows, so that no sort or
//! filter moves a column.

use std::cmp::Reverse;
use std::collections::HashSet;

use unicode_width::UnicodeWidthStr;

use crate::table::{Row, ShownColumn};
use crate::text::plain;
use crate::{Priority, Table};

/// Text of more characters than this shares the width that other columns leave, and wraps.
const LONG_TEXT: usize = 30;
/// And it gets at least this many.
const LEAST_FOR_LONG_TEXT: usize = 22;
/// On a phone, text of more than this gets a line of its own.
const WORDY_TEXT: usize = 64;

/// A column, and how it is set.
pub(super) struct Setting<'a> {
    pub(super) shown: ShownColumn<'a>,
    /// In characters.
    pub(super) width: usize,
    /// Whether it tells the rows apart, and so stays in view.
    pub(super) is_name: bool,
}

pub(super) struct Layout<'a> {
    pub(super) columns: Vec<Setting<'a>>,
    /// Whether a phone shows each row as a card.
    pub(super) has_cards: bool,
}

impl<'a> Layout<'a> {
    pub(super) fn of(table: &'a Table, rows: &[Row]) -> Self {
        let mut shown = table.columns_shown_with(rows);
        shown.sort_by_key(|it| {
            table.leading.iter().take_while(|key| **key != it.column.key).count()
        });
        let distinct = |column: &ShownColumn<'_>| {
            rows.iter().map(|row| row.cells[column.index].to_string()).collect::<HashSet<_>>().len()
        };
        let leading = shown.iter().take(3).take_while(|column| column.textual);
        let name = leading.min_by_key(|column| Reverse(distinct(column)));
        let name = name.or(shown.first()).map(|column| column.index);
        // The chief figure comes right after the name, if a phone would not show it otherwise.
        let is_chief =
            |it: &ShownColumn<'_>| !it.textual && it.column.priority == Priority::Essential;
        if fills_a_phone(shown.iter())
            && name == Some(shown[0].index)
            && let Some(chief) = shown.iter().position(is_chief)
        {
            shown[1..=chief].rotate_right(1);
        }
        let opens = rows.iter().any(|row| !row.details.is_empty());

        let columns = shown.into_iter().map(|shown| {
            let cells = rows.iter().map(|row| &row.cells).chain(&table.total);
            let cells = cells.map(|cells| plain(&cells[shown.index].to_string()).width());
            let is_name = name == Some(shown.index);
            // Letters can be wider than digits, and an arrow takes room too.
            let spare = usize::from(shown.textual) + if is_name && opens { 2 } else { 0 };
            let widest = cells.max().unwrap_or(0) + spare;
            // A heading may wrap between its words.
            let heading = plain(shown.column.page_heading()).split(' ').map(str::width).max();
            Setting { width: widest.max(heading.unwrap_or(0)), is_name, shown }
        });
        let mut columns: Vec<_> = columns.collect();
        let is_wordy = columns.iter().any(|it| !it.is_name && it.width > WORDY_TEXT);
        // Beside sentences, a long name gets no share of the spare width.
        for name in columns.iter_mut().filter(|it| is_wordy && it.is_name && it.is_long()) {
            name.width = LEAST_FOR_LONG_TEXT;
        }
        Self { has_cards: is_wordy || fills_a_phone(columns.iter().map(|it| &it.shown)), columns }
    }

    pub(super) fn style(&self) -> String {
        let least = |it: &Setting<'_>| if it.is_long() { LEAST_FOR_LONG_TEXT } else { it.width };
        let characters: usize = self.columns.iter().map(least).sum();
        format!("--n:{characters};--columns:{}", self.columns.len())
    }
}

impl Setting<'_> {
    pub(super) fn is_long(&self) -> bool {
        self.shown.textual && self.width > LONG_TEXT
    }
}

/// Whether so much text comes first that a phone has no room for a figure.
fn fills_a_phone<'a>(columns: impl Iterator<Item = &'a ShownColumn<'a>>) -> bool {
    columns.take_while(|it| it.textual).count() >= 3
}
