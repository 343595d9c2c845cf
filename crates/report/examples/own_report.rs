//! Lays out a report of your own as a page: `cargo run --example own_report > page.html`.

use std::io::{Write, stdout};

use report::chart::{Bars, Chart, Ink, Plot, Series};
use report::{Cell, Column, Document, Table, Unit, render};

fn main() -> std::io::Result<()> {
    let tools: [(&str, u64, u64); 3] = [("bash", 412, 37), ("read", 388, 4), ("edit", 151, 19)];

    let mut table = Table::new([
        Column::new("tool").essential(),
        Column::new("calls"),
        Column::new("error rate").define("Results marked as failed, as a share of calls."),
    ]);
    let mut rows = Vec::new();
    for (tool, calls, errors) in tools {
        table.row([tool.into(), calls.into(), Cell::share(errors, calls)]);
        rows.push((tool.to_owned(), vec![(calls - errors) as f64, errors as f64]));
    }
    let series = vec![Series::new("worked", Ink::Blue), Series::new("failed", Ink::Red)];
    let bars = Bars { unit: Unit::Count, series, rows, normalized: false };

    let mut document = Document::new("This week's tools");
    document
        .finding("edit fails most often: one call in eight.")
        .chart(Chart::new("outcomes", "Outcomes", "Each bar is a tool's calls.", Plot::Bars(bars)))
        .main_table(table);
    stdout().write_all(render::html(&document).as_bytes())
}
