//! Planning, capping, storing and resuming the runs of a checked experiment.

mod activity;
mod attempt;
mod changes;
mod dispatch;
mod forbidden;
mod oversight;
mod progress;
mod records;
mod spending;
mod store;
#[cfg(test)]
mod tests;
mod trace_writer;
mod watch;
mod worker;

use std::fmt;
use std::path::Path;

use agent_host::process::Cancel;
pub use progress::{Progress, RunSummary, RunnerEvent};

use self::changes::{changed_files, changes};
use self::spending::Tariff;
use self::store::Store;
use super::error::{Error, Result};
use super::executor::{self, Executor};
use super::foresight::Foresight;
use super::prepared::{Prepared, SCRIPTED_MODEL};
use super::{Check, Experiment, RunSettings, files};
use crate::runner::plan::{self, Scheduler};
use crate::stored::{Comparison, Design, FORMAT, Manifest, Options};

/// An experiment that has passed its check and is ready to run.
pub struct Runner<'a> {
    prepared: Prepared<'a>,
    store: Store,
    manifest: Manifest,
    check: Check,
    executor: Box<dyn Executor>,
    scheduler: Scheduler,
    foresight: Foresight,
    interrupt: Cancel,
}

impl fmt::Debug for Runner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").field("manifest", &self.manifest).finish_non_exhaustive()
    }
}

impl<'a> Runner<'a> {
    /// Claims the results folder `out`, checks the experiment, and charges what a crashed session
    /// had in flight. It spends nothing. Throwing `interrupt` stops this and [`Self::run`].
    pub fn open(
        experiment: &'a Experiment,
        settings: &'a RunSettings,
        out: &Path,
        interrupt: &Cancel,
    ) -> Result<Self> {
        Self::open_with(experiment, settings, out, interrupt, |it| executor::start(it, interrupt))
    }

