//! Copies of the code that arms load, taken at the start and kept outside the checkout.
//!
//! An extension imports its neighbours and its `node_modules`, so what is copied is its whole
//! project. An edit to the checkout then changes no later run, and no path in a prompt or an error
//! message leads a model back there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::DirEntry;

use crate::runner::error::{Attempting, Error, Result};
use crate::runner::experiment::toml_file::resolve;
use crate::runner::files::Content;
use crate::runner::{Experiment, files, git};
use crate::stored::{Checkout, Layout};

/// A project this large holds more than code.
const LARGEST: u64 = 4 << 30;
/// Logs and reports that the user may save beside the code between two sessions.
const OUTPUT_ENDINGS: [&str; 6] = ["log", "out", "html", "csv", "tsv", "svg"];
/// What an interpreter may import from anywhere in a project.
const CODE_ENDINGS: [&str; 14] =
    ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "py", "rb", "sh", "wasm", "node", "so"];
const INSTALLED: [&str; 3] = ["node_modules", "__pycache__", ".venv"];
const PACKAGE_MARKERS: [&str; 5] =
    ["package.json", "pyproject.toml", "Cargo.toml", "go.mod", ".claude-plugin"];

pub(super) struct Snapshots<'a> {
    experiment: &'a Experiment,
    store: PathBuf,
    /// The copy of each project.
    copies: BTreeMap<PathBuf, PathBuf>,
    package_digests: BTreeMap<PathBuf, String>,
    /// The digests of what has been taken since [`Self::digest`] was last called.
    taken: Vec<String>,
    /// The files behind those digests, and all other code in the copies.
    loaded: BTreeMap<PathBuf, Content>,
}

impl<'a> Snapshots<'a> {
    pub(super) fn new(experiment: &'a Experiment, store: PathBuf) -> Self {
        let (copies, package_digests, loaded) = Default::default();
        Self { experiment, store, copies, package_digests, loaded, taken: Vec::new() }
    }

    /// Where to load `written` from. A name such as `builtin:x` is the host's own affair.
    pub(super) fn required(&mut self, written: &str) -> Result<PathBuf> {
        match resolve(&self.experiment.folder, written) {
            path if path.exists() => self.take(&path),
            _ if written.contains(':') => Ok(written.into()),
            _ => Err(Error::invalid(&self.experiment.file, format!("{written} does not exist"))),
        }
    }

    /// A command line, with each word that names a file or a `./folder` of the user's project
    /// turned to its copy. A lone `.` stays, and means the workspace.
    pub(super) fn words(&mut self, words: &[String]) -> Result<Vec<String>> {
        let respell = |word: &String| match word.split_once('=') {
            Some((flag, value)) if flag.starts_with('-') => {
                Ok(format!("{flag}={}", self.word(value)?))
            }
            _ => self.word(word),
        };
        words.iter().map(respell).collect()
    }

    fn word(&mut self, word: &str) -> Result<String> {
        let Experiment { folder, protected, .. } = self.experiment;
        // A link to a program elsewhere, as a virtual environment has, keeps its own name.
        let written = Path::new(word);
        let path = match (written.parent(), written.file_name()) {
            (Some(parent), Some(name)) => resolve(folder, parent).join(name),
            _ => resolve(folder, written),
        };
        let is_named = path.is_file() || (path.is_dir() && word.contains('/') && word != "./");
        let is_ours = protected.iter().chain([folder]).any(|root| path.starts_with(root));
        match is_named && (is_ours || word.starts_with('.')) {
            true => Ok(self.take(&path)?.to_string_lossy().into_owned()),
            false if is_named && word.starts_with('~') => Ok(path.to_string_lossy().into_owned()),
            false => Ok(word.to_owned()),
        }
    }

    /// A hash of the code taken since the last call.
    pub(super) fn digest(&mut self) -> String {
        files::digest(self.taken.drain(..))
    }

    /// A line for each source file, with its hash first.
    pub(super) fn listing(&self) -> String {
        self.loaded
            .iter()
            .map(|(path, file)| format!("{:032x} {}\n", file.hash, path.display()))
            .collect()
    }

    /// The projects that were copied.
    pub(super) fn sources(&self) -> Vec<Checkout> {
        self.copies.keys().map(|project| git::describe(project)).collect()
    }

