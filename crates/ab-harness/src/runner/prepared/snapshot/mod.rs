//! Copies of the code that arms load, taken at the start and kept outside the checkout.
//!
//! An extension imports its neighbours and its `node_modules`, so what is copied is its whole
//! project. An edit to the checkout then changes no later run, and no path in a prompt or an error
//! message leads a model back there.

mod loaded;
mod named;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use agent_host::Profile;
use walkdir::DirEntry;

use super::copy;
use super::revision::Revisions;
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::files::Content;
use crate::runner::{Experiment, files, git};
use crate::stored::{Checkout, Layout};

pub(super) const INSTALLED: [&str; 3] = ["node_modules", "__pycache__", ".venv"];
const PACKAGE_MARKERS: [&str; 4] = ["package.json", "pyproject.toml", "Cargo.toml", "go.mod"];

pub(super) struct Snapshots<'a> {
    experiment: &'a Experiment,
    store: PathBuf,
    /// The copy of each project.
    copies: BTreeMap<PathBuf, PathBuf>,
    taken: Taken,
    /// While this is set, code is taken as it was at that revision.
    pub(super) revision: Option<String>,
    revisions: Revisions<'a>,
    /// The files that the arms' code leads to.
    reached: BTreeSet<PathBuf>,
    /// The sources and the code among them, and all installed code.
    loaded: BTreeMap<PathBuf, Content>,
}

/// What one arm has taken.
#[derive(Default)]
pub(super) struct Taken {
    pub(super) copies: Vec<PathBuf>,
    pub(super) environments: Vec<PathBuf>,
    /// Of the sources that it loads.
    pub(super) loaded_hashes: Vec<String>,
    /// Of all sources in their packages.
    pub(super) package_hashes: Vec<String>,
    /// Whether any of it comes from a revision.
    pub(super) has_revision: bool,
}

impl Taken {
    pub(super) fn add_hash(&mut self, hash: String) {
        self.loaded_hashes.push(hash.clone());
        self.package_hashes.push(hash);
    }
}

impl<'a> Snapshots<'a> {
    pub(super) fn new(experiment: &'a Experiment, store: PathBuf) -> Self {
        let (copies, taken, reached, loaded) = Default::default();
        let revisions = Revisions::new(experiment, store.join("revisions"));
        Self { experiment, store, copies, taken, revision: None, revisions, reached, loaded }
    }

    /// A copy of `folder` without its project. Folders that are alike share one.
    pub(super) fn alone(&mut self, folder: &Path) -> Result<PathBuf> {
        let contents = files::contents(folder, files::list(folder, |it| self.is_loadable(it))?)?;
        let digest = files::digest_of(&contents);
        let copy = self.store.join(&digest).join(folder.file_name().unwrap_or_default());
        if !copy.exists() {
            self.copy(folder, &copy)?;
        }
        self.loaded.extend(contents.into_iter().map(|(name, file)| (folder.join(name), file)));
        self.taken.add_hash(digest);
        self.taken.copies.push(copy.clone());
        Ok(copy)
    }

    /// Where to run the program at `path` from. One outside the user's project stays where it is.
    pub(super) fn program(&mut self, path: &Path) -> Result<PathBuf> {
        if self.is_ours(path) {
            return self.take(path, None);
        }
        self.note_file(path).map(|()| path.to_owned())
    }

    /// Whether anything since the last [`Self::taken`] came from a revision.
    pub(super) fn has_revision(&self) -> bool {
        self.taken.has_revision
    }

    /// The copy of `path` at the revision, if one is set and a checkout had that path then.
    fn at_revision(&mut self, path: &Path, parts: Option<&[&str]>) -> Result<Option<PathBuf>> {
        let Some(revision) = &self.revision else { return Ok(None) };
        self.revisions.take(path, revision, parts, &mut self.taken)
    }

    fn is_ours(&self, path: &Path) -> bool {
        let Experiment { folder, protected, .. } = self.experiment;
        protected.iter().chain([folder]).any(|root| path.starts_with(root))
    }

    /// What has been taken since the last call.
    pub(super) fn taken(&mut self) -> Taken {
        std::mem::take(&mut self.taken)
    }

