//! One function per format.

mod delimited;
mod json;
mod markdown;
mod page;
mod terminal;
mod terminal_chart;
mod terminal_table;

pub use delimited::{csv, spreadsheet_text, tsv};
pub use json::{json, write_json};
pub use markdown::markdown;
pub use page::html;
pub use terminal::{Terminal, terminal};

pub use crate::svg::svg;
