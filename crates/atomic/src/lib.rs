//! Replaces files and makes folders whole or not at all.
//!
//! Each is made beside its place under another name, and then renamed. A failure or a crash leaves
//! what was there before.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("notes");
//! atomic::write(&path, "first")?;
//! drop(atomic::Draft::beside(&path)?);
//! assert_eq!(std::fs::read_to_string(&path)?, "first");
//! assert_eq!(folder.path().read_dir()?.count(), 1);
//! # Ok::<(), std::io::Error>(())
//! ```

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempDir};

const PREFIX: &str = ".toolgauge-";

/// A file that will take the place of another. It is removed if it is dropped before that.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

/// A folder that will get its name once it is complete. It is removed if it is dropped before that.
#[derive(Debug)]
pub struct FolderDraft {
    folder: TempDir,
    target: PathBuf,
}

impl Draft {
    /// An empty draft of `target`, with the permissions of any new file.
    pub fn beside(target: &Path) -> io::Result<Self> {
        let file =
            Builder::new().prefix(PREFIX).make_in(parent(target), |it| File::create_new(it))?;
        Ok(Self { file, target: target.into() })
    }

    /// The file to fill.
    pub fn file(&mut self) -> &mut File {
        self.file.as_file_mut()
    }

    /// Puts it in its target's place.
    pub fn replace(self) -> io::Result<File> {
        Ok(self.file.persist(self.target)?)
    }
}

impl FolderDraft {
    /// An empty draft of `target`. The folders above that are made now.
    pub fn beside(target: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent(target))?;
        Ok(Self {
            folder: Builder::new().prefix(PREFIX).tempdir_in(parent(target))?,
            target: target.into(),
        })
    }

    /// The folder to fill.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Gives it its name, unless another process has finished the same folder first.
    pub fn publish(self) -> io::Result<()> {
        fs::rename(self.path(), &self.target)
            .or_else(|error| self.target.is_dir().then_some(()).ok_or(error))
    }
}

/// Replaces the file at `path` with `contents`.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let mut draft = Draft::beside(path)?;
    draft.file().write_all(contents.as_ref())?;
    draft.replace().map(drop)
}

/// Writes a file that is locked from the moment that it has its name, until the result is dropped.
/// Whoever can lock it knows that its maker has gone.
pub fn write_locked(path: &Path, contents: &[u8]) -> io::Result<File> {
    let mut draft = Draft::beside(path)?;
    draft.file().lock()?;
    draft.file().write_all(contents)?;
    draft.replace()
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
