//! Limiting where a process can write: Landlock on Linux, `sandbox-exec` on macOS.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

use super::ProcessError;

/// Allows writes only to `/dev` and the given paths. Reads and the network stay open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confinement {
    writable: Vec<PathBuf>,
}

impl Confinement {
    /// Each path is a file, or a folder with all below it, and must exist when the process starts.
    pub fn writing_to(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { writable: paths.into_iter().map(Into::into).chain(["/dev".into()]).collect() }
    }

    /// The name of the mechanism that this system confines with, or why it has none.
    pub fn mechanism() -> Result<&'static str, ProcessError> {
        system::mechanism().map_err(ProcessError::Confine)
    }

    /// A command for `program`, inside a wrapper on systems that confine with one.
    pub(super) fn command(&self, program: &OsStr) -> Result<Command, ProcessError> {
        system::command(&self.writable, program).map_err(ProcessError::Confine)
    }

    /// Makes `command` confine itself, on systems where a process can.
    pub(super) fn restrict(&self, command: &mut Command) -> Result<(), ProcessError> {
        system::restrict(&self.writable, command).map_err(ProcessError::Confine)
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

    use super::{Command, OsStr, PathBuf};

    /// The first version that also stops truncation, from Linux 6.2.
    const NEEDED: ABI = ABI::V3;

    pub(super) fn mechanism() -> Result<&'static str, String> {
        let missing = |_| "Landlock is off, or the kernel is older than Linux 6.2".to_owned();
        ruleset(&[]).map(|_| "Landlock").map_err(missing)
    }

    pub(super) fn command(_: &[PathBuf], program: &OsStr) -> Result<Command, String> {
        Ok(Command::new(program))
    }

    #[allow(unsafe_code)]
    pub(super) fn restrict(writable: &[PathBuf], command: &mut Command) -> Result<(), String> {
        let ruleset = ruleset(writable).map_err(|error| error.to_string())?;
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

    fn ruleset(writable: &[PathBuf]) -> Result<OwnedFd, Box<dyn Error>> {
        let writes = AccessFs::from_write(NEEDED);
        let mut ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(writes)?
            .set_compatibility(CompatLevel::BestEffort)
            // From Linux 6.12, a model's `pkill` cannot reach other runs or the user's programs.
            .scope(Scope::Signal)?
            .create()?;
        for path in writable {
            let access = if path.is_dir() { writes } else { writes & AccessFs::from_file(NEEDED) };
            ruleset = ruleset.add_rule(PathBeneath::new(PathFd::new(path)?, access))?;
        }
        Option::from(ruleset).ok_or_else(|| "Landlock is off".into())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::ffi::OsString;
    use std::path::Path;

    use super::{Command, OsStr, PathBuf};

    const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

    pub(super) fn mechanism() -> Result<&'static str, String> {
        let missing = || "this system has neither Landlock nor sandbox-exec".to_owned();
        Path::new(SANDBOX_EXEC).exists().then_some("sandbox-exec").ok_or_else(missing)
    }

    pub(super) fn command(writable: &[PathBuf], program: &OsStr) -> Result<Command, String> {
        mechanism()?;
        let mut command = Command::new(SANDBOX_EXEC);
        let mut profile = "(version 1) (allow default) (deny file-write*)".to_owned();
        for (index, path) in writable.iter().enumerate() {
            // Paths go in as parameters, so that none needs quoting. The sandbox sees real paths.
            let mut parameter = OsString::from(format!("P{index}="));
            parameter.push(path.canonicalize().map_err(|e| format!("{}: {e}", path.display()))?);
            command.arg("-D").arg(parameter);
            profile.push_str(&format!(" (allow file-write* (subpath (param \"P{index}\")))"));
        }
        command.arg("-p").arg(profile).arg(program);
        Ok(command)
    }

    pub(super) fn restrict(_: &[PathBuf], _: &mut Command) -> Result<(), String> {
        Ok(())
    }
}