    /// A run can read its arm's copy. Where a task starts from an earlier state of the same files,
    /// the copy holds its answer, and so keeps only the sources that are loaded.
    pub(super) fn remove_answers(&self) -> Result<()> {
        let tasks = self.experiment.tasks.iter().filter(|task| task.differs_from_origin());
        let origins: BTreeSet<_> = tasks.map(|task| task.origin()).collect();
        for (project, copy) in self.copies.iter().filter(|(project, _)| project.is_dir()) {
            for name in files::list(copy, |entry| !is_installed(entry.file_name()))? {
                let file = project.join(&name);
                let may_tell = file.ancestors().any(|folder| origins.contains(folder));
                if may_tell && !self.reached.contains(&file) {
                    std::fs::remove_file(copy.join(&name)).trying_to("clear", copy)?;
                }
            }
        }
        self.revisions.remove_answers(&origins)
    }

    /// The projects that were copied.
    pub(super) fn sources(&self) -> Vec<Checkout> {
        self.copies.keys().map(|project| git::describe(project)).collect()
    }

    /// `parts` are the names that a host loads from `path`, if it is the folder of an extension.
    fn take(&mut self, path: &Path, parts: Option<&[&str]>) -> Result<PathBuf> {
        if let Some(revision) = &self.revision
            && git::checkout_of(path).is_some()
            && !path.iter().any(is_installed)
        {
            let problem = format!("git has no such path at the revision `{revision}`");
            return Err(Error::invalid(path, problem));
        }
        let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let is_project = |root: &&Path| !git::is_general_folder(root);
        let checkout = git::checkout_of(folder).filter(is_project);
        let is_package = |root: &&Path| {
            let of_hosts = Profile::all().filter_map(|profile| profile.tools.extension_marker);
            of_hosts.chain(PACKAGE_MARKERS).any(|name| root.join(name).exists())
        };
        let inside_checkout = |root: &&Path| checkout.is_none_or(|top| root.starts_with(top));
        let package =
            folder.ancestors().take_while(is_project).take_while(inside_checkout).find(is_package);
        // An installed package finds its dependencies beside it.
        let installed = folder.ancestors().filter(|root| root.ends_with("node_modules")).last();
        let alone = Some(folder).filter(is_project).unwrap_or(path);
        let project = checkout.or(installed).or(package).unwrap_or(alone);

        if !self.copies.contains_key(project) {
            let name = project.file_name().unwrap_or("project".as_ref());
            let copy = self.store.join(self.copies.len().to_string()).join(name);
            self.copy(project, &copy)?;
            self.copies.insert(project.to_owned(), copy);
        }
        let relative = path.strip_prefix(project).unwrap_or(path);
        let copy: PathBuf = self.copies[project].join(relative).components().collect();
        if copy.symlink_metadata().is_err() {
            // It lies in a build cache, as a compiled server does.
            self.copy(path, &copy)?;
        }
        self.taken.copies.push(self.copies[project].clone());
        if path.is_file() {
            self.note_file(path)?;
        }
        if project.is_dir() {
            self.note_loaded(project, package.or(checkout).unwrap_or(alone), path, parts)?;
        }
        Ok(copy)
    }

    fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        copy::project(from, to, |entry| self.is_loadable(entry))
    }

    /// Leaves out the experiment itself, its results, and folders that call themselves caches.
    fn is_loadable(&self, entry: &DirEntry) -> bool {
        let path = entry.path();
        if !entry.file_type().is_dir() {
            return path != self.experiment.file;
        }
        let is_cache = path.join("CACHEDIR.TAG").exists() && !path.join("pyvenv.cfg").exists();
        let is_task = self.experiment.tasks.iter().any(|task| task.folder == path);
        let is_scratch = self.store.starts_with(path) || crate::runner::scratch::is_scratch(path);
        !(is_cache || is_task || is_scratch || Layout::new(path).is_in_use())
    }
}

pub(super) fn is_installed(name: &OsStr) -> bool {
    INSTALLED.iter().any(|&folder| name == folder)
}
