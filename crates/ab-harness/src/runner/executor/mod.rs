//! Carrying out one run. The planner decides which run, how long it may take and what it came to;
//! an executor knows only where and how to make it.

#[cfg(test)]
pub(super) mod fake;
mod harbor;
mod local;
mod off_limits;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use agent_host::Setup;
use agent_host::process::{Cancel, ProcessEvent};

use self::harbor::Harbor;
use self::local::Local;
use super::error::Result;
use super::prepared::{Prepared, PreparedArm};
use super::scratch::ScratchFolder;
use super::task::{CommandResult, FrozenTask};
use super::{Check, Engine, files};
use crate::stored::HostInfo;

/// The executor that the settings ask for.
pub(super) fn start(prepared: &Prepared<'_>, interrupt: &Cancel) -> Result<Box<dyn Executor>> {
    Ok(match prepared.settings.engine {
        Engine::Local => Box::new(Local::new(prepared)?),
        Engine::Harbor => Box::new(Harbor::new(prepared, interrupt)?),
    })
}

/// One run, with all that is needed to make it anywhere.
pub(super) struct Job<'a> {
    pub(super) prepared: &'a Prepared<'a>,
    pub(super) arm: &'a PreparedArm,
    /// The starting tree, the prompt and the checker.
    pub(super) task: &'a FrozenTask,
    pub(super) model: &'a str,
}

impl Job<'_> {
    /// How long the host may take.
    pub(super) fn limit(&self) -> Duration {
        self.task.task.own_limit().unwrap_or(self.prepared.settings.timeout)
    }

    /// How to configure the host to work in `workspace`. A paid run's has its keys.
    pub(super) fn setup(&self, workspace: &Path) -> Setup {
        let mut setup = self.arm.keyless_setup(self.model, workspace);
        setup.env.extend(self.prepared.key_variables(self.arm.model(self.model)));
        setup
    }
}

/// What a run cannot do to the files outside its own folders. The planner watches for the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protection {
    /// It can do all that the user can.
    None,
    /// It cannot write them or read the hidden ones, but can change their modes.
    Contents,
    /// It cannot do that either.
    Full,
}

/// A place where runs are made.
pub(super) trait Executor: Send + Sync {
    /// The host that runs there.
    fn host(&self) -> HostInfo;

    /// What else shapes a result there, by name.
    fn settings(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    fn protection(&self) -> Protection;

    /// Proves the tasks and captures the arms, at no cost. It comes before any run.
    fn check(&mut self, prepared: &Prepared<'_>, interrupt: &Cancel) -> Result<Check>;

    /// Lays out the workspace of `job` and configures its host, which it does not start.
    fn lay_out<'a>(&'a self, job: &Job<'a>, stop: &Cancel) -> Result<Box<dyn Execution + 'a>>;
}

/// A run that is laid out. Dropping it ends its processes and removes its files.
pub(super) trait Execution {
    /// The folder on this machine in which the host's session files appear as it writes them.
    fn sessions(&self) -> &Path;

    /// Starts the host, and with it the spending. It must not outlive the planner's attention.
    fn start(&mut self) -> Result<()>;

    /// Waits up to `patience` for the host's next line, or its end.
    fn next_event(&mut self, patience: Duration) -> Result<ProcessEvent>;

    /// The time since the host started.
    fn elapsed(&self) -> Duration;

    /// Starts to end the host. Its lines keep coming until its end.
    fn stop(&mut self);

    /// What the host changed, as a patch.
    fn diff(&self) -> Result<String>;

    /// Runs the checker, which nothing stops but its own limit: the result is paid for.
    fn judge(&self) -> Result<CommandResult>;

    /// Fails if the disk is full, which makes any run fail and must not count against an arm.
    fn check_room(&self) -> Result<()>;
}

fn check_room(scratch: &ScratchFolder) -> Result<()> {
    files::write(&scratch.subfolder()?.path().join("room"), [0; 64 << 10])
}
