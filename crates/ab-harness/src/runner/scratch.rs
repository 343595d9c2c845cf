//! Private temporary folders, outside every checkout.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use agent_host::Profile;

use super::error::{Attempting, Error, Result};
use super::files;

/// Locked for as long as its folder is in use.
const MARKER: &str = ".tool-ab-scratch";

/// A folder that is removed on drop.
#[derive(Debug)]
pub(crate) struct ScratchFolder {
    path: PathBuf,
    marker: Option<File>,
}

impl ScratchFolder {
    /// A folder in the first of the system's temporary folders that is not protected and has
    /// nothing above it that a host or git would pick up. `owner` is the results folder or the
    /// experiment file that it serves.
    pub(crate) fn outside(protected: &[PathBuf], owner: &Path) -> Result<Self> {
        let is_clear = |parent: &PathBuf| {
            let is_marked = |folder: &Path| {
                let names = Profile::all().flat_map(|profile| profile.context_names);
                names.chain(&[".git"]).any(|name| folder.join(name).exists())
            };
            !parent.ancestors().any(is_marked) && !protected.iter().any(|p| parent.starts_with(p))
        };
        let temp = std::env::temp_dir();
        let candidates = [&temp, Path::new("/tmp"), Path::new("/var/tmp")];
        let parent =
            candidates.into_iter().filter_map(|path| path.canonicalize().ok()).find(is_clear);
        let parent = parent.ok_or(Error::NoScratch(temp))?;
        let mut scratch = Self::create(&parent, "tool-ab-")?;
        let marker =
            atomic::write_locked(&scratch.path.join(MARKER), owner.as_os_str().as_encoded_bytes());
        scratch.marker = Some(marker.trying_to("write in", &parent)?);
        Ok(scratch)
    }

    /// The folders beside this one that were made for `owner`. Another's may hold spending that
    /// its own resume has yet to recover.
    pub(crate) fn siblings_of(&self, owner: &Path) -> Vec<PathBuf> {
        let owner = owner.as_os_str().as_encoded_bytes();
        files::entries(self.parent())
            .filter(|path| {
                is_scratch(path) && fs::read(path.join(MARKER)).is_ok_and(|it| it == owner)
            })
            .collect()
    }

    /// Removes `path` if it is a scratch folder whose harness is gone.
    pub(crate) fn remove_abandoned(path: &Path) {
        if File::open(path.join(MARKER)).is_ok_and(|marker| marker.try_lock().is_ok()) {
            files::remove_tree(path);
        }
    }

    pub(crate) fn parent(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(crate) fn subfolder(&self) -> Result<Self> {
        Self::create(&self.path, "")
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    fn create(parent: &Path, prefix: &str) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(prefix).permissions(Permissions::from_mode(0o700));
        Ok(Self {
            path: builder.tempdir_in(parent).trying_to("write in", parent)?.keep(),
            marker: None,
        })
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        files::remove_tree(&self.path);
    }
}

/// Whether `folder` is the scratch folder of some harness.
pub(crate) fn is_scratch(folder: &Path) -> bool {
    folder.join(MARKER).is_file()
}
