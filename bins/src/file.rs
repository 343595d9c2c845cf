//! Writing files so that a failure leaves the old content in place.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::Context;
use atomic::Draft;

/// Fails now if [`write_atomically`] would fail later for want of a folder or of permission.
pub(crate) fn check_writable(path: &Path) -> anyhow::Result<()> {
    draft_of(path).map(drop).with_context(|| cannot_write(path))
}

/// Lets `write` fill a draft beside `path`, which takes its place only if all went well.
pub(crate) fn write_atomically<T>(
    path: &Path,
    write: impl FnOnce(&mut File) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let replace = || {
        let Some(mut draft) = draft_of(path)? else {
            return write(&mut File::options().write(true).open(path)?);
        };
        let written = write(draft.file())?;
        draft.replace()?;
        Ok(written)
    };
    replace().with_context(|| cannot_write(path))
}

/// Replaces the file at `path` with `text`, atomically.
pub(crate) fn write_text(path: &Path, text: &str) -> anyhow::Result<()> {
    write_atomically(path, |file| Ok(file.write_all(text.as_bytes())?))
}

/// Where a write to `path` lands: past every link, even one to a file that is not there yet.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    /// As many as Linux follows.
    const MOST_LINKS: usize = 40;
    let (mut real, mut rest) = (PathBuf::new(), std::path::absolute(path).unwrap_or_default());
    let mut links = 0;
    loop {
        let mut parts = rest.components();
        match parts.next() {
            None => return real,
            Some(Component::ParentDir) => _ = real.pop(),
            Some(part) => real.push(part),
        }
        rest = parts.as_path().into();
        if links < MOST_LINKS
            && let Ok(target) = real.read_link()
        {
            links += 1;
            real.pop();
            rest = target.join(rest);
        }
    }
}

/// Makes `folder`, and those that it lies in.
pub(crate) fn create_folder(folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder).with_context(|| cannot_write(folder))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// A draft of the file, or none for a device or a pipe, which is written in place.
fn draft_of(path: &Path) -> io::Result<Option<Draft>> {
    let existing = match fs::metadata(path) {
        // Only a folder's name ends in a slash.
        Err(error) if error.kind() == io::ErrorKind::NotFound && !ends_in_slash(path) => None,
        found => Some(found?),
    };
    let target = match &existing {
        Some(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Some(found) if !found.is_file() => return Ok(None),
        Some(found) if found.permissions().readonly() => {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        // A link keeps pointing at its file.
        _ => real_path(path),
    };
    let mut draft = Draft::beside(&target)?;
    if let Some(found) = existing {
        draft.file().set_permissions(found.permissions())?;
    }
    Ok(Some(draft))
}

fn ends_in_slash(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator)
}
