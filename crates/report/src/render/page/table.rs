//! A table, with all that its script needs to sort, filter, fold and open its rows.

use maud::{Markup, html};

use super::columns::{Layout, Setting};
use super::words::Sections;
use crate::table::ShownColumn;
use crate::text::{counted, plain};
use crate::{Cell, Table};

/// The most rows that a page holds of one table.
const MOST_ROWS: usize = 5000;
/// A long table shows this many at first.
const FIRST_ROWS: usize = 15;
/// Folding fewer rows than this away saves nothing.
const FEWEST_FOLDED: usize = 5;
/// A table with more columns than this is set smaller.
const ROOMY_COLUMNS: usize = 11;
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

impl Layout<'_> {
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
    (figure != text.replace(',', "")).then_some(figure)
}
