//! Running a task's own commands, and what its checker said.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_host::Variables;
use agent_host::process::{Confinement, Ending, Output, Process, ProcessError};

use crate::runner::error::{Error, Result};
use crate::runner::prepared::{Keys, present};
use crate::runner::words::last_line;

/// Enough for a setup command to install dependencies.
pub(super) const HELPER_TIMEOUT: Duration = Duration::from_secs(600);

/// How setup commands, solutions, checkers and git run: with no key, and able to write only where
/// the host can.
#[derive(Clone, Debug)]
pub(crate) struct Shell {
    pub(crate) env: Variables,
    /// What else may be written, if commands are confined.
    pub(crate) confined: Option<Vec<PathBuf>>,
}

impl Shell {
    /// It passes on the user's variables `passed`, and if `confined` can also write to `writable`.
    pub(crate) fn new(confined: bool, passed: &[String], writable: &[PathBuf]) -> Result<Self> {
        if let Some(Err(ProcessError::Confine(why))) = confined.then(Confinement::mechanism) {
            return Err(Error::CannotConfine(why));
        }
        let env = present(&["PATH", "LANG"]).into_iter().chain(present(passed)).collect();
        Ok(Self { env, confined: confined.then(|| writable.to_vec()) })
    }

    fn confinement<'a>(&'a self, to: impl IntoIterator<Item = &'a Path>) -> Option<Confinement> {
        let listed = self.confined.as_ref()?.iter().map(PathBuf::as_path);
        Some(Confinement::writing_to(listed.chain(to)))
    }

    pub(super) fn process<'a>(
        &'a self,
        program: impl Into<OsString>,
        folder: &Path,
        writable: impl IntoIterator<Item = &'a Path>,
    ) -> Process {
        let process = Process::new(program).envs(&self.env).current_dir(folder);
        process.timeout(HELPER_TIMEOUT).confine(self.confinement(writable))
    }

    /// Runs `process`, or says that `what` happened.
    pub(super) fn succeed(&self, what: &str, process: Process) -> Result<()> {
        CommandResult::from(process.run()?).success(what).map(drop)
    }
}

/// What a checker, or another command, came to.
#[derive(Clone, Debug)]
pub(crate) struct CommandResult {
    /// A comparison with an expected tree ends as a command would, and so do Harbor's tests.
    pub(crate) ending: Ending,
    pub(crate) output: String,
    /// What the tests of a task of Harbor's gave.
    pub(crate) reward: Option<f64>,
}

impl From<Output> for CommandResult {
    fn from(output: Output) -> Self {
        Self::new(output.ending, output.stdout + &output.stderr)
    }
}

impl CommandResult {
    pub(crate) fn new(ending: Ending, output: impl Into<String>) -> Self {
        Self { ending, output: output.into(), reward: None }
    }

    /// Its output if it succeeded, or else an error which says that `what` happened.
    pub(crate) fn success(self, what: &str) -> Result<String> {
        match self.ending {
            Ending::Exited(0) => Ok(self.output),
            Ending::Stopped => Err(Error::Interrupted),
            ending => {
                let message = last_line(&self.output).unwrap_or(format!("it {ending}"));
                Err(Error::Command { what: what.into(), message })
            }
        }
    }

    /// Whether it ended as a shell does that cannot run a command, or cannot find it.
    pub(crate) fn did_not_run(&self) -> bool {
        matches!(self.ending, Ending::Exited(126 | 127))
    }

    /// All that it printed, without escape codes.
    pub(crate) fn plain_output(&self) -> String {
        anstream::adapter::strip_str(&self.output).to_string()
    }

    /// Why it is no pass, in a line. Secrets go first, since cutting the line could halve one.
    pub(crate) fn complaint(&self, keys: &Keys) -> String {
        match (self.ending, last_line(&keys.redact(&self.plain_output()))) {
            (Ending::Exited(_), Some(line)) => line,
            (ending, _) => format!("the checker {ending}"),
        }
    }
}
