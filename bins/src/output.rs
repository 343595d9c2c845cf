//! Where results go, and in what form.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use report::Document;
use report::chart::Chart;
use report::render::{self, Terminal};
use serde::Serialize;

use crate::Format;
use crate::claims::{Claims, Spared};
use crate::file::{check_writable, create_folder, write_atomically, write_text};
use crate::process::{print, printed};

/// The width of a table that goes to a file or a pipe.
const UNSEEN_WIDTH: usize = 160;

/// The destination of a command's results, and the only way to write a file.
#[derive(Debug)]
pub struct Output {
    format: Format,
    file: Option<PathBuf>,
    verbose: bool,
    claims: Mutex<Claims>,
}

impl Output {
    pub(crate) fn new(
        format: Format,
        file: Option<PathBuf>,
        verbose: bool,
    ) -> anyhow::Result<Self> {
        let mut claims = Claims::default();
        match &file {
            Some(path) => check_writable(path).and_then(|()| claims.claim("-o", path))?,
            None => claims.spare(Spared::Stdout)?,
        }
        Ok(Self { format, file, verbose, claims: claims.into() })
    }

    /// The form asked for, so that work which only another form needs can be skipped.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether `-v` was given.
    pub fn is_verbose(&self) -> bool {
        self.verbose
    }

    /// Keeps every output, claimed before or after, from replacing `inputs`. `-` is standard input.
    pub fn spare(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> anyhow::Result<()> {
        inputs.into_iter().try_for_each(|input| {
            self.claims().spare(match input.as_ref() {
                path if path == Path::new("-") => Spared::Stdin,
                path => Spared::File(path.into()),
            })
        })
    }

    /// The same for every file that is now in `folders`.
    pub fn spare_folders(&self, folders: impl IntoIterator<Item = PathBuf>) -> anyhow::Result<()> {
        folders.into_iter().try_for_each(|folder| self.claims().spare(Spared::Folder(folder)))
    }

    /// Reserves `paths` for `writer`, a flag or a command. It fails if one is an input, another
    /// output or a session log.
    pub fn claim(
        &self,
        writer: &'static str,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> anyhow::Result<()> {
        paths.into_iter().try_for_each(|path| self.claims().claim(writer, path.as_ref()))
    }

    /// Writes each text to its file and makes its folder, but only once all of them are claimed.
    pub fn write_files(
        &self,
        writer: &'static str,
        files: &[(PathBuf, String)],
    ) -> anyhow::Result<()> {
        self.claim(writer, files.iter().map(|(path, _)| path))?;
        files.iter().try_for_each(|(path, text)| {
            path.parent().map(create_folder).transpose()?;
            write_text(path, text)
        })
    }

    /// Writes each chart of `document` into `folder` as `NAME.svg`.
    pub fn write_charts(&self, document: &Document, folder: &Path) -> anyhow::Result<()> {
        let file = |chart: &Chart| (folder.join(format!("{}.svg", chart.name)), render::svg(chart));
        self.write_files("--charts", &document.charts().map(file).collect::<Vec<_>>())?;
        create_folder(folder)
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
            Format::Json => {
                return match &self.file {
                    Some(path) => {
                        write_atomically(path, |file| Ok(render::write_json(results, file)?))
                    }
                    None => printed(render::write_json(results, io::stdout().lock())),
                };
            }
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

    fn claims(&self) -> MutexGuard<'_, Claims> {
        self.claims.lock().unwrap_or_else(PoisonError::into_inner)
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
