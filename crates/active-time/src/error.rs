use session_model::Timestamp;

/// Why there is no time to report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No logs could be read.
    #[error(transparent)]
    Logs(#[from] session_model::Error),
    /// The logs have no times.
    #[error(
        "{path} has no times for the model's messages: read the host's session file instead, or a \
         trace that tool-ab recorded"
    )]
    Untimed {
        /// The first such log.
        path: String,
    },
    /// The window misses the logs.
    #[error("nothing happened in that window: the logs run from {first} to {last}")]
    EmptyWindow {
        /// The first time in the logs.
        first: Timestamp,
        /// The last.
        last: Timestamp,
    },
    /// The host, model or project asked for is not in the logs.
    #[error("no session in the logs passes the filters")]
    NothingPasses,
    /// The phase asked for is not among the settings, or no prompt opens it.
    #[error("no prompt or slash command opens the phase {0:?}")]
    NoSuchPhase(String),
}
