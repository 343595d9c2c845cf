//! Throughput on each format: parsing alone, and each full pass from files to figures.
#![allow(missing_docs, clippy::expect_used)]

use std::io;
use std::path::Path;

use active_time::{Analysis, Clock, Grouping, Scope, Settings};
use bill::{BillFold, Billing, Prices};
use confusion::{Rules, Scorer, ToolUse};
use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use declaration_cost::{Ledger, LedgerFold};
use report::export::{self, Format};
use report::time::Breakdown;
use report::tool_use::{self, View};
use session_model::{Corpus, Filter, Fold, Logs};

fn read<F: Fold>(folder: &Path, new_fold: impl Fn() -> F + Sync) -> (Corpus, Vec<F::Records>) {
    Logs::find([folder]).and_then(|logs| logs.read(new_fold)).expect("the folder holds logs")
}

fn logs(criterion: &mut Criterion) {
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let (rules, settings) = (Rules::default(), Settings::default());
    let (prices, filter) = (Prices::default(), Filter::default());
    for (name, folder) in benches::corpora(scratch.path()).expect("room for the logs") {
        let measure = || {
            let folds = || ((Scorer::new(&rules), BillFold::default()), LedgerFold::default());
            let (corpus, records) = read(&folder, folds);
            let (measured, stays): (_, Vec<_>) = records.into_iter().unzip();
            (corpus, measured, stays)
        };
        let (corpus, (scores, sizes), _) = measure();
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::BytesDecimal(corpus.intake().size.0));
        group.sampling_mode(SamplingMode::Flat).sample_size(20);

        group.bench_function("parse", |bencher| bencher.iter(|| read(&folder, || ())));
        group.bench_function("bill", |bencher| bencher.iter(|| bill::of([&folder])));
        group.bench_function("advice", |bencher| bencher.iter(|| advice::of([&folder])));
        group.bench_function("tool-cost", |bencher| {
            bencher.iter(|| {
                let (corpus, (scores, sizes), stays) = measure();
                let calls = ToolUse::new(&corpus, scores, &rules, &filter);
                let billing = Billing::new(&corpus, sizes, &prices, &filter);
                let ledger = Ledger::new(&billing, &stays, None);
                tool_use::Breakdown::new(&calls, &billing, Some(&ledger), &View::Plain)
            });
        });
        group.bench_function("active-time", |bencher| {
            bencher.iter(|| {
                let (corpus, records) = read(&folder, || Clock::new(&settings));
                let analysis = Analysis::new(&corpus, records, &settings, Scope::default());
                analysis.map(|analysis| Breakdown::new(&analysis, &Grouping::Session, 10))
            });
        });
        let calls = ToolUse::new(&corpus, scores, &rules, &filter);
        let billing = Billing::new(&corpus, sizes, &prices, &filter);
        group.bench_function("export to Parquet", |bencher| {
            bencher.iter(|| export::calls(&calls, &billing.charges(), Format::Parquet, io::sink()));
        });
        group.finish();
    }
}

criterion_group!(benches, logs);
criterion_main!(benches);
