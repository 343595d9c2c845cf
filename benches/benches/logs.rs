//! Throughput on each format: parsing alone, each full pass from files to figures, and a second run.
#![allow(missing_docs, clippy::expect_used)]

use std::io;
use std::path::Path;

use active_time::{Analysis, Clock, Grouping, Scope, Settings};
use bill::{BillFold, Billing, Prices};
use confusion::{Rules, Scorer, ToolUse};
use criterion::{BatchSize, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use declaration_cost::{Ledger, LedgerFold};
use report::export::{self, Format};
use report::time::Breakdown;
use report::tool_use::{self, View};
use session_model::{Cache, Cacheable, Corpus, Filter, Fold, Logs};
use tempfile::TempDir;

fn read<F: Fold>(folder: &Path, new_fold: impl Fn() -> F + Sync) -> (Corpus, Vec<F::Records>) {
    Logs::find([folder]).and_then(|logs| logs.read(new_fold)).expect("the folder holds logs")
}

fn read_cached<F: Cacheable>(
    folder: &Path,
    cache: &Path,
    new_fold: impl Fn() -> F + Sync,
) -> (Corpus, Vec<F::Records>) {
    let read = |logs: Logs| logs.read_cached(&Cache::new(cache), new_fold, |_| {});
    Logs::find([folder]).and_then(read).expect("the folder holds logs")
}

fn logs(criterion: &mut Criterion) {
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let (rules, settings) = (Rules::default(), Settings::default());
    let (prices, filter) = (Prices::default(), Filter::default());
    for (name, folder) in benches::corpora(scratch.path()).expect("room for the logs") {
        let folds = || ((Scorer::new(&rules), BillFold::default()), LedgerFold::default());
        let clock = || Clock::new(&settings);
        let tool_cost = |(corpus, records): (Corpus, Vec<_>)| {
            let ((scores, sizes), stays): (_, Vec<_>) = records.into_iter().unzip();
            let calls = ToolUse::new(&corpus, scores, &rules, &filter);
            let billing = Billing::new(&corpus, sizes, &prices, &filter);
            let ledger = Ledger::new(&billing, &stays, None);
            tool_use::Breakdown::new(&calls, &billing, Some(&ledger), &View::Plain)
        };
        let active_time = |(corpus, records): (Corpus, Vec<_>)| {
            let analysis = Analysis::new(&corpus, records, &settings, Scope::default());
            analysis.map(|analysis| Breakdown::new(&analysis, &Grouping::Session, 10))
        };
        let (corpus, records) = read(&folder, folds);
        let (scores, sizes) = records.into_iter().map(|(measured, _)| measured).unzip();
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::BytesDecimal(corpus.intake().size.0));
        group.sampling_mode(SamplingMode::Flat).sample_size(20);

        group.bench_function("parse", |bencher| bencher.iter(|| read(&folder, || ())));
        group.bench_function("bill", |bencher| bencher.iter(|| bill::of([&folder])));
        group.bench_function("advice", |bencher| bencher.iter(|| advice::of([&folder])));
        group.bench_function("tool-cost", |bencher| {
            bencher.iter(|| tool_cost(read(&folder, folds)))
        });
        group.bench_function("active-time", |bencher| {
            bencher.iter(|| active_time(read(&folder, clock)))
        });
        group.bench_function("tool-cost, filling the cache", |bencher| {
            let empty = || tempfile::tempdir().expect("a temporary folder");
            let run = |cache: &mut TempDir| tool_cost(read_cached(&folder, cache.path(), folds));
            bencher.iter_batched_ref(empty, run, BatchSize::PerIteration);
        });
        let cache = scratch.path().join("cache");
        _ = read_cached(&folder, &cache, folds);
        _ = read_cached(&folder, &cache, clock);
        group.bench_function("tool-cost, second run", |bencher| {
            bencher.iter(|| tool_cost(read_cached(&folder, &cache, folds)));
        });
        group.bench_function("active-time, second run", |bencher| {
            bencher.iter(|| active_time(read_cached(&folder, &cache, clock)));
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
