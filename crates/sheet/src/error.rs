use std::io;
use std::path::PathBuf;

use crate::table::MAX_BYTES;

/// Why a table could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be read.
    #[error("cannot read {}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The file is a workbook, or text in a legacy encoding.
    #[error("{} is not UTF-8 text: save it as \"CSV UTF-8\"", .0.display())]
    NotText(PathBuf),
    /// The file is past the size limit.
    #[error("{} is over the limit of {} MB for a table", .0.display(), MAX_BYTES / 1_000_000)]
    TooLarge(PathBuf),
    /// No row names all the required columns.
    #[error(
        "{} has no column named {}: its header must name {}",
        path.display(), missing.join(" or "), required.join(", ")
    )]
    MissingColumns {
        /// The file.
        path: PathBuf,
        /// What the likeliest header lacks.
        missing: Vec<String>,
        /// All that it needs.
        required: Vec<String>,
    },
    /// Something is wrong with one row.
    #[error("{}:{line}: {problem}", path.display())]
    Row {
        /// The file.
        path: PathBuf,
        /// The line on which the row starts, from 1.
        line: u64,
        /// What is wrong, and how to fix it.
        problem: String,
    },
}
