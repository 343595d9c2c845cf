//! Child processes that start clean, are watched line by line and leave nothing behind.
//!
//! When a [`Process`] exits, times out, is cancelled or is dropped, and even when this program is
//! killed, all of its descendants are asked to stop and are killed after a grace period. That
//! includes those that left its process group, as Pi's shell does.
//!
//! ```
//! # #[cfg(unix)] {
//! use std::time::Duration;
//! use agent_host::process::{Ending, Process};
//!
//! let output = Process::new("/bin/sh")
//!     .args(["-c", "echo ready; sleep 600 &"])
//!     .timeout(Duration::from_secs(60))
//!     .run()?;
//! assert_eq!((output.ending, output.stdout.as_str()), (Ending::Exited(0), "ready\n"));
//! # }
//! # Ok::<(), agent_host::process::ProcessError>(())
//! ```

mod confine;
mod running;
#[cfg_attr(target_os = "linux", path = "reaper.rs")]
#[cfg_attr(not(target_os = "linux"), path = "watchdog.rs")]
mod supervisor;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use confine::Confinement;
pub use running::{Ending, Line, Output, Pipe, ProcessEvent, Running};

/// Long enough for a host to close its session file, short enough not to go on spending.
const DEFAULT_GRACE: Duration = Duration::from_secs(2);

/// Why a process could not be started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProcessError {
    /// The program did not start. A missing one has [`io::ErrorKind::NotFound`].
    #[error("cannot start {}", program.display())]
    Start {
        /// The program.
        program: OsString,
        /// The cause.
        source: io::Error,
    },
    /// The system cannot confine it.
    #[error("cannot confine processes here: {0}")]
    Confine(String),
}

/// A switch, shared by its clones, that stops every process that was given it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Throws the switch.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    /// Whether it was thrown.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// A switch that a signal handler can throw by setting `flag`.
impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}

/// Keeps a supervised command's processes alive. Dropping it ends them all.
#[doc(hidden)]
#[derive(Debug)]
pub struct Lifeline {
    _held_open: io::PipeWriter,
}

/// A program to run, with an empty environment and no input unless given some.
#[derive(Clone)]
pub struct Process {
    program: OsString,
    args: Vec<OsString>,
    env: BTreeMap<OsString, OsString>,
    directory: Option<PathBuf>,
    input: Option<Vec<u8>>,
    timeout: Option<Duration>,
    grace: Duration,
    cancel: Cancel,
    confinement: Option<Confinement>,
    ends_if_suspended: bool,
}

/// Leaves out the environment's values, which may be keys.
impl std::fmt::Debug for Process {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Process")
            .field("program", &self.program)
            .field("args", &self.args)
            .field("env", &self.env.keys())
            .finish_non_exhaustive()
    }
}

impl Process {
    /// `program` is a path, or a name to find on the `PATH` that the process is given.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            env: BTreeMap::new(),
            directory: None,
            input: None,
            timeout: None,
            grace: DEFAULT_GRACE,
            cancel: Cancel::default(),
            confinement: None,
            ends_if_suspended: false,
        }
    }

    /// Adds an argument.
    #[must_use]
    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable.
    #[must_use]
    pub fn env(self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.envs([(name, value)])
    }

    /// Sets variables.
    #[must_use]
    pub fn envs(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.env.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Sets the working folder.
    #[must_use]
    pub fn current_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.directory = Some(directory.into());
        self
    }

    /// Gives it `bytes` on standard input, then the end of input.
    #[must_use]
    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// Stops it once it has run this long.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Sets the time between `SIGTERM` and `SIGKILL`, by default two seconds.
    #[must_use]
    pub fn grace(mut self, grace: Duration) -> Self {
        self.grace = grace;
        self
    }

    /// Stops it when `cancel` is thrown.
    #[must_use]
    pub fn cancel_on(mut self, cancel: &Cancel) -> Self {
        self.cancel = cancel.clone();
        self
    }

    /// Ends it if this program is suspended, as by Ctrl-Z, and so can no longer watch it.
    #[must_use]
    pub fn end_if_suspended(mut self) -> Self {
        self.ends_if_suspended = true;
        self
    }

    /// Limits what it and its descendants can write and read.
    #[must_use]
    pub fn confine(mut self, confinement: impl Into<Option<Confinement>>) -> Self {
        self.confinement = confinement.into();
        self
    }

    /// Starts it.
    pub fn spawn(self) -> Result<Running, ProcessError> {
        let alarm = self.ends_if_suspended.then(io::pipe).transpose();
        let (heard, raised) = alarm.map_err(|source| self.cannot_start(source))?.unzip();
        let (mut command, lifeline) = self.supervised_with(raised)?;
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().map_err(|source| self.cannot_start(source))?;
        Ok(Running::watch(child, lifeline, heard, self))
    }

    /// Runs it to its end and keeps what it printed.
    pub fn run(self) -> Result<Output, ProcessError> {
        Ok(self.spawn()?.finish())
    }

    /// A command to spawn once, for a caller that needs the pipes itself. The input, timeout and
    /// cancellation are then the caller's job. End it by dropping the lifeline: killing the child
    /// would kill its supervisor instead.
    #[doc(hidden)]
    pub fn supervised(&self) -> Result<(Command, Lifeline), ProcessError> {
        self.supervised_with(None)
    }

    /// Given an `alarm`, the supervisor ends the command when this program is suspended, and
    /// writes a line there to say so.
    fn supervised_with(
        &self,
        alarm: Option<io::PipeWriter>,
    ) -> Result<(Command, Lifeline), ProcessError> {
        let mut command = match &self.confinement {
            Some(confinement) => confinement.command(&self.program)?,
            None => Command::new(&self.program),
        };
        command.args(&self.args).env_clear().envs(&self.env);
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        let (watched, held) = io::pipe().map_err(|source| self.cannot_start(source))?;
        supervisor::attach(&mut command, watched, alarm, self.grace)
            .map_err(|source| self.cannot_start(source))?;
        // After the supervisor has split off, so that it stays outside and cannot be signalled.
        if let Some(confinement) = &self.confinement {
            confinement.restrict(&mut command)?;
        }
        Ok((command, Lifeline { _held_open: held }))
    }

    fn cannot_start(&self, source: io::Error) -> ProcessError {
        ProcessError::Start { program: self.program.clone(), source }
    }
}
