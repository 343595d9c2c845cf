//! The `--export` flag.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use report::export::{Error, Format};
use session_model::Corpus;

use crate::{check_writable, write_atomically};

/// A file to export rows to, known to be writable and to name a format.
#[derive(Clone, Debug)]
pub struct Export {
    path: PathBuf,
    format: Format,
}

impl Export {
    /// Checks the destination, before any work is done.
    pub fn to(path: &std::path::Path) -> anyhow::Result<Self> {
        let format =
            Format::of(path).with_context(|| format!("cannot export to {}", path.display()))?;
        check_writable(path)?;
        Ok(Self { path: path.into(), format })
    }

    /// Lets `rows` fill the file, unless that is one of the logs of `corpus`.
    pub fn write(
        &self,
        corpus: &Corpus,
        rows: impl FnOnce(Format, &mut File) -> Result<(), Error>,
    ) -> anyhow::Result<()> {
        let log = crate::file::same_file(&self.path, corpus.files.iter().map(|file| &file.path));
        ensure!(
            log.is_none(),
            "--export would overwrite {}, which is a session log",
            self.path.display()
        );
        write_atomically(&self.path, |file| Ok(rows(self.format, file)?))
    }
}
