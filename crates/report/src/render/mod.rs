//! One function per format.

mod delimited;
mod html;
mod json;
mod markdown;
mod terminal;
mod terminal_chart;
mod terminal_table;

pub use delimited::{csv, spreadsheet_text, tsv};
pub use html::html;
pub use json::json;
pub use markdown::markdown;
pub use terminal::{Terminal, terminal};

pub use crate::svg::svg;
