/// Why a report could not be rendered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// CSV or TSV was asked of a document with no table.
    #[error("this report has no table to write as CSV or TSV; choose another format")]
    NoTable,
    /// A row could not be written.
    #[error("cannot write a table row")]
    Row(#[from] csv::Error),
    /// The results could not be serialized.
    #[error("cannot write the results as JSON")]
    Json(#[from] serde_json::Error),
}
