//! A checked experiment and the results folder that it has claimed.

mod accounts;
mod attempt;
mod changes;
mod dispatch;
mod progress;
mod spending;
mod store;
mod trace;
mod trespass;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use agent_host::process::Cancel;
pub use progress::{Event, Progress, Summary, Untried};

use self::changes::{changed_files, changes};
use self::spending::Tariff;
use self::store::Store;
use super::error::{Error, Result};
use super::rehearsal::Play;
use super::rig::{Rig, SCRIPTED_MODEL};
use super::{Check, Experiment, Settings, check, files};
use crate::plan::{self, Scheduler};
use crate::stored::{Comparison, FORMAT, Identity, Manifest, Options};

/// An experiment that has passed its check and is ready to run.
pub struct Session<'a> {
    rig: Rig<'a>,
    store: Store,
    manifest: Manifest,
    check: Check,
    plays: BTreeMap<String, Play>,
    scheduler: Scheduler,
    interrupt: Cancel,
}

impl fmt::Debug for Session<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("manifest", &self.manifest).finish_non_exhaustive()
    }
}

impl<'a> Session<'a> {
    /// Claims the results folder `out`, checks the experiment, and charges what a crashed session
    /// had in flight. It spends nothing. Throwing `interrupt` stops this and [`Self::run`].
    pub fn open(
        experiment: &'a Experiment,
        settings: &'a Settings,
        out: &Path,
        interrupt: &Cancel,
    ) -> Result<Self> {
        let paid = !settings.rehearse;
        if paid && (settings.max_cost.is_none() || experiment.models(settings) == [SCRIPTED_MODEL])
        {
            return Err(Error::Uncapped);
        }
        let mut store = Store::claim(out, settings.resume)?;
        let mut rig = Rig::new(experiment, settings, paid)?;
        if paid
            && !rig.agent.logs().cost
            && let Some(model) =
                rig.models.iter().find(|model| tariff(&rig, model).price(None).is_none())
        {
            return Err(Error::NoPrice { host: rig.host.name, model: model.clone() });
        }
        let mut identity = rig.identity();
        if let Some(earlier) = &store.earlier {
            // The files first, since a long list is cut short.
            let files = changed_files(&store.layout, &rig.loaded);
            let changes: Vec<_> =
                files.into_iter().chain(changes(earlier, &identity, settings)).collect();
            if !changes.is_empty() {
                return Err(Error::Changed { path: out.to_owned(), changes });
            }
            // The order decides which shard has which runs.
            identity.models.clone_from(&earlier.identity.models);
            identity.tasks.clone_from(&earlier.identity.tasks);
        }
        let (check, plays) = check::inspect(&rig, paid, interrupt)?;
        if !check.passed() {
            return Err(Error::CheckFailed(Box::new(check)));
        }
        for (arm, info) in rig.arms.iter_mut().zip(&mut identity.arms) {
            info.tools = check.tools_of(&arm.name);
            arm.setup.permitted.clone_from(&info.tools);
        }
        accounts::recover(&rig, &mut store)?;

        let plan = plan::runs(&identity, settings.repeat, settings.shard);
        let manifest = manifest(&rig, identity, plan.len(), &store);
        store.write_manifest(&manifest)?;
        if store.earlier.is_none() {
            let loaded = Some(&rig.loaded).filter(|listing| !listing.is_empty());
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
        let scheduler =
            Scheduler::new(plan, &store.records, settings.cap(), settings.concurrency as usize);
        Ok(Self { rig, store, manifest, check, plays, scheduler, interrupt: interrupt.clone() })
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
        dispatch::progress(&self.scheduler, &self.store, &self.manifest, self.rig.settings)
    }

    /// Makes the runs that have no result yet, telling `observe` what happens.
    pub fn run(mut self, observe: impl FnMut(Event<'_>)) -> Summary {
        let (halt, error) = dispatch::run(&mut self, observe);
        let progress = self.progress();
        self.manifest.spent = progress.spent;
        self.manifest.stopped = halt.as_ref().map(ToString::to_string);
        let error = error.or(self.store.write_manifest(&self.manifest).err());
        Summary {
            progress,
            halt,
            error,
            untried: Untried::find(&self.manifest, &self.store.records),
        }
    }
}

fn tariff<'a>(rig: &'a Rig<'_>, model: &'a str) -> Tariff<'a> {
    Tariff { prices: &rig.experiment.spec.prices, model, rehearsal: rig.settings.rehearse }
}

fn manifest(rig: &Rig<'_>, identity: Identity, planned: usize, store: &Store) -> Manifest {
    let (Settings { repeat, concurrency, max_cost, shard, confined, .. }, earlier) =
        (rig.settings, store.earlier.as_ref());
    Manifest {
        format: FORMAT,
        written_by: env!("CARGO_PKG_VERSION").into(),
        started: earlier.map_or_else(jiff::Timestamp::now, |earlier| earlier.started),
        identity,
        compare: rig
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
        sources: earlier.map_or(&rig.sources, |earlier| &earlier.sources).clone(),
        planned: planned as u64,
        spent: store.records.iter().map(|record| record.cost).sum(),
        stopped: None,
        topped_up: earlier
            .is_some_and(|earlier| earlier.topped_up || *repeat > earlier.options.repeat),
    }
}
