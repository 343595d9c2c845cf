//! The flags that export rows.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Context;
use report::export::{Error, Format};

use crate::Output;
use crate::file::{check_writable, write_atomically};

/// A file to export rows to, known to be writable and to name a format.
#[derive(Clone, Debug)]
pub struct Export {
    path: PathBuf,
    format: Format,
}

impl Export {
    /// Checks and claims the destination, before any work is done.
    pub fn to(flag: &'static str, path: &Path, output: &Output) -> anyhow::Result<Self> {
        let format =
            Format::of(path).with_context(|| format!("cannot export to {}", path.display()))?;
        check_writable(path)?;
        output.claim(flag, [path])?;
        Ok(Self { path: path.into(), format })
    }

    /// Lets `rows` fill the file.
    pub fn write(
        &self,
        rows: impl FnOnce(Format, &mut File) -> Result<(), Error>,
    ) -> anyhow::Result<()> {
        write_atomically(&self.path, |file| Ok(rows(self.format, file)?))
    }
}
