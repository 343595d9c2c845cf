//! Adds up one column of a table: `cargo run --example sum_column -- runs.csv cost`.

use std::error::Error;
use std::io::{Write, stdout};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [path, column] = arguments.as_slice() else {
        return Err("usage: sum_column FILE COLUMN".into());
    };
    let mut sum = 0.0;
    for row in sheet::Sheet::open(path, &[column])?.rows() {
        sum += row.number(column)?.unwrap_or(0.0);
    }
    Ok(writeln!(stdout(), "{sum}")?)
}
