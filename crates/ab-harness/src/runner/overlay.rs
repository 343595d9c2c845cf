//! An arm's files, laid over a workspace.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::runner::error::{Attempting, Result};
use crate::runner::files::{self, Content};

type Contents = BTreeMap<PathBuf, Content>;

/// What was laid, and what lay there before.
#[derive(Debug, Default)]
pub(crate) struct Overlay {
    laid: Contents,
    covered: Contents,
}

impl Overlay {
    /// Copies the folder `from` over `tree`.
    pub(crate) fn lay(from: &Path, tree: &Path) -> Result<Self> {
        let (entries, names) = (files::walk(from, |_| true)?, files::list(from, |_| true)?);
        let present = names.iter().filter(|name| !tree.join(name).is_dir());
        let covered = files::contents(tree, present.cloned().collect())?;
        for (name, entry) in &entries {
            // Nothing is written through a link, which may lead out of the workspace.
            let place = tree.join(name);
            let is_inner_folder =
                place.is_dir() && place.canonicalize().is_ok_and(|it| it.starts_with(tree));
            if place.symlink_metadata().is_ok() && !(entry.file_type().is_dir() && is_inner_folder)
            {
                fs::remove_file(&place).trying_to("replace", &place)?;
            }
        }
        files::copy_entries(&entries, from, tree)?;
        Ok(Self { laid: files::contents(tree, names)?, covered })
    }

    /// `found` as it would be had nothing been laid, but for the files that have changed since.
    pub(crate) fn undo(&self, mut found: Contents) -> Contents {
        for (name, laid) in &self.laid {
            if found.get(name).is_some_and(|file| file.hash == laid.hash) {
                found.remove(name);
                found.extend(self.covered.get(name).map(|&file| (name.clone(), file)));
            }
        }
        found
    }
}
