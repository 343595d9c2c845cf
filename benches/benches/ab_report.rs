//! `tool-ab report`, from a CSV's bytes to the printed report.

use std::fmt::Write;
use std::hint::black_box;

use ab_harness::analysis::{Error, Results, Settings, analyse};
use criterion::Criterion;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use report::render::{self, Terminal};

const ARMS: u32 = 4;

/// Runs in which every judged metric varies, which is the most work.
fn runs(tasks: u32, models: u32, repeats: u32) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut csv = "set,task,model,arm,repeat,pass,input_tokens,cost,errors,rejected,redundant,calls_before_touch\n".to_owned();
    for run in 0..tasks * models * ARMS * repeats {
        let (task, model) = (run % tasks, run / tasks % models);
        let (arm, repeat) = (run / tasks / models % ARMS, run / tasks / models / ARMS);
        let (pass, tokens) =
            (u8::from(random.random_bool(0.9)), random.random_range(20_000..90_000));
        let cost = f64::from(tokens) * random.random_range(4e-7..9e-7);
        let counts = [0; 4].map(|_| random.random_range(0..3).to_string()).join(",");
        let _ = writeln!(
            csv,
            "locate,t{task},m{model},a{arm},{repeat},{pass},{tokens},{cost:.6},{counts}"
        );
    }
    csv
}

/// Rules on all six pairs of arms.
fn report_on(csv: &str) -> Result<String, Error> {
    let analysis = analyse(&Results::read_csv("runs.csv", csv.as_bytes())?, &Settings::default())?;
    Ok(render::terminal(&report::ab::document(&analysis), Terminal::of_width(160)))
}

fn main() -> Result<(), Error> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (name, csv) in [
        ("13 tasks, 2 models, 2 repeats", runs(13, 2, 2)),
        // The most tasks for which every swap is tried.
        ("20 tasks, 2 repeats", runs(20, 1, 2)),
        ("500 tasks, 5 repeats", runs(500, 1, 5)),
    ] {
        report_on(&csv)?;
        criterion.bench_function(&format!("ab_report/{name}"), |bencher| {
            bencher.iter(|| report_on(black_box(&csv)))
        });
    }
    criterion.final_summary();
    Ok(())
}
