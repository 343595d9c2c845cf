//! Copies of tasks, taken at the start so that later edits cannot reach a running experiment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::baseline::Baseline;
use super::harbor::HARBOR_TESTS;
use super::{
    CHECK_SCRIPT, EXPECTED, FrozenImage, INSTRUCTION, SETTINGS, Shell, Start, TREE, Task,
    is_task_folder,
};
use crate::runner::error::{Attempting, Error, Result};
use crate::runner::{files, git};
use crate::stored::{Layout, TaskInfo};

pub(crate) const SOLUTION_SCRIPT: &str = "solution.sh";
const HARBOR_SOLUTION: &str = "solution/solve.sh";

/// A task whose files have been copied.
#[derive(Debug)]
pub(crate) struct FrozenTask {
    pub(crate) task: Task,
    /// The copy of its folder.
    pub(crate) material: PathBuf,
    pub(super) tree: Arc<Tree>,
    image: Option<FrozenImage>,
    digest: String,
}

/// A starting tree, which tasks may share.
#[derive(Debug)]
pub(super) struct Tree {
    pub(super) files: PathBuf,
    pub(super) baseline: Baseline,
    digest: String,
}

impl FrozenTask {
    /// Copies `tasks` into the folder `store`. No starting tree keeps the `answers`.
    pub(crate) fn all(
        tasks: &[&Task],
        answers: &[&PathBuf],
        store: &Path,
        shell: &Shell,
    ) -> Result<Vec<Self>> {
        let mut trees: BTreeMap<&Start, Arc<Tree>> = BTreeMap::new();
        let mut frozen = Vec::new();
        for &task in tasks {
            if !trees.contains_key(&task.start) {
                let place = store.join("trees").join(trees.len().to_string());
                let tree = Tree::freeze(&task.start, answers, &place, shell)
                    .map_err(|error| Error::invalid(&task.folder, Error::with_causes(&error)))?;
                trees.insert(&task.start, tree.into());
            }
            let material = store.join("tasks").join(&task.id);
            let image =
                task.image.as_ref().map(|image| image.freeze(answers, store)).transpose()?;
            frozen.push(Self::new(task, material, Arc::clone(&trees[&task.start]), image)?);
        }
        Ok(frozen)
    }

    fn new(
        task: &Task,
        material: PathBuf,
        tree: Arc<Tree>,
        image: Option<FrozenImage>,
    ) -> Result<Self> {
        // What these say goes into the digest below, so that a comment in them can change.
        let is_read =
            |name: &std::ffi::OsStr| [TREE, INSTRUCTION, SETTINGS].iter().any(|&n| name == n);
        let is_kept =
            |e: &walkdir::DirEntry| task.is_harbors() || e.depth() > 1 || !is_read(e.file_name());
        files::copy_tree(&task.folder, &material, is_kept)?;
        let harbors = [SETTINGS, INSTRUCTION, HARBOR_TESTS, HARBOR_SOLUTION];
        for name in if task.is_harbors() { &harbors[..] } else { &[CHECK_SCRIPT, SOLUTION_SCRIPT] }
        {
            let script = material.join(name);
            // A shell cannot run a script with CRLF line ends or a BOM.
            if script.is_file() {
                let text = files::read_text(&task.folder.join(name))?;
                std::fs::remove_file(&script).ok();
                files::write(&script, text)?;
            }
        }
        let command = match &task.checker {
            super::Checker::Command(command) => command,
            _ => "",
        };
        // Only where a task has them, so that the digests stored for other tasks stand.
        let install = task.install.iter().map(|command| format!("install {command}"));
        let images = image.iter().map(|image| format!("image {}", image.digest));
        let needs: Vec<_> =
            install.chain(images).chain(task.env.iter().map(|(k, v)| format!("{k}={v}"))).collect();
        let digest = files::digest(
            [
                task.instruction.as_str(),
                &tree.digest,
                &files::digest_of(&files::all_contents(&material)?),
                task.setup.as_deref().unwrap_or_default(),
                command,
                &format!("{} {}", task.git, task.check_timeout.as_secs()),
            ]
            .into_iter()
            .chain(needs.iter().map(String::as_str)),
        );
        Ok(Self { task: task.clone(), material, tree, image, digest })
    }

    pub(crate) fn info(&self) -> TaskInfo {
        TaskInfo {
            id: self.task.id.clone(),
            set: self.task.set.clone(),
            digest: self.digest.clone(),
        }
    }

    /// The task of Harbor's whose environment it runs in, if not the experiment's image.
    pub(crate) fn harbor_folder(&self) -> Option<&PathBuf> {
        let own = Some(&self.material).filter(|_| self.task.is_harbors());
        own.or(self.image.as_ref().map(|image| &image.folder))
    }

    /// The folder of its solution, if it is a task of Harbor's and has one.
    pub(crate) fn harbor_solution(&self) -> Option<PathBuf> {
        let script = self.material.join(HARBOR_SOLUTION);
        script.parent().filter(|_| self.task.is_harbors() && script.is_file()).map(Into::into)
    }

    pub(super) fn expected(&self) -> PathBuf {
        self.material.join(EXPECTED)
    }
}

impl Tree {
    fn freeze(start: &Start, answers: &[&PathBuf], place: &Path, shell: &Shell) -> Result<Self> {
        let exported = place.join("exported");
        let (source, original) = match start {
            Start::Folder(folder) => (folder, folder),
            Start::Revision { checkout, revision } => {
                git::export(checkout, revision, &exported)?;
                (&exported, checkout)
            }
            Start::Image => {
                std::fs::create_dir_all(&exported).trying_to("create", &exported)?;
                (&exported, &exported)
            }
        };
        // An old revision may have its tasks elsewhere, or only parts of today's.
        let known: Vec<_> = answers
            .iter()
            .filter_map(|path| Some(source.join(path.strip_prefix(original).ok()?)))
            .collect();
        let tells = |entry: &walkdir::DirEntry| {
            let path = entry.path();
            known.iter().any(|known| known == path)
                || entry.file_type().is_dir()
                    && (is_task_folder(path) || Layout::new(path).is_in_use())
        };
        let tree = place.join("files");
        files::copy_tree(source, &tree, |entry| !tells(entry))?;
        files::remove_tree(&exported);
        Ok(Self {
            digest: files::digest_of(&files::all_contents(&tree)?),
            baseline: Baseline::commit(&tree, &place.join("git"), shell)?,
            files: tree,
        })
    }
}