    fn open_with(
        experiment: &'a Experiment,
        settings: &'a RunSettings,
        out: &Path,
        interrupt: &Cancel,
        executor: impl FnOnce(&Prepared<'_>) -> Result<Box<dyn Executor>>,
    ) -> Result<Self> {
        let paid = !settings.rehearse;
        if paid && (settings.max_cost.is_none() || experiment.models(settings) == [SCRIPTED_MODEL])
        {
            return Err(Error::Uncapped);
        }
        let mut store = Store::claim(out, settings.resume)?;
        let mut prepared = Prepared::new(experiment, settings, Some(store.layout.root()))?;
        let mut executor = executor(&prepared)?;
        if paid
            && !experiment.profile().logging.cost
            && let Some(model) = prepared
                .called_models()
                .find(|model| !tariff(&prepared, model).is_known(experiment.profile()))
        {
            return Err(Error::NoPrice { host: experiment.host(), model: model.into() });
        }
        let mut design =
            prepared.design(executor.host(), store.earlier.as_ref().map(|it| &it.design));
        design.settings.extend(executor.settings());
        if let Some(earlier) = &store.earlier {
            // The files first, since a long list is cut short.
            let files = changed_files(&store.layout, &prepared.loaded);
            let changes: Vec<_> = files
                .into_iter()
                .chain(changes(earlier, &store.records, &design, settings))
                .collect();
            if !changes.is_empty() {
                return Err(Error::Changed { path: out.to_owned(), changes });
            }
            // The order decides which shard has which runs.
            design.models.clone_from(&earlier.design.models);
            design.tasks.clone_from(&earlier.design.tasks);
        }
        let check = executor.check(&prepared, interrupt)?;
        if !check.passed() {
            return Err(Error::CheckFailed(Box::new(check)));
        }
        for (arm, info) in prepared.arms.iter_mut().zip(&mut design.arms) {
            info.tools = check.tools_of(&arm.name);
            let captures = check.arms.iter().filter(|capture| capture.arm == arm.name);
            info.tool_digests = captures.flat_map(|capture| capture.tool_digests.clone()).collect();
            arm.setup.permitted.clone_from(&info.tools);
        }
        records::recover(&prepared, &mut store)?;

        let plan = plan::runs(&design, settings.repeat, settings.shard);
        let manifest = manifest(&prepared, design, plan.len(), &store);
        store.write_manifest(&manifest)?;
        if store.earlier.is_none() {
            let loaded = Some(&prepared.loaded).filter(|listing| !listing.is_empty());
            let texts = [
                (store.layout.rules(), experiment.rules_text.as_ref()),
                (store.layout.loaded(), loaded),
            ];
            for (path, text) in texts {
                match text {
                    Some(text) => files::write(&path, text)?,
                    // Left by an experiment that never started a run.
                    None => drop(std::fs::remove_file(path)),
                }
            }
        }
        let foresight = Foresight::new(&prepared, &manifest.design, &check, &plan, &store.records);
        let scheduler =
            Scheduler::new(plan, &store.records, settings.cap(), settings.concurrency as usize);
        Ok(Self {
            prepared,
            store,
            manifest,
            check,
            executor,
            scheduler,
            foresight,
            interrupt: interrupt.clone(),
        })
    }

    /// What the check found.
    pub fn check(&self) -> &Check {
        &self.check
    }

    /// The experiment, as its folder records it.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// What is planned, and what earlier sessions have done and spent.
    pub fn progress(&self) -> Progress {
        let progress = dispatch::progress(
            &self.scheduler,
            &self.store,
            &self.manifest,
            self.prepared.settings,
        );
        Progress { forecast: self.foresight.forecast(), ..progress }
    }

    /// Makes the runs that have no result yet, telling `observe` what happens.
    pub fn run(mut self, observe: impl FnMut(RunnerEvent<'_>)) -> RunSummary {
        let (halt, error) = dispatch::run(&mut self, observe);
        let progress = self.progress();
        self.manifest.spent = progress.spent;
        self.manifest.stopped = halt.as_ref().map(ToString::to_string);
        let error = error.or(self.store.write_manifest(&self.manifest).err());
        RunSummary { progress, halt, error }
    }
}

fn tariff<'a>(prepared: &'a Prepared<'_>, model: &'a str) -> Tariff<'a> {
    Tariff { prices: &prepared.experiment.prices, model, rehearsal: prepared.settings.rehearse }
}

/// Whether the cap depends on the tokens that the provider of `model` reports.
fn needs_usage(prepared: &Prepared<'_>, model: &str) -> bool {
    prepared.is_paid() && !tariff(prepared, model).is_free()
}

fn manifest(prepared: &Prepared<'_>, design: Design, planned: usize, store: &Store) -> Manifest {
    let (RunSettings { repeat, concurrency, max_cost, shard, confined, .. }, earlier) =
        (prepared.settings, store.earlier.as_ref());
    Manifest {
        format: FORMAT,
        written_by: env!("CARGO_PKG_VERSION").into(),
        started: earlier.map_or_else(jiff::Timestamp::now, |earlier| earlier.started),
        design,
        price_table: Some(bill::Prices::TABLE_DATE.into()),
        compare: prepared
            .compare
            .iter()
            .map(|pair| Comparison { a: pair.a.clone(), b: pair.b.clone() })
            .collect(),
        options: Options {
            repeat: *repeat,
            concurrency: *concurrency,
            max_cost: *max_cost,
            shard: *shard,
            confined: *confined && earlier.is_none_or(|earlier| earlier.options.confined),
        },
        sources: earlier.map_or(&prepared.sources, |earlier| &earlier.sources).clone(),
        planned: planned as u64,
        spent: store.records.iter().map(|record| record.cost).sum(),
        stopped: None,
        topped_up: earlier
            .is_some_and(|earlier| earlier.topped_up || *repeat > earlier.options.repeat),
    }
}
