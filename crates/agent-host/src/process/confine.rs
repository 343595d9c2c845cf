//! Limiting where a process can write: Landlock on Linux, `sandbox-exec` on macOS.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::ProcessError;

/// Allows writes only to `/dev` and the given paths. Reads and the network stay open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confinement {
    writable: Vec<PathBuf>,
    locks: Vec<PathBuf>,
}

impl Confinement {
    /// Each path is a file, or a folder with all below it, and must exist when the process starts.
    pub fn writing_to(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let writable = paths.into_iter().map(Into::into).chain(["/dev".into()]).collect();
        Self { writable, locks: Vec::new() }
    }

    /// Also allows rewriting `file`, given by its real path, and locking it by making the folder
    /// `FILE.lock`. Landlock cannot name a folder yet to be made, so there any empty folder may be
    /// made or removed beside the file.
    #[must_use]
    pub fn and_locked_file(mut self, file: &Path) -> Self {
        self.writable.push(file.to_owned());
        self.locks.push(file.with_added_extension("lock"));
        self
    }

    /// The name of the mechanism that this system confines with, or why it has none.
    pub fn mechanism() -> Result<&'static str, ProcessError> {
        system::mechanism().map_err(ProcessError::Confine)
    }

    /// A command for `program`, inside a wrapper on systems that confine with one.
    pub(super) fn command(&self, program: &OsStr) -> Result<Command, ProcessError> {
        system::command(self, program).map_err(ProcessError::Confine)
    }

    /// Makes `command` confine itself, on systems where a process can.
    pub(super) fn restrict(&self, command: &mut Command) -> Result<(), ProcessError> {
        system::restrict(self, command).map_err(ProcessError::Confine)
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::error::Error;
    use std::os::fd::{AsRawFd, OwnedFd};
    use std::os::unix::process::CommandExt;

    use landlock::{
        ABI, AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
        RulesetCreatedAttr, Scope,
    };

    use super::{Command, Confinement, OsStr};

    /// The first version that also stops truncation, from Linux 6.2.
    const NEEDED: ABI = ABI::V3;

    pub(super) fn mechanism() -> Result<&'static str, String> {
        let missing = |_| "Landlock is off, or the kernel is older than Linux 6.2".to_owned();
        ruleset(&Confinement::writing_to(["/dev"])).map(|_| "Landlock").map_err(missing)
    }

    pub(super) fn command(_: &Confinement, program: &OsStr) -> Result<Command, String> {
        Ok(Command::new(program))
    }

    #[allow(unsafe_code)]
    pub(super) fn restrict(limits: &Confinement, command: &mut Command) -> Result<(), String> {
        let ruleset = ruleset(limits).map_err(|error| error.to_string())?;
        let enter = move || {
            rustix::thread::set_no_new_privs(true)?;
            // SAFETY: the call takes a descriptor, which is open, and flags.
            match unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }
            {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        };
        // SAFETY: `enter` makes two system calls, and neither allocates nor locks.
        unsafe { command.pre_exec(enter) };
        Ok(())
    }

    fn ruleset(limits: &Confinement) -> Result<OwnedFd, Box<dyn Error>> {
        let writes = AccessFs::from_write(NEEDED);
        let mut ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(writes)?
            .set_compatibility(CompatLevel::BestEffort)
            // From Linux 6.12, a model's `pkill` cannot reach other runs or the user's programs.
            .scope(Scope::Signal)?
            .create()?;
        for path in &limits.writable {
            let access = if path.is_dir() { writes } else { writes & AccessFs::from_file(NEEDED) };
            ruleset = ruleset.add_rule(PathBeneath::new(PathFd::new(path)?, access))?;
        }
        for parent in limits.locks.iter().filter_map(|lock| lock.parent()) {
            let access = AccessFs::MakeDir | AccessFs::RemoveDir;
            ruleset = ruleset.add_rule(PathBeneath::new(PathFd::new(parent)?, access))?;
        }
        Option::from(ruleset).ok_or_else(|| "Landlock is off".into())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::ffi::OsString;
    use std::path::Path;

    use super::{Command, Confinement, OsStr};

    const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

    pub(super) fn mechanism() -> Result<&'static str, String> {
        let missing = || "this system has neither Landlock nor sandbox-exec".to_owned();
        Path::new(SANDBOX_EXEC).exists().then_some("sandbox-exec").ok_or_else(missing)
    }

    pub(super) fn command(limits: &Confinement, program: &OsStr) -> Result<Command, String> {
        mechanism()?;
        let mut command = Command::new(SANDBOX_EXEC);
        let mut profile = "(version 1) (allow default) (deny file-write*)".to_owned();
        // The sandbox sees real paths.
        let real =
            |path: &Path| path.canonicalize().map_err(|e| format!("{}: {e}", path.display()));
        let writable: Result<Vec<_>, _> = limits.writable.iter().map(|path| real(path)).collect();
        for (index, path) in writable?.iter().chain(&limits.locks).enumerate() {
            // Paths go in as parameters, so that none needs quoting.
            let mut parameter = OsString::from(format!("P{index}="));
            parameter.push(path);
            command.arg("-D").arg(parameter);
            profile.push_str(&format!(" (allow file-write* (subpath (param \"P{index}\")))"));
        }
        command.arg("-p").arg(profile).arg(program);
        Ok(command)
    }

    pub(super) fn restrict(_: &Confinement, _: &mut Command) -> Result<(), String> {
        Ok(())
    }
}
