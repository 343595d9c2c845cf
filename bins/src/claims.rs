//! The one check that no output replaces an input or another output.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use same_file::Handle;
use session_model::{NotASession, Roles, read_events};

use crate::file::real_path;

/// Something that a command must not replace.
#[derive(Clone, Debug)]
pub(crate) enum Spared {
    File(PathBuf),
    /// Every file that is in it now.
    Folder(PathBuf),
    Stdin,
    Stdout,
}

/// What a command reads and writes, as far as it has said. They may be told in any order: a clash
/// is refused as soon as both sides are known.
#[derive(Debug, Default)]
pub(crate) struct Claims {
    spared: Vec<Spared>,
    outputs: Vec<Claim>,
}

#[derive(Debug)]
struct Claim {
    /// The flag or command that writes it.
    writer: &'static str,
    path: PathBuf,
    real: PathBuf,
    exists: bool,
}

impl Claims {
    pub(crate) fn spare(&mut self, spared: Spared) -> anyhow::Result<()> {
        self.outputs.iter().try_for_each(|output| output.check(&spared))?;
        self.spared.push(spared);
        Ok(())
    }

    /// A writer may claim a path again.
    pub(crate) fn claim(&mut self, writer: &'static str, path: &Path) -> anyhow::Result<()> {
        let is_device = path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        let is_known = |known: &Claim| known.writer == writer && known.path == path;
        if is_device || self.outputs.iter().any(is_known) {
            return Ok(());
        }
        let new = Claim { writer, path: path.into(), real: real_path(path), exists: path.exists() };
        self.spared.iter().try_for_each(|spared| new.check(spared))?;
        if let Some(other) = self.outputs.iter().find(|other| new.is(&other.path)) {
            return Err(new.shared_with(other.writer));
        }
        // Asking the file itself spares the logs in a folder before it is searched, and one that a
        // wildcard put after the flag.
        ensure!(
            !is_session_log(path),
            "{writer} would overwrite {}, which is a session log; choose another name",
            path.display()
        );
        self.outputs.push(new);
        Ok(())
    }
}

impl Claim {
    fn check(&self, spared: &Spared) -> anyhow::Result<()> {
        let (path, why) = match spared {
            Spared::File(input) if self.is(input) => (input, "this command needs".into()),
            Spared::Folder(folder) if self.exists && self.real.starts_with(real_path(folder)) => {
                (&self.path, format!("belongs to {}", folder.display()))
            }
            Spared::Stdin if self.is_open_as(Handle::stdin) => {
                (&self.path, "is standard input".into())
            }
            Spared::Stdout if self.is_open_as(Handle::stdout) => {
                return Err(self.shared_with("standard output"));
            }
            _ => return Ok(()),
        };
        bail!(
            "{} would overwrite {}, which {why}; choose another name",
            self.writer,
            path.display()
        )
    }

    fn shared_with(&self, other: &str) -> anyhow::Error {
        let (writer, path) = (self.writer, self.path.display());
        anyhow::anyhow!(
            "{writer} would overwrite {path}, which {other} writes; choose another name"
        )
    }

    /// Whether `other` is this file by any name, or would be once either is written.
    fn is(&self, other: &Path) -> bool {
        // To open a pipe might wait for ever.
        is_same_name(&self.real, &real_path(other))
            || other.is_file() && self.is_open_as(|| Handle::from_path(other))
    }

    fn is_open_as(&self, open: impl FnOnce() -> io::Result<Handle>) -> bool {
        Handle::from_path(&self.path).is_ok_and(|own| open().is_ok_and(|other| own == other))
    }
}

fn is_same_name(a: &Path, b: &Path) -> bool {
    const FOLDERS_IGNORE_CASE: bool = cfg!(any(windows, target_os = "macos"));
    a == b || FOLDERS_IGNORE_CASE && a.as_os_str().eq_ignore_ascii_case(b)
}

fn is_session_log(path: &Path) -> bool {
    let read = |file| read_events(file, &Roles::new(), |_| {});
    matches!(File::open(path).map(read), Ok(Ok(_) | Err(NotASession::StreamedDatabase)))
}
