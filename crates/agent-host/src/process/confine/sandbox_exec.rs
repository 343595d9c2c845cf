//! Confinement on macOS.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use super::{Access, Confinement};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

pub(super) fn mechanism() -> Result<&'static str, String> {
    let missing = || "this system has neither Landlock nor sandbox-exec".to_owned();
    Path::new(SANDBOX_EXEC).exists().then_some("sandbox-exec").ok_or_else(missing)
}

pub(super) fn covers_modes() -> bool {
    true
}

pub(super) fn command(limits: &Confinement, program: &OsStr) -> Result<Command, String> {
    mechanism()?;
    let mut command = Command::new(SANDBOX_EXEC);
    let mut profile = "(version 1) (allow default) (deny file-write*)".to_owned();
    let locks = limits.locks.iter().map(|lock| (lock, &Access::Writable));
    // The last rule that matches decides, and a folder comes before what is in it.
    for (index, (path, access)) in limits.rules.iter().chain(locks).enumerate() {
        // Paths go in as parameters, so that none needs quoting.
        let mut parameter = OsString::from(format!("P{index}="));
        parameter.push(path);
        command.arg("-D").arg(parameter);
        let rule = match access {
            Access::Hidden => "deny file-read-data",
            Access::Readable => "allow file-read-data",
            Access::Writable => "allow file-read-data file-write*",
        };
        profile.push_str(&format!(" ({rule} (subpath (param \"P{index}\")))"));
    }
    // Programs list the folders above their own.
    profile.push_str(" (allow file-read-data (vnode-type DIRECTORY))");
    command.arg("-p").arg(profile).arg(program);
    Ok(command)
}

pub(super) fn restrict(_: &Confinement, _: &mut Command) -> Result<(), String> {
    Ok(())
}
