//! The flags that every command takes.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{ArgAction, Args, ValueEnum, value_parser};

use crate::{Output, diagnostics};

/// A form that results can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Findings and tables, fitted to the terminal
    #[value(alias = "txt")]
    Table,
    /// The same, for a pull request or a wiki
    #[value(alias = "md")]
    Markdown,
    /// Every figure, for programs
    Json,
    /// The main table, whole and unrounded
    Csv,
    /// The same with tabs, to paste into a spreadsheet
    Tsv,
    /// One offline page with charts
    #[value(alias = "htm")]
    Html,
}

impl Format {
    fn of_file(path: &Path) -> anyhow::Result<Self> {
        let ending = path.extension().and_then(|ending| ending.to_str());
        ending.and_then(|ending| Self::from_str(ending, true).ok()).with_context(|| {
            format!(
                "cannot tell a format from the name {}: end it in .html, .md, .json, .csv, .tsv \
                 or .txt, or pass --format",
                path.display()
            )
        })
    }
}

// A doc comment here would become the help text of each command that flattens these flags.
#[expect(missing_docs)]
#[derive(Clone, Debug, Args)]
pub struct CommonFlags {
    /// Print JSON: short for --format json
    #[arg(long, global = true, help_heading = "Output", conflicts_with = "format")]
    json: bool,

    /// The form of the results [default: table, or by the ending of -o]
    #[arg(long, global = true, help_heading = "Output", value_enum, ignore_case = true)]
    format: Option<Format>,

    /// Write the results to FILE: .html, .md, .json, .csv, .tsv or .txt
    #[arg(short, long, global = true, help_heading = "Output", value_name = "FILE")]
    output: Option<PathBuf>,

    /// Define each column and name what was skipped; twice, trace the work
    #[arg(short, long, global = true, help_heading = "Output", action = ArgAction::Count)]
    verbose: u8,

    /// Threads to work on [default: one per core]
    #[arg(short, long, global = true, help_heading = "Output", value_name = "N")]
    #[arg(value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl CommonFlags {
    /// Starts diagnostics, sizes the global thread pool, and refuses a bad destination before any
    /// work is done. Call it once, first.
    pub fn start(&self) -> anyhow::Result<Output> {
        diagnostics::start(self.verbose)?;
        if let Some(jobs) = self.jobs {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.into());
            pool.build_global().context("cannot start the threads that --jobs asks for")?;
        }
        let file = self.output.clone().filter(|path| path != Path::new("-"));
        let format = match (self.json.then_some(Format::Json).or(self.format), &file) {
            (Some(format), _) => format,
            (None, Some(path)) => Format::of_file(path)?,
            (None, None) => Format::Table,
        };
        Output::new(format, file, self.verbose > 0)
    }
}
