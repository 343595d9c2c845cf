//! Prints what an experiment proves: `cargo run --example rule_on_runs -- RESULTS_FOLDER_OR_CSV`.

use std::io::{Write, stdout};

use ab_harness::analysis::{Results, Settings, analyse};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let analysis = analyse(&Results::load(&paths)?, &Settings::default())?;
    for pair in &analysis.comparisons {
        writeln!(stdout(), "{} against {}: {}, {} tasks", pair.a, pair.b, pair.model, pair.set)?;
        for (metric, judgement) in &pair.metrics {
            writeln!(stdout(), "  {metric}: {}", judgement.ruling.verdict)?;
        }
    }
    Ok(())
}
