//! The supervisor where there are no subreapers: a shell beside the command.
//!
//! The command gets a unique variable. When the lifeline closes, the shell ends every process that
//! carries it, and their descendants. An orphan that also cleared its environment is missed.

use std::io::{self, PipeReader, PipeWriter};
use std::process::Command;
use std::time::Duration;

/// Starts a watchdog over whatever `command` will start.
#[cfg(unix)]
pub(super) fn attach(
    command: &mut Command,
    lifeline: PipeReader,
    alarm: Option<PipeWriter>,
    grace: Duration,
) -> io::Result<()> {
    use std::hash::{BuildHasher, RandomState};
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    let mark = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
    let tenths = (grace.as_millis() / 100).to_string();
    let mut watchdog = Command::new("/bin/sh")
        .args(["-c", include_str!("watchdog.sh"), "toolgauge-watchdog", &mark, &tenths])
        .args(alarm.as_ref().map(|_| std::process::id().to_string()))
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .stdin(lifeline)
        .stdout(alarm.map_or_else(Stdio::null, Stdio::from))
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    std::thread::spawn(move || watchdog.wait());
    command.env("TOOLGAUGE_TREE", mark).process_group(0);
    Ok(())
}

/// Refuses: a host that nothing could stop would go on spending.
#[cfg(not(unix))]
pub(super) fn attach(
    _: &mut Command,
    _: PipeReader,
    _: Option<PipeWriter>,
    _: Duration,
) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "running a host needs Linux or macOS"))
}
