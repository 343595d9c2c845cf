//! Reading the TOML files that people write by hand.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::runner::error::{Error, Result};
use crate::runner::files;
use crate::runner::words;

/// The newest version of the experiment and task files that this release reads.
const FORMAT: u32 = 1;

/// A file's text, kept so that a later complaint can name a line.
pub(crate) struct TomlFile {
    path: PathBuf,
    text: String,
}

impl TomlFile {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), text: files::read_text(path)? })
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        #[derive(Deserialize)]
        struct Versioned {
            format: Option<u32>,
        }

        if let Versioned { format: Some(format) } = self.deserialize()?
            && format > FORMAT
        {
            let problem = format!("it has format {format}, and this release reads up to {FORMAT}");
            return Err(Error::invalid(&self.path, problem + ": upgrade tool-ab"));
        }
        self.deserialize()
    }

    /// A complaint about what stands at `offset`. The line is not quoted: it may hold a key.
    pub(crate) fn error_at(&self, offset: Option<usize>, problem: impl Into<String>) -> Error {
        let line = offset.and_then(|at| Some(self.text.get(..at)?.matches('\n').count() + 1));
        Error::Invalid { path: self.path.clone(), line, problem: problem.into() }
    }

    fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            self.error_at(error.span().map(|span| span.start), with_suggestion(error.message()))
        })
    }
}

/// Rewords serde's ``unknown field `x`, expected one of `a`, `b` ``.
fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let kind = match message.split(" `").next() {
        Some("unknown field") => "key",
        Some("unknown variant") => "value",
        _ => return message.to_owned(),
    };
    let typed = quoted.next().unwrap_or_default();
    format!("unknown {kind} `{typed}`{}", words::suggestion(typed, quoted))
}

/// `path` as written in a file in `folder`: relative to it, absolute, or starting with `~`.
pub(crate) fn resolve(folder: &Path, path: impl AsRef<Path>) -> PathBuf {
    let path = match (path.as_ref().strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    };
    path.canonicalize().unwrap_or(path)
}
