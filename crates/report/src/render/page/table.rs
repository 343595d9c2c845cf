//! A table whose widths are set from all its rows, so that no sort or filter moves a column.

use std::collections::HashSet;

use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::words::Sections;
use crate::table::{Row, ShownColumn};
use crate::text::{counted, plain};
use crate::{Cell, Priority, Table};

/// The most rows that a page holds of one table.
const MOST_ROWS: usize = 5000;
/// A long table shows this many at first.
const FIRST_ROWS: usize = 15;
/// Folding fewer rows than this away saves nothing.
const FEWEST_FOLDED: usize = 5;
/// A table with more columns than this is set smaller.
const ROOMY_COLUMNS: usize = 11;
/// Text of more characters than this shares the width that other columns leave, and wraps.
const LONG_TEXT: usize = 30;
/// And it gets at least this many.
const LEAST_FOR_LONG_TEXT: usize = 22;
/// On a phone, text of more than this gets a line of its own.
const WORDY_TEXT: usize = 64;

/// A column, and how it is set.
struct Setting<'a> {
    shown: ShownColumn<'a>,
    /// In characters.
    width: usize,
    /// Whether it tells the rows apart, and so stays in view.
    is_name: bool,
}

struct Layout<'a> {
    columns: Vec<Setting<'a>>,
    /// Whether a phone shows each row as a card.
    has_cards: bool,
}

pub(super) fn table(table: &Table, sections: &Sections<'_>) -> Markup {
    let rows = &table.rows[..table.rows.len().min(MOST_ROWS)];
    let layout = Layout::of(table, rows);
    let first = match rows.len() < FIRST_ROWS + FEWEST_FOLDED {
        true => table.cap,
        false => table.cap.min(FIRST_ROWS),
    };
    let columns = layout.columns.iter().map(|it| it.shown.column);
    let definitions: Vec<_> =
        columns.filter_map(|it| Some((it.page_heading(), it.definition.as_deref()?))).collect();
    html! {
        div.table {
            div.scroll {
                table.dense[layout.columns.len() > ROOMY_COLUMNS].cards[layout.has_cards] style=(layout.style()) {
                    (layout.head())
                    tbody {
                        @for (at, row) in rows.iter().enumerate() {
                            tr class=[row.is_stressed.then_some("stressed")] hidden[at >= first] {
                                (layout.cells(&row.cells, !row.details.is_empty()))
                            }
                            @if !row.details.is_empty() {
                                tr.opened hidden {
                                    td colspan=(layout.columns.len()) { div { (super::nested(&row.details, sections)) } }
                                }
                            }
                        }
                    }
                    @if let Some(cells) = &table.total { tfoot { tr { (layout.cells(cells, false)) } } }
                }
            }
            @if rows.len() < table.rows.len() {
                p.note {
                    "This page holds the first " (Cell::from(rows.len())) " of " (counted(table.rows.len(), "row"))
                    ". Sorting and the filter cover only those."
                }
            }
            @if !definitions.is_empty() {
                details.definitions {
                    summary { "What the columns mean" }
                    dl { @for (heading, text) in definitions { dt { (plain(heading)) } dd { (plain(text)) } } }
                }
            }
        }
    }
}

impl<'a> Layout<'a> {
    fn of(table: &'a Table, rows: &[Row]) -> Self {
        let mut shown = table.columns_shown_with(rows);
        shown.sort_by_key(|it| {
            table.leading.iter().take_while(|key| **key != it.column.key).count()
        });
        let distinct = |column: &ShownColumn<'_>| {
            rows.iter().map(|row| row.cells[column.index].to_string()).collect::<HashSet<_>>().len()
        };
        let leading = shown.iter().take(3).take_while(|column| column.textual);
        let name = leading.min_by_key(|column| std::cmp::Reverse(distinct(column)));
        let name = name.or(shown.first()).map(|column| column.index);
        // Three columns of text would fill a phone, so the chief figure comes right after the name.
        let is_chief =
            |it: &ShownColumn<'_>| !it.textual && it.column.priority == Priority::Essential;
        if shown.iter().take_while(|it| it.textual).count() >= 3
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
            let widest = cells.max().unwrap_or(0) + if is_name && opens { 2 } else { 0 };
            // A heading may wrap between its words.
            let heading = plain(shown.column.page_heading()).split(' ').map(str::width).max();
            Setting { width: widest.max(heading.unwrap_or(0)), is_name, shown }
        });
        let mut columns: Vec<_> = columns.collect();
        let has_cards = columns.iter().any(|it| !it.is_name && it.width > WORDY_TEXT);
        // Beside sentences, a long name gets no share of the spare width.
        for name in columns.iter_mut().filter(|it| has_cards && it.is_name && it.is_long()) {
            name.width = LEAST_FOR_LONG_TEXT;
        }
        Self { columns, has_cards }
    }

    fn style(&self) -> String {
        let least = |it: &Setting<'_>| if it.is_long() { LEAST_FOR_LONG_TEXT } else { it.width };
        let characters: usize = self.columns.iter().map(least).sum();
        format!("--n:{characters};--columns:{}", self.columns.len())
    }

    fn head(&self) -> Markup {
        html! {
            colgroup {
                @for it in &self.columns {
                    col.text[it.shown.textual].long[it.is_long()] style={ "--n:" (it.width) };
                }
            }
            thead { tr {
                @for Setting { shown: ShownColumn { column, textual, .. }, is_name, .. } in &self.columns {
                    th.text[*textual].name[*is_name] scope="col" title=[column.definition.as_deref().map(plain)] {
                        button type="button" { (plain(column.page_heading())) }
                    }
                }
            } }
        }
    }

    fn cells(&self, cells: &[Cell], opens: bool) -> Markup {
        html! {
            @for it in &self.columns {
                @let cell = &cells[it.shown.index];
                @let text = cell.to_string();
                @let label = (self.has_cards && !it.is_name).then(|| plain(it.shown.column.page_heading()));
                td class=[it.class(cell)] data-value=[sort_value(cell, &text)] data-label=[label] {
                    @if opens && it.is_name {
                        button.open type="button" aria-expanded="false" { (breakable(&text)) }
                    } @else if it.is_name {
                        (breakable(&text))
                    } @else {
                        (plain(&text))
                    }
                }
            }
        }
    }
}

impl Setting<'_> {
    fn is_long(&self) -> bool {
        self.shown.textual && self.width > LONG_TEXT
    }

    fn class(&self, cell: &Cell) -> Option<&'static str> {
        match (self.shown.textual, self.is_name) {
            (true, true) => Some("text name"),
            (true, false) if self.is_long() => Some("text long"),
            (true, false) => Some("text"),
            (false, true) => Some("name"),
            (false, false) => cell.is_faint().then_some("faint"),
        }
    }
}

/// A name that may wrap between its parts, if it is too long for a phone.
fn breakable(name: &str) -> Markup {
    const FITS_A_PHONE: usize = 14;
    let name = plain(name);
    html! {
        @for part in name.split_inclusive(['_', '/']) {
            (part) @if name.len() > FITS_A_PHONE && part.len() > 1 { wbr; }
        }
    }
}

/// What a figure sorts by, unless its text says as much.
fn sort_value(cell: &Cell, text: &str) -> Option<String> {
    let figure = match *cell {
        Cell::Share(x) | Cell::Money(x) | Cell::Number(x) if x.is_finite() => {
            (x as f32).to_string()
        }
        _ => cell.figure()?,
    };
    (figure != text).then_some(figure)
}