    fn take(&mut self, path: &Path) -> Result<PathBuf> {
        let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let is_project = |root: &&Path| !git::is_general_folder(root);
        let checkout = git::checkout_of(folder).filter(is_project);
        let is_package = |root: &&Path| PACKAGE_MARKERS.iter().any(|name| root.join(name).exists());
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
            if project.is_dir() {
                self.note_loaded(project, self.code_in(project)?);
            }
        }
        let relative = path.strip_prefix(project).unwrap_or(path);
        let copy: PathBuf = self.copies[project].join(relative).components().collect();
        if copy.symlink_metadata().is_err() {
            // It lies in a build cache, as a compiled server does.
            self.copy(path, &copy)?;
        }
        if path.is_file() {
            let content = Content::read(path)?;
            self.taken.push(format!("{:x}", content.hash));
            self.loaded.insert(path.to_owned(), content);
        }
        let package = package.or(checkout).unwrap_or(alone);
        if package.is_dir() && !self.package_digests.contains_key(package) {
            let sources = self.sources_in(package)?;
            self.package_digests.insert(package.to_owned(), files::digest_of(&sources));
            self.note_loaded(package, sources);
        }
        self.taken.extend(self.package_digests.get(package).cloned());
        Ok(copy)
    }

    fn note_loaded(&mut self, root: &Path, files: BTreeMap<PathBuf, Content>) {
        self.loaded.extend(files.into_iter().map(|(name, file)| (root.join(name), file)));
    }

    fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        if from.is_file() {
            let parents = to.parent().map_or(Ok(()), std::fs::create_dir_all);
            return parents.and_then(|()| std::fs::copy(from, to)).map(drop).trying_to("write", to);
        }
        let mut size = 0;
        let entries = files::walk(from, |entry| {
            size += entry.metadata().map_or(0, |metadata| metadata.len());
            size <= LARGEST && self.is_loadable(entry)
        })?;
        if size > LARGEST {
            let problem =
                "an arm loads from this folder, which is over 4 GiB and too large to copy";
            return Err(Error::invalid(from, problem));
        }
        files::copy_entries(&entries, from, to)?;
        // A linked dependency beside the project would be out of a relative link's reach.
        for (name, link) in entries.iter().filter(|(_, entry)| entry.path_is_symlink()) {
            if let Some(target) =
                link.path().canonicalize().ok().filter(|_| !to.join(name).exists())
            {
                let copy = to.join(name);
                std::fs::remove_file(&copy)
                    .and_then(|()| std::os::unix::fs::symlink(target, &copy))
                    .trying_to("link", &copy)?;
            }
        }
        Ok(())
    }

    /// Every script and library, built and installed ones included.
    fn code_in(&self, project: &Path) -> Result<BTreeMap<PathBuf, Content>> {
        let code = files::list(project, |entry| {
            self.is_loadable(entry) && (entry.file_type().is_dir() || ends_in(entry, &CODE_ENDINGS))
        })?;
        files::contents(project, code)
    }

    /// The sources only, so that two machines agree whatever they have installed or built.
    fn sources_in(&self, package: &Path) -> Result<BTreeMap<PathBuf, Content>> {
        let mut sources = files::list(package, |entry| {
            let is_installed = INSTALLED.iter().any(|&name| entry.file_name() == name);
            self.is_loadable(entry) && !ends_in(entry, &OUTPUT_ENDINGS) && !is_installed
        })?;
        if git::checkout_of(package).is_some() {
            let visible: std::collections::HashSet<_> =
                git::visible_files(package)?.into_iter().collect();
            sources.retain(|file| {
                visible.is_empty() || file.ancestors().any(|part| visible.contains(part))
            });
        }
        files::contents(package, sources)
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

fn ends_in(entry: &DirEntry, endings: &[&str]) -> bool {
    entry.path().extension().is_some_and(|end| endings.iter().any(|&ending| end == ending))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_is_copied_whether_it_is_a_word_or_a_flags_value() {
        let (project, store) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::create_dir_all(project.path().join("tasks/one/tree")).unwrap();
        for (name, text) in [
            ("tool-ab.toml", "tasks = ['tasks']\nhost.name = 'pi'\narm = [{ name = 'a' }]"),
            ("tasks/one/instruction.md", "Go."),
            ("tasks/one/check.sh", "false"),
            ("server.json", "{}"),
        ] {
            fs::write(project.path().join(name), text).unwrap();
        }
        let experiment = Experiment::load(&project.path().join("tool-ab.toml")).unwrap();
        let written = ["server.json", "--config=./server.json", "--root=."].map(String::from);
        let words = Snapshots::new(&experiment, store.path().into()).words(&written).unwrap();

        assert!(Path::new(&words[0]).starts_with(store.path()));
        assert_eq!(words[1..], [format!("--config={}", words[0]), "--root=.".into()]);
    }
}
