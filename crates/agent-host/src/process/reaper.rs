//! The supervisor on Linux: a *subreaper* between this program and the command.
//!
//! ```text
//! this program ──lifeline──> reaper ──> command ──> descendants
//! ```
//!
//! The kernel hands every orphan to its nearest subreaper, so no descendant can get away, whatever
//! session or environment it takes. The reaper waits until the command exits or the lifeline
//! closes, which also happens when this program is killed. It then ends what is left and exits
//! with the command's code.
//!
//! The reaper is a fork that never calls `exec`, so embedders need no helper binary. A fork of a
//! threaded program may not allocate or lock: everything below is a plain system call.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::io::{self, PipeReader, PipeWriter};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{CWD, Mode, OFlags, RawDir, open, openat};
use rustix::io::{Errno, read, write};
use rustix::process::{self, Pid, Signal, WaitOptions};

/// How often to look for what raises no signal here: a new orphan, or a suspension.
const SWEEP: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// Makes `command` run under a reaper that watches `lifeline`.
pub(super) fn attach(
    command: &mut Command,
    lifeline: PipeReader,
    alarm: Option<PipeWriter>,
    grace: Duration,
) -> io::Result<()> {
    let owner = CString::new(format!("/proc/{}", std::process::id()))?;
    let split = move || {
        // Its own session keeps it alive when this program's whole group is killed.
        process::setsid()?;
        process::set_child_subreaper(Some(process::getpid()))?;
        let exits = child_exits()?;
        // SAFETY: the process has one thread here, and both sides make only system calls.
        match unsafe { libc::fork() } {
            ..0 => Err(io::Error::last_os_error()),
            0 => become_command(),
            pid => {
                let reaper =
                    Pid::from_raw(pid).map(|command| Reaper { command, exits, code: None });
                let alarm = alarm.as_ref().map(|alarm| (alarm.as_fd(), owner.as_c_str()));
                let code = reaper.and_then(|reaper| reaper.run(lifeline.as_fd(), alarm, grace));
                // SAFETY: `_exit` runs none of the forked program's exit handlers.
                unsafe { libc::_exit(code.unwrap_or(1)) }
            }
        }
    };
    // SAFETY: `split` neither allocates nor locks.
    unsafe { command.pre_exec(split) };
    Ok(())
}

fn become_command() -> io::Result<()> {
    process::setpgid(None, None)?;
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    let mut none = MaybeUninit::uninit();
    // SAFETY: the set is initialised before it is read.
    unsafe {
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
    }
    Ok(())
}

/// Blocks all signals, and returns a file that is readable when a child has exited.
fn child_exits() -> io::Result<OwnedFd> {
    let mut set = MaybeUninit::uninit();
    // SAFETY: the set is initialised before it is read, and nothing else owns the new descriptor.
    unsafe {
        libc::sigfillset(set.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, set.as_ptr(), std::ptr::null_mut());
        libc::sigemptyset(set.as_mut_ptr());
        libc::sigaddset(set.as_mut_ptr(), libc::SIGCHLD);
        match libc::signalfd(-1, set.as_ptr(), libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
            ..0 => Err(io::Error::last_os_error()),
            fd => Ok(OwnedFd::from_raw_fd(fd)),
        }
    }
}

struct Reaper {
    command: Pid,
    exits: OwnedFd,
    code: Option<i32>,
}

impl Reaper {
    /// `alarm` comes with the folder in `/proc` of the program whose suspension raises it.
    fn run(
        mut self,
        lifeline: BorrowedFd<'_>,
        alarm: Option<(BorrowedFd<'_>, &CStr)>,
        grace: Duration,
    ) -> Option<i32> {
        rustix::thread::set_name(c"toolgauge-reap").ok();
        close_all_but([lifeline, self.exits.as_fd(), alarm.map_or(lifeline, |(alarm, _)| alarm)]);

        while self.reap() && self.code.is_none() {
            let mut files = [lifeline, self.exits.as_fd()]
                .map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN));
            if poll(&mut files, alarm.and(Some(&SWEEP))).is_ok() && !files[0].revents().is_empty() {
                break;
            }
            if let Some((alarm, _)) = alarm.filter(|(_, owner)| is_suspended(owner)) {
                write(alarm, b"\n").ok();
                break;
            }
        }

        let asked = Instant::now();
        if self.code.is_none() {
            process::kill_process_group(self.command, Signal::TERM).ok();
        }
        while self.reap() {
            if asked.elapsed() >= grace {
                signal_children(Signal::KILL);
            } else if self.code.is_some() {
                signal_children(Signal::TERM);
            }
            poll(&mut [PollFd::new(&self.exits, PollFlags::IN)], Some(&SWEEP)).ok();
        }
        self.code
    }

    /// Collects the children that have exited. Returns whether any are left.
    fn reap(&mut self) -> bool {
        read(&self.exits, &mut [0; size_of::<libc::signalfd_siginfo>()]).ok();
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.command => {
                    let by_signal = status.terminating_signal().map(|signal| 128 + signal);
                    self.code = status.exit_status().or(by_signal);
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }
}

/// An inherited pipe would hide the end of some process's output, or this program's death.
fn close_all_but(kept: [BorrowedFd<'_>; 3]) {
    for_each_number_in(c"/proc/self/fd", |listing, _, fd| {
        if fd != listing.as_raw_fd() && kept.iter().all(|kept| kept.as_raw_fd() != fd) {
            // SAFETY: the descriptor's owner never runs again in this process.
            unsafe { libc::close(fd) };
        }
    });
}

/// Signals each child, and the group that it leads, if any. A child's id cannot have been reused,
/// since only this process can reap it.
fn signal_children(signal: Signal) {
    let reaper = process::getpid().as_raw_nonzero().get();
    for_each_number_in(c"/proc", |proc, name, pid| {
        if let Some(child) = Pid::from_raw(pid)
            .filter(|_| state_and_parent(proc, name).is_some_and(|(_, parent)| parent == reaper))
        {
            process::kill_process_group(child, signal)
                .or_else(|_| process::kill_process(child, signal))
                .ok();
        }
    });
}

fn is_suspended(process: &CStr) -> bool {
    state_and_parent(CWD, process).is_some_and(|(state, _)| state == 'T')
}

/// Reads `/proc/PID/stat`, which starts `PID (NAME) STATE PARENT`.
fn state_and_parent(proc: BorrowedFd<'_>, pid: &CStr) -> Option<(char, i32)> {
    let folder = openat(proc, pid, OFlags::DIRECTORY, Mode::empty()).ok()?;
    let mut stat = [0; 256];
    let length =
        read(openat(folder, c"stat", OFlags::RDONLY, Mode::empty()).ok()?, &mut stat).ok()?;
    let after_name = stat.get(..length)?.rsplit(|&byte| byte == b')').next()?;
    let mut fields = str::from_utf8(after_name).ok()?.split_whitespace();
    Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
}

fn for_each_number_in(folder: &CStr, mut visit: impl FnMut(BorrowedFd<'_>, &CStr, i32)) {
    let Ok(folder) = open(folder, OFlags::DIRECTORY, Mode::empty()) else { return };
    let mut buffer = [MaybeUninit::uninit(); 4096];
    let mut entries = RawDir::new(&folder, &mut buffer);
    while let Some(Ok(entry)) = entries.next() {
        if let Some(number) = entry.file_name().to_str().ok().and_then(|name| name.parse().ok()) {
            visit(folder.as_fd(), entry.file_name(), number);
        }
    }
}
