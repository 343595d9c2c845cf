//! Copies of the code that arms load, as it was at a git revision.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::snapshot::{INSTALLED, Taken, is_installed};
use super::{copy, reach};
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::task::is_task_folder;
use crate::runner::{Experiment, files, git};
use crate::stored::Layout;

pub(super) struct Revisions<'a> {
    experiment: &'a Experiment,
    store: PathBuf,
    /// The copy of each checkout at each revision.
    copies: BTreeMap<(PathBuf, String), PathBuf>,
    /// The files of the copies that the arms' code leads to.
    reached: BTreeSet<PathBuf>,
}

impl<'a> Revisions<'a> {
    pub(super) fn new(experiment: &'a Experiment, store: PathBuf) -> Self {
        Self { experiment, store, copies: BTreeMap::new(), reached: BTreeSet::new() }
    }

    /// The copy of `path` at `revision`, if a checkout had it then. Git keeps no installed
    /// packages, so those are today's.
    pub(super) fn take(
        &mut self,
        path: &Path,
        revision: &str,
        parts: Option<&[&str]>,
        taken: &mut Taken,
    ) -> Result<Option<PathBuf>> {
        let checkout = git::checkout_of(path).filter(|_| !path.iter().any(is_installed));
        let Some(checkout) = checkout else { return Ok(None) };
        let root = self.copy_of(checkout, revision)?;
        let in_copy = |path: &Path| -> PathBuf {
            root.join(path.strip_prefix(checkout).unwrap_or(path)).components().collect()
        };
        let entry = in_copy(path);
        if !entry.exists() {
            return Ok(None);
        }
        let above = path.ancestors().take_while(|folder| folder.starts_with(checkout));
        for packages in above.flat_map(|folder| INSTALLED.map(|name| folder.join(name))) {
            if packages.is_dir() && !in_copy(&packages).exists() {
                copy::project(&packages, &in_copy(&packages), |_| true)?;
            }
            if packages.join("pyvenv.cfg").exists() {
                taken.environments.push(packages);
            }
        }
        let sources = files::list(&root, |entry| !is_installed(entry.file_name()))?;
        let reached = reach::from(&entry, parts, sources.iter().map(|it| root.join(it)).collect());
        let loaded = sources.into_iter().filter(|name| reached.contains(&root.join(name)));
        taken.add_hash(files::digest_of(&files::contents(&root, loaded.collect())?));
        taken.copies.push(root);
        taken.has_revision = true;
        self.reached.extend(reached);
        Ok(Some(entry))
    }

    /// Keeps only what is loaded of the sources below `origins`, since they may hold an answer.
    pub(super) fn remove_answers(&self, origins: &BTreeSet<&Path>) -> Result<()> {
        for ((checkout, _), copy) in &self.copies {
            for name in files::list(copy, |entry| !is_installed(entry.file_name()))? {
                let may_tell = checkout.join(&name).ancestors().any(|it| origins.contains(it));
                if may_tell && !self.reached.contains(&copy.join(&name)) {
                    std::fs::remove_file(copy.join(name)).trying_to("clear", copy)?;
                }
            }
        }
        Ok(())
    }

    fn copy_of(&mut self, checkout: &Path, revision: &str) -> Result<PathBuf> {
        let key = (checkout.to_owned(), revision.to_owned());
        if let Some(copy) = self.copies.get(&key) {
            return Ok(copy.clone());
        }
        let place = self.store.join(self.copies.len().to_string());
        let exported = place.join("exported");
        git::export(checkout, revision, &exported).map_err(|error| {
            let problem = format!("the revision `{revision}` cannot be read: {error}");
            Error::invalid(&self.experiment.file, problem)
        })?;
        let copy = place.join("files").join(checkout.file_name().unwrap_or_default());
        files::copy_tree(&exported, &copy, |entry| {
            let path = entry.path();
            let today = checkout.join(path.strip_prefix(&exported).unwrap_or(path));
            let is_task = self.experiment.tasks.iter().any(|task| task.folder == today);
            let tells = is_task || is_task_folder(path) || Layout::new(path).is_in_use();
            !tells && today != self.experiment.file
        })?;
        files::remove_tree(&exported);
        self.copies.insert(key, copy.clone());
        Ok(copy)
    }
}
