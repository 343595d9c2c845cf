//! Confinement on Linux.

use std::error::Error;
use std::ffi::OsStr;
use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, Scope,
};

pub(super) use super::mounts::are_available as covers_modes;
use super::{Access, Confinement, mounts};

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
    // First, since Landlock then forbids any change to the mounts.
    if mounts::are_available() {
        mounts::attach(limits, command).map_err(|error| error.to_string())?;
    }
    let ruleset = ruleset(limits).map_err(|error| error.to_string())?;
    let enter = move || {
        rustix::thread::set_no_new_privs(true)?;
        // SAFETY: the call takes a descriptor, which is open, and flags.
        match unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) } {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        }
    };
    // SAFETY: `enter` makes two system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

/// Listing folders stays open: some programs list every folder above their own, and Landlock
/// cannot allow that without allowing all below.
fn ruleset(limits: &Confinement) -> Result<OwnedFd, Box<dyn Error>> {
    let writes = AccessFs::from_write(NEEDED);
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(writes | AccessFs::ReadFile)?
        .set_compatibility(CompatLevel::BestEffort)
        // From Linux 6.12, a model's `pkill` cannot reach other runs or the user's programs.
        .scope(Scope::Signal)?
        .create()?;

    let mut grants: Vec<(PathBuf, BitFlags<AccessFs>)> = Vec::new();
    let mut to_read = vec![PathBuf::from("/")];
    for (path, access) in &limits.rules {
        to_read.extend((*access != Access::Hidden).then(|| path.clone()));
        // Files yet to be made must be readable, and the mounts cover what is hidden among them.
        if *access == Access::Writable && mounts::are_available() {
            grants.push((path.clone(), AccessFs::ReadFile.into()));
        }
        if *access == Access::Writable {
            let fitting = if path.is_dir() { writes } else { writes & AccessFs::from_file(NEEDED) };
            grants.push((path.clone(), fitting));
        }
    }
    // Landlock only allows, so a hidden path is left out by allowing all that lies beside it.
    while let Some(path) = to_read.pop() {
        if holds_hidden(limits, &path) {
            let entries = fs::read_dir(&path).into_iter().flatten().flatten();
            let entries =
                entries.filter(|entry| entry.file_type().is_ok_and(|it| !it.is_symlink()));
            let paths = entries.map(|entry| entry.path());
            to_read.extend(paths.filter(|path| !limits.rules.contains_key(path)));
        } else {
            grants.push((path, AccessFs::ReadFile.into()));
        }
    }
    let beside_locks = limits.locks.iter().filter_map(|lock| lock.parent());
    grants.extend(beside_locks.map(|path| (path.into(), AccessFs::MakeDir | AccessFs::RemoveDir)));

    for (path, access) in grants {
        // Other programs' files come and go in the temporary folder.
        if let Ok(path) = PathFd::new(path) {
            ruleset = ruleset.add_rule(PathBeneath::new(path, access))?;
        }
    }
    Option::from(ruleset).ok_or_else(|| "Landlock is off".into())
}

fn holds_hidden(limits: &Confinement, folder: &Path) -> bool {
    let below = limits.rules.range(folder.to_owned()..);
    below.take_while(|(path, _)| path.starts_with(folder)).any(|(_, it)| *it == Access::Hidden)
}
