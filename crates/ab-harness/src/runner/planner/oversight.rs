//! Watching for what the executor cannot keep a run from doing.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::runner::Guard;
use crate::runner::error::Result;
use crate::runner::executor::Protection;
use crate::runner::prepared::Prepared;
use crate::runner::read_watch::ReadWatch;

pub(super) struct Oversight {
    protection: Protection,
    guard: Mutex<Guard>,
    pub(super) reads: ReadWatch,
    /// The trees that the guard reads.
    roots: Vec<PathBuf>,
    /// The copies that later runs start from.
    material: PathBuf,
}

/// What has happened to the files since the last look.
#[derive(Default)]
pub(super) struct Touched {
    pub(super) changed_by_user: Vec<PathBuf>,
    /// What a run in flight may have changed.
    pub(super) changed: Vec<PathBuf>,
    /// The answers that a run may have read.
    pub(super) read: Vec<PathBuf>,
}

impl Oversight {
    pub(super) fn new(
        prepared: &Prepared<'_>,
        protection: Protection,
        results: &Path,
    ) -> Result<Self> {
        let (experiment, material) = (prepared.experiment, prepared.material.path().to_owned());
        let mut roots = experiment.protected.clone();
        roots.extend((protection != Protection::Full).then(|| material.clone()));
        let open = experiment.writable.iter().cloned().chain([results.to_owned()]);
        let guard = Mutex::new(Guard::new(roots.clone(), open.collect())?);
        let tasks = prepared.tasks.iter().filter(|_| protection == Protection::None);
        let reads = ReadWatch::new(tasks.flat_map(|task| [&*task.material, &task.task.folder]))?;
        Ok(Self { protection, guard, reads, roots, material })
    }

    /// Looks, and gives `report` what it saw before any later look can overtake it.
    pub(super) fn look(&self, report: impl FnOnce(Result<Touched>)) {
        let mut guard = self.guard.lock().unwrap_or_else(PoisonError::into_inner);
        let changes = self.reads.excusing(&self.roots, || guard.changes());
        let could_be_a_runs = |file: &PathBuf| match self.protection {
            Protection::None => true,
            Protection::Contents => {
                file.starts_with(&self.material) || guard.new_modes().contains(file)
            }
            Protection::Full => false,
        };
        report(changes.map(|changes| {
            let (changed, changed_by_user) = changes.into_iter().partition(could_be_a_runs);
            Touched { changed_by_user, changed, read: self.reads.opened() }
        }));
    }
}
