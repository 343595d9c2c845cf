//! Remembering which tasks have been proven.

use std::fs;
use std::path::PathBuf;

use super::{FrozenTask, Shell};
use crate::runner::files;

/// The note that a checker refused the untouched tree and accepted the solution.
///
/// It is named by all that the task holds and by the surroundings that it ran in. A cache that
/// cannot be written only costs another proof.
pub(crate) struct ProofNote(Option<PathBuf>);

impl ProofNote {
    pub(crate) fn of(task: &FrozenTask, shell: &Shell) -> Self {
        // A folder on `PATH` changes when a program is installed there, or removed.
        let programs = shell.env.get("PATH").into_iter().flat_map(std::env::split_paths);
        let changed: Vec<_> = programs.map(|it| it.metadata().ok()?.modified().ok()).collect();
        Self::within(task, &format!("{:?} {:?} {changed:?}", shell.env, shell.confined))
    }

    /// The note for the `surroundings` that this text stands for.
    pub(crate) fn within(task: &FrozenTask, surroundings: &str) -> Self {
        let name = files::digest([&task.info().digest, surroundings]);
        Self(files::cache_folder().ok().map(|cache| cache.join("proofs").join(name)))
    }

    pub(crate) fn exists(&self) -> bool {
        self.0.as_ref().is_some_and(|note| note.exists())
    }

    pub(crate) fn set(&self, is_proven: bool) {
        match &self.0 {
            Some(note) if is_proven => drop(files::write(note, "")),
            Some(note) => drop(fs::remove_file(note)),
            None => {}
        }
    }
}
