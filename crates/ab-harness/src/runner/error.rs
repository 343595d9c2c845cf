//! What can keep an experiment from being loaded, checked or run.

use std::io;
use std::path::{Path, PathBuf};

use agent_host::process::ProcessError;
use session_model::Host;

use crate::stored::ReadError;

/// Why an experiment could not be loaded, checked or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no experiment file.
    #[error("there is no experiment file {}", .0.display())]
    NoExperiment(PathBuf),
    /// A file or folder of the experiment is not as it should be.
    #[error("{}{}: {problem}", path.display(), line.map(|n| format!(":{n}")).unwrap_or_default())]
    Invalid {
        /// The file or folder.
        path: PathBuf,
        /// The line, from 1, where one is to blame.
        line: Option<usize>,
        /// What is wrong.
        problem: String,
    },
    /// An arm or a task was asked for that the experiment does not have.
    #[error("there is no {what} `{name}`{suggestion}")]
    Unknown {
        /// What kind of thing.
        what: &'static str,
        /// The name asked for.
        name: String,
        /// The end of the sentence.
        suggestion: String,
    },
    /// Something is in the way of a new experiment.
    #[error("{} already exists, and nothing was written", .0.display())]
    Exists(PathBuf),
    /// A paid run was given no model or no cap.
    #[error("a paid run needs models and a cap")]
    Uncapped,
    /// The host does not report money, and neither the experiment nor the table prices this model.
    #[error("{host} does not report what a run in flight costs, so `{model}` needs a price")]
    NoPrice {
        /// The host.
        host: Host,
        /// The model.
        model: String,
    },
    /// Nothing would sign the host in.
    #[error("{host} has no key or sign-in that a run of `{model}` can use: {advice}")]
    NoKey {
        /// The host.
        host: Host,
        /// The model.
        model: String,
        /// What to set.
        advice: String,
    },
    /// The experiment passes on a variable that is not set.
    #[error("the experiment needs the variable {0}, which is not set")]
    UnsetVariable(String),
    /// The host's prompt would lead the model into a protected path.
    #[error(
        "the host at {} lies inside the protected path {}, and its prompt would lead the model there",
        program.display(),
        protected.display()
    )]
    HostInsideProtected {
        /// The host's program.
        program: PathBuf,
        /// The protected path.
        protected: PathBuf,
    },
    /// No folder outside every checkout can hold the workspaces.
    #[error("{} is protected, or lies below a checkout or an agent's context files: set TMPDIR to another folder", .0.display())]
    NoScratch(PathBuf),
    /// Runs cannot be confined on this system.
    #[error("runs cannot be confined here: {0}")]
    CannotConfine(String),
    /// The results folder already holds results.
    #[error("{} already holds results", .0.display())]
    HasResults(PathBuf),
    /// The results folder holds other things.
    #[error("{} is not empty, and is no results folder", .0.display())]
    NotEmpty(PathBuf),
    /// Another harness is using the results folder.
    #[error("another tool-ab is running in {}", .0.display())]
    Busy(PathBuf),
    /// The experiment is no longer the one in the results folder.
    #[error("cannot resume {}: {}", path.display(), phrase::first_few(changes))]
    Changed {
        /// The results folder.
        path: PathBuf,
        /// What changed, a phrase each.
        changes: Vec<String>,
    },
    /// The experiment did not pass its check.
    #[error("the experiment did not pass its check")]
    CheckFailed(Box<super::Check>),
    /// Harbor is not installed.
    #[error("cannot find Harbor (`{}`), or the Python that runs it", .0.display())]
    NoHarbor(PathBuf),
    /// Harbor does not load, or cannot use the back end.
    #[error("Harbor ({}) cannot start: {message}", python.display())]
    HarborRefuses {
        /// The Python that has it.
        python: PathBuf,
        /// Its own words.
        message: String,
    },
    /// This task is in Harbor's form, and the engine is another.
    #[error("{} is a task of Harbor's, which only Harbor can run", .0.display())]
    NeedsHarbor(PathBuf),
    /// One of Harbor's environments failed, which says nothing of the arm that ran there.
    #[error("the environment failed: {0}")]
    Environment(String),
    /// A helper program failed.
    #[error("{what}: {message}")]
    Command {
        /// What was being attempted.
        what: String,
        /// The program's own last words.
        message: String,
    },
    /// The user stopped the work.
    #[error("interrupted")]
    Interrupted,
    /// The operating system refused something.
    #[error("cannot {action} {}", path.display())]
    Io {
        /// What was being attempted.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The results folder could not be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The host could not be found or configured.
    #[error(transparent)]
    Host(#[from] agent_host::Error),
    /// An arm's declarations could not be captured.
    #[error(transparent)]
    Capture(#[from] declaration_cost::Error),
    /// A process could not be started.
    #[error(transparent)]
    Process(#[from] ProcessError),
}

impl Error {
    pub(crate) fn invalid(path: &Path, problem: impl Into<String>) -> Self {
        Self::Invalid { path: path.to_owned(), line: None, problem: problem.into() }
    }

    /// The message and its causes, on one line where they have no line breaks of their own.
    pub(crate) fn with_causes(error: &dyn std::error::Error) -> String {
        let chain = std::iter::successors(Some(error), |error| error.source());
        chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Says what was being done when the operating system refused.
pub(crate) trait Attempting<T> {
    fn trying_to(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> Attempting<T> for std::result::Result<T, E> {
    fn trying_to(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source: source.into() })
    }
}
