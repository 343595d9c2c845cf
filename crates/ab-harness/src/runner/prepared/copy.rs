//! Copying a project so that it works from its new place.

use std::path::Path;

use walkdir::DirEntry;

use crate::runner::error::{Attempting, Error, Result};
use crate::runner::files;

/// A project this large holds more than code.
const LARGEST: u64 = 4 << 30;

/// Copies the file `from`, or what `keep` accepts of that folder.
pub(super) fn project(from: &Path, to: &Path, keep: impl Fn(&DirEntry) -> bool) -> Result<()> {
    if from.is_file() {
        let parents = to.parent().map_or(Ok(()), std::fs::create_dir_all);
        return parents.and_then(|()| std::fs::copy(from, to)).map(drop).trying_to("write", to);
    }
    let mut size = 0;
    let entries = files::walk(from, |entry| {
        size += entry.metadata().map_or(0, |metadata| metadata.len());
        size <= LARGEST && keep(entry)
    })?;
    if size > LARGEST {
        let problem = "an arm loads from this folder, which is over 4 GiB and too large to copy";
        return Err(Error::invalid(from, problem));
    }
    files::copy_entries(&entries, from, to)?;
    // A linked dependency beside the project would be out of a relative link's reach.
    for (name, link) in entries.iter().filter(|(_, entry)| entry.path_is_symlink()) {
        if let Some(target) = link.path().canonicalize().ok().filter(|_| !to.join(name).exists()) {
            let copy = to.join(name);
            std::fs::remove_file(&copy)
                .and_then(|()| std::os::unix::fs::symlink(target, &copy))
                .trying_to("link", &copy)?;
        }
    }
    Ok(())
}
