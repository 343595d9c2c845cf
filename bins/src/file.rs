//! Writing files so that a failure leaves the old content in place.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use report::Document;
use tempfile::NamedTempFile;

/// Fails now if [`write_atomically`] would fail later for want of a folder or of permission.
pub fn check_writable(path: &Path) -> anyhow::Result<()> {
    draft_of(path).map(drop).with_context(|| cannot_write(path))
}

/// Lets `write` fill a draft beside `path`, which takes its place only if all went well.
pub fn write_atomically<T>(
    path: &Path,
    write: impl FnOnce(&mut File) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let replace = || {
        let Some((mut draft, target)) = draft_of(path)? else {
            return write(&mut File::options().write(true).open(path)?);
        };
        let written = write(draft.as_file_mut())?;
        draft.persist(target).map_err(|failure| failure.error)?;
        Ok(written)
    };
    replace().with_context(|| cannot_write(path))
}

/// Replaces the file at `path` with `text`, atomically.
pub fn write_text(path: &Path, text: &str) -> anyhow::Result<()> {
    write_atomically(path, |file| Ok(file.write_all(text.as_bytes())?))
}

/// Writes each chart of `document` into `folder` as `NAME.svg`.
pub fn write_charts(document: &Document, folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
    document.charts().try_for_each(|chart| {
        write_text(&folder.join(format!("{}.svg", chart.name)), &report::render::svg(chart))
    })
}

/// The first of `others` that is the existing file `path`, by whatever name.
pub(crate) fn same_file<P: AsRef<Path>>(
    path: &Path,
    others: impl IntoIterator<Item = P>,
) -> Option<P> {
    let real = path.canonicalize().ok()?;
    others.into_iter().find(|other| other.as_ref().canonicalize().is_ok_and(|other| other == real))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// A draft and the file it will replace, or none for a device or a pipe, which is written in place.
fn draft_of(path: &Path) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    let existing = fs::metadata(path).ok();
    let target = match &existing {
        Some(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Some(found) if !found.is_file() => return Ok(None),
        Some(found) if found.permissions().readonly() => {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        // A link keeps pointing at its file.
        Some(_) => path.canonicalize()?,
        None => std::path::absolute(path)?,
    };
    // Opened here so that it gets the permissions of any new file, not those of a temporary one.
    let draft = tempfile::Builder::new()
        .prefix(".toolgauge-")
        .make_in(target.parent().unwrap_or(&target), |draft| File::create_new(draft))?;
    if let Some(found) = existing {
        draft.as_file().set_permissions(found.permissions())?;
    }
    Ok(Some((draft, target)))
}
