//! Where results go, and in what form.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::bail;
use report::Document;
use report::render::{self, Terminal};
use serde::Serialize;

use crate::file::same_file;
use crate::process::print;
use crate::{Format, write_text};

/// The width of a table that goes to a file or a pipe.
const UNSEEN_WIDTH: usize = 160;

/// The destination of a command's results.
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) format: Format,
    pub(crate) file: Option<PathBuf>,
    pub(crate) verbose: bool,
}

impl Output {
    /// The form asked for, so that work which only another form needs can be skipped.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether `-v` was given.
    pub fn is_verbose(&self) -> bool {
        self.verbose
    }

    /// Fails if the results would replace one of the files they are made from.
    pub fn spare(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> anyhow::Result<()> {
        match self.file.as_deref().and_then(|file| same_file(file, inputs)) {
            Some(input) => bail!(
                "-o would overwrite {}, which is being read; choose another name",
                input.as_ref().display()
            ),
            None => Ok(()),
        }
    }

    /// Writes `results` as JSON, or `document` in any other form.
    pub fn emit(
        &self,
        results: &impl Serialize,
        document: impl FnOnce() -> Document,
    ) -> anyhow::Result<()> {
        let text = match self.format {
            Format::Table => render::terminal(
                &document(),
                Terminal { width: self.width(), definitions: self.verbose },
            ),
            Format::Markdown => render::markdown(&document()),
            Format::Json => render::json(results)?,
            Format::Csv => render::csv(&document())?,
            Format::Tsv => render::tsv(&document())?,
            Format::Html => render::html(&document()),
        };
        match (&self.file, self.format) {
            (Some(path), Format::Table) => {
                write_text(path, &anstream::adapter::strip_str(&text).to_string())
            }
            (Some(path), _) => write_text(path, &text),
            (None, Format::Table) => print(anstream::stdout().lock(), text.as_bytes()),
            (None, _) => print(io::stdout().lock(), text.as_bytes()),
        }
    }

    fn width(&self) -> usize {
        let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse::<u16>().ok());
        let seen = || {
            let (width, _) =
                terminal_size::terminal_size_of(io::stdout()).filter(|_| self.file.is_none())?;
            Some(width.0)
        };
        asked.filter(|&columns| columns > 0).or_else(seen).map_or(UNSEEN_WIDTH, usize::from)
    }
}
